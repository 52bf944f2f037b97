"""Which Dask addresses real rows may be sent to."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def safe_address(address: str) -> str:
    """The address in full, if it has TLS or stays on this machine. No name is looked up."""
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    if parts.scheme not in ("tcp", "tls") or not parts.hostname or not parts.port:
        raise ValueError("should be `tls://HOST:PORT`, or `tcp://127.0.0.1:PORT`.")
    if parts.scheme == "tcp" and not _is_loopback(parts.hostname):
        raise ValueError(
            f"{address} is beyond loopback, and real rows would travel in clear. Give the "
            "cluster TLS, or start the scheduler and its workers with `--host 127.0.0.1`."
        )
    return parts.geturl()


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

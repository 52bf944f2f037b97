"""Which Dask addresses real rows may be sent to."""

import re
from ipaddress import ip_address

_ADDRESS = re.compile(r"(?P<scheme>tcp|tls)://(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):[0-9]{1,5}")


def safe_address(address: str) -> str:
    """The address in full, if it has TLS or stays on this machine. No name is looked up."""
    full = address if "://" in address else f"tcp://{address}"
    if not (parts := _ADDRESS.fullmatch(full)):
        raise ValueError("should be `tls://HOST:PORT`, or `tcp://127.0.0.1:PORT`.")
    if parts["scheme"] == "tcp" and not _is_loopback(parts["host"].strip("[]")):
        raise ValueError(
            f"{address} is beyond loopback, and real rows would travel in clear. Give the "
            "cluster TLS, or start the scheduler and its workers with `--host 127.0.0.1`."
        )
    return full


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

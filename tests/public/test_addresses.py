"""These only read text. Nothing is connected to, and no name is looked up."""

import pytest

from synthflow.errors import InputError
from synthflow.public.job import StudyRecipe


def scheduler(address):
    return StudyRecipe.parse({"epsilon": 1, "scheduler": address}).scheduler


@pytest.mark.parametrize(
    "address", ["tcp://127.0.0.1:1", "tcp://localhost:1", "tcp://[::1]:1", "tls://dask.invalid:1"]
)
def test_loopback_or_tls_is_safe(address):
    assert scheduler(address) == address


def test_an_address_without_a_scheme_is_plain_tcp():
    assert scheduler("127.0.0.1:1") == "tcp://127.0.0.1:1"


@pytest.mark.parametrize("host", ["tcp://dask.invalid", "192.0.2.1", "127.0.0.1.invalid"])
def test_anything_else_needs_tls(host):
    with pytest.raises(InputError, match="real rows would travel in clear"):
        scheduler(f"{host}:1")


@pytest.mark.parametrize(
    "address",
    ["", "ws://localhost:1", "localhost", "localhost:port", "tcp://a.invalid@localhost:1"],
)
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="scheduler: should be"):
        scheduler(address)

"""Oracles on a DataFrame, without a ledger, and the devices to train on."""

import pytest
import torch

from synthflow.confidential.data.sources import open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import bounded
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Oracle
from synthflow.public.schema import Schema
from tests import tables

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_GPU)]


def oracle_on(frame, rho, max_rows=None):
    schema = Schema.load(tables.schema(max_rows))
    table = Table.typed(read_rows(open_source(frame, schema)), schema)
    return Oracle(bounded(table), Budget(rho, 23, lambda _rho: None))

"""The gate of a federation: one charge, and then a budget for each site."""

from collections.abc import Mapping, Sequence

from synthflow.confidential import gate
from synthflow.confidential.federation.coordinator import Federation
from synthflow.confidential.federation.links import Line, gathered
from synthflow.confidential.federation.site import Site
from synthflow.confidential.federation.splitting import split_among
from synthflow.confidential.gate import Reading
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.errors import InputError
from synthflow.ledger import book, opt_outs
from synthflow.ledger.book import Bill, Receipt
from synthflow.public.accounting import largest_rho
from synthflow.public.signal import refuse_boundless_noise


def admit_sites(
    lines: Sequence[Line], readings: Mapping[str, Reading], bill: Bill, sites_per_patient: int
) -> tuple[Federation, Receipt]:
    """Each site reads its own file. Costs add up over the sites that one patient can be at."""
    [epsilon], schema = bill.epsilons, bill.schema
    if schema.open_columns:
        raise InputError(
            "Sites must agree beforehand on all labels and bounds. State those of "
            f"{', '.join(schema.open_columns)} in the schema or, for images, list the `classes`."
        )
    refuse_boundless_noise(schema, epsilon, bill.delta)
    book.ensure_affordable(bill)
    opted_out = opt_outs.of(schema)
    gathered(line.send(Site.open, readings[line.name], schema) for line in lines)
    receipt = book.charge(bill)
    gathered(line.send(Site.read, opted_out) for line in lines)
    rho = largest_rho(epsilon, bill.delta) / sites_per_patient
    return Federation(lines, schema, rho, receipt.highest_order), receipt


def admit_split(
    lines: Sequence[Line], reading: Reading, bill: Bill, target: str, skewed: bool
) -> tuple[Federation, Receipt]:
    """One table is read here, and dealt out."""

    def admit() -> tuple[Federation, Receipt]:
        table, receipt = gate.charged(reading, bill)
        rho = largest_rho(bill.epsilons[0], bill.delta)
        budget = Budget(rho, receipt.highest_order, lambda _: None, bill.threshold_delta)
        return split_among(lines, table.gathered(), budget, target, skewed), receipt

    return gate.scrubbed(admit)

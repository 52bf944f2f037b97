import math
import sqlite3
import uuid
from contextlib import closing

import pytest
from dp_accounting import GaussianDpEvent
from dp_accounting.rdp import RdpAccountant

import synthflow
from synthflow import BudgetError, InputError, RunError, Schema
from synthflow.ledger import book
from synthflow.public import accounting
from tests import tables


def charge(*epsilons, cap=10, delta=1e-6, key=None, thresholds=False, **schema_keys):
    if thresholds:
        schema_keys["columns"] = {"ward": {"type": "category"}}
    schema = Schema.load(tables.schema(lifetime_epsilon=cap, **schema_keys))
    key = key or uuid.uuid4().hex
    return book.charge(book.Bill(schema, epsilons, delta, "test", key))


def admitted(*epsilons, **options):
    """How many such charges the ledger takes before it refuses."""
    for count in range(100):
        try:
            charge(*epsilons, **options)
        except BudgetError:
            return count
    pytest.fail("the ledger never refused")


def priced(epsilons):
    """What these releases cost together, by an independent accountant."""
    oracle = RdpAccountant(accounting.ORDERS)
    for epsilon in epsilons:
        oracle.compose(GaussianDpEvent(1 / math.sqrt(2 * accounting.largest_rho(epsilon, 1e-6))))
    return oracle.get_epsilon(0.9e-6)


@pytest.mark.parametrize("delta", [1e-15, 1e-6, 0.01])
@pytest.mark.parametrize("cap", [0.001, 0.3, 1, 8, 1000])
def test_a_cap_admits_one_release_at_its_epsilon(cap, delta):
    assert admitted(cap * 1.001, cap=cap, delta=delta) == 0
    assert admitted(cap, cap=cap, delta=delta, thresholds=True) == 1


@pytest.mark.parametrize(("cap", "epsilon", "count"), [(1.6, 1, 2), (10, 1, 63), (1, 0.3, 9)])
def test_a_cap_holds_as_many_releases_as_it_truly_can(cap, epsilon, count):
    assert charge(epsilon, cap=cap).balance.releases_left == count - 1
    assert admitted(epsilon, cap=cap) == count - 1
    assert priced([epsilon] * count) <= cap < priced([epsilon] * (count + 1))


def test_tiers_are_one_charge_at_their_joint_cost():
    assert 0 <= charge(0.5, 1, 2).charge.epsilon - priced([0.5, 1, 2]) < 1e-3
    assert len(synthflow.budget("clinic").charges) == 1


def test_a_refusal_changes_nothing_and_offers_an_epsilon_that_fits():
    before = charge(1, cap=1.2).balance
    with pytest.raises(BudgetError, match=r"Ask for ε = 0\.61 or less.*budget set clinic"):
        charge(1, cap=1.2)
    assert synthflow.budget() == [before]
    assert (admitted(0.62, cap=1.2), admitted(0.61, cap=1.2)) == (0, 1)


def test_the_delta_of_thresholds_runs_out_by_itself(monkeypatch):
    monkeypatch.setattr(accounting, "THRESHOLD_CHARGES", 3)
    assert admitted(0.1, thresholds=True) == 3
    with pytest.raises(BudgetError, match="set aside for noisy thresholds"):
        charge(0.1, thresholds=True)
    assert len(charge(0.1).balance.charges) == 4


def test_a_key_is_charged_once():
    first = charge(1, key="night")
    with pytest.raises(RunError, match="one draw of noise"):
        charge(1, key="night")
    assert book.charge_ids() == {"night": first.charge.id}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"max_rows": 2}, "Restore the schema's unit"), ({"delta": 1e-5}, "one δ")],
)
def test_unit_and_delta_are_fixed_by_the_first_charge(change, message):
    synthflow.set_budget("clinic", 10)
    charge(1, **change)
    with pytest.raises(InputError, match=message):
        charge(1)


def test_max_rows_may_change_since_the_patient_stays_the_unit():
    charge(1, max_rows=2)
    assert len(charge(1, max_rows=5).balance.charges) == 2


def test_only_budget_set_raises_a_cap(caplog):
    charge(1, cap=1)
    assert admitted(1, cap=10) == 0
    synthflow.set_budget("clinic", 1.6)
    assert admitted(1, cap=10) == 1
    assert "stays at ε = 1.6" in caplog.text


def test_an_unchanged_schema_does_not_undo_budget_set():
    charge(1, cap=1)
    synthflow.set_budget("clinic", 1.6)
    assert admitted(1, cap=1) == 1


def test_the_schema_lowers_a_cap_for_good():
    charge(1, cap=3)
    assert charge(1, cap=2).balance.lifetime_epsilon == 2
    admitted(1, cap=3)
    assert priced(each.epsilon for each in synthflow.budget("clinic").charges) <= 2


def test_a_refusal_that_the_schema_caused_names_the_schema():
    charge(1, cap=3)
    with pytest.raises(BudgetError, match="with the schema's `lifetime_epsilon`"):
        charge(1, cap=1)
    assert len(charge(1, cap=2).balance.charges) == 2


@pytest.mark.parametrize("cap", [1, 10])
def test_a_cap_is_lowered_no_further_than_its_fixed_order_can_prove(cap):
    charge(1, cap=cap)
    oracle = RdpAccountant([accounting.best_order(cap, 1e-6)])
    oracle.compose(GaussianDpEvent(1 / math.sqrt(2 * accounting.largest_rho(1, 1e-6))))
    lowest = oracle.get_epsilon(0.9e-6)

    with pytest.raises(InputError, match=f"lowest true cap is {lowest + 5e-4:.3f}"):
        synthflow.set_budget("clinic", lowest - 0.01)
    assert synthflow.budget("clinic").lifetime_epsilon == cap
    assert synthflow.set_budget("clinic", lowest + 0.01).releases_left == 0


def test_opening_an_account_is_announced_once(caplog):
    charge(1), charge(1), charge(1, name="other")
    assert caplog.text.count("a second name would hide their total") == 2
    assert [len(each.charges) for each in synthflow.budget()] == [2, 1]


@pytest.mark.parametrize("spelling", ["Ste\u0301 Anne", "sté  anne", "Sté\N{NO-BREAK SPACE}Anne"])
def test_names_that_look_alike_are_one_account(spelling):
    charge(1, cap=1, name="Sté Anne")
    assert admitted(1, cap=1, name=spelling) == 0
    assert [synthflow.budget(spelling)] == synthflow.budget()


def test_the_ledger_is_its_owners_alone(home):
    charge(1)
    assert (home.stat().st_mode & 0o777, (home / "ledger.sqlite").stat().st_mode & 0o077) == (
        0o700,
        0,
    )


def test_a_lost_ledger_stops_a_release_into_the_same_folder(clinic, home):
    synthflow.release(clinic.job)
    (home / "ledger.sqlite").unlink()
    with pytest.raises(InputError, match="The ledger does not know the charge"):
        synthflow.release(clinic.job)
    assert synthflow.budget() == []


def test_a_damaged_or_newer_ledger_is_never_started_afresh(home):
    charge(1)
    with closing(sqlite3.connect(home / "ledger.sqlite")) as connection, connection:
        connection.execute("update versions set format = format + 100")
    with pytest.raises(RunError, match="A newer synthflow"):
        charge(1)
    (home / "ledger.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(RunError, match="restore it from a backup"):
        charge(1)

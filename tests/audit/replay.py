"""Record and replay: a run may depend on real rows only through its mechanisms' outputs.

A run on a table is recorded. A run on a neighbour, with one patient more, is then given the
recorded outputs. If the code keeps its ε, it makes the same calls, on inputs no further apart
than each call declared, and ends with the same bytes.
"""

import copy
import importlib
import pkgutil
import tempfile
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

import synthflow
from synthflow.confidential import mechanisms
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.exponential import Exponential
from synthflow.ledger import book
from synthflow.ledger.database import charges, transaction
from synthflow.public.accounting import Cost
from tests import tables


class LeakError(BaseException):
    """Not an Exception, whose text the gate would drop."""


def require(holds, what):
    if not holds:
        raise LeakError(what)


def mechanism_types():
    """Every class in the mechanisms package with a `release`, so that a new one is audited too."""
    for found in pkgutil.iter_modules(mechanisms.__path__, f"{mechanisms.__name__}."):
        for each in vars(importlib.import_module(found.name)).values():
            if isinstance(each, type) and each.__module__ == found.name and "release" in vars(each):
                yield each


@dataclass
class Tape:
    calls: list = field(default_factory=list)
    uniforms: list = field(default_factory=list)
    largest_move: float = 0
    """The furthest that the neighbour moved an input, as a share of the declared sensitivity."""

    def record(self, patch):
        def recording(release):
            def record(mechanism, exact):
                output = release(mechanism, exact)
                self.calls.append((mechanism, np.array(exact, float), copy.deepcopy(output)))
                return output

            return record

        def uniforms(count, draw=noise.uniforms):
            self.uniforms.append(draw(count))
            return self.uniforms[-1].copy()

        for kind in mechanism_types():
            patch.setattr(kind, "release", recording(kind.release))
        patch.setattr(noise, "uniforms", uniforms)

    def replay(self, patch):
        """Returns what is still to be replayed."""
        calls, drawn = self.calls[::-1], self.uniforms[::-1]

        def release(mechanism, exact):
            require(calls, "the neighbour made more calls")
            recorded, before, output = calls.pop()
            require(mechanism == recorded, f"{mechanism} took the place of {recorded}")
            require(np.shape(exact) == before.shape, f"the input of {mechanism} changed its shape")
            change = np.ravel(np.array(exact, float) - before)
            move = np.linalg.norm(change, np.inf if isinstance(mechanism, Exponential) else 2)
            require(move <= mechanism.sensitivity * (1 + 1e-9), f"{mechanism} moved by {move}")
            self.largest_move = max(self.largest_move, move / mechanism.sensitivity)
            return copy.deepcopy(output)

        def uniforms(count):
            # The extra patient stands first, and a zero puts them into every random sample.
            require(drawn and count >= len(drawn[-1]), "the neighbour drew other secret numbers")
            others = drawn.pop()
            return np.concatenate([np.zeros(count - len(others)), others])

        for kind in mechanism_types():
            patch.setattr(kind, "release", release)
        patch.setattr(noise, "uniforms", uniforms)
        return calls


def extreme_patient(max_rows):
    """CSV lines, by what makes the patient stand out."""
    rows = max_rows + 1 if max_rows else 1
    lines = {
        "extreme values": "X,110,90,1000000,unused,true",
        "beyond the bounds": "X,-5,1e9,1e12,A,false",
        "a new label": "X,50,25,100,Kuru,true",
        "a lone gap": "X,,25,100,A,true",
        "a bad cell": 'X,50,"5 ft 9,100,A,true',
        "an unreadable number": "X,50,tall\xe9,100,B,true",
    }
    return {name: f"{line}\n".encode("cp1252") * rows for name, line in lines.items()}


def audit(run, *, max_rows=None, rows=1500, neighbours=None):
    """`run(data, schema, out)` must write all its output to `out`. Returns the tape."""
    table = tables.frame(rows, rows_each=max_rows + 1 if max_rows else 1).to_csv(index=False)
    header, body = table.encode().split(b"\n", 1)
    schema, tape = tables.schema(max_rows), Tape()
    with pytest.MonkeyPatch.context() as patch:
        tape.record(patch)
        output = _output(run, header + b"\n" + body, schema, patch, tape)
    for name, extra in extreme_patient(max_rows).items():
        if name in (neighbours or [name]):
            with pytest.MonkeyPatch.context() as patch:
                unplayed = tape.replay(patch)
                other = _output(run, header + b"\n" + extra + body, schema, patch, tape)
            require(not unplayed, f"{name}: the neighbour made fewer calls")
            differing = [key for key in output | other if output.get(key) != other.get(key)]
            require(not differing, f"{name}: {differing} changed")
    return tape


def _output(run, data, schema, patch, tape):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.csv").write_bytes(data)
        patch.setenv("SYNTHFLOW_HOME", str(folder / "home"))
        patch.setattr(noise, "public_generator", lambda: np.random.default_rng(0))
        patch.setattr(book, "now", lambda: datetime(2030, 1, 1, tzinfo=UTC))
        patch.setattr(book, "new_charge_id", lambda: "0123456789abcdef")
        run(folder / "data.csv", schema, folder / "out")
        _require_costs_match_charge(tape)
        files = [path for path in (folder / "out").rglob("*") if path.is_file()]
        require(files, "the run wrote nothing")
        return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def _require_costs_match_charge(tape):
    account = synthflow.budget("clinic")
    [charge] = account.charges
    rho = sum(mechanism.rho for mechanism, _, _ in tape.calls)
    priced_up_to = min(getattr(mechanism, "highest_order", np.inf) for mechanism, *_ in tape.calls)
    with transaction() as ledger:
        charged_up_to = max(dict(ledger.execute(charges.select()).one().curve))
    require(priced_up_to >= charged_up_to, f"priced up to order {priced_up_to} only")
    spent = Cost.line(rho, np.inf).epsilon(account.delta)
    require(spent <= charge.epsilon, f"spent ε = {spent} of {charge.epsilon}")
    require(spent >= 0.99 * charge.epsilon, f"left ε unused: spent {spent} of {charge.epsilon}")

"""A continual job's horizon, and the order of steps that lets no node be seen with two noises.

A night is drawn, saved, sealed in the ledger, and only then shown. What a run drew and did not
save died unseen with it. What it saved and did not seal, the next run seals.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from synthflow.confidential.continual import nights, state
from synthflow.confidential.continual.nights import Tonight
from synthflow.confidential.continual.refitting import Refitted, refitted
from synthflow.confidential.continual.state import State, Terms
from synthflow.confidential.gate import scrubbed
from synthflow.confidential.synthesizers.candidates import Candidate
from synthflow.errors import BudgetError, InputError, RunError
from synthflow.ledger import book, seals
from synthflow.public.guarantee import Charge
from synthflow.public.job import Job
from synthflow.public.night import Night
from synthflow.public.release import Manifest, every_release_in

_ANEW = "give the job another `name`, which begins a new horizon and pays for it"


class Horizon:
    """The door to a job's working state. Only what is noisy or public comes out."""

    def __init__(self, job: Job, terms: Terms, mosaic: Candidate, path: Path) -> None:
        self._job, self._terms, self._mosaic, self._path = job, terms, mosaic, path
        self._state = scrubbed(self._recovered)

    @classmethod
    @contextmanager
    def locked(cls, job: Job, terms: Terms, mosaic: Candidate) -> Iterator["Horizon"]:
        with state.claimed(terms.schema.name, job.name) as path:
            yield cls(job, terms, mosaic, path)

    def close(self, tonight: Tonight, key: str) -> tuple[Night, Charge]:
        """Add tonight's rows, unless a night as late is closed. A first night pays under `key`."""
        self._state = scrubbed(lambda: self._closed(tonight, key))
        return self._state.night, self._state.charge

    def refit(self) -> Refitted:
        sealed = self._state
        assert sealed is not None, "a night is closed first"
        return scrubbed(lambda: refitted(sealed, self._mosaic))

    def _closed(self, tonight: Tonight, key: str) -> State:
        before = self._state
        if before is None:
            after = nights.first_night(tonight, self._terms, key, self._mosaic, self._job.target)
        elif tonight.due <= before.night.due:
            return before
        elif tonight.due <= before.night.last:
            after = nights.next_night(tonight, before)
        else:
            raise BudgetError(
                f"The horizon of job '{self._job.name}' ended on {before.night.last}, and its "
                f"charge covers no later night. Nothing was charged. To go on, {_ANEW}."
            )
        state.save(after, self._path)
        self._seal(after)
        return after

    def _recovered(self) -> State | None:
        """The stored state, if it is the newest that ever was, and made on these terms."""
        stored = state.load(self._path)
        if stored is None:
            if seals.has_any(self._terms.schema.name, self._job.name):
                raise self._unusable("is lost")
            return None
        if stored.charge.id not in book.charge_ids().values():
            raise RunError(
                f"The ledger does not know the charge for the horizon of job '{self._job.name}'. "
                "It was lost, or restored from an old backup. Restore the newest one."
            )
        # A backup can take the ledger back with the state, so the releases bear witness too.
        if _is_overtaken(stored, [each.manifest for each in every_release_in(self._job.out)]):
            raise self._unusable("is older than its releases")
        self._seal(stored)
        if changed := stored.terms.differences(self._terms):
            raise InputError(
                f"Job '{self._job.name}' has changed its {' and '.join(changed)} since its horizon "
                f"began on {stored.night.first}. Undo the change, or {_ANEW}."
            )
        return stored

    def _seal(self, saved: State) -> None:
        account = self._terms.schema.name
        if not seals.witness(
            account, self._job.name, saved.night.number, saved.seal, saved.earlier_seals
        ):
            raise self._unusable("is not the newest that the ledger knows")

    def _unusable(self, trouble: str) -> RunError:
        return RunError(
            f"The working state of job '{self._job.name}' {trouble}. Going on would draw noise "
            "twice for the same rows.",
            f"Restore {self._path} as the last night left it, or {_ANEW}.",
        )


def _is_overtaken(stored: State, published: Sequence[Manifest]) -> bool:
    return any(
        each.night.due >= stored.night.due and each.night != stored.night
        for each in published
        if each.night and each.charge_id == stored.charge.id
    )

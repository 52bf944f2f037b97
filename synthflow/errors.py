"""Failures that users can expect. Each names its cause and its cure, and never a real value."""


class SynthflowError(Exception):
    """One or more problems, a line each."""

    exit_status = 1

    def __str__(self) -> str:
        return "\n".join(self.args)


class InputError(SynthflowError):
    """A file, option or setting is wrong. Nothing was charged."""

    exit_status = 2


class BudgetError(SynthflowError):
    """The ledger refused the charge. Nothing was charged or written."""

    exit_status = 3


class RunError(SynthflowError):
    """A run could not finish. A charge that it had made stands."""


class OutOfMemoryError(RunError):
    """How much memory a run needs can depend on exact counts, so no output may record this."""

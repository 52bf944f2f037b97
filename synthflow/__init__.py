"""Differentially private synthetic tables, with a privacy ledger and publishable reports."""

from typing import TYPE_CHECKING

from synthflow.errors import BudgetError, InputError, RunError, SynthflowError

if TYPE_CHECKING:
    from synthflow.api import (
        Model,
        Release,
        Schema,
        Study,
        Trained,
        approve,
        back_up_ledger,
        budget,
        check,
        demo,
        draft_schema,
        evaluate,
        export_ledger,
        fit,
        import_schema,
        load,
        opt_out,
        predict,
        release,
        restore_ledger,
        sample,
        serve,
        set_budget,
        study,
        train,
        verify,
        withdraw,
    )

__all__ = [
    "BudgetError",
    "InputError",
    "Model",
    "Release",
    "RunError",
    "Schema",
    "Study",
    "SynthflowError",
    "Trained",
    "approve",
    "back_up_ledger",
    "budget",
    "check",
    "demo",
    "draft_schema",
    "evaluate",
    "export_ledger",
    "fit",
    "import_schema",
    "load",
    "opt_out",
    "predict",
    "release",
    "restore_ledger",
    "sample",
    "serve",
    "set_budget",
    "study",
    "train",
    "verify",
    "withdraw",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `synthflow --help` imports no numerical library.
    if name not in __all__:
        raise AttributeError(f"module 'synthflow' has no attribute '{name}'")
    from synthflow import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__

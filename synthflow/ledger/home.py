"""The folder that holds this user's state."""

import os
from pathlib import Path

import platformdirs

from synthflow.errors import InputError


def home() -> Path:
    folder = Path(os.environ.get("SYNTHFLOW_HOME") or platformdirs.user_data_dir("synthflow"))
    folder = folder.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        cure = "Set SYNTHFLOW_HOME to a folder that you may write to."
        raise InputError(f"Cannot keep the ledger in {folder}: {error.strerror}. {cure}") from None
    return folder

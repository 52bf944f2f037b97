"""Making and finding the original tools' virtual environments."""

import os
import shutil
import subprocess
from pathlib import Path

from synthflow.errors import InputError, RunError
from synthflow.ledger.home import home
from synthflow.public.originals import Tool

LINES_SHOWN = 5
LONGEST_LINE = 300


def python_of(tool: Tool) -> Path:
    return _folder(tool) / "bin" / "python"


def is_installed(tool: Tool) -> bool:
    return _receipt(tool).is_file() and _receipt(tool).read_text() == repr(tool.installs)


def ensure_installed(tool: Tool) -> None:
    if not is_installed(tool):
        raise InputError(
            f"{tool.package} is not installed. Run `synthflow tools install {tool.name}`."
        )


def install(tool: Tool, python: str) -> None:
    """Make the environment afresh. One that could not be finished is removed."""
    pip = [str(python_of(tool)), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    try:
        _step(tool, [python, "-m", "venv", "--clear", str(_folder(tool))])
        for arguments in tool.installs:
            _step(tool, [*pip, *arguments])
    except BaseException:
        shutil.rmtree(_folder(tool), ignore_errors=True)
        raise
    _receipt(tool).write_text(repr(tool.installs))


def apart_from_ours() -> dict[str, str]:
    """This process's variables, less those that would lend a tool our packages or our secrets."""
    ours = ("PYTHON", "SYNTHFLOW_", "PREFECT_", "DASK_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


def _step(tool: Tool, command: list[str]) -> None:
    try:
        ran = subprocess.run(command, env=apart_from_ours(), capture_output=True, text=True)
    except OSError as error:
        raise InputError(f"Cannot run {command[0]}: {error.strerror}. Check the path.") from None
    if ran.returncode:
        last_words = (ran.stdout + ran.stderr).strip().splitlines()[-LINES_SHOWN:]
        raise RunError(
            f"{tool.package} could not be installed:",
            *(f"  {line[:LONGEST_LINE]}" for line in last_words),
            f"It needs Python {tool.pythons}; `--python` names another than this one.",
        )


def _folder(tool: Tool) -> Path:
    return home() / "tools" / tool.name


def _receipt(tool: Tool) -> Path:
    return _folder(tool) / "installed.txt"

"""The command line: arguments in, messages out, no logic."""

import logging
import signal
import sys

from synthflow.cli.commands import app
from synthflow.errors import SynthflowError
from synthflow.progress import console


class _ToConsole(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), style="yellow")


def main() -> None:
    log = logging.getLogger("synthflow")
    log.handlers, log.propagate = [_ToConsole()], False
    # Leave by the normal way, which clears away half-written output.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        app(prog_name="synthflow")
    except SynthflowError as error:
        console.print(f"Error: {error}", style="red")
        sys.exit(error.exit_status)

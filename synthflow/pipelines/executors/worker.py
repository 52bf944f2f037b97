"""A local worker: it performs the batches on standard input, until that closes."""

import os
import pickle
import signal
import sys
from contextlib import suppress

from synthflow.pipelines.executors.executor import perform


def main() -> None:
    # Leave by the normal way, which stops a tool that is running and clears away its files.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # whatever the work prints must not mix with the replies
        while True:
            pickle.dump(perform(pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


if __name__ == "__main__":
    main()

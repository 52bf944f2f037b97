"""Releases that meet a fault at a chosen step, and runs that race. Each is a forked process."""

import json
import logging
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import traceback
import uuid
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import synthflow
from synthflow.confidential.mechanisms import noise
from synthflow.ledger import book
from synthflow.public.release import every_release_in, releases_in
from tests import tables

FORK = multiprocessing.get_context("fork")
WRITERS = (
    "synthflow/pipelines/release/",
    "synthflow/confidential/gate.py",
    "synthflow/public/folders.py",
    "synthflow/public/locks.py",
    "synthflow/public/release.py",
    "synthflow/report/index.py",
)
TRACEBACK = 70


def in_fresh_process(drill, *arguments):
    """The test's own process has threads, so forking it could deadlock."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, logging.disable, [logging.WARNING]) as pool:
        return pool.submit(drill, *arguments).result()


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    """From here on, the system refuses every byte that this process writes to a file."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


class Steps:
    """Counts the distinct places that a release passes, and strikes at one of them.

    A place is a line of the code that charges or writes, with the lines that called it.
    """

    def __init__(self, strike_at=None, fault=None):
        self.passed, self.strike_at, self.fault = set(), strike_at, fault

    def __call__(self, frame, *_):
        file = frame.f_code.co_filename
        is_charging = "synthflow/ledger/" in file and book.charge.__code__ in dict(_calls(frame))
        return self._line if is_charging or any(part in file for part in WRITERS) else None

    def _line(self, frame, event, _):
        if event == "line":
            self.passed.add(_calls(frame))
            if len(self.passed) == self.strike_at:
                self.strike_at = None
                self.fault()
        return self._line


def _calls(frame):
    return tuple((each.f_code, line) for each, line in traceback.walk_stack(frame))


class Site:
    """A job's folder, with a record of the key under which each process drew noise."""

    def __init__(self, clinic):
        self.clinic, self.out = clinic, clinic.out
        self.draws, self._told = Counter(), FORK.SimpleQueue()

    def release(self, key, steps=None):
        sys.settrace(steps)
        try:
            tables.release_unattended(self.clinic.data, self.clinic.schema, self.out, key=key)
        finally:
            sys.settrace(None)

    def start(self, key, steps=None, before=lambda: None):
        def run():
            draw = noise.add_discrete_gaussian

            def first_draw(*arguments):
                noise.add_discrete_gaussian = draw
                self._told.put(key)
                return draw(*arguments)

            noise.add_discrete_gaussian = first_draw
            before()
            self.release(key, steps)

        return forked(run)

    def finish(self, process):
        process.join()
        while not self._told.empty():
            self.draws[self._told.get()] += 1
        return process.exitcode

    def assert_sound(self):
        """What must hold at every moment."""
        assert set(self.draws) <= set(book.charge_ids()), "noise without a charge"
        assert max(self.draws.values(), default=1) == 1, "two draws for one charge"
        for folder in [*self.out.glob("[0-9]*"), self.out / "latest"]:
            assert synthflow.verify(folder).charge
        paid = [release.manifest.charge_id for release in every_release_in(self.out)]
        assert len(paid) == len(set(paid))

    def assert_tidy(self):
        """What must hold after any run that was left to finish."""
        self.assert_sound()
        ids = [release.manifest.id for release in releases_in(self.out)]
        index = json.loads((self.out / "index.json").read_text())
        assert [entry["id"] for entry in index["releases"]] == ids
        assert all(each in (self.out / "index.html").read_text() for each in ids)
        assert (self.out / "latest").readlink() == Path(ids[0])
        assert not list(self.out.glob(".*"))


def forked(work):
    """Its exit status is the one that the command line would give."""

    def run():
        try:
            work()
        except synthflow.SynthflowError as error:
            os._exit(error.exit_status)
        except Exception:
            try:
                traceback.print_exc()
            finally:
                os._exit(TRACEBACK)

    process = FORK.Process(target=run)
    process.start()
    return process


def strike_along_a_release(clinic, count, fault, cure=None):
    """Strike at `count` evenly spread steps. Gives how each run ended, and what it had done."""
    site, before = Site(clinic), clinic.out.with_name("before")
    site.release(uuid.uuid4().hex)
    shutil.copytree(site.out, before, symlinks=True)
    site.release(uuid.uuid4().hex, whole := Steps())
    ends = Counter()
    for step in np.linspace(1, len(whole.passed), count).round().astype(int):
        shutil.rmtree(site.out)
        shutil.copytree(before, site.out, symlinks=True)
        key = uuid.uuid4().hex
        status = site.finish(site.start(key, Steps(step, fault)))
        if cure:
            cure()
        site.assert_sound()
        charged, released = key in book.charge_ids(), len(releases_in(site.out)) == 2
        ends[status, "released" if released else "charged" if charged else "nothing"] += 1

        assert site.finish(site.start(key)) == (charged and not released)
        site.assert_tidy()
    assert site.finish(site.start(uuid.uuid4().hex)) == 0
    return ends


def release_at_once(clinic, keys):
    site, start = Site(clinic), FORK.Barrier(len(keys))
    processes = [site.start(key, before=start.wait) for key in keys]
    statuses = [site.finish(process) for process in processes]
    site.assert_tidy()
    return statuses


def charge_at_once(schema, racers):
    """The ledger does not exist yet, so they race to create it too."""
    start = FORK.Barrier(racers)

    def charge(key):
        start.wait()
        book.charge(book.Bill(synthflow.Schema.load(schema), (1,), 1e-6, "race", key))

    processes = [forked(partial(charge, str(number))) for number in range(racers)]
    for process in processes:
        process.join()
    return Counter(process.exitcode for process in processes)

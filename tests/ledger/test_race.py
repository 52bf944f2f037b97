import subprocess
import sys
from contextlib import ExitStack

import synthflow
from tests import tables

# The command, made to wait at the ledger's door and to tell when it draws noise.
RACER = """
import sys
from synthflow.cli import main
from synthflow.confidential.mechanisms import noise
from synthflow.ledger import book

def after(step, function):
    return lambda *arguments: (step(), function(*arguments))[1]

book.charge = after(lambda: (print("ready", flush=True), sys.stdin.read()), book.charge)
noise.add_discrete_gaussian = after(lambda: print("noise"), noise.add_discrete_gaussian)
main()
"""


def test_of_six_processes_under_a_cap_for_two_exactly_two_draw_noise(tmp_path):
    clinic = tables.write_clinic(tmp_path, lifetime_epsilon=1.6)
    fit = [sys.executable, "-c", RACER, "fit", clinic.data, "--schema", clinic.schema]
    fit += ["--epsilon", "1", "--synthesizer", "independent", "--out"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        racers = [
            stack.enter_context(subprocess.Popen([*fit, clinic.out / str(number)], **pipes))
            for number in range(6)
        ]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 6
        for racer in racers:
            racer.stdin.close()
        ends = [("noise" in racer.stdout.read(), racer.wait()) for racer in racers]

    assert sorted(ends) == [(False, 3)] * 4 + [(True, 0)] * 2
    paid = sorted(charge.id for charge in synthflow.budget("clinic").charges)
    assert sorted(synthflow.load(each).guarantee.charge_id for each in clinic.out.iterdir()) == paid

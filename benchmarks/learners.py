"""How good the learners are, and how fast DP-SGD is beside a plain Opacus loop.

    python benchmarks/learners.py accuracy JOB.yaml [LEARNER...]
    python benchmarks/learners.py speed JOB.yaml

The job is one for `synthflow train`, of a classifier, with a holdout. A learner is a name, or YAML
as in "{dpsgd: {network: cnn}}". Nothing is charged to your ledger. Set OMP_NUM_THREADS=1.
"""

import argparse
import itertools
import logging
import os
import resource
import tempfile
import time
import warnings
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from ruamel.yaml import YAML

import synthflow
from synthflow.confidential.evaluation.accuracy import Guesses, accuracy_of
from synthflow.confidential.evaluation.examining import guesses_of, records_for
from synthflow.confidential.evaluation.holdout import Holdout
from synthflow.confidential.evaluation.real import own_holdout
from synthflow.confidential.evaluation.seen import as_stated
from synthflow.confidential.uncharged import uncharged_oracle
from synthflow.pipelines.train.order import Order
from synthflow.public.train_job import TrainJob

RUNS = 3
TIMED_RUNS = 7
EPOCHS = (1, 2, 3, 5, 8, 12, 20, 30)
LEARNING_RATES = (0.1, 0.3, 1.0, 3.0)
BATCH_SIZES = (512, 2048)
TOLERANCE = 0.002
"""Of AUC, by which Opacus may fall short and still count as equally accurate."""


def accuracy(job: Path, learners: list[str]) -> None:
    """Means of three whole runs of `train`. The first is attacked too."""
    for learner in learners or ["dpsgd"]:
        runs = []
        for number in range(RUNS):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["SYNTHFLOW_HOME"] = f"{folder}/home"
                keys = {"learner": YAML(typ="safe").load(learner), "attacks": number == 0}
                runs.append(synthflow.train(job, out=f"{folder}/out", **keys).metrics)
        print(f"\n{learner}")
        for name in runs[0]["models"]:
            means = {
                k: fmean(r["models"][name][k] for r in runs) for k in ("accuracy", "f1", "auc")
            }
            print(f"  {name:32}", *(f"{key} {mean:.3f}" for key, mean in means.items()))
        for name, attack in runs[0]["membership"].items():
            found = attack["true_positives"]["0.01"]["value"]
            figures = f"AUC {attack['auc']['value']:.3f}, {found:.1%} at 1%"
            print(f"  membership, {name:32} {figures}: {attack['finding']}")
        for name, attack in runs[0]["inversion"].items():
            print(f"  inversion, {name:33}", *(f"{k} {v:.2f}" for k, v in attack.items()))
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def speed(path: Path) -> None:
    """CPU seconds from ready inputs to a model. Opacus is given ours, and all of ε, for free.

    Its settings are searched on the holdout, which is not timed.
    """
    job = TrainJob.load(path, learner="dpsgd")
    order = Order.of(job, None, None, "benchmark", watched=False)
    schema, holdout = order.bill.schema, job.holdout or own_holdout(order.reading)
    rows = Holdout.read(order.reading, holdout, schema, job.predicted)
    column = rows.test.schema.modelled[job.predicted]

    def auc(guesses: Guesses) -> float:
        return accuracy_of(guesses, rows.test.columns[job.predicted], column.labels).auc

    def ours():
        oracle = uncharged_oracle(as_stated(rows.train, schema), job.epsilon[0], job.delta)
        return order.assignment.learn(oracle)

    def inputs_of(predictor, table):
        return predictor.design.inputs(records_for(predictor, table))

    first = ours()  # which also finishes the imports
    train = inputs_of(first, rows.train)
    encoding = fmean(timed(inputs_of, first, rows.train)[1] for _ in range(TIMED_RUNS))
    test = torch.as_tensor(inputs_of(first, rows.test))
    models, seconds = zip(*(timed(ours) for _ in range(TIMED_RUNS)), strict=True)
    goal = fmean(auc(guesses_of(each, inputs_of(each, rows.test), column)) for each in models)
    own = fmean(seconds) - encoding
    print(f"Encoding, which both need: {encoding:.2f} s\nsynthflow: AUC {goal:.3f} in {own:.2f} s")

    labels = torch.as_tensor(rows.train.columns[job.predicted]).long()
    data = torch.utils.data.TensorDataset(torch.as_tensor(train), labels)

    def theirs(*settings) -> tuple[float, float]:
        network, seconds = timed(plain_opacus, data, len(column.labels), job, *settings)
        chances = network(test).softmax(dim=1).numpy(force=True)
        return auc(Guesses(chances, chances.argmax(axis=1))), seconds

    for epochs in EPOCHS:
        grid = itertools.product([epochs], BATCH_SIZES, LEARNING_RATES)
        best = max(grid, key=lambda settings: theirs(*settings)[0])
        reached, spent = np.mean([theirs(*best) for _ in range(TIMED_RUNS)], axis=0)
        print(f"Opacus {best}: AUC {reached:.3f} in {spent:.2f} s, {spent / own:.1f} times ours")
        if reached >= goal - TOLERANCE:
            break


def plain_opacus(data, classes: int, job: TrainJob, epochs: int, batch_size: int, rate: float):
    """As in Opacus's own tutorial, with its default accountant."""
    from opacus import PrivacyEngine

    network = torch.nn.Linear(data.tensors[0].shape[1], classes)
    private, optimiser, loader = PrivacyEngine().make_private_with_epsilon(
        module=network,
        optimizer=torch.optim.SGD(network.parameters(), rate, momentum=0.9),
        data_loader=torch.utils.data.DataLoader(data, batch_size),
        target_epsilon=job.epsilon[0],
        target_delta=job.delta,
        epochs=epochs,
        max_grad_norm=2.0,
    )
    for _epoch in range(epochs):
        for inputs, labels in loader:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(private(inputs), labels).backward()
            optimiser.step()
    return private.eval()


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["accuracy", "speed"])
    parser.add_argument("job", type=Path)
    parser.add_argument("learners", nargs="*")
    given = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")  # Opacus warns at every step
    accuracy(given.job, given.learners) if given.measure == "accuracy" else speed(given.job)

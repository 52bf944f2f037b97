"""The commands that read tables and models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

import synthflow
from synthflow.cli import (
    budget,
    ledger,
    messages,
    operating,
    options,
    schemas,
    studies,
    tools,
    training,
)
from synthflow.errors import InputError
from synthflow.progress import console

app = Typer(
    help="Differentially private synthetic tables, with a ledger and reports.",
    epilog="Exit status: 0 done, 2 bad input, 3 budget refused, 1 anything else.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show variables, and so real rows
)


@app.command()
def release(
    job_or_data: Annotated[Path, Argument(help="A job's YAML file, or the real table.")],
    schema: Annotated[Path | None, options.schema] = None,
    epsilon: Annotated[list[float] | None, options.epsilon] = None,
    out: Annotated[Path | None, Option(help="The folder that takes the release.")] = None,
    delta: options.Delta = None,
    synthesizer: Annotated[
        list[str] | None, Option(help="The method.", show_default="mosaic")
    ] = None,
    target: Annotated[str | None, Option(help="The column that analysts will predict.")] = None,
    device: options.Device = None,
    on_invalid: options.OnInvalid = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Make a synthetic table and a report that may be published. Prints the report's path."""
    made = synthflow.release(
        job_or_data,
        schema,
        epsilon or None,
        out=out,
        delta=delta,
        synthesizer=synthesizer or None,
        target=target,
        device=device,
        on_invalid=on_invalid,
        scheduler=scheduler,
    )
    messages.released(made)


@app.command()
def fit(
    data: options.Table,
    schema: Annotated[Path, options.schema],
    epsilon: Annotated[float, options.epsilon],
    out: Annotated[Path, Option(help="A new folder for the model.")],
    delta: options.Delta = None,
    synthesizer: Annotated[str, Option(help="The method.")] = "mosaic",
    settings: options.Settings = None,
    device: options.Device = None,
    on_invalid: options.OnInvalid = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit a private model, which may be published and sampled any number of times."""
    model = synthflow.fit(
        data,
        schema,
        epsilon,
        delta=delta,
        synthesizer={synthesizer: options.key_values(settings)},
        device=device,
        on_invalid=on_invalid,
        scheduler=scheduler,
        out=out,
    )
    console.print(f"Fitted {model.synthesizer} at ε = {epsilon:g}, and stored it in {out}.")
    console.print(messages.balance_line(synthflow.budget(model.schema.name)))


@app.command()
def sample(
    model: Annotated[Path, Argument(help="A model's folder, or a release's.")],
    out: Annotated[Path, Option(help="A .csv, .csv.gz or .parquet file.")],
    rows: Annotated[int | None, Option(help="How many.", show_default="the noisy count")] = None,
    seed: Annotated[int | None, Option(help="Makes the draw repeatable.")] = None,
    where: options.Where = None,
) -> None:
    """Draw synthetic rows from a model. It costs no budget."""
    loaded = synthflow.load(model)
    loaded.sample_to(out, rows, seed, options.choices(where))
    console.print(f"Wrote {rows or loaded.rows:,} rows to {out}.")


@app.command()
def check(
    data: Annotated[Path, Argument(help="The real table, or a job file that names it.")],
    schema: Annotated[Path | None, options.schema] = None,
    epsilon: Annotated[
        float | None, Option(help="The ε to suit.", show_default="the job's, or 1")
    ] = None,
    delta: options.Delta = None,
    out: Annotated[Path | None, Option(help="Write the real rows, as read, to this file.")] = None,
    on_invalid: options.OnInvalid = None,
) -> None:
    """Show how a table is read, and whether it suits an ε. Confidential; it charges nothing."""
    findings = synthflow.check(
        data, schema, epsilon=epsilon, delta=delta, out=out, on_invalid=on_invalid or "stop"
    )
    messages.findings(findings)
    if findings.faults and on_invalid != "repair":
        raise InputError(*findings.faults)
    for fault in findings.faults:
        echo(fault)


app.command()(training.train)
app.command()(training.predict)
app.command()(studies.study)
app.command()(studies.evaluate)
app.command()(operating.serve)
app.command()(operating.approve)
app.command()(operating.withdraw)
app.command()(operating.verify)
app.command()(operating.opt_out)
app.command()(budget.budget)
app.add_typer(ledger.app, name="ledger")
app.add_typer(schemas.app, name="schema")
app.add_typer(tools.app, name="tools")


@app.command()
def demo(
    folder: Annotated[Path, Option("--dir", help="Takes the demo's files.")] = Path(
        "synthflow-demo"
    ),
) -> None:
    """Release a real, public health table through Prefect. Prints the report's path."""
    console.print("Starting Prefect, which takes a little while.")
    messages.released(synthflow.demo(folder))

import json

import pandas as pd
import pytest
import sqlalchemy

import synthflow
from tests import tables
from tests.audit import canaries
from tests.confidential.data.reading import one_column, rows
from tests.postgres import PASSWORD

NUMBER = one_column(type="number", min=0, max=9, nullable=True)


def query(text):
    return {"url_env": "WAREHOUSE", "query": text}


@pytest.fixture(params=["sqlite", "postgresql"])
def warehouse(request, tmp_path, monkeypatch):
    """$WAREHOUSE has the clinic's table. Gives a way to run a statement there."""
    is_file = request.param == "sqlite"
    url = f"sqlite:///{tmp_path}/w #1.db" if is_file else request.getfixturevalue("postgres_url")
    monkeypatch.setenv("WAREHOUSE", url)
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    tables.frame(300).to_sql("visits", engine, if_exists="replace", index=False)
    yield engine
    engine.dispose()


@pytest.fixture
def postgres(postgres_url, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", postgres_url)
    return postgres_url


def test_a_query_gives_the_same_table_as_a_file(warehouse):
    statement = "select * from visits where ward not like '%:x' -- all of them\n;"
    assert rows(query(statement), tables.schema()) == rows(tables.frame(300), tables.schema())


def test_a_job_with_a_query_is_drafted_checked_and_released(warehouse, clinic, cli):
    data = json.dumps(query("select * from visits"))
    clinic.job.write_text(tables.JOB.replace("clinic.csv", data))

    assert "bmi: {type: number" in cli("schema", "draft", clinic.job).out
    assert "300 rows" in cli("check", clinic.job).out
    assert cli("release", clinic.job).status == 0
    assert PASSWORD.encode() not in b"".join(p.read_bytes() for p in clinic.out.rglob("*.*"))


@pytest.mark.parametrize(
    "statement",
    [
        "delete from visits returning age as x",
        "with gone as (delete from visits returning age) select age as x from gone",
        "select 1 as x; commit; delete from visits",
    ],
)
def test_a_query_changes_nothing(warehouse, statement):
    with pytest.raises(synthflow.InputError, match="must be one SELECT statement"):
        rows(query(statement), NUMBER)
    assert len(pd.read_sql("select * from visits", warehouse)) == 300


def test_an_unattended_run_pays_before_its_query_runs(warehouse, tmp_path):
    with pytest.raises(synthflow.RunError, match="The charge stands"):
        tables.release_unattended(query("select * from nowhere"), tables.schema(), tmp_path / "out")
    assert len(synthflow.budget("clinic").charges) == 1


def test_no_sqlite_cell_fails_its_column(tmp_path, monkeypatch):
    (tmp_path / "w.db").touch()
    monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path}/w.db")
    cells = "select 1 as x union all values ('2.5'), (cast(x'ff' as text)), (x'00'), (null)"
    assert rows(query(cells), NUMBER) == [(1,), (2.5,), (None,), (None,), (None,)]


def test_no_postgres_date_fails_its_column(postgres):
    cells = "select unnest(array['1970-01-03', 'infinity', '0044-03-15 BC']::date[]) as x"
    schema = one_column(type="date", min="1970-01-01", max="1980-01-01", nullable=True)
    assert rows(query(cells), schema) == [(2,), (None,), (None,)]


def test_the_servers_message_is_withheld(postgres):
    with pytest.raises(synthflow.InputError, match="InvalidTextRepresentation") as raised:
        rows(query(f"select '{canaries.WORD}'::text::int as x"), NUMBER)
    assert not canaries.found_in(str(raised.value))
    assert raised.value.__context__ is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (PASSWORD, f"{PASSWORD}x", "Cannot connect"),
        (PASSWORD, f"{PASSWORD}%zz", "Cannot connect"),
        ("@/", "@/absent_", "Cannot connect"),
        ("postgresql:", "oracle:", "is no URL that synthflow reads"),
        ("postgresql://", "sqlite:///", "Cannot connect"),
    ],
)
def test_a_wrong_url_costs_nothing_and_is_not_shown(
    postgres, monkeypatch, tmp_path, old, new, message
):
    monkeypatch.setenv("WAREHOUSE", postgres.replace(old, new))
    with pytest.raises(synthflow.InputError, match=message) as raised:
        tables.release_unattended(query("select 1"), tables.schema(), tmp_path / "out")
    assert PASSWORD not in str(raised.value)
    assert synthflow.budget() == []


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("URL", "A URL is not a path"),
        ("{url_env: URL, query: select 1}", "data.url_env: "),
        ("{url: URL, query: select 1}", "data.url: unknown key"),
        ("{url_env: NOT_SET, query: select 1}", "$NOT_SET is not set"),
        ("[URL]", "data: should be a path, or"),
    ],
)
def test_a_url_in_a_job_file_is_not_shown(clinic, cli, data, message):
    url = f'"postgresql://curator:{PASSWORD}@/visits"'
    clinic.job.write_text(tables.JOB.replace("clinic.csv", data.replace("URL", url)))
    ran = cli("release", clinic.job)

    assert ran.status == 2
    assert message in ran.err
    assert PASSWORD not in ran.err

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import synthflow
from synthflow.public.text import fold_name
from tests import tables
from tests.audit import canaries
from tests.drafts import completed

ROWS = range(100)
GUESSES = {
    "patientId": ([n // 2 for n in ROWS], "id"),
    "subject#": ([n // 2 for n in ROWS], "id"),
    "name": ([f"Ann {n}" for n in ROWS], "id"),
    "lipid": ([*ROWS[2:], "NA", "<5"], "integer"),
    "Jitter(%)": ([f"{n},5" for n in ROWS], "number"),
    "zip": (["01234", "56789"] * 50, "category"),
    "ward: A, B": (["A", "B"] * 50, "category"),
    "null": ([""] * 100, "category"),
    "smoker": (["Yes", "no"] * 50, "boolean"),
    "born": (["1950-03-04", "04MAR1951"] * 50, "date"),
    "seen": (["2021-03-04", "2021-03-04 10:15"] * 50, "datetime"),
}


def test_types_are_guessed_below_a_title(tmp_path):
    frame = pd.DataFrame({name: cells for name, (cells, _) in GUESSES.items()})
    title = f"Export, March 2024\nBy ward{';' * len(GUESSES)}\n\n"
    (tmp_path / "visits.csv").write_text(title + frame.to_csv(sep=";"))
    schema = completed(synthflow.draft_schema(tmp_path / "visits.csv"))

    assert schema.name == "visits"
    assert [(k, c.type) for k, c in schema.columns.items()] == [
        (name, kind) for name, (_, kind) in GUESSES.items()
    ]


def test_other_rows_of_the_same_types_give_the_same_draft():
    other = tables.frame(300, seed=1).dropna()
    other.iloc[0] = [canaries.WORD, int(canaries.NUMBER), 20.5, None, canaries.WORD, True]
    assert synthflow.draft_schema(other) == synthflow.draft_schema(tables.frame(500))


def test_a_draft_works_once_its_unit_is_chosen(clinic, cli):
    draft = cli("schema", "draft", clinic.data).out
    clinic.schema.write_text(draft)
    assert "unit: missing; add it" in cli("check", clinic.job).err

    clinic.schema.write_text(draft.replace("# unit: {", "unit: {"))
    assert "2,000 rows of 2,000 patients" in cli("check", clinic.job).out
    assert synthflow.budget() == []


@pytest.mark.parametrize(
    "text",
    [
        "WORD,54,A\nBob,61,B\n",
        "WORD,2021-03-04\nBob,2021-03-05\n",
        "WORD,A\nBob,B\nEve,A\n",
        "WORD;1,5;A\nBob;2,5;B\n",
        "name,dx,sex\nWORD,HIV,F,\nBob,Gout,M,\nEve,Flu,X,\n",
        "name,dx,sex\nP1,WORD,HIV,F\nP2,Bob,Gout,M\nP3,Eve,Flu,X\n",
        "P1,WORD,HIV,04MAR1961\nP2,Bob,Gout,05MAR1961\n",
    ],
)
def test_a_patients_row_is_not_taken_for_the_header(tmp_path, cli, text):
    (tmp_path / "t.csv").write_text(text.replace("WORD", canaries.WORD))
    ran = cli("schema", "draft", tmp_path / "t.csv")

    assert (ran.status, ran.out) == (2, "")
    assert "seems to start with a patient's row" in ran.err
    assert not canaries.found_in(ran.err)


@settings(max_examples=40)
@given(st.text(st.characters(codec="utf-8"), max_size=8).filter(fold_name))
def test_any_name_survives_the_yaml(name):
    frame = pd.DataFrame({name: [2.75], "a longer name": [2.75]})
    assert synthflow.check(frame, completed(synthflow.draft_schema(frame))).faults == ()

import json

import pytest

import synthflow
from synthflow.public.schema import Schema
from tests.drafts import completed

SDV = {
    "primary_key": "email",
    "columns": {
        "email": {"sdtype": "email", "pii": True},
        "phone": {"sdtype": "phone_number"},
        "age": {"sdtype": "numerical", "computer_representation": "UInt8"},
        "cost": {"sdtype": "numerical"},
        "ward": {"sdtype": "categorical", "order": ["perhaps from rows"]},
        "smoker": {"sdtype": "boolean"},
        "admitted": {"sdtype": "datetime", "datetime_format": "%-d %b %Y"},
        "seen": {"sdtype": "datetime"},
    },
}
SMARTNOISE = """\
engine: pandas
Hospital:
  "":
    visits:
      max_ids: 3
      rows: 1000
      pid: {type: int, private_id: True}
      age: {type: int, lower: 0, upper: 110, nullable: False}
      cost: {type: float, lower: -1.5}
      ward: {type: string, cardinality: 4}
      shape: {type: unknown}
    wards:
      row_privacy: True
      open: {type: boolean}
"""
FRICTIONLESS = {
    "primaryKey": ["visit"],
    "missingValues": ["", "-99"],
    "fields": [
        {"name": "visit", "type": "integer"},
        {"name": "age", "type": "integer", "constraints": {"required": True, "minimum": 0}},
        {"name": "ward", "title": "Ward\n#", "constraints": {"enum": ["No", "a, b", "null", ">5"]}},
        {"name": "sex", "type": "integer", "categories": [{"value": 1, "label": "male"}]},
        {"name": "day", "type": "date", "format": "%d/%m/%Y", "missingValues": []},
        {"name": "mail", "type": "string", "format": "email"},
        {"name": "home", "type": "geopoint"},
    ],
}
REDCAP = """\ufeff\
"Variable / Field Name","Form Name",c,d,e,f,g,h,i,j,Identifier?,l,"Required Field?"
record_id,intake,,text,Record,,,,,,,,
dob,intake,,text,Born,,,date_dmy,,,y,,
intro,intake,,descriptive,Welcome,,,,,,,,
story,intake,,notes,Story,,,,,,,,
sex,intake,,radio,"<b>Sex</b>
at birth","0, Female | 1, Male, or boy",,,,,,,y
drugs,intake,,checkbox,Drugs,"A, Aspirin | -1, None",,,,,,,
smoker,intake,,yesno,Smoker,,,,,,,,
pain,intake,,slider,Pain,None | | Worst,,number,,,,,
mass,intake,,text,Mass,,kg,number_1dp,35,200.5,,,
seen,intake,,text,Seen,,,datetime_dmy,2020-01-01 08:00,now,,,
bmi,intake,,calc,BMI,[mass]/2,,,,,,,
"""


@pytest.fixture
def imported(tmp_path):
    def imported(content, name="visits.json", table=None):
        text = content if isinstance(content, str) else json.dumps(content, indent="\t")
        (tmp_path / name).write_text(text, "utf-8")
        return completed(synthflow.import_schema(tmp_path / name, table))

    return imported


def expected(unit="row", **columns):
    """A column is a type, or its keys; either is nullable unless it is an id or says otherwise."""
    columns = {k: {"type": v} if isinstance(v, str) else v for k, v in columns.items()}
    columns = {k: v if v["type"] == "id" else {"nullable": True} | v for k, v in columns.items()}
    return Schema.load({"name": "visits", "unit": unit, "columns": columns})


@pytest.mark.parametrize("metadata", [SDV, {"tables": {"visits": SDV}}])
def test_sdv(imported, metadata):
    assert imported(metadata) == expected(
        email="id",
        age="integer",
        cost="number",
        ward="category",
        smoker="boolean",
        admitted={"type": "date", "format": "%d %b %Y"},
        seen="datetime",
    )


def test_smartnoise(imported):
    assert imported(SMARTNOISE, "meta.yaml", "visits") == expected(
        unit={"patient": "pid", "max_rows": 3},
        pid="id",
        age={"type": "integer", "min": 0, "max": 110, "nullable": False},
        cost={"type": "number", "min": -1.5},
        ward="category",
    )


@pytest.mark.parametrize(
    "descriptor", [FRICTIONLESS, {"resources": [{"name": "visits", "schema": FRICTIONLESS}]}]
)
def test_frictionless(imported, descriptor):
    assert imported(descriptor) == expected(
        visit="id",
        age={"type": "integer", "min": 0, "nullable": False, "missing": [-99]},
        ward={"type": "category", "values": ["No", "a, b", "null", ">5"], "missing": [-99]},
        sex={"type": "category", "values": [1], "missing": [-99]},
        day={"type": "date", "format": "%d/%m/%Y"},
    )


def test_redcap(imported):
    assert imported(REDCAP, "visits.csv") == expected(
        record_id="id",
        sex={"type": "category", "values": [0, 1]},
        drugs___a="boolean",
        drugs____1="boolean",
        smoker="boolean",
        pain={"type": "integer", "min": 0, "max": 100},
        mass={"type": "number", "min": 35, "max": 200.5, "decimals": 1},
        seen={"type": "datetime", "min": "2020-01-01 08:00"},
        bmi="number",
    )


def test_only_a_source_that_states_the_unit_sets_it(tmp_path, cli):
    (tmp_path / "meta.yaml").write_text(SMARTNOISE)
    (tmp_path / "sdv.json").write_text(json.dumps(SDV))
    assert "\nunit: row" in cli("schema", "import", tmp_path / "meta.yaml", "--table", "wards").out
    assert "\nunit:" not in cli("schema", "import", tmp_path / "sdv.json").out


@pytest.mark.parametrize(
    ("content", "name", "table", "message"),
    [
        (SMARTNOISE, "a.yaml", None, "Name one with --table: visits, wards"),
        (SMARTNOISE, "a.yaml", "visit", "Did you mean 'visits'"),
        ("patient,age\nP1,54\n", "a.csv", None, "is not SDV metadata"),
        (REDCAP[:90], "a.csv", None, "is not SDV metadata"),
        ({"columns": {"age": "numerical"}}, "a.json", None, "is not SDV metadata"),
        ({"fields": [{"title": "no name"}]}, "a.json", None, "is not SDV metadata"),
        ({"fields": []}, "a.json", None, "lists no columns"),
    ],
)
def test_what_cannot_be_imported(imported, content, name, table, message):
    with pytest.raises(synthflow.InputError, match=message):
        imported(content, name, table)

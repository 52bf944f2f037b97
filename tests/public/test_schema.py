import pytest

from synthflow import InputError, Schema
from tests import tables

INTEGER = {"type": "integer", "min": 0, "max": 9}
HEAD = "name: clinic\nunit: row\ncolumns:\n"


def problems(source):
    with pytest.raises(InputError) as raised:
        Schema.load(source)
    return [line.split(": ", 1)[1] for line in raised.value.args]


@pytest.fixture
def yaml(tmp_path):
    def saved(text, encoding="utf-8"):
        (tmp_path / "schema.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "schema.yaml"

    return saved


@pytest.mark.parametrize(
    ("column", "start"),
    [
        ({"type": "date", "min": "31.12.2020"}, ".min: is not a date. Write it as 2015-12-31."),
        ({"type": "date", "min": "2021-01-01", "max": "2020-01-01"}, ".max: is below min"),
        ({"type": "date", "format": "%d.%m.%Q"}, ".format: holds %Q. Choose from: %Y"),
        ({"type": "date", "format": "DD.MM.YYYY"}, ".format: should be `sas`, `excel`, or a"),
        (INTEGER | {"min": 10}, ".max: is below min. Swap them."),
        (INTEGER | {"min": 0.5}, ".min: is not a whole number. Round it"),
        (INTEGER | {"max": "many"}, ".max: should be a number. The highest value"),
        (INTEGER | {"max": "inf"}, ".max: should be a finite number"),
        (INTEGER | {"nulable": True}, ".nulable: unknown key. Did you mean 'nullable'?"),
        (INTEGER | {"colour": 1}, ".colour: unknown key. Choose from: nullable, missing"),
        (INTEGER | {"nullable": "maybe"}, ".nullable: should be true or false"),
        (INTEGER | {"missing": -99}, ".missing: should be a list in square brackets"),
        ({"type": "number", "min": 0.25, "max": 1, "decimals": 1}, ".decimals: is fewer than"),
        ({"type": "category", "values": []}, ".values: is empty. List the labels"),
        ({"type": "category", "values": ["A", "A "]}, ".values: lists A more than once"),
        ({"type": "category", "values": ["A", ""]}, ".values: holds an empty label"),
        ({"type": "category", "values": ["A", ["B"]]}, ".values.item 2: should be text"),
        ({"type": "category", "values": ["A\nB"]}, ".values: holds a line break. Write a space"),
        ({"type": "intger"}, ": unknown type. Did you mean 'integer'?"),
        ({"min": 0}, ": needs a type"),
        ("integer", ": should hold `key: value` pairs"),
    ],
)
def test_a_wrong_column(column, start):
    [problem] = problems(tables.schema(columns={"x": column}))
    assert problem.startswith(f"columns.x{start}")


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        ({"name": " "}, "name: should be one short line"),
        ({"unit": "patient"}, "unit: should be `row` or `{patient: COLUMN"),
        ({"unit": {"patient": "patient"}}, "unit.max_rows: missing; add it."),
        ({"unit": {"patient": "Age", "max_rows": 1}}, "columns.age: names the patient, so it must"),
        ({"lifetime_epsilon": 0}, "lifetime_epsilon: should be greater than or equal to 0.001"),
        ({"columns": {"p": {"type": "id"}}}, "columns: has nothing to synthesize"),
        ({"columns": {"": INTEGER}}, "columns: has a column without a name"),
        ({"columns": {"a b": INTEGER, "A_b": INTEGER}}, "columns.a b: differs from another only"),
    ],
)
def test_a_wrong_key(keys, start):
    assert problems(tables.schema() | keys)[0].startswith(start)


def test_every_problem_is_reported_at_once(yaml):
    text = "nme: x\ncolumns:\n  a: {type: integer, mn: 0, max: x}\n  A: {type: boolean}\n"
    assert sorted(line.split(":")[0] for line in problems(yaml(text))) == [
        *("columns.A", "columns.a", "columns.a.max", "columns.a.mn"),
        *("name", "nme", "unit"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_labels_keep_their_spelling(yaml, encoding):
    labels = ["No", "true", "0123", "1.10", "1e3", "0x1F", "2020-01-01", "NULL", "~", "=", "Bé"]
    text = f"{HEAD}  007: {{type: category, values: [{', '.join(labels)}], nullable: yes}}\n"
    column = Schema.load(yaml(text, encoding)).columns["007"]
    assert (list(column.labels), column.nullable) == (labels, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no `key: value` lines"),
        ("patient,age\nSecret,50\n", "holds no `key: value` lines"),
        ("name: a\nname: Secret\n", "at line 2. A key stands twice"),
        (f"{HEAD}\tSecret: 1\n", "at line 4.*no tabs"),
        ("values: [<5, >5, Secret]\n", "at line 1.*put quotes around"),
        ("a: !!python/name:os.Secret ''\n", "not valid YAML at line 1"),
        ("%YAML 1.3\n---\nSecret: 1\n", "not valid YAML"),
        ("{[{Secret: 1}]: 2}\n", "not valid YAML"),
        ("Secret\0", "Save it as plain text"),
    ],
)
def test_a_file_that_is_no_schema_is_refused_without_quoting_it(yaml, text, message, caplog):
    with pytest.raises(InputError, match=message) as raised:
        Schema.load(yaml(text))
    assert "Secret" not in str(raised.value)
    assert not caplog.records

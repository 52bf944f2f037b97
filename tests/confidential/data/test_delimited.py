import pytest

import synthflow
from tests.confidential.data.reading import SCHEMA, one_column, rows

PLAIN = "patient,body mass,ward\nP1,70.5,A\nP2,,Bé\n"
ROWS = [(70.5, 0), (None, 1)]
NOTES = "patient,notes,body mass,ward,more\n"

AS_SAVED = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "semicolons": "patient;body mass;ward\nP1;70,5;A\nP2;;Bé\n",
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "spaces": PLAIN.replace(",", " , "),
    "title": f'sep=,\nExport of "ward\nward,2024\n\n{PLAIN}',
    "empty rows": PLAIN.replace("\n", '\n\n,,\n  \n"","",""\n'),
    "all quoted": '"patient","body mass","ward"\n"P1","70.5","A"\n"P2","","Bé"\n',
    "other order and spelling": "WARD,x,Body_Mass,Patient,\nA,1,70.5,P1,\nbe\u0301,2,NA,P2,\n",
    "wrapped header": '"seen\nby",patient,"body\nmass",ward\nx,P1,70.5,A\nx,P2,,Bé\n',
    "notes with lines": f'{NOTES}P1,"a\n\n""b"", c\nd",70.5,A,"f\r\ng"\nP2,"\nh, i",,Bé,\n',
    "inch marks": f"{NOTES}P1,5'9\",70.5,A,\nP2,6'1\",,Bé,\n",
    "joined files": "\ufeffpatient,body mass,ward\n\ufeffP1,70.5,A\nP2,\ufeff,Bé\n",
}


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "table.csv").write_bytes(text.encode())
    assert rows(tmp_path / "table.csv") == ROWS
    assert synthflow.check(tmp_path / "table.csv", SCHEMA).faults == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_encodings_are_read_without_a_word_in_the_log(encoding, caplog):
    assert rows(PLAIN.encode(encoding)) == ROWS
    assert not caplog.records


def test_one_line_in_another_encoding_changes_no_other():
    assert rows(PLAIN.encode() + "P3,1,Bé\n".encode("cp1252")) == [*ROWS, (1, 1)]


@pytest.mark.parametrize("stray", ['X,"tall,1,A,', 'X,"tall', 'X,,1,A,"tall'])
@pytest.mark.parametrize("later", ["5'9\"", '",x"', '""', '"a\nb"'])
def test_a_stray_quote_swallows_no_row(stray, later):
    text = f"{NOTES}{stray}\nP1,,70.5,A,\nP2,{later},,Bé,{later}\n"
    assert rows(text.encode())[-2:] == ROWS


def test_two_whole_rows_are_not_joined_by_their_quotes():
    text = f'{NOTES}P1,"tall,70.5,A,\nP2,5 ft 9",,Bé,\n'
    assert rows(text.encode()) == ROWS


def test_a_short_line_and_one_that_closes_its_quote_are_one_row():
    assert rows(f'{NOTES}P1,"tall\nthin, pale",70.5,A,\nP2,,,Bé,\n'.encode()) == ROWS
    assert rows(f'{NOTES},"no id\nthin, pale",70.5,A,\n'.encode()) == []


def test_a_huge_cell_does_not_fail_the_file():
    assert rows(f"{NOTES}P1,{'x' * 40_000_000},70.5,A,\nP2,,,Bé,\n".encode()) == ROWS


@pytest.mark.parametrize(("nullable", "read"), [(True, [1, None, 2]), (False, [1, 2])])
def test_an_empty_line_of_a_lone_column_is_a_gap_where_gaps_are_allowed(nullable, read):
    schema = one_column(type="integer", min=0, max=9, nullable=nullable)
    assert rows(b"x\n1\n\n2\n", schema) == [(each,) for each in read]


def test_faults_name_the_lines_that_an_editor_shows(tmp_path):
    lines = ["Title", NOTES.strip(), 'P1,"a', 'b",1,A,', "", "P2,1", "P3,,heavy,A,", ",,1,,"]
    (tmp_path / "table.csv").write_text("\r\n".join(lines))
    ragged, no_id, mass, ward = synthflow.check(tmp_path / "table.csv", SCHEMA).faults

    assert "more or fewer cells than the header in 1 line (line 6)" in ragged
    assert "'patient': 1 cell (line 8) is empty" in no_id
    assert "'body mass': 1 cell (line 7) is not a number" in mass
    assert "'ward': 1 cell (line 8) is empty" in ward


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("P1,70.5,A\n", "has no header with the schema's columns"),
        ("patient,bodymas,ward\n", "no column 'body mass'. Did you mean 'bodymas'"),
        ("patient,body mass,ward,ward\n", "has 2 columns named 'ward'"),
        ("Patience,ward,1\n", "no column 'patient'. Add it"),  # perhaps a row: not to be quoted
    ],
)
def test_a_wrong_header(text, message):
    with pytest.raises(synthflow.InputError, match=message):
        rows(text.encode())

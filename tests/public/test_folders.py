import errno

import pytest

from synthflow import InputError, RunError
from synthflow.public.folders import new_file, new_folder


def write(destination, text, meanwhile=lambda: None):
    with new_folder(destination) as staged:
        (staged / "file").write_text(text)
        meanwhile()


def raising(error):
    def fail():
        raise error

    return fail


def test_a_folder_appears_only_once_it_is_whole(tmp_path):
    out, seen = tmp_path / "a" / "out", []
    write(out, "whole", meanwhile=lambda: seen.append(out.exists()))

    assert seen == [False]
    assert list(out.parent.rglob("*")) == [out, out / "file"]


@pytest.mark.parametrize(
    ("error", "reported"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), RunError)],
)
def test_a_failure_leaves_nothing_not_even_the_parents(tmp_path, error, reported):
    with pytest.raises(reported):
        write(tmp_path / "a" / "b" / "out", "half", meanwhile=raising(error))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("new", [new_file, new_folder])
@pytest.mark.parametrize("name", ["file/out", "x" * 300], ids=["below a file", "too long"])
def test_a_path_that_cannot_be_written_is_refused_before_the_work(tmp_path, new, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write to"), new(tmp_path / name):
        pytest.fail("the work began")


def test_an_empty_folder_is_used_and_a_full_one_is_kept(tmp_path):
    (tmp_path / "out").mkdir()
    write(tmp_path / "out", "first")
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path / "out", "second")
    assert (tmp_path / "out" / "file").read_text() == "first"


def test_of_two_runs_that_race_for_a_folder_neither_is_lost(tmp_path, caplog):
    write(tmp_path / "out", "slow", meanwhile=lambda: write(tmp_path / "out", "quick"))
    assert sorted(path.read_text() for path in tmp_path.glob("out*/file")) == ["quick", "slow"]
    assert "was taken meanwhile" in caplog.text


def test_a_file_is_replaced_only_by_a_whole_one(tmp_path):
    def interrupted():
        with new_file(tmp_path / "file") as staged:
            staged.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

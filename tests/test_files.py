from pathlib import Path

import pytest

from gametools.files import LOCK, locked, write_text


def test_a_folder_that_another_job_removes_is_made_again(tmp_path, monkeypatch):
    mkdir, removals = Path.mkdir, []

    def made_and_removed(folder, *arguments, **options):
        mkdir(folder, *arguments, **options)
        if removals and not any(folder.iterdir()):
            removals.pop()
            folder.rmdir()

    monkeypatch.setattr(Path, "mkdir", made_and_removed)
    removals += [True] * 3
    with locked(tmp_path / "run"):
        assert (tmp_path / "run" / LOCK).exists() and not removals
    removals += [True] * 3
    write_text(tmp_path / "other" / "note", "whole")
    assert (tmp_path / "other" / "note").read_text() == "whole" and not removals


def test_a_folder_that_cannot_be_made_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FileExistsError):
        write_text(tmp_path / "file" / "note", "")

"""The repository inspector, on real folders."""

import os
import shutil
import subprocess

import pytest

from routerlib.plumbing.writing import write_text
from routerlib.router import repository
from routerlib.router.repository import inspect
from routerlib.router.signals import NEUTRAL, Repo


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy machine must not change the counts."""
    monkeypatch.setattr(repository, "WALK_SECONDS", 60)
    monkeypatch.setattr(repository, "GIT_SECONDS", 60)


@pytest.fixture
def git(tmp_path):
    """A repository with one committed file of 200 lines, since replaced by 300 others."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")

    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], cwd=tmp_path, check=True
        )

    write_text(tmp_path / "a.py", "old\n" * 200)
    git("init", "-q")
    git("add", "a.py")
    git("commit", "-qm", "first", "--no-gpg-sign")
    write_text(tmp_path / "a.py", "new\n" * 300)
    return git


def test_files_and_languages_are_counted_outside_skipped_folders_and_links(tmp_path):
    for name in ("in/a.py", "in/x/b.pyi", "in/c.ts", "in/d.md", "in/.pi/e.go", "in/x/node_modules/f.rs", "out/g.rb"):
        write_text(tmp_path / name, "")
    (tmp_path / "in/link").symlink_to(tmp_path / "out")
    assert inspect(tmp_path / "in") == Repo(4, 0, 2)


@pytest.mark.parametrize(("limit", "value", "files"), [("MAX_FILES", 3, 3), ("WALK_SECONDS", -1, 0)])
def test_the_walk_stops_at_its_limits(tmp_path, monkeypatch, limit, value, files):
    for number in range(9):
        write_text(tmp_path / str(number) / "a", "")
    monkeypatch.setattr(repository, limit, value)
    assert inspect(tmp_path).files == files


def test_a_result_is_kept_until_it_is_too_old(tmp_path, monkeypatch):
    monkeypatch.setattr(repository, "CACHE_SECONDS", 600)
    inspect(tmp_path)
    write_text(tmp_path / "a", "")
    assert inspect(tmp_path).files == 0
    monkeypatch.setattr(repository, "CACHE_SECONDS", -1)
    assert inspect(tmp_path).files == 1


def test_a_missing_folder_is_neutral(tmp_path):
    assert inspect(tmp_path / "gone") == NEUTRAL


def test_the_diff_runs_nothing_that_the_repository_configures_and_writes_nothing(tmp_path, git):
    for key in ("diff.external", "diff.x.textconv", "diff.x.command", "filter.x.clean", "core.fsmonitor"):
        git("config", key, "touch ran; cat")
    write_text(tmp_path / ".gitattributes", "* diff=x filter=x\n")
    index = (tmp_path / ".git/index").read_bytes()
    assert inspect(tmp_path).diff_lines == 500
    assert not (tmp_path / "ran").exists()
    assert (tmp_path / ".git/index").read_bytes() == index


def test_a_git_that_hangs_is_given_up(tmp_path, monkeypatch):
    write_text(tmp_path / "git", "#!/bin/sh\nsleep 60\necho 900 insertions\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(repository, "GIT_SECONDS", 0.1)
    assert inspect(tmp_path) == Repo(1, 0, 0)

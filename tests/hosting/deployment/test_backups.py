import json
import os
import sqlite3
from contextlib import closing

import pytest

from tests.hosting.deployment.bare import Kargah, finish, shell
from tests.hosting.deployment.writers import Writer, writing
from tests.releases import RELEASES, unpack
from tests.releases.test_releases import opens_whole
from tests.visitor import PUBLISH_SAMPLE

SERVE = ("serve", "--port", "0", "--no-workers")


def change(path, sql, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql, values).fetchall()


def contents(path):
    """JSON is compared by value, since PostgreSQL respells it."""

    def value(cell):
        return json.loads(cell) if isinstance(cell, str) and cell.startswith(("{", "[")) else cell

    tables = {
        name for (name,) in change(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    }
    own = tables - {"django_migrations", "sqlite_sequence", "kargah_backup"}
    return {
        table: [list(map(value, row)) for row in change(path, f"SELECT * FROM {table} ORDER BY 1")]
        for table in own
    }


@pytest.fixture
def small(tmp_path):
    return unpack(RELEASES[-1], tmp_path / "small")


@pytest.fixture
def backup(small, tmp_path):
    finish(small, "backup", str(tmp_path / "a backup #1"))
    return tmp_path / "a backup #1"


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_a_backup_made_under_load_is_one_moment_of_the_site(data, tmp_path, request, engine):
    file, source = tmp_path / "saved", {}
    if engine == "postgresql":
        source = {"DATABASE_URL": request.getfixturevalue("postgres").new_database()}
        shell(data, PUBLISH_SAMPLE, **source)
    with Kargah(data, *SERVE, **source) as kargah:
        writers = [Writer(kargah.url, f"learner {number}") for number in range(3)]
        with writing(writers):
            before = [list(writer.acknowledged) for writer in writers]
            finish(data, "backup", str(file), **source)
        assert "is running" in finish(data, "restore", str(file), "--overwrite", status=2, **source)
    assert file.stat().st_mode & 0o777 == 0o600
    assert change(file, "PRAGMA foreign_key_check") == []
    # An answer writes its draft and its attempt together, so a torn backup would part them.
    latest = "SELECT answer FROM learning_attempt WHERE work_id = w.id ORDER BY id DESC LIMIT 1"
    for draft, answer in change(file, f"SELECT draft, ({latest}) FROM learning_work w"):
        assert json.loads(draft)["answer-0"][0] == json.loads(answer)["texts"][0]
    finish(tmp_path / "elsewhere", "restore", str(file))
    with Kargah(tmp_path / "elsewhere", *SERVE) as kargah:
        for writer, acknowledged in zip(writers, before, strict=True):
            assert writer.stored(kargah.url)[: len(acknowledged)] == acknowledged


def test_every_row_survives_a_move_to_postgresql_and_back(backup, tmp_path, postgres):
    moved, there = tmp_path / "moved", {"DATABASE_URL": postgres.new_database()}
    finish(tmp_path / "direct", "restore", str(backup))
    finish(moved, "restore", str(backup), **there)
    finish(moved, "backup", str(tmp_path / "back"), **there)
    assert contents(tmp_path / "back") == contents(tmp_path / "direct/kargah.sqlite3")
    assert opens_whole(RELEASES[-1], moved, **there)
    shell(moved, "User.objects.create_user('the next id is free')", **there)
    assert "--overwrite" in finish(moved, "restore", str(backup), status=2, **there)
    finish(moved, "restore", str(backup), "--overwrite", **there)
    (replaced,) = moved.glob("backups/before-restore-*")
    assert len(contents(replaced)["accounts_user"]) == len(contents(backup)["accounts_user"]) + 1
    assert (
        shell(moved, "print(User.objects.filter(username__startswith='the').count())", **there)
        == "0"
    )


def test_what_postgresql_cannot_hold_is_mended_or_refused_whole(backup, tmp_path, postgres):
    moved, there = tmp_path / "moved", {"DATABASE_URL": postgres.new_database()}
    change(backup, "UPDATE learning_attempt SET comment = ?, details = 'null'", "a\0b")
    finish(moved, "restore", str(backup), **there)
    change(backup, "UPDATE runs_upload SET name = ?", "x" * 300)
    assert "Nothing was restored" in finish(
        moved, "restore", str(backup), "--overwrite", status=2, **there
    )
    assert shell(moved, "print(Attempt.objects.first().comment)", **there) == "a\ufffdb"


def test_nothing_is_overwritten_unasked_or_by_a_bad_file(small, backup, tmp_path):
    database = small / "kargah.sqlite3"
    before = contents(database)
    assert "--overwrite" in finish(small, "backup", str(backup), status=2)
    assert "own files" in finish(small, "backup", str(database), "--overwrite", status=2)
    assert "--overwrite" in finish(small, "restore", str(backup), status=2)
    cut = tmp_path / "cut"
    cut.write_bytes(backup.read_bytes()[:-5000])
    change(backup, "INSERT INTO django_migrations VALUES (NULL, 'runs', '9999_later', '')")
    for file, message in ((cut, "damaged"), (backup, "newer Kargah"), (tmp_path / "no", "No such")):
        assert message in finish(small, "restore", str(file), "--overwrite", status=2)
    assert contents(database) == before


def test_a_backup_says_what_it_holds_and_warns_of_an_unused_site(small, backup, tmp_path):
    said = finish(small, "backup", str(backup), "--overwrite")
    assert f"From {small}." in said
    assert f"Answers: {len(contents(backup)['learning_attempt'])}." in said
    assert "Nobody has used" not in said
    assert "Nobody has used" in finish(tmp_path / "wrong", "backup", str(tmp_path / "empty"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write to another user's folder")
def test_root_does_not_restore_into_another_users_folder(backup, tmp_path):
    theirs = tmp_path / "theirs"
    theirs.mkdir()
    os.chown(theirs, 54321, 54321)
    assert "user 54321" in finish(theirs, "restore", str(backup), status=2)
    assert list(theirs.iterdir()) == []


def test_a_damaged_database_is_replaced_and_kept(small, backup):
    (small / "kargah.sqlite3").write_text("notes " * 100)
    (small / "secret_key").unlink()
    warned = finish(small, "restore", str(backup), "--overwrite", KARGAH_SECRET_KEY="another")
    assert "not the backup's key" in warned
    assert [each.read_text()[:5] for each in small.glob("backups/*")] == ["notes"]
    assert opens_whole(RELEASES[-1], small)


def test_an_upgrade_backs_up_first_and_a_downgrade_is_refused(small, tmp_path):
    finish(small, "manage", "migrate", "axes", "zero")  # As a release without that app left it.
    before = contents(small / "kargah.sqlite3")
    assert opens_whole(RELEASES[-1], small)
    (saved,) = small.glob("backups/before-upgrade-*")
    assert contents(saved) == before
    finish(tmp_path / "again", "restore", str(saved))
    assert "axes_accessattempt" in contents(tmp_path / "again/kargah.sqlite3")
    change(small / "kargah.sqlite3", "INSERT INTO django_migrations VALUES (NULL, 'runs', '9', '')")
    assert "newer Kargah" in finish(small, *SERVE, status=2)

import sqlite3
import time
from contextlib import closing

import pytest

from sealcast.errors import BadInput
from sealcast.support.database import DatabaseUnavailable, open_database
from tests.support.postgres import postgres_server

FIRST, SECOND = ["CREATE TABLE notes (body BLOB)"], ["ALTER TABLE notes ADD COLUMN size BIGINT"]


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    return (
        tmp_path / "a.sqlite"
        if request.param == "sqlite"
        else request.getfixturevalue("postgres").new_database()
    )


def test_a_schema_is_upgraded_with_its_rows_and_a_newer_one_is_refused(location):
    with open_database(location) as database:
        database.migrate("notes", [FIRST])
        database.run("INSERT INTO notes VALUES (?)", b"\0?%s")
    with open_database(location) as database:
        database.migrate("notes", [FIRST, SECOND])
        assert database.run("SELECT body, size FROM notes") == [(b"\0?%s", None)]
        with pytest.raises(BadInput, match=r"version 2 .* up to 1"):
            database.migrate("notes", [FIRST])


def test_a_failed_transaction_leaves_nothing(location):
    with open_database(location) as database:
        database.migrate("notes", [FIRST])
        with pytest.raises(DatabaseUnavailable), database.transaction():
            database.run_many("INSERT INTO notes VALUES (?)", [(b"a",), (b"b",)])
            database.run("SELECT * FROM absent")
        assert database.run("SELECT * FROM notes") == []


def test_a_role_has_one_holder_at_a_time(location):
    with open_database(location) as first, open_database(location) as second:
        assert first.hold("sending") and first.hold("sending")
        assert not second.hold("sending") and second.hold("another")
        first.release("sending")
        assert second.hold("sending") and not first.hold("sending")


def test_a_lost_connection_loses_its_roles_and_comes_back(postgres):
    location = postgres.new_database()
    with open_database(location) as first:
        assert first.hold("sending")
        postgres.stop()
        postgres.start()
        with open_database(location) as second:
            assert second.hold("sending")
            with pytest.raises(DatabaseUnavailable):
                first.hold("sending")
            assert not first.hold("sending") and first.connections == 2


def test_what_is_not_a_database_is_named_without_its_password(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, and long enough to be read as a header" * 9)
    for location in (
        tmp_path / "notes.txt",
        tmp_path,
        "mysql://me:hunter2@/x",
        "postgresql://me:hunter2%zz@/x",
    ):
        with pytest.raises(BadInput) as refusal:
            open_database(location)
        assert "hunter2" not in str(refusal.value)


def test_a_new_file_that_another_is_opening_is_waited_for(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "a.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(time, "sleep", lambda _: other.rollback())
        with open_database(tmp_path / "a.sqlite") as database:
            assert database.run("PRAGMA journal_mode") == [("wal",)]

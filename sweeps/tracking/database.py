"""The home's own MLflow database: made, upgraded, moved and repaired, each in one step that cannot be cut short.

It keeps SQLite's rollback journal, since a write-ahead log is unsafe on a disk that several machines share.
"""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from ..play.progress import console
from ..specs.credentials import cause_of
from ..store.files import set_aside
from .versions import ARTIFACTS, remember_versions, restore_versions

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
# MLflow stores absolute paths, and has no call that changes them. These are the only private names of it that are used.
_PATH_COLUMNS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "model_versions": ["source", "storage_location"],
}
_SCHEMA_VERSION = "SELECT version_num FROM alembic_version"
_COUNTS = ("SELECT COUNT(*) FROM runs", "SELECT COUNT(*) FROM registered_models")


class UnusableDatabaseError(ConnectionError):
    """Trying again will not help. The message says what will."""


def sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}"


def prepare_database(home: Path, check_thoroughly: bool) -> None:
    """The work is done on a draft, which is then copied back in one transaction. The caller holds the home's lock."""
    path = home / DATABASE
    with closing(sqlite3.connect(path)) as database:
        if not check_thoroughly and _value(database, "PRAGMA user_version") == _stamp(database, home):
            return
        is_damaged = _value(database, "PRAGMA quick_check") != "ok"
    if is_damaged:
        _empty(path)
    with closing(sqlite3.connect(path)) as database, tempfile.TemporaryDirectory() as folder:
        # A database whose creation was cut short holds nothing, and cannot always be upgraded.
        is_new, draft_path = not any(_value(database, query) for query in _COUNTS), Path(folder) / DATABASE
        with closing(sqlite3.connect(draft_path)) as draft:
            if not is_new:
                database.backup(draft)
            client = _open_upgraded(draft_path, path)
            if is_new:
                restore_versions(client, home)
            _point_at(draft, home)
            remember_versions(client, home)
            draft.execute(f"PRAGMA user_version = {_stamp(draft, home)}")
            draft.backup(database)
        with suppress(sqlite3.OperationalError):  # another process has it open
            database.execute("PRAGMA journal_mode = DELETE")


def _value(database: sqlite3.Connection, query: str) -> object:
    """None if the file is no database or lacks the table."""
    try:
        return next(iter(database.execute(query).fetchone() or ()), None)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return None
        raise


def _stamp(database: sqlite3.Connection, home: Path) -> int:
    """Stands for all that the database was last prepared for."""
    prepared_for = version("mlflow"), _value(database, _SCHEMA_VERSION), home
    return zlib.crc32(repr(prepared_for).encode()) >> 1 or 1


def _empty(path: Path) -> None:
    """In place, since a process may still have the file open."""
    kept = set_aside(Path(shutil.copy(path, path.with_suffix(".damaged"))))
    path.write_bytes(b"")
    for suffix in ("-wal", "-shm", "-journal"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    console.print(f"{path} is damaged, and is set aside as {kept.name}. `tiltyard ui RUN` logs an earlier run again.")


def _open_upgraded(draft: Path, original: Path) -> MlflowClient:
    from mlflow import MlflowClient

    with suppress(Exception):  # MLflow, Alembic and SQLAlchemy each raise their own
        return MlflowClient(sqlite_uri(draft))
    subprocess.run([sys.executable, "-m", "mlflow", "db", "upgrade", sqlite_uri(draft)], capture_output=True)
    try:
        return MlflowClient(sqlite_uri(draft))
    except Exception as error:
        raise UnusableDatabaseError(
            f"{original} was written by an MLflow that version {version('mlflow')} cannot follow, probably a later one "
            f"({cause_of(error).partition('. ')[0]}). Use that MLflow, or move the file away: "
            "`tiltyard ui RUN` then logs a run again."
        ) from None


def _point_at(database: sqlite3.Connection, home: Path) -> None:
    values = {"folder": f"/{ARTIFACTS}", "home": home.as_uri()}
    with database:
        for table, columns in _PATH_COLUMNS.items():
            for column in columns:
                database.execute(
                    f"UPDATE {table} SET {column} = :home || substr({column}, instr({column}, :folder)) "
                    f"WHERE {column} LIKE 'file:%' AND instr({column}, :folder)",
                    values,
                )

"""Answers kept in SQLite, keyed on the model and the input. The format is in docs/formats.md."""

import hashlib
import json
import os
import sqlite3
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numpy as np

from activexai.codec import Codec
from activexai.oracles.base import Answer
from activexai.oracles.route import Route

FORMAT_VERSION = 1
_APPLICATION = 0x61786169  # "axai"
_TABLES = (
    "CREATE TABLE answers (model BLOB, input BLOB, turn INTEGER, answer TEXT,"
    " PRIMARY KEY (model, input, turn)) WITHOUT ROWID",
    "CREATE TABLE samples (model BLOB, input BLOB, batch TEXT, PRIMARY KEY (model, input))",
)
# SQLite's own wait for a lock is deaf to Ctrl-C, so it is short and repeated.
_WAIT_SECONDS, _ONE_WAIT_SECONDS = 120, 0.5
_SAMPLES, _SAMPLES_OF_ONE_ANSWER = 4, 2
_CODEC = Codec([Answer, Route], exact=True)

#: An input's digest, and how many times it had been asked before.
Key = tuple[bytes, int]
Read = TypeVar("Read")


class CacheFile(os.PathLike[str]):
    """A path that several explainers share, so that each model's stored answers are checked only once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self.checked = os.path.abspath(path), set[bytes]()

    def __fspath__(self) -> str:
        return self._path


class Cache:
    """One model's part of a cache file. Other processes may use the file at the same time.

    `patience` gives the seconds for which one of them may keep it locked.
    """

    def __init__(self, path: str | os.PathLike[str], model: str, patience: Callable[[], float]) -> None:
        self.path, self._model = os.fspath(path), hashlib.sha256(model.encode()).digest()
        self._checked = path.checked if isinstance(path, CacheFile) else set()
        self._patience, self._unwritten = patience, list[tuple[bytes, bytes, int, str]]()
        with self._named_errors():
            self._connection = sqlite3.connect(
                self.path, _ONE_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        weakref.finalize(self, self._connection.close)
        self._transact(self._create_or_recognise, "IMMEDIATE")
        self._sampled = self._transact(lambda: [self._first_answer(digest) for digest, _ in self._samples()])

    @property
    def checked(self) -> bool:
        return self._model in self._checked

    def mark_checked(self) -> None:
        self._checked.add(self._model)

    def get(self, keys: Sequence[Key]) -> list[Answer | None]:
        query = "SELECT answer FROM answers WHERE model = ? AND input = ? AND turn = ?"
        run = self._connection.execute
        rows = self._transact(lambda: [run(query, (self._model, *key)).fetchone() for key in keys])
        return [row and _value(row[0]) for row in rows]

    def put(self, entries: Sequence[tuple[Key, Answer]]) -> None:
        """What a full disk or Ctrl-C keeps from being written goes in with the next batch."""
        try:
            self._unwritten += [(self._model, *key, _text(answer)) for key, answer in entries]
        except TypeError as error:
            raise ValueError(
                f"cache= needs outputs made of numbers, text, lists, dicts and arrays, and {error}"
            ) from None
        self._insert("answers", self._unwritten)
        self._unwritten = []

    def wants_sample(self, answer: Answer) -> bool:
        """Inputs with different answers are the best at telling one model from another."""
        alike = sum(answer.agrees_with(other) for other in self._sampled)
        return len(self._sampled) < _SAMPLES and alike < _SAMPLES_OF_ONE_ANSWER

    def put_sample(self, digest: bytes, batch: Any, answer: Answer) -> None:
        """Keep a batch of one input, to ask again whenever the cache is opened."""
        with suppress(TypeError):  # such an input is still cached, by its digest
            self._insert("samples", [(self._model, digest, _text(batch))])
        self._sampled.append(answer)

    def samples(self) -> list[tuple[Any, Answer]]:
        return self._transact(
            lambda: [(_value(batch), self._first_answer(digest)) for digest, batch in self._samples()]
        )

    def shows_noise(self) -> bool:
        """Whether some input that was asked again got another answer."""
        query = (
            "SELECT first.answer, later.answer FROM answers later JOIN answers first USING (model, input)"
            " WHERE model = ? AND first.turn = 0 AND later.turn > 0 AND first.answer != later.answer LIMIT 32"
        )
        pairs = self._transact(lambda: self._connection.execute(query, (self._model,)).fetchall())
        return not all(_value(first).agrees_with(_value(later)) for first, later in pairs)

    def _samples(self) -> list[tuple[bytes, str]]:
        query = "SELECT input, batch FROM samples WHERE model = ? ORDER BY rowid LIMIT ?"
        return self._connection.execute(query, (self._model, _SAMPLES)).fetchall()

    def _first_answer(self, digest: bytes) -> Answer:
        query = "SELECT answer FROM answers WHERE model = ? AND input = ? ORDER BY turn"
        [text] = self._connection.execute(query, (self._model, digest)).fetchone()
        answer: Answer = _value(text)
        return answer

    def _create_or_recognise(self) -> None:
        run = self._connection.execute
        if not run("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            for statement in _TABLES:
                run(statement)
            run(f"PRAGMA application_id = {_APPLICATION}")
            run(f"PRAGMA user_version = {FORMAT_VERSION}")
        if run("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise ValueError(f"{self.path} is another program's database, not a cache of calls")
        if (version := run("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
            raise ValueError(f"{self.path} has format {version}, and this release reads {FORMAT_VERSION}")

    def _insert(self, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            statement = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            self._transact(lambda: self._connection.executemany(statement, rows), "IMMEDIATE")

    def _transact(self, work: Callable[[], Read], kind: str = "DEFERRED") -> Read:
        deadline = time.perf_counter() + min(_WAIT_SECONDS, self._patience())
        with self._named_errors():
            while True:
                try:
                    with self._connection:
                        self._connection.execute(f"BEGIN {kind}")
                        return work()
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.perf_counter() > deadline:
                        raise

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(f"the cache {self.path} cannot be used: {error}") from None
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{self.path} is not a cache of calls: {error}") from None


def digests(batch: Any) -> list[bytes]:
    """For each input of a batch, a digest of its values and their types."""
    rows: Iterator[bytes]
    if hasattr(batch, "iloc"):
        header = _contents(batch.iloc[:0]).decode()
        rows = (repr(row).encode() for row in batch.itertuples(False, None))
    elif isinstance(batch, np.ndarray) and batch.dtype != object:
        header, rows = f"{batch.dtype.str}{batch.shape[1:]}", (row.tobytes() for row in batch)
    else:
        header, rows = type(batch).__name__, map(_contents, batch)
    return [hashlib.sha256(header.encode() + row).digest() for row in rows]


def _contents(value: Any) -> bytes:
    try:
        return _text(value).encode()
    except TypeError:
        import joblib

        return str(joblib.hash(value, "sha1")).encode()


def _text(value: Any) -> str:
    return json.dumps(_CODEC.encode(value), separators=(",", ":"))


def _value(text: str) -> Any:
    return _CODEC.decode(json.loads(text))

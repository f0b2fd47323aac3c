"""Models in other programs: a command, or an HTTP endpoint. Inputs and outputs travel as JSON."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from activexai.oracles.base import Oracle
from activexai.vocab.conditions import is_missing

_TRANSIENT = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT_SECONDS = 30
_QUOTED_CHARACTERS = 200


class Command(Oracle):
    """A program that reads one JSON input on each line, and prints one output on each line.

    An output is JSON, or else is taken as text. `command` is a line for the shell, or a list of arguments.
    It is run once for each batch, and killed after `timeout` seconds. `labels` names its scores.
    """

    def __init__(
        self, command: str | Sequence[str], *, timeout: float = 60, labels: Sequence[Any] | None = None
    ) -> None:
        self.command, self.timeout, self.labels = command, timeout, labels

    def __call__(self, batch: Any) -> list[Any]:
        lines = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in as_json(batch))
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        shell = isinstance(self.command, str)
        # In a group of its own, so that a time-out also ends whatever the shell started.
        with subprocess.Popen(self.command, shell=shell, start_new_session=True, **pipes) as process:
            try:
                printed, complaint = process.communicate(lines.encode(), self.timeout)
            except BaseException as stop:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
                if isinstance(stop, subprocess.TimeoutExpired):
                    raise TimeoutError(f"the command gave no answer within {self.timeout:g} s") from None
                raise
        if process.returncode:
            last = complaint.decode(errors="replace").strip()[-_QUOTED_CHARACTERS:]
            raise ChildProcessError(f"the command ended with status {process.returncode}: {last}")
        outputs = [line.decode("utf-8-sig").strip() for line in printed.splitlines()]
        outputs = outputs if len(outputs) == len(batch) else list(filter(None, outputs))
        if len(outputs) != len(batch):
            raise ValueError(f"the command printed {len(outputs)} lines for {len(batch)} inputs")
        return list(map(_json_or_text, outputs))


class Endpoint(Oracle):
    """A service that gets a POST of `{"instances": [...]}`, and answers `{"predictions": [...]}` or a list.

    `request` turns a list of inputs into another body, and `response` another answer into a list of outputs.
    A request holds at most `batch_size` inputs and waits `timeout` seconds. After a lost connection, a
    time-out or a status that may pass, it is sent up to `retries` more times. Redirects are not followed.
    """

    def __init__(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
        retries: int = 3,
        batch_size: int = 64,
        request: Callable[[list[Any]], Any] = lambda inputs: {"instances": inputs},
        response: Callable[[Any], Any] = lambda body: body["predictions"] if isinstance(body, dict) else body,
        labels: Sequence[Any] | None = None,
    ) -> None:
        from urllib3.util import parse_url

        address = parse_url(url)
        if address.scheme not in ("http", "https") or not address.host:
            raise ValueError("the endpoint's address must start with http:// or https://")
        if batch_size < 1 or retries < 0 or not timeout > 0:
            raise ValueError("batch_size and timeout must be above 0, and retries 0 or more")
        self.url, self.headers, self.labels = url, dict(headers or {}), labels
        self.timeout, self.retries, self.largest_batch = timeout, retries, batch_size
        self._request, self._response = request, response
        self._shown = f"{address.scheme}://{address.netloc}{address.path or ''}"  # a query may hold a key

    def __call__(self, batch: Any) -> Any:
        import urllib3

        retry = urllib3.Retry(
            self.retries,
            allowed_methods=None,
            status_forcelist=_TRANSIENT,
            backoff_factor=0.25,
            backoff_max=_LONGEST_WAIT_SECONDS,
            retry_after_max=_LONGEST_WAIT_SECONDS,
            raise_on_status=False,
        )
        body = self._request(as_json(batch))
        try:
            reply = urllib3.request(
                "POST",
                self.url,
                json=body,
                headers=self.headers,
                timeout=self.timeout,
                retries=retry,
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise ConnectionError(
                f"{self._shown} gave no answer in {self.retries + 1} tries: {cause}"
            ) from None
        text = reply.data[:_QUOTED_CHARACTERS].decode(errors="replace")
        if not 200 <= reply.status < 300:
            raise ConnectionError(f"{self._shown} answered with status {reply.status}: {text}")
        try:
            return self._response(reply.json())
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"{self._shown} did not answer with a list of predictions: {text}") from None


def as_json(batch: Any) -> list[Any]:
    """A DataFrame's row is an object, a graph is in node-link form, and a missing value is null."""
    if hasattr(batch, "iloc"):
        return [{str(name): _plain(value) for name, value in row.items()} for row in batch.to_dict("records")]
    if isinstance(batch, np.ndarray):
        complete = batch.dtype.kind in "biuU" or (batch.dtype.kind == "f" and not np.isnan(batch).any())
        return list((batch if complete else np.frompyfunc(_plain, 1, 1)(batch)).tolist())
    if hasattr(batch[0], "edges"):
        import networkx as nx

        batch = [nx.node_link_data(graph, edges="edges") for graph in batch]
    return list(json.loads(json.dumps(batch, default=_plain)))


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if is_missing(value):
        return None
    return value if isinstance(value, bool | int | float | str | list) else str(value)


def _json_or_text(line: str) -> Any:
    """Python and C print NaN as "nan", which must not pass for a label."""
    for text in (line.lower() if line in ("True", "False") else line, re.sub(r"-?\bnan\b", "NaN", line)):
        with suppress(ValueError):
            return json.loads(text)
    return line

"""The model that a command names, and what is asked of its output."""

import argparse
import csv
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from activexai.cli.common import imported
from activexai.extras import require
from activexai.oracles import Command, Endpoint, above, below, contains
from activexai.oracles.adapt import as_oracle
from activexai.oracles.base import Oracle
from activexai.text_files import read_text


def add_model_arguments(parser: argparse.ArgumentParser, default: str | None) -> None:
    group = parser.add_argument_group("model")
    model = group.add_mutually_exclusive_group(required=default is None)
    kinds = "a joblib file, PACKAGE:FACTORY or an endpoint's URL"
    model.add_argument(
        "--model",
        help=f"a Hugging Face name or folder, {kinds} ({default})" if default else kinds,
    )
    model.add_argument("--command", help="a shell command that reads and prints one JSON value on each line")
    parser.set_defaults(default_model=default)
    parser.add_argument("--encoding", help="of CSV and text files, such as cp1252 (UTF-8 or UTF-16)")
    labels = group.add_mutually_exclusive_group()
    labels.add_argument("--labels", help="the labels to choose among, separated by commas")
    labels.add_argument("--labels-file", type=Path, metavar="FILE", help="the same, one on each line")
    group.add_argument(
        "--timeout", type=float, default=60, metavar="S", help="for a command or an endpoint (%(default)s)"
    )
    if default:
        group.add_argument("--device", default="cpu", help="where a Hugging Face model runs (%(default)s)")
    target = parser.add_argument_group(
        "target (by default: the model's label)"
    ).add_mutually_exclusive_group()
    target.add_argument("--target", metavar="LABEL", help="the model gives this label")
    target.add_argument("--above", type=float, metavar="X", help="the model's score is above this")
    target.add_argument("--below", type=float, metavar="X", help="the model's score is below this")
    target.add_argument("--contains", metavar="WORDS", help="the model's text has these words")


def load_model(
    options: argparse.Namespace, hub: Callable[..., Oracle] | None = None, extra: str = ""
) -> Oracle:
    """`hub` is the adapter for a Hugging Face name, and `extra` installs what that needs."""
    name, labels = options.model or options.default_model or "", _labels(options)
    if options.command:
        return Command(options.command, timeout=options.timeout, labels=labels)
    if name.lower().startswith(("http://", "https://")):
        return Endpoint(name, timeout=options.timeout, labels=labels)
    # A file that merely has the default model's name was not asked for, and unpickling would run it.
    if (options.model and Path(name).is_file()) or (hub is None and ":" not in name):
        oracle: Oracle = unpickled(name, "a model", as_oracle)
    elif hub is not None and (":" not in name or Path(name).exists()):
        require("torch", extra)
        require("transformers", extra).logging.set_verbosity_error()
        require("transformers", extra).logging.disable_progress_bar()
        return hub(name, labels=labels, device=options.device)
    else:
        oracle = _made(name)
    if labels is not None:
        if oracle.labels is not None:
            raise ValueError(f"{name} has labels of its own, so leave out --labels")
        oracle.labels = labels
    return oracle


def chosen_target(options: argparse.Namespace, oracle: Oracle) -> Any:
    if options.above is not None or options.below is not None:
        return below(options.below) if options.above is None else above(options.above)
    return label_of(options.target, oracle) if options.contains is None else contains(options.contains)


def label_of(text: str | None, oracle: Oracle) -> Any:
    """A model that does not list its labels may have numbers or Booleans, which are typed as text."""
    if not text or oracle.labels is not None:
        return text or None
    return (
        int(text)
        if text.removeprefix("-").isdecimal()
        else {"true": True, "false": False}.get(text.lower(), text)
    )


def _labels(options: argparse.Namespace) -> list[str] | None:
    if not (options.labels_file or options.labels):
        return None
    given = (
        read_text(options.labels_file, options.encoding).splitlines()
        if options.labels_file
        else itertools.chain(*csv.reader(options.labels.splitlines(), skipinitialspace=True))
    )
    labels = [label.strip() for label in given if label.strip()]
    if len(set(labels)) < max(2, len(labels)):
        raise ValueError(f"the labels must be two or more, all different, not {labels}")
    return labels


def unpickled(path: str | Path, kind: str, convert: Callable[[Any], Any] = lambda saved: saved) -> Any:
    import joblib

    try:
        return convert(joblib.load(path))
    except OSError:
        raise
    except Exception as error:  # unpickling can raise anything
        raise ValueError(f"{path} is not {kind} saved by joblib or pickle: {error!r:.200}") from None


def _made(name: str) -> Oracle:
    try:
        return as_oracle(imported(name)())
    except TypeError as error:
        raise ValueError(
            f"{name} must be a factory that takes no arguments and returns a model: {error}"
        ) from None

"""What the subcommands share: options, importing the user's code, and printing results."""

import argparse
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from activexai.explainer import Explainer
from activexai.inquiry import was_interrupted
from activexai.report.files import SUFFIXES, check_path, save
from activexai.results import Result, Rule, Why
from activexai.storage import to_json
from activexai.whitebox.exporting import DEFAULT_BITS


def whole_numbers(count: int, example: str) -> Callable[[str], tuple[int, ...]]:
    def parse(text: str) -> tuple[int, ...]:
        parts = re.split(r"\s*[,x×]\s*", text.strip("() "))
        if len(parts) != count or not all(part.isdecimal() for part in parts):
            raise argparse.ArgumentTypeError(
                f"expected {count} whole numbers, such as {example}, not {text!r}"
            )
        return tuple(map(int, parts))

    return parse


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--out", type=_writable, metavar="FILE", help=f"also save the result: {' '.join(SUFFIXES)}"
    )
    group.add_argument("--json", action="store_true", help="print JSON instead of sentences")


def add_explainer_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser)
    add_proof_arguments(parser)
    group = parser.add_argument_group("effort")
    group.add_argument("--max-size", type=int, metavar="N", help="the most literals in a rule")
    group.add_argument(
        "--error", type=float, default=0.05, help="the most error in a tested answer (%(default)s)"
    )
    group.add_argument("--confidence", type=float, default=0.95, help="the confidence in that (%(default)s)")
    group.add_argument("--max-calls", type=int, metavar="N", help="stop after this many calls of the model")
    group.add_argument("--max-seconds", type=float, metavar="S", help="stop after this long")
    group.add_argument("--jobs", type=int, default=1, metavar="N", help="worker processes (%(default)s)")
    group.add_argument("--cache", type=_in_a_folder, metavar="FILE", help="keep the calls here, to resume")
    group.add_argument("--model-id", metavar="NAME", help="names the model in the cache")
    group.add_argument("--seed", type=int, default=0, help="fixes the answer (%(default)s)")


def add_proof_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("proofs (by default: prove where the model can be read, else test)")
    mode = group.add_mutually_exclusive_group()
    mode.add_argument(
        "--prove", dest="white_box", action="store_const", const=True, default="auto", help="prove, or fail"
    )
    mode.add_argument(
        "--calls-only", dest="white_box", action="store_const", const=False, help="never read the model"
    )
    group.add_argument("--cnf", type=_in_a_folder, metavar="FILE", help="save the model as DIMACS")
    group.add_argument(
        "--certificate",
        type=_in_a_folder,
        metavar="FILE.cnf",
        help="save a SAT proof of the rule or why, for `check`",
    )
    group.add_argument("--bits", type=int, metavar="N", help="the word width of a network's CNF")


def export(explainer: Explainer, results: list[Result], options: argparse.Namespace) -> None:
    """Write the CNF and the certificate that were asked for. With --json, standard output stays JSON."""
    if any(map(was_interrupted, results)):
        return
    say = partial(print, file=sys.stderr if options.json else sys.stdout)
    if options.cnf:
        cnf = explainer.cnf(bits=options.bits or DEFAULT_BITS)
        cnf.save(options.cnf)
        say(f"\n{options.cnf} has {cnf}")
    if options.certificate:
        if not isinstance(claim := results[0], Rule | Why):
            raise ValueError("a certificate is for a rule or a why")
        proved = (
            claim if claim.evidence.kind == "proved" or isinstance(claim, Why) else explainer.validate(claim)
        )
        say(f"\n{explainer.certify(proved, options.certificate, bits=options.bits)}")


def explainer_options(options: argparse.Namespace) -> dict[str, Any]:
    names = ("error", "confidence", "seed", "max_calls", "max_seconds", "white_box", "cache", "model_id")
    return {"n_jobs": options.jobs} | {name: getattr(options, name) for name in names}


def imported(name: str) -> Any:
    """The function that `package:name` refers to. As with `python -m`, the current folder is searched."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise ValueError(f"cannot import {name!r} as package:function: {error}") from None
    if not callable(found):
        raise ValueError(f"{name!r} is not a function; name one as package:function")
    return found


def report(answers: Iterable[Result], options: argparse.Namespace) -> list[Result]:
    """Print each result as it comes, and save them all, even if a later question or the printing fails."""
    results: list[Result] = []
    try:
        for result in answers:
            results.append(result)
            if not options.json:
                print("\n" * (len(results) > 1) + str(result), flush=True)
            if was_interrupted(result):
                break
    finally:
        try:
            if results and options.json:
                print(to_json(results, scenes=False), flush=True)
        finally:
            if results and options.out:
                save(results, options.out)
    return results


def _in_a_folder(text: str) -> Path:
    if not (path := Path(text)).parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def _writable(text: str) -> Path:
    try:
        return check_path(text)
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(str(error)) from None

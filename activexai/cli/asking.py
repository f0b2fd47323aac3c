"""The questions that the commands for videos, images, texts and tables share."""

import argparse
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import methodcaller
from typing import Any

from activexai.cli.common import explainer_options, export, report
from activexai.cli.models import chosen_target, label_of
from activexai.explainer import Explainer
from activexai.oracles.base import Oracle
from activexai.oracles.targets import Target, find_label
from activexai.provenance import without_places
from activexai.survey import Question, explain_all
from activexai.vocab import Vocabulary

Instances = Mapping[Any, Callable[[], Vocabulary]]


def add_question_arguments(
    parser: argparse.ArgumentParser, rule: str = "a rule that implies the label"
) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("question (by default: why this label?)")
    group.add_argument(
        "--why-not",
        nargs="?",
        const="",
        metavar="LABEL",
        help="also: what change gives this label, or any other",
    )
    group.add_argument("--rule", action="store_true", help=f"instead of the why: {rule}")
    return group


def questions(options: argparse.Namespace, oracle: Oracle) -> list[Question]:
    first = (
        methodcaller("rule", implies=True, max_size=options.max_size) if options.rule else methodcaller("why")
    )
    if options.why_not is None:
        return [first]
    if isinstance(chosen_target(options, oracle), Target) and options.why_not:
        raise ValueError("with --above, --below or --contains, --why-not takes no label")
    other = label_of(options.why_not, oracle)
    if other is not None and oracle.labels is not None:
        other = find_label(other, oracle.labels)  # before minutes are spent on the why
    return [first, methodcaller("why_not", other, locked=getattr(options, "locked", ()))]


def ask(
    oracle: Oracle,
    instances: Instances,
    asked: Sequence[Question | list[Question]],
    options: argparse.Namespace,
) -> None:
    """About one instance in full, and about several as a survey. A list has a question for each instance."""
    if len(instances) > 1:
        survey(oracle, instances, asked, options)
        return
    [make] = instances.values()
    explainer = Explainer(oracle, make(), target=chosen_target(options, oracle), **explainer_options(options))
    answers = ((question[0] if isinstance(question, list) else question)(explainer) for question in asked)
    results = (
        result for answer in answers for result in (answer if isinstance(answer, Iterator) else [answer])
    )
    export(explainer, report(results, options), options)


def survey(
    oracle: Oracle,
    instances: Instances,
    asked: Sequence[Question | list[Question]],
    options: argparse.Namespace,
    truths: list[Any] | None = None,
) -> None:
    if options.cnf or options.certificate:
        raise ValueError("--cnf and --certificate are for one instance")
    if len(short := {without_places(name): make for name, make in instances.items()}) == len(instances):
        instances = short
    shared = {"target": chosen_target(options, oracle), "truths": truths} | explainer_options(options)
    report((explain_all(oracle, instances, question, **shared) for question in asked), options)

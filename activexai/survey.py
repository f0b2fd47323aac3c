"""One question about many instances."""

import copy
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from operator import methodcaller
from typing import Any

from activexai.explainer import Explainer
from activexai.inquiry import was_interrupted
from activexai.oracles.adapt import as_oracle
from activexai.oracles.blame import models_fault
from activexai.oracles.cache import CacheFile
from activexai.oracles.estimator import Estimator
from activexai.oracles.targets import find_label
from activexai.oracles.workers import Shipped, worker_count
from activexai.provenance import without_places
from activexai.results import Result, Survey
from activexai.summary import summarise
from activexai.vocab import Vocabulary
from activexai.vocab.scenes import BitsScene

Instance = Vocabulary | Callable[[], Vocabulary]
Question = Callable[[Explainer], Result]
_Task = tuple[Instance, Question]

_QUESTIONS = ("why", "why_not", "rule", "relevant")
_FAILURES_AT_FIRST = 10
_EACH_WORKER = 8
_KEPT_BYTES = 256 * 2**20
_INPUTS = ("witnesses", "input", "pairs", "counterexample", "conflict")


def explain_all(
    model: Any,
    instances: Iterable[Instance] | Mapping[Any, Instance],
    question: str | Question | Sequence[Question] = "why",
    *,
    truths: Iterable[Any] | None = None,
    n_jobs: int = 1,
    progress: bool = True,
    **options: Any,
) -> Survey:
    """Ask about each instance, as an `Explainer` with these options would. One that fails is listed.

    An instance is a vocabulary, or a function that makes one when its turn comes. `question` is a method's
    name, a function of the explainer, or one such for each instance.
    `truths` are the true labels, in order or by name. Budgets are for each instance.
    """
    from tqdm import tqdm

    named = dict(instances if isinstance(instances, Mapping) else enumerate(instances))
    if not named:
        raise ValueError("there are no instances")
    if isinstance(question, str) and question not in _QUESTIONS:
        raise ValueError(
            f"the question must be a function or one of {', '.join(_QUESTIONS)}, not {question!r}"
        )
    started, oracle = time.perf_counter(), as_oracle(model)
    truths = [truths.get(name) for name in named] if isinstance(truths, Mapping) else truths
    true = None if truths is None else _true_labels(list(truths), list(named), oracle.labels)
    if options.get("cache") is not None:
        options["cache"] = CacheFile(options["cache"])
    question = methodcaller(question) if isinstance(question, str) else question
    questions = [question] * len(named) if callable(question) else list(question)
    if len(questions) != len(named):
        raise ValueError(f"there are {len(questions):,} questions for {len(named):,} instances")
    model = oracle.remembering() if isinstance(oracle, Estimator) else model
    job, tasks = _Job(model, options), list(zip(named.values(), questions, strict=True))
    results, failures, kept = dict[Any, Result](), dict[Any, Exception](), 0
    answers = _answers(job, tasks, worker_count(n_jobs) if oracle.parallel else 1)
    names, hidden = list(named), None if progress else True
    bar = tqdm(answers, total=len(names), unit=" instances", delay=1, leave=False, disable=hidden)
    with bar, suppress(KeyboardInterrupt):
        for place, answer in bar:
            name = names[place]
            if isinstance(answer, Exception):
                failures[name] = answer
            else:
                kept += len(pickle.dumps(answer)) if kept <= _KEPT_BYTES else 0
                results[name] = answer if kept <= _KEPT_BYTES else _without_inputs(answer)
            if not results and len(failures) == min(len(named), _FAILURES_AT_FIRST):
                break
    if not results:  # the fault is then the model's or an option's
        raise next(iter(failures.values()), KeyboardInterrupt)
    problems = {
        name: without_places(" ".join((models_fault(error) or str(error)).split())) or repr(error)
        for name, error in failures.items()
    }
    survey = summarise(results, problems, len(named), true, options.get("confidence", 0.95))
    dropped = f"Past {_KEPT_BYTES >> 20} MiB, results were kept without their pictures and inputs."
    notes = (*survey.notes, *[dropped] * (kept > _KEPT_BYTES))
    return replace(survey, notes=notes, seconds=time.perf_counter() - started)


@dataclass(frozen=True)
class _Job:
    model: Any
    options: dict[str, Any]

    def answer(self, task: _Task) -> Result:
        instance, question = task
        vocabulary = instance() if callable(instance) else instance
        # An explainer that reads an estimator turns off its probabilities, which the next may need.
        model = copy.copy(self.model) if isinstance(self.model, Estimator) else self.model
        return question(Explainer(model, vocabulary, progress=False, **self.options))


def _answers(job: _Job, tasks: list[_Task], workers: int) -> Iterator[tuple[int, Result | Exception]]:
    """In order, with their places. After Ctrl-C, those that were finished still come."""
    shipped, step = (Shipped(job), _EACH_WORKER * workers) if workers > 1 else (None, 1)
    for first in range(0, len(tasks), step):
        some, done = dict(enumerate(tasks[first : first + step], first)), dict[int, Result | Exception]()
        try:
            done.update(_here(job, some) if shipped is None else _in_workers(shipped, some, workers))
        finally:
            yield from sorted(done.items())
        if any(isinstance(answer, Result) and was_interrupted(answer) for answer in done.values()):
            return


def _here(job: _Job, tasks: dict[int, _Task]) -> Iterator[tuple[int, Result | Exception]]:
    for place, task in tasks.items():
        try:
            yield place, job.answer(task)
        except Exception as error:  # a model may raise anything over an odd input
            yield place, error.with_traceback(None)


def _in_workers(
    shipped: Shipped, tasks: dict[int, _Task], workers: int
) -> Iterator[tuple[int, Result | Exception]]:
    """A worker's death ends the others' tasks too. So those go again one by one, and only a guilty one fails."""
    pending = dict(tasks)
    try:
        for place, answer in shipped.each(_Job.answer, tasks, workers):
            del pending[place]
            yield place, answer
    except ChildProcessError as death:
        for place, task in pending.items():
            yield from _in_workers(shipped, {place: task}, workers) if len(tasks) > 1 else [(place, death)]


def _true_labels(truths: list[Any], names: list[Any], labels: Any) -> dict[Any, Any]:
    if len(truths) != len(names):
        raise ValueError(f"there are {len(truths):,} true labels for {len(names):,} instances")
    given = {name: truth for name, truth in zip(names, truths, strict=True) if truth is not None}
    own = {truth: find_label(truth, labels) for truth in set(given.values())} if labels else {}
    return {name: own.get(truth, truth) for name, truth in given.items()}


def _without_inputs(result: Result) -> Result:
    dropped: dict[str, Any] = {field.name: None for field in fields(result) if field.name in _INPUTS}
    return replace(result, scene=BitsScene(0), exhibits=(), **dropped)

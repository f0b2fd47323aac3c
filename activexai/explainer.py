"""The facade: one model, one vocabulary, and the questions that can be asked about them."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from activexai.claims import read_claim
from activexai.inquiry import Inquiry
from activexai.logic.formula import Formula
from activexai.oracles.adapt import as_oracle
from activexai.oracles.aim import Aim
from activexai.oracles.base import Oracle
from activexai.oracles.budget import Budget, Stopped
from activexai.oracles.dispatch import Dispatcher
from activexai.oracles.knowledge import Knowledge, Monotone
from activexai.oracles.targets import Predicate
from activexai.oracles.torch_models import TorchModule
from activexai.provenance import brief, recorded
from activexai.questions import audits, classes, combining, counts, enumeration, formulas, real, reasons
from activexai.results import (
    Audit,
    ClassTerms,
    Count,
    Dependence,
    Relevant,
    Roles,
    Rule,
    Validation,
    Why,
    WhyNot,
)
from activexai.vocab import Table, Vocabulary
from activexai.vocab.examples import Examples
from activexai.whitebox.cnf.certificate import Certificate
from activexai.whitebox.cnf.model import ModelCNF
from activexai.whitebox.exporting import DEFAULT_BITS, certificate_for, measured_cnf
from activexai.whitebox.reading import WhiteBox, WhiteBoxOption

if TYPE_CHECKING:
    from activexai.compiled import Compiled

_SMALLEST_ERROR = 1e-9


class Explainer:
    """Answers questions about a model's decisions, in a vocabulary's words.

    `target` is a label, a predicate on one output, or a target from `activexai.oracles`. By default it
    is "the same answer as on the instance", or the label `True` where there is no instance. A tested
    answer has at most `error` with probability `confidence`. All questions share their calls, and
    `max_calls` and `max_seconds` are for all of them together. The constructor makes no call.

    `cache` is a file that keeps the calls for later runs; a model that cannot be fingerprinted needs a
    `model_id` with it. `noisy` says whether equal inputs can get different answers; by default that is
    found out. `irrelevant` and `monotone` state what is already known of the target, which saves calls.
    """

    def __init__(
        self,
        model: Any,
        vocabulary: Vocabulary,
        *,
        target: Any = None,
        error: float = 0.05,
        confidence: float = 0.95,
        seed: int = 0,
        max_calls: int | None = None,
        max_seconds: float | None = None,
        n_jobs: int = 1,
        cache: str | os.PathLike[str] | None = None,
        model_id: str | None = None,
        white_box: WhiteBoxOption = "auto",
        noisy: bool | None = None,
        irrelevant: Iterable[int | str] = (),
        monotone: Monotone | None = None,
        progress: bool = True,
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise TypeError(
                f"the vocabulary must be one from activexai.vocab, not {type(vocabulary).__name__}"
            )
        for name, share in (("error", error), ("confidence", confidence)):
            if not 0 < share < 1:
                raise ValueError(f"{name} must be between 0 and 1, not {share}")
        if error < _SMALLEST_ERROR:
            raise ValueError(
                f"error must be at least {_SMALLEST_ERROR:g}, since a test takes over 1 / error calls"
            )
        if seed < 0:
            raise ValueError(f"seed must be 0 or more, not {seed}")
        if noisy and white_box not in ("auto", False):
            raise ValueError("a noisy model cannot be proved, so leave out white_box")
        self._options: dict[str, Any] = {
            "target": target,
            "error": error,
            "confidence": confidence,
            "seed": seed,
            "white_box": white_box,
        }
        budget = Budget(max_calls, max_seconds, progress=progress)
        oracle, target = as_oracle(model, vocabulary), Predicate(target) if callable(target) else target
        read = budget.setting_up(
            lambda: WhiteBox(oracle, oracle.prepare(vocabulary), target, white_box if not noisy else False)
        )
        self.vocabulary = read.vocabulary
        knowledge = Knowledge.of(self.vocabulary, irrelevant, monotone)
        if noisy is None and (oracle.deterministic or read.form is not None):
            noisy = False

        def connect(oracle: Oracle, labelled: bool) -> Dispatcher:
            return Dispatcher(
                oracle,
                budget,
                labelled=labelled,
                n_jobs=n_jobs,
                cache=cache,
                model_id=model_id,
                noisy=bool(noisy),
            )

        # A proof from the model itself is worth more without assumptions.
        aim = Aim(
            oracle, self.vocabulary, target, connect, Knowledge() if read.complete else knowledge, noisy
        )
        self._inquiry = Inquiry(aim, read, error, confidence, seed)
        given = self._options | {
            "max_calls": max_calls,
            "max_seconds": max_seconds,
            "model_id": model_id,
            "noisy": noisy,
        }
        given |= {"irrelevant": knowledge.irrelevant or None, "monotone": monotone}
        self._inquiry.settings = {
            "model": oracle.description,
            "vocabulary": self.vocabulary.description,
            "options": ", ".join(
                f"{name}={brief(value)}" for name, value in given.items() if value is not None
            ),
        }
        self._among_real = isinstance(self.vocabulary, Table | Examples)

    @recorded
    def relevant(self, *, max_variables: int = 200) -> Relevant:
        """The variables that the target depends on, each with two inputs that show it."""
        question = real.relevant if self._among_real else formulas.relevant
        return self._inquiry.ask("relevant", question, max_variables)

    @recorded
    def rule(self, *, implies: bool = False, max_size: int | None = None) -> Rule:
        """A formula that is equivalent to the target or, with `implies`, that is enough for it.

        It has at most `max_size` literals. The default is 32 (96 with a white box, 24 for a table, 12 with
        `implies`), plus on a map the cells that change the outcome alone.
        """
        _check_size(max_size)
        return self._inquiry.ask("rule", real.rule if self._among_real else formulas.rule, implies, max_size)

    @recorded
    def combine(self, whys: Iterable[Why], *, max_size: int | None = None) -> Rule:
        """One ⇒ rule from a table's whys for one label, of at most `max_size` conditions, tested on its rows."""
        _check_size(max_size)
        return self._inquiry.ask("combine", combining.combine, list(whys), max_size)

    @recorded
    def validate(
        self, formula: Formula | Rule, *, implies: bool | None = None, radius: int | None = None
    ) -> Validation:
        """Whether a formula is equivalent to the target (or implies it): proved if possible, else tested.

        For A*, the proof covers every map within `radius` changed cells: by default 3, if that is in reach.
        """
        conditions = formula.conditions if isinstance(formula, Rule) else ()
        if isinstance(formula, Rule):
            implies = formula.implies if implies is None else implies
            formula = formula.formula
        if not isinstance(formula, Formula):
            raise TypeError(f"validate takes a Formula or a Rule, not {type(formula).__name__}")
        if self._among_real and radius is None:
            return self._inquiry.ask("validate", real.validate, formula, conditions, bool(implies))
        return self._inquiry.ask("validate", formulas.validate, formula, bool(implies), radius)

    @recorded
    def why(
        self, *, smallest: bool = False, widen: bool = True, realistic: bool = False, layer: str | None = None
    ) -> Why:
        """Variables that, kept as in the instance, keep its answer.

        With a proof, `smallest` asks for the fewest. For a table, `widen` asks for intervals in place of the
        row's own numbers, and a `realistic` why need hold only on the real rows. `layer` names a submodule
        of a torch network, whose units are then the variables.
        """
        if layer is not None:
            return self._at_layer(layer).why(smallest=smallest)
        if not (realistic or isinstance(self.vocabulary, Examples)):
            return self._inquiry.ask("why", reasons.why, smallest, widen)
        if smallest:
            raise ValueError("smallest=True needs a proof, and a why among real inputs is tested")
        return self._inquiry.ask("why", real.why)

    @recorded
    def why_not(
        self, label: Any = None, *, locked: Iterable[int | str] = (), smallest: bool = False
    ) -> WhyNot:
        """A minimal change to the instance that gives another answer, or the given label.

        The `locked` variables, by index or name, stay as they are. With a proof, it looks for the smallest
        change for a while; `smallest` makes it go on until that is certain.
        """
        locked = self.vocabulary.indices(locked)
        if isinstance(self.vocabulary, Examples):
            return self._inquiry.ask("why not", real.why_not, label, locked)
        return self._inquiry.ask("why not", reasons.why_not, label, locked, smallest)

    @recorded
    def all_why(self, *, smallest_first: bool = False, widen: bool = False) -> Iterator[Why]:
        """Every why, each found when it is asked for. Without a proof, whys that share no variable.

        If the enumeration is cut short, its last result is partial.
        """
        return enumeration.all_why(self._changeable, smallest_first, widen)

    @recorded
    def all_why_not(
        self, label: Any = None, *, locked: Iterable[int | str] = (), smallest_first: bool = False
    ) -> Iterator[WhyNot]:
        """Every minimal change that gives another answer, or this label, in the same way."""
        return enumeration.all_why_not(
            self._changeable, label, self.vocabulary.indices(locked), smallest_first
        )

    @recorded
    def roles(self) -> Roles:
        """Which variables are in every why, in some, and in none. It needs a proof."""
        return self._changeable.ask("roles", enumeration.roles)

    @recorded
    def without(self, protected: Iterable[int | str]) -> Dependence:
        """Whether the answer has a why that uses none of these variables."""
        if not (variables := self.vocabulary.indices(protected)):
            raise ValueError("without() needs at least one variable")
        return self._changeable.ask("without", audits.without, variables)

    @recorded
    def audit(self, features: Any, *, size: int | None = None) -> Audit:
        """Whether a claimed why is incorrect, redundant or minimal, with a repaired one that stays close to it.

        The claim is a list of names or indices, a `Why`, an array of attributions, or an explanation from LIME,
        SHAP, Anchors or Alibi. `size` takes only its first so many features.
        """
        _check_size(size, "size")
        return self._changeable.ask("audit", audits.audit, read_claim(features, self.vocabulary), size)

    @recorded
    def count(
        self,
        features: Any,
        *,
        size: int | None = None,
        radius: int | None = None,
        method: str = "auto",
        epsilon: float = 0.8,
    ) -> Count:
        """A claim's precision over all inputs that meet it, or those within `radius` changes of the instance.

        `method` is "exact", "approxmc" (with `epsilon`, and δ = 1 − confidence), "sample", or "auto": exact where that
        is quick, and else whichever gives closer bounds.
        """
        _check_size(size, "size")
        _check_size(radius, "radius")
        if method not in counts.METHODS or not epsilon > 0:
            raise ValueError(f"method must be one of {', '.join(counts.METHODS)}, and epsilon above 0")
        claim = read_claim(features, self.vocabulary)
        return self._changeable.ask("count", counts.count, claim, size, radius, method, epsilon)

    @recorded
    def class_terms(self, label: Any = None, *, max_terms: int = 1000) -> ClassTerms:
        """All minimal terms that are enough for a class, all that rule it out, and the nearest adversarial example."""
        _check_size(max_terms, "max_terms")
        return self._changeable.ask("class terms", classes.class_terms, label, max_terms)

    def compile(self, rule: Formula | Rule | None = None) -> "Compiled":
        """The model, or a rule, as decision diagrams that answer for any instance without search."""
        from activexai.questions import compiling

        if rule is None:
            return self._changeable.ask("compile", compiling.model)
        parts = (rule.formula, rule.conditions) if isinstance(rule, Rule) else (rule, ())
        return self._changeable.ask("compile", compiling.rule, *parts)

    def cnf(self, *, bits: int = DEFAULT_BITS, horizon: float | None = None) -> ModelCNF:
        """The model as CNF, with its agreement measured. Scores and networks take words of `bits` bits.

        For A*, only routes that cost at most `horizon` count.
        """
        inquiry = self._inquiry
        with inquiry.budget.question("cnf"):
            return measured_cnf(inquiry.white_box, inquiry.aim.probe, inquiry.rng, bits, horizon)

    def certify(
        self, result: Rule | Validation | Why, path: str | os.PathLike[str], *, bits: int | None = None
    ) -> Certificate:
        """Prove one of this explainer's results by SAT on the CNF, and save that as `path` and a `.drat` beside it."""
        inquiry = self._inquiry
        if self._among_real and not isinstance(result, Why):
            raise ValueError("a rule about real rows is tested, so it has no certificate")
        with inquiry.budget.question("certify"):
            probe = inquiry.aim.as_on_instance() if isinstance(result, Why) else inquiry.aim.probe
            try:
                return certificate_for(result, inquiry.white_box, probe, inquiry.rng, path, bits)
            except Stopped as stop:
                raise TimeoutError(f"there is no certificate: {stop}") from None

    @property
    def _changeable(self) -> Inquiry:
        if isinstance(self.vocabulary, Examples):
            raise ValueError("this question needs variables that can be changed one at a time")
        return self._inquiry

    def _at_layer(self, layer: str) -> "Explainer":
        if not isinstance(oracle := self._inquiry.aim.caller.oracle, TorchModule):
            raise ValueError("layer= needs a torch module")
        from activexai.whitebox.networks.hidden import hidden_layer

        inner = Explainer(*hidden_layer(oracle, self.vocabulary, layer), **self._options)
        inner._inquiry.aim.caller.dispatcher.budget = self._inquiry.budget
        return inner


def _check_size(size: int | None, name: str = "max_size") -> None:
    if size is not None and size < 1:
        raise ValueError(f"{name} must be 1 or more, not {size}")

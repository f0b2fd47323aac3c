"""Questions about all inputs, over bits: the relevant variables, a rule, and whether a formula holds."""

from activexai.evidence import INTERRUPTED, Evidence
from activexai.inquiry import Inquiry
from activexai.learn import validate as validating
from activexai.learn.relevant import find_relevant
from activexai.learn.rule import Learned, RuleLearner
from activexai.logic.formula import BoolArray, Formula
from activexai.results import Relevant, Rule, Validation
from activexai.whitebox.exact import WITHIN_ROUNDING, Exact
from activexai.whitebox.planner import DEFAULT_RADIUS


def relevant(inquiry: Inquiry, max_variables: int) -> Relevant:
    relevance = inquiry.relevance
    evidence = find_relevant(relevance, inquiry.tester(relevance.probe), inquiry.rng, max_variables)
    return inquiry.narrator(relevance.probe).relevant(relevance.witnesses, evidence)


def rule(inquiry: Inquiry, implies: bool, max_size: int | None) -> Rule:
    relevance, reach = inquiry.relevance, None
    probe, tester = relevance.probe, inquiry.tester(relevance.probe)

    def learn(prover: Exact | None) -> Learned:
        return RuleLearner(relevance, tester, prover, inquiry.rng, implies=implies, max_size=max_size).learn()

    if (planner := inquiry.planner_prover(probe)) is None:
        learned = inquiry.exactly_if_possible(probe, learn)
    elif not ((learned := learn(None)).evidence.reason or "").startswith(INTERRUPTED):
        reach = planner.reach(learned.formula, implies=implies, radius=DEFAULT_RADIUS)
    return inquiry.narrator(probe).rule(learned, relevance, reach, implies=implies)


def validate(inquiry: Inquiry, formula: Formula, implies: bool, radius: int | None) -> Validation:
    relevance, reach = inquiry.relevance, None
    probe = relevance.probe
    formula(probe.distribution.centre[None])  # refuses variables outside the vocabulary
    if (planner := inquiry.planner_prover(probe, insistent=radius is not None)) is not None:
        reach = planner.reach(formula, implies=implies, radius=DEFAULT_RADIUS if radius is None else radius)
        row, evidence = reach.row, reach.evidence()
    elif radius is not None:
        raise ValueError("a radius needs the built-in AStar, and a target that tie-breaking does not decide")
    else:
        tester = inquiry.tester(probe)

        def check(prover: Exact | None) -> tuple[BoolArray | None, Evidence]:
            row, evidence = validating.validate(
                formula, relevance, tester, prover, rng=inquiry.rng, implies=implies
            )
            if prover is None and row is not None and inquiry.nearly_tied(probe, row):
                return None, tester.partial(WITHIN_ROUNDING)
            return row, evidence

        row, evidence = inquiry.exactly_if_possible(probe, check)
    return inquiry.narrator(probe).validation(formula, row, evidence, reach, implies=implies)

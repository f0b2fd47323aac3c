"""Short Boolean explanations of any decision maker, from few calls, with honest evidence."""

from activexai.evidence import Evidence
from activexai.explainer import Explainer
from activexai.logic.formula import Formula, Wording
from activexai.results import (
    Audit,
    ClassTerms,
    Count,
    Dependence,
    Relevant,
    Result,
    Roles,
    Rule,
    Survey,
    Validation,
    Why,
    WhyNot,
)
from activexai.storage import load
from activexai.survey import explain_all

__all__ = [
    "Audit",
    "ClassTerms",
    "Count",
    "Dependence",
    "Evidence",
    "Explainer",
    "Formula",
    "Relevant",
    "Result",
    "Roles",
    "Rule",
    "Survey",
    "Validation",
    "Why",
    "WhyNot",
    "Wording",
    "explain_all",
    "load",
]

"""Logic Explained Networks: models over named concepts that come with their formulas. It needs torch."""

from activexai.extras import require

require("torch", "torch")

from activexai.lens.classifier import LogicExplainedClassifier  # noqa: E402
from activexai.lens.extraction import class_rule, sample_why  # noqa: E402
from activexai.lens.networks import EntropyNetwork, PsiNetwork  # noqa: E402
from activexai.lens.pipeline import ConceptPipeline, surrogate  # noqa: E402

__all__ = [
    "ConceptPipeline",
    "EntropyNetwork",
    "LogicExplainedClassifier",
    "PsiNetwork",
    "class_rule",
    "sample_why",
    "surrogate",
]

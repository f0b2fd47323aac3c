"""The searches behind proofs against brute force, and the short cuts against the long way round."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from activexai import Explainer, explain_all
from activexai.oracles.estimator import Estimator
from activexai.vocab import Ranges, Table
from activexai.whitebox import reading
from activexai.whitebox.networks.bounds import Bounds
from activexai.whitebox.networks.graph import Graph
from activexai.whitebox.networks.inputs import Inputs
from activexai.whitebox.networks.milp import TOLERANCE, Program
from activexai.whitebox.trees._bounds import ceiling, examine
from activexai.whitebox.trees._problem import Paths, narrow


def random_trees(rng, starts, points):
    """Trees that split by order or by any set of cells, some not at all; and the leaves that each point reaches."""
    trees, groups, reached, variables, runs = [], [], [], [0], [[(0, starts[1])]]
    for tree in range(rng.integers(1, 9)):
        pending, known = [({}, rng.integers(5))], {}
        while pending:
            path, depth = pending.pop()
            variable = rng.integers(len(starts) - 1)
            cells = path.get(variable, np.arange(*starts[variable : variable + 2]))
            left = rng.random(len(cells)) < 0.5 if rng.random() < 0.3 else cells < rng.choice(cells)
            if depth:
                sides = [{variable: cells[side]} for side in (left, ~left)] if 0 < left.mean() < 1 else [{}]
                pending += [(path | side, depth - 1) for side in sides]
                continue
            for variable, cells in path.items():
                if known.setdefault(tuple(cells), len(runs)) == len(runs):
                    stretches = np.split(cells, 1 + np.flatnonzero(np.diff(cells) > 1))
                    runs.append([(one[0], one[-1] + 1) for one in stretches])
                    variables.append(variable)
            trees.append(tree)
            groups.append([known[tuple(cells)] for cells in path.values()] + [0] * (4 - len(path)))
            reached.append(np.isin(points, np.concatenate([[], *path.values()])).sum(axis=1) == len(path))
    fields = trees, groups, variables, np.cumsum([0, *map(len, runs)]), np.concatenate(runs), starts
    return Paths(*(np.array(field, np.intp) for field in fields)), np.array(reached).T


def random_scores(rng, count):
    """Ordinary scores, votes that often tie, or huge scores beside tiny ones."""
    scores = rng.normal(size=(count, 3))
    return (scores, scores.round(), scores * 10.0 ** rng.integers(-9, 7, (count, 1)))[rng.integers(3)]


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_search_never_drops_a_point_that_wins(seed):
    rng, refuted, shrunk, found = np.random.default_rng(seed), 0, 0, 0
    for _ in range(100):
        starts = np.cumsum([0, *rng.integers(1, 7, rng.integers(1, 5))])
        points = np.array(list(itertools.product(*map(range, starts[:-1], starts[1:]))))
        paths, reached = random_trees(rng, starts, points)
        scores, exact = random_scores(rng, len(paths.tree)), rng.random(len(paths.tree)) < 0.5
        rounding, duels = 1e-10 * (1 + np.abs(scores).sum()), rng.integers(1, 4)
        weights = np.c_[rng.integers(-1, 2, (duels, 3)), 2 * rounding * rng.integers(2, size=duels)]
        sums = reached @ np.c_[scores, ~exact] @ weights.T
        tolls = rng.normal(size=(duels, len(paths.group_variable))) * rng.choice([0, 1, 1e12])
        for _ in range(4):  # each search starts from the tolls that the last one left
            inside = rng.random(starts[-1]) < 0.8
            inside[rng.choice(points)] = True
            # The bar is at one of the best points, where a bound that is slightly off would show.
            within = sums[inside[points].all(axis=1)]
            bar = within[np.argsort(within.sum(axis=1))[-3:][rng.integers(-min(3, len(within)), 0)]]
            base = 3 * rounding * rng.choice([-1, 0, 1], duels) - bar
            leads, home = (sums + base).min(axis=1), rng.choice(points)
            pending = [(inside, np.arange(len(paths.tree)))]
            while pending:
                inside, candidates = pending.pop()
                problem, winning = (
                    narrow(paths, inside, candidates),
                    inside[points].all(axis=1) & (leads >= 0),
                )
                assert list(problem.leaves) == list(
                    np.flatnonzero(reached[inside[points].all(axis=1)].any(0))
                )
                assert ceiling(problem, scores, exact, weights, base) >= -rounding or not winning.any()
                domain, point, lead, split = examine(
                    problem, scores, exact, weights, base, tolls, home, rounding, rounding, rng.random() < 0.3
                )
                if not len(domain):
                    assert not winning.any()
                    refuted += 1
                    continue
                assert domain[points[winning]].all()
                assert domain[point].all()
                assert (domain <= inside).all()
                assert lead == pytest.approx(leads[(points == point).all(axis=1)][0], abs=rounding / 10)
                shrunk, found = shrunk + (domain < inside).any(), found + (lead > rounding)
                if split >= 0:
                    own, cells = np.searchsorted(starts, split, "right") - 1, np.arange(len(domain))
                    other = (cells < starts[own]) | (cells >= starts[own + 1])
                    for side in (cells < split, cells >= split):
                        assert (domain & side & ~other).any()
                        pending.append((domain & (side | other), problem.leaves))
                elif lead <= rounding:  # with nothing to split, the point stands for the whole domain
                    assert leads[domain[points].all(axis=1)] == pytest.approx(lead, abs=rounding / 10)
    assert min(refuted, shrunk, found) > 20


def test_the_rounding_of_many_boosted_trees_does_not_swamp_their_margin():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 8))
    labels = rows[:, 0] + rows[:, 1] * rows[:, 2] + 0.7 * rng.normal(size=1500) > 0
    model = XGBClassifier(n_estimators=400, max_depth=3, n_jobs=1).fit(rows, labels)
    why = Explainer(model, Table(rows, 2), max_calls=100).why()
    assert (why.label, why.evidence.kind) == (0, "proved")


def relu_graph(inputs, layers):
    """Each layer's first column is its bias, and the last layer gives the leads."""
    graph = Graph(len(inputs.variable))
    value = inputs.symbols()
    for place, layer in enumerate(layers, 1):
        value = graph.add(graph.linear(layer[:, 1:], value, (len(layer),)), layer[:, 0])
        value = graph.activate("relu", value) if place < len(layers) else value
    graph.finish(value)
    return graph


class Solved:
    """The integer program of a network over a box."""

    def __init__(self, layers, low, high):
        inputs = Inputs(Ranges(low, low, high), lambda points: points)
        self.graph, self._limits = relu_graph(inputs, layers), (low, high)
        self._bounds, self._program = Bounds(self.graph, inputs, 0), Program(self.graph, [])
        self._bounds.propagate(low, high)
        self.margin = TOLERANCE * max(1, np.abs(self._bounds.extent(self.graph.outputs.toarray())).max())

    def lead_above(self, bar, whole=False):
        """The smallest lead at the point that the program finds, or `None`."""
        leads, whole = self.graph.outputs.toarray(), np.broadcast_to(whole, self.graph.inputs)
        leads[:, 0] -= bar
        point = self._program.best_lead(self._bounds.ranges, self._limits, whole, leads, self.margin, int)
        return None if point is None else self.graph.scores(point[None]).min()


def best_by_patterns(layers, low, high):
    """Within one pattern of ReLUs that are on, the network is linear."""
    best, sizes, one = -np.inf, [len(layer) for layer in layers[:-1]], np.eye(1, 1 + len(low))
    for pattern in itertools.product((0, 1), repeat=sum(sizes)):
        value, rows = np.eye(1 + len(low)), []
        for layer, on in zip(
            layers, np.split(np.array(pattern)[:, None], np.cumsum(sizes)[:-1]), strict=False
        ):
            rows.append(np.c_[(1 - 2 * on) * (layer @ value), 0 * on])
            value = np.vstack([one, on * (layer @ value)])
        rows = np.vstack([*rows, np.c_[-layers[-1] @ value, np.ones(len(layers[-1]))]])
        limits = [(1, 1), *zip(low, high, strict=True), (None, None)]
        solved = linprog(-np.eye(len(limits))[-1], rows, np.zeros(len(rows)), bounds=limits)
        best = max(best, -solved.fun) if solved.success else best
    return best


def random_layers(rng, widths):
    return [rng.normal(size=(after, 1 + before)) for before, after in itertools.pairwise(widths)]


@pytest.mark.parametrize("seed", range(9))
def test_the_integer_program_finds_the_best_lead_of_any_pattern(seed):
    rng, count = np.random.default_rng(seed), 9 + seed % 3
    layers = random_layers(rng, [count, *([5], [3, 2], [2, 2, 1])[seed // 3], 1 + seed % 2])
    low = rng.uniform(-1, 0, count)
    high = low + rng.uniform(0, 2, count) * (np.arange(count) < 9)
    best = best_by_patterns(layers, low, high)
    # The same network on inputs of very different sizes, far from zero.
    sizes = 10.0 ** rng.integers(-6, 7, count)
    layers[0] = np.c_[layers[0][:, 0] - 100 * layers[0][:, 1:].sum(axis=1), layers[0][:, 1:] / sizes]
    solved = Solved(layers, (low + 100) * sizes, (high + 100) * sizes)
    assert solved.lead_above(best) == pytest.approx(best, abs=solved.margin)
    assert solved.lead_above(best + 2 * solved.margin) is None


@pytest.mark.parametrize("seed", range(6))
def test_the_integer_program_finds_the_best_of_whole_numbers(seed):
    rng = np.random.default_rng(seed)
    layers, low = random_layers(rng, [5, 6, 4, 2]), rng.integers(-3, 1, 5).astype(float)
    solved = Solved(layers, low, low + 3)
    best = solved.graph.scores(low + list(itertools.product(range(4), repeat=5))).min(axis=1).max()
    assert solved.lead_above(best, whole=True) == pytest.approx(best, abs=solved.margin)
    assert solved.lead_above(best + 2 * solved.margin, whole=True) is None


@pytest.mark.parametrize("size", [1e6, 1e8, 1e9, 2e9, 1e10])
def test_the_integer_program_keeps_small_terms_beside_large_ones_that_cancel(size):
    # The second layer gets the sum of the small inputs, as the difference of two large units.
    first = np.array([[1, size, *[1.0] * 9], [1, size, *[0.0] * 9]])
    layers = [first, np.array([[-1, 1, -1.0]]), np.array([[0, 1.0]])]
    solved = Solved(layers, np.zeros(10), np.ones(10))
    assert solved.graph.scores(np.ones((1, 10))) == 8
    assert solved.lead_above(7) is not None


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.normal(50, 10, 200).round(1),
            "debts": rng.integers(6, size=200),
            "region": rng.choice(["north", "south", "west"], 200),
        }
    ).join(pd.get_dummies(rng.choice(["owns", "rents", "other"], 200), prefix="home"))
    risk = frame.debts - frame.income / 10 + 2 * (frame.region == "west") - 2 * frame.home_owns
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["region"]), remainder="passthrough"
    )
    model = make_pipeline(encoder, RandomForestClassifier(6, max_depth=4, random_state=0))
    return frame, model.fit(frame, np.digitize(risk, [-4, -1]))


def said(result):
    return str(result).splitlines()[:-1], result.evidence  # the last line has the time taken


def test_a_survey_reads_the_trees_once_for_each_scope_and_answers_as_separate_explainers(loans, monkeypatch):
    (frame, model), readings, flatten = loans, [], reading.flatten
    monkeypatch.setattr(reading, "flatten", lambda ensemble: readings.append(1) or flatten(ensemble))
    strangers = [{"income": 500.0}, {"income": np.nan}, {"region": "east"}, {"region": "abroad"}]
    rows = [0, 1, 2, 3, *(dict(frame.iloc[0]) | change for change in strangers)]
    tables = [Table(frame, row) for row in rows]
    survey = explain_all(model, tables, progress=False)
    assert len(readings) == 1 + len(strangers)
    separate = [Explainer(model, table).why() for table in tables]
    assert {why.evidence.kind for why in separate} == {"proved"}
    assert list(map(said, survey.results.values())) == list(map(said, separate))


def test_a_survey_counts_changes_from_each_row_itself(loans):
    frame, model = loans
    tables = [Table(frame, row) for row in range(5)]
    survey = explain_all(model, tables, "why_not", progress=False)
    separate = [Explainer(model, table).why_not() for table in tables]
    assert list(map(said, survey.results.values())) == list(map(said, separate))


def test_in_a_survey_a_row_that_cannot_be_proved_keeps_the_probabilities(loans):
    (frame, model), asked = loans, []
    tables = [Table(frame, 0), Table(frame, 1, constraints="debts >= 0")]

    def question(explainer):
        asked.append(explainer._inquiry.aim.caller.oracle.scored)
        return explainer.why()

    explain_all(model, tables, question, progress=False)
    assert asked == [False, True]


def test_two_ways_of_writing_an_unseen_missing_category_are_two_scopes(loans):
    frame = loans[0].astype({"region": object})
    none, again, nan = (Table(frame, dict(frame.iloc[0]) | {"region": v}) for v in (None, None, np.nan))
    assert none.has_scope_of(again)
    assert not none.has_scope_of(nan)  # an encoder or an imputer tells them apart


class Tempered:
    """It passes `predict` on to a forest, and has probabilities of its own."""

    def __init__(self, forest):
        self.forest = forest

    def __getattr__(self, name):
        return getattr(self.forest, name)

    def predict_proba(self, rows):
        return self.forest.predict_proba(rows).round()


class Cautious(RandomForestClassifier):
    def predict(self, rows):
        return self.classes_[(self.predict_proba(rows)[:, 0] < 0.9).astype(int)]


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(2, random_state=0),
        ExtraTreesClassifier(4, class_weight="balanced", random_state=0),
        make_pipeline(StandardScaler(copy=False), make_pipeline(RandomForestClassifier(2, random_state=0))),
        Cautious(4, random_state=0),
        Tempered(RandomForestClassifier(4, random_state=0)),
    ],
)
def test_a_forests_labels_are_those_of_predict_even_in_a_tie(model):
    rng = np.random.default_rng(0)
    model.fit(rng.normal(3, 2, (80, 3)), rng.choice(["yes", "no", "maybe"], 80))
    rows = rng.normal(3, 2, (200, 3))
    answers, scores = Estimator(model).answers(rows.copy(), labelled=True), model.predict_proba(rows.copy())
    assert ((scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    assert [answer.label for answer in answers] == list(model.predict(rows.copy()))
    assert np.array_equal([answer.scores for answer in answers], scores)

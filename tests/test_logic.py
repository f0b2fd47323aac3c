import numpy as np
import pytest

from activexai import Formula
from activexai.learn.distinguish import distinguishing
from activexai.logic.formula import FALSE, TRUE, AtLeast, Literal, all_of, any_of
from activexai.logic.sat import Solver
from activexai.vocab import Distribution, Grid
from activexai.vocab.distribution import Region
from tests.helpers import all_rows, random_formula

N = 5
ROWS = all_rows(N)
a, b, c = (Formula.variable(i, name) for i, name in enumerate("abc"))


def formula_pairs(count):
    rng = np.random.default_rng(0)
    return [(random_formula(rng, N), random_formula(rng, N)) for _ in range(count)]


def test_operators_match_numpy():
    for f, g in formula_pairs(200):
        assert ((f & g)(ROWS) == f(ROWS) & g(ROWS)).all()
        assert ((f | g)(ROWS) == f(ROWS) | g(ROWS)).all()
        assert ((f ^ g)(ROWS) == f(ROWS) ^ g(ROWS)).all()
        assert ((~f)(ROWS) == ~f(ROWS)).all()
        two = Formula.at_least(2, [f, g, f, TRUE, FALSE])
        assert (two(ROWS) == (2 * f(ROWS) + g(ROWS) >= 1)).all()


def test_normal_forms_are_equivalent_and_flat():
    for f, _ in formula_pairs(200):
        assert (f.dnf()(ROWS) == f(ROWS)).all()
        assert (f.cnf()(ROWS) == f(ROWS)).all()
        dnf = f.dnf()
        for term in dnf.parts if isinstance(dnf, AtLeast) and dnf.is_or else [dnf]:
            assert isinstance(term, Literal) or (
                term.is_and and all(isinstance(p, Literal) for p in term.parts)
            )


def test_sat_encoding_is_equivalent_in_both_polarities():
    for f, _ in formula_pairs(60):
        with Solver() as solver:
            output = solver.encode(f)
            for row, value in zip(ROWS, f(ROWS), strict=True):
                inputs = [solver.variable(i, bit) for i, bit in enumerate(row)]
                assert solver.solve([*inputs, output]) == value
                assert solver.solve([*inputs, -output]) != value


def test_a_distinguishing_example_exists_exactly_when_formulas_differ():
    rng = np.random.default_rng(1)
    for f, g in formula_pairs(100):
        draw = rng.random(N + 20) < 0.5
        assert distinguishing(f, f.cnf(), draw, rng) is None
        row = distinguishing(f, g, draw, rng)
        assert (row is None) == (f(ROWS) == g(ROWS)).all()
        if row is not None:
            assert f(row[None]) != g(row[None])
            assert (row[N:] == draw[N:]).all()


@pytest.mark.parametrize("rates", [[0.5], [0.1], [0.2, 0.9]])
def test_regions_have_exact_chances_and_draws(rates):
    rng = np.random.default_rng(2)
    centre, free = np.array([1, 0, 1, 0, 0], bool), np.array([1, 1, 1, 1, 0], bool)
    flips = centre != ROWS
    chances = np.mean([np.where(flips, rate * free, 1 - rate * free).prod(axis=1) for rate in rates], axis=0)
    for f, _ in formula_pairs(12):
        region = Region(Distribution(centre, free, np.array(rates)), f)
        assert region.chance == pytest.approx(chances[f(ROWS)].sum())
        if region.chance:
            drawn = np.bincount(region.draw(rng, 4000) @ (1 << np.arange(N)[::-1]), minlength=2**N) / 4000
            assert np.abs(drawn - chances * f(ROWS) / region.chance).max() < 0.03


def test_draws_from_a_very_rare_region():
    grid = Grid(np.zeros((30, 30)), flip=1e-4)
    formula = all_of(Literal(i) for i in range(6))
    region = Region(grid.distribution, formula)
    assert region.chance == pytest.approx(1e-24)
    assert formula(region.draw(np.random.default_rng(0), 20)).all()


def test_words():
    assert str(a & ~b | c) == "c or (a and not b)"
    assert str(a ^ ~b) == "an even number of {a, b}"
    assert str(Formula.at_least(2, [a, ~b, c])) == "at least 2 of {a, not b, c}"
    assert str((a & (b | c)).dnf()) == "(a and b) or (a and c)"
    cells = any_of([*map(Literal, (11, 12, 13, 14, 40)), Literal(7, False)]).named(
        Grid(np.zeros((9, 9))).wording
    )
    assert str(cells) == "(7, 0) is free, or any of (2, 1)–(5, 1) or (4, 4) is blocked"


def test_misuse_is_refused():
    with pytest.raises(TypeError, match="&"):
        _ = a and b
    with pytest.raises(ValueError, match="variable 2"):
        c(np.zeros((1, 2)))
    with pytest.raises(ValueError, match="batch"):
        a([True])

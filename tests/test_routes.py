import math

import networkx as nx
import numpy as np
import pytest

from activexai import Explainer
from activexai.oracles import AStar, Planner, costs_at_most, passes_through, reaches_goal
from activexai.vocab import Grid
from tests.helpers import grid_of

TWO_DOORS = grid_of("""
    ....#....
    .........
    ....#....
    ....#....
    ....#....
    .........
""")
ENDS = [(0, 1), (8, 1)]


def graph_of(blocked, moves):
    graph = nx.Graph()
    free = {(x, y) for y, x in np.argwhere(~blocked).tolist()}
    graph.add_nodes_from(free)
    for x, y in free:
        for dx, dy in [(1, 0), (0, 1), (1, 1), (-1, 1)][: moves // 2]:
            if {(x + dx, y + dy), (x + dx, y), (x, y + dy)} <= free:
                graph.add_edge((x, y), (x + dx, y + dy), weight=math.hypot(dx, dy))
    return graph


@pytest.mark.parametrize("moves", [4, 8])
def test_astar_and_its_ties_match_dijkstra(moves):
    rng = np.random.default_rng(moves)
    for _ in range(40):
        blocked = rng.random((6, 8)) < 0.25
        graph = graph_of(blocked, moves)
        start, goal = (sorted(graph)[place] for place in rng.integers(len(graph), size=2))
        planner = AStar(start, goal, moves=moves)
        from_start, from_goal = (nx.single_source_dijkstra_path_length(graph, end) for end in (start, goal))
        route = planner.plan(blocked)
        if goal not in from_start:
            assert route is None
            continue
        assert nx.path_weight(graph, list(route), "weight") == pytest.approx(route.cost) == from_start[goal]
        for cell in from_start:
            without = nx.restricted_view(graph, [cell], [])
            detour = (
                math.inf
                if cell in (start, goal)
                else nx.single_source_dijkstra_path_length(without, start).get(goal, math.inf)
            )
            towards, away = (planner.leaning(cell, towards=side).plan(blocked) for side in (True, False))
            assert towards.cost == pytest.approx(route.cost) == away.cost
            assert (cell in towards) == math.isclose(from_start[cell] + from_goal[cell], route.cost)
            assert (cell in away) == (detour > route.cost + 1e-9)


def test_lengths_match_the_scenario_file(data):
    blocked = Grid.read(data / "maps/random-32-32-10.map").blocked
    scenarios = np.loadtxt(data / "maps/random-32-32-10-random-1.scen", skiprows=1, usecols=range(4, 9))
    assert len(scenarios) > 400
    for *ends, length in scenarios:
        assert AStar(*np.reshape(ends, (2, 2)).astype(int)).plan(blocked).cost == pytest.approx(length)


@pytest.mark.parametrize("seed", range(5))
def test_the_room_rule_is_the_five_cells(data, seed):
    grid = Grid.read(data / "maps/room-32-32-4.map", fixed=[(2, 2), (10, 6)], flip=0.002)
    target = passes_through((6, 4), paths="some")
    rule = Explainer(AStar((2, 2), (10, 6), moves=4), grid, target=target, seed=seed).rule()
    assert str(rule.formula) == "(4, 2) or (4, 3) is free, or (7, 6), (8, 6) or (9, 6) is blocked"
    assert rule.evidence.kind == "tested"
    assert rule.calls <= 800


def test_a_city_map(data):
    ends = [(20, 20), (230, 230)]
    grid, planner = Grid.read(data / "maps/Berlin_1_256.map", fixed=ends), AStar(*ends)
    via = list(planner.plan(grid.blocked))[100]
    rule = Explainer(planner, grid, target=passes_through(via)).rule()
    assert rule.evidence.kind == "tested"
    assert str(via) in rule.features


@pytest.mark.parametrize(
    "target", [passes_through((4, 5)), costs_at_most(8), passes_through((4, 1), paths="every"), None]
)
def test_rules_and_whys_hold_every_lone_cause(target):
    grid, planner = Grid(TWO_DOORS, fixed=ENDS, flip=0.002), AStar(*ENDS, moves=4)
    explainer = Explainer(planner, grid, target=target, white_box=False)
    probe = explainer._inquiry.aim.probe
    rule, why = explainer.rule(), explainer.why()
    rows = grid.distribution.centre ^ np.eye(len(grid), dtype=bool)[grid.distribution.free]
    assert (rule.formula(rows) == probe(rows)).all()
    assert (why.formula(rows) == (probe(rows) == probe.holds(grid.distribution.centre))).all()
    assert rule.evidence.kind == why.evidence.kind == "tested"


def test_a_rule_where_only_pairs_of_cells_matter():
    blocked = np.zeros((12, 12), bool)
    blocked[:, 6] = True
    blocked[[2, 9], 6] = False
    ends = [(2, 5), (10, 5)]
    rule = Explainer(AStar(*ends), Grid(blocked, fixed=ends, flip=0.002), target=reaches_goal()).rule()
    assert set(rule.features) == {str((x, y)) for x in (5, 6, 7) for y in (2, 9)}
    assert (rule.formula.size, rule.evidence.kind) == (6, "tested")


def test_why_not_where_three_cells_must_change():
    blocked = np.zeros((20, 20), bool)
    blocked[:, 10] = True
    blocked[[3, 4, 5, 16], 10] = False
    ends = [(2, 4), (18, 4)]
    why_not = Explainer(AStar(*ends), Grid(blocked, fixed=ends), target=passes_through((10, 16))).why_not()
    assert (len(why_not.variables), why_not.label) == (3, True)
    assert (10, 16) in why_not.route
    assert why_not.route == tuple(AStar(*ends).plan(why_not.input))


def test_why_not_through_a_thick_wall():
    blocked = np.zeros((20, 20), bool)
    blocked[:17, 9:12] = True
    ends = [(2, 4), (18, 4)]
    why_not = Explainer(AStar(*ends), Grid(blocked, fixed=ends), target=passes_through((10, 4))).why_not()
    assert why_not.features == ("(9, 4)", "(10, 4)", "(11, 4)")


def test_no_route_is_reported_as_such():
    corridor, ends = grid_of("....."), [(0, 0), (4, 0)]
    why_not = Explainer(AStar(*ends), Grid(corridor, fixed=ends), target=passes_through((2, 0))).why_not()
    assert (why_not.label, why_not.route) == ("no route", None)
    assert why_not.sentence.startswith("There is no route if")
    why = Explainer(AStar(*ends), Grid(grid_of("...#."), fixed=ends), target=passes_through((2, 0))).why()
    assert why.label == "no route"
    assert "There is no route" in str(why)


def test_a_users_planner_with_corners_only():
    def planner(blocked):
        for y in (1, 5):
            if not blocked[y, 3:6].any():
                return [(0, 1), (0, y), (8, y), (8, 1)]
        return None

    grid = Grid(TWO_DOORS, fixed=ENDS, flip=0.002)
    rule = Explainer(Planner(planner), grid, target=passes_through((4, 5))).rule()
    assert str(rule.formula) == "(3, 1), (4, 1) or (5, 1) is blocked"
    with pytest.raises(ValueError, match="AStar"):
        Explainer(Planner(planner), grid, target=passes_through((4, 5), paths="some"))
    with pytest.raises(ValueError, match="outside the map"):
        Explainer(Planner(lambda _: [(1, 8)]), grid).rule()


def test_a_plain_function_of_a_map():
    grid = Grid(np.zeros((50, 50)))
    rule = Explainer(lambda maps: maps[:, 7, 3] | maps[:, 40, 41] | maps[:, 9, 9], grid, target=True).rule()
    assert rule.features == ("(3, 7)", "(9, 9)", "(41, 40)")


@pytest.mark.parametrize(
    ("start", "via", "message"),
    [
        ((4, 0), (1, 1), r"start \(4, 0\) is on a wall"),
        ((9, 0), (1, 1), "outside"),
        ((0, 0), (1, 6), "outside"),
    ],
)
def test_bad_cells(start, via, message):
    with pytest.raises(ValueError, match=message):
        Explainer(AStar(start, (8, 1)), Grid(TWO_DOORS), target=passes_through(via))


CLEAN = "type octile\nheight 2\nwidth 3\nmap\n.@G\nT..\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        f"\ufeffMy office\n\n{CLEAN}\n\n",
        CLEAN.swapcase(),
        CLEAN.replace("\n", " \n\n"),
    ],
)
def test_maps_as_people_save_them(text, tmp_path):
    (tmp_path / "a.map").write_bytes(text.encode())
    assert Grid.read(tmp_path / "a.map").blocked.tolist() == [[False, True, False], [True, False, False]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN[:-4], "height 2"),
        (CLEAN[:-2], "row y=1"),
        (CLEAN.replace("@", "?"), "terrain '?'"),
        ("", "not a Moving AI"),
    ],
)
def test_broken_maps(text, message, tmp_path):
    (tmp_path / "a.map").write_text(text)
    with pytest.raises(ValueError, match=message):
        Grid.read(tmp_path / "a.map")


def test_a_cause_that_groups_nearly_always_hide(data):
    ends = [(25, 20), (9, 4)]
    grid = Grid.read(data / "maps/maze-32-32-2.map", fixed=ends)
    assert "(4, 15)" in Explainer(AStar(*ends, moves=4), grid, target=passes_through((4, 14))).rule().features


def test_endless_causes_of_several_cells_end_in_a_partial_rule(data):
    ends = [(26, 22), (23, 29)]
    grid = Grid.read(data / "maps/maze-32-32-2.map", fixed=ends)
    rule = Explainer(AStar(*ends), grid, target=passes_through((31, 27))).rule()
    assert rule.evidence.kind == "partial"
    assert rule.evidence.error < 0.25
    assert rule.calls < 6000

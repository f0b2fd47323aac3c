import hashlib
import json

import numpy as np
import pytest
import torch

from activexai import Explainer, Formula
from activexai.cli import main
from activexai.logic.circuit import TRUE, Circuit, signed
from activexai.logic.sat import Solver
from activexai.oracles import AStar, costs_at_most
from activexai.vocab import Bits, Grid, Table
from activexai.whitebox import Encoding
from activexai.whitebox.cnf.certificate import check
from tests.helpers import all_rows
from tests.test_network_proofs import network
from tests.test_tree_proofs import fitted


def test_arithmetic_matches_python():
    rng = np.random.default_rng(0)
    for _ in range(40):
        circuit = Circuit()
        literals = [circuit.fresh() for _ in range(5)]
        a, b = (
            dict(zip([TRUE, *literals], rng.integers(-40, 40, 6).tolist(), strict=True)) for _ in range(2)
        )
        results = [
            signed(circuit.saturated(circuit.bits(a), 5)),
            signed(circuit.bits(circuit.product(a, b))),
            {circuit.at_least(a, 3): 1},
        ]
        results += [{winner: 1} for winner in circuit.winners([a, b, a])]
        with Solver(circuit.clauses, top=circuit.top) as solver:
            for row in all_rows(5):
                assert solver.solve(np.where(row, literals, np.negative(literals)).tolist())
                x, y, *found = (
                    sum(weight for literal, weight in n.items() if solver.value(literal))
                    for n in (a, b, *results)
                )
                assert found == [min(15, max(-16, x)), x * y, x >= 3, x >= y, y > x, False]


@pytest.fixture(scope="module")
def video():
    module, tiles, _ = network("sign")
    explainer = Explainer(module, tiles, white_box=True)
    return explainer, explainer.rule(implies=True)


def test_a_certificate_checks_and_a_tampered_one_fails(video, tmp_path, capsys):
    explainer, rule = video
    certificate = explainer.certify(rule, tmp_path / "rule.cnf")
    assert main(["check", str(certificate.cnf)]) == 0
    assert str(rule.formula) in capsys.readouterr().out
    clauses, proof = certificate.cnf.read_bytes(), certificate.proof.read_text()

    certificate.proof.write_text("0\n")
    with pytest.raises(SystemExit, match="does not check"):
        main(["check", str(certificate.cnf)])
    certificate.proof.write_text(proof)

    certificate.cnf.write_bytes(
        clauses.replace(b"is shown", b"is hidden").replace(b"are shown", b"are hidden")
    )
    assert "changed" in check(certificate.cnf)[1]

    # Turning the denial of the outcome round, and sealing the file again, leaves a formula with a model.
    _, *lines, last = clauses.splitlines()
    body = b"\n".join([*lines, b"%d 0" % -int(last.split()[0]), b""])
    certificate.cnf.write_bytes(b"c sha256 " + hashlib.sha256(body).hexdigest().encode() + b"\n" + body)
    assert "does not check" in check(certificate.cnf)[1]


def test_a_false_claim_gets_no_certificate(video, tmp_path):
    explainer, _ = video
    with pytest.raises(ValueError, match="counterexample"):
        explainer.certify(explainer.validate(Formula.variable(0)), tmp_path / "false.cnf", bits=6)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["xgboost", "logistic"])
def test_a_why_on_a_table(kind, tmp_path):
    model, every, row = fitted(kind, 1)
    explainer = Explainer(model, Table(every, row))
    assert check(explainer.certify(explainer.why(), tmp_path / "why.cnf").cnf)[1] is None


def test_a_rule_about_routes(tmp_path):
    ends = [(0, 0), (2, 1)]
    explainer = Explainer(
        AStar(*ends, moves=4), Grid(np.zeros((2, 3)), fixed=ends, flip=0.5), target=costs_at_most(3)
    )
    assert (
        check(explainer.certify(explainer.validate(explainer.rule(), radius=4), tmp_path / "route.cnf").cnf)[
            1
        ]
        is None
    )


def test_an_exported_cnf_can_be_used_from_its_comments(video, tmp_path):
    explainer, _ = video
    cnf = explainer.cnf(bits=10)
    cnf.save(tmp_path / "model.cnf")
    lines = [
        line.split(" ", 2) for line in (tmp_path / "model.cnf").read_text().splitlines() if line[0] == "c"
    ]
    inputs, outputs = (
        [json.loads(text) for _, kind, text in lines if kind == role] for role in ("input", "output")
    )
    assert inputs[0]["name"] == "top left in frame 0"
    encoding = Encoding(
        tmp_path / "model.cnf",
        inputs=[part["literals"][0] for part in inputs],
        output={part["label"]: part["literal"] for part in outputs},
    )
    assert encoding(all_rows(8)) == list(cnf.labels(all_rows(8)))
    assert cnf.agreement[0] >= 120
    assert cnf.agreement[1] == 128


def test_a_claim_that_only_rounding_makes_true_gets_no_certificate(tmp_path):
    linear = torch.nn.Linear(3, 2, bias=False)
    linear.weight.data = torch.tensor([[0, 0, 0], [10, -9.99, 0]])
    explainer = Explainer(linear, Bits(3), target=1)
    with pytest.raises(ValueError, match="counterexample"):
        explainer.certify(explainer.validate(Formula.variable(0) & ~Formula.variable(1)), tmp_path / "a.cnf")

"""Proofs that can be checked without trusting us: a CNF that denies the claim, and a DRAT refutation of it."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from activexai.logic.formula import Formula
from activexai.logic.limits import CLAUSES
from activexai.logic.sat import Solver
from activexai.text_files import read_text
from activexai.whitebox.cnf.model import ModelCNF, dimacs
from activexai.writing import write_whole

_SEAL = "c sha256 "
_FEW_VARIABLES = 2**20


@dataclass(frozen=True)
class Claim:
    """With the `assumed` literals true, the `formula` implies one of the `outcome` literals; or also the converse."""

    text: str
    outcome: list[int]
    assumed: list[int]
    formula: Formula
    converse: bool


@dataclass(frozen=True)
class Certificate:
    claim: str
    #: The encoding that it is about, and how well that agrees with the model.
    encoding: str
    cnf: Path
    proof: Path

    def __str__(self) -> str:
        files = f"The certificate is {self.cnf} with {self.proof}."
        return "\n  ".join([f"Proved for the encoding: {self.claim}", self.encoding, files])


def certify(
    model: ModelCNF, claim: Claim, path: str | os.PathLike[str], checkpoint: Callable[[], None]
) -> Certificate | None:
    """Write the certificate; `None` if the encoding has a counterexample."""
    inputs = [part.literals[0] if part.literals else 0 for part in model.inputs]
    with Solver(
        model.clauses, inputs=inputs, top=model.top, checkpoint=checkpoint, with_proof=True
    ) as solver:
        formula, outcome = solver.encode(claim.formula), solver.any_of(claim.outcome)
        denial = [solver.differ(formula, outcome)] if claim.converse else [formula, -outcome]
        solver.add([[literal] for literal in (*claim.assumed, *denial)])  # a proof cannot rest on assumptions
        if solver.solve([]):
            return None
        clauses, proof = [*model.clauses, *solver.added], solver.proof()
    certificate = Certificate(claim.text, str(model), Path(path), Path(path).with_suffix(".drat"))
    body = dimacs(clauses, [f"claim {claim.text}", f"encoding {model}", *model.comments()[1:]])
    write_whole(certificate.proof, "\n".join([*proof, "0", ""]).encode())
    write_whole(certificate.cnf, f"{_seal(body)}\n".encode() + body)
    return certificate


def check(
    cnf: str | os.PathLike[str], proof: str | os.PathLike[str] | None = None
) -> tuple[Certificate, str | None]:
    """The certificate, and what is wrong with it, if anything. The proof is replayed by the `dratify` package."""
    import dratify

    cnf, proof = Path(cnf), Path(cnf).with_suffix(".drat") if proof is None else Path(proof)
    seal, _, text = read_text(cnf, errors="replace").replace("\r\n", "\n").partition("\n")
    if not seal.startswith(_SEAL):
        raise ValueError(f"{cnf} is not a certificate")
    stated = dict(re.findall(r"^c (claim|encoding) (.*)$", text, re.MULTILINE))
    certificate = Certificate(stated.get("claim", ""), stated.get("encoding", ""), cnf, proof)
    if seal != _seal(text.encode()):
        return certificate, "the claim or its clauses were changed after it was written"
    CLAUSES.check(text.count(" 0\n"), cnf)
    steps = read_text(proof, errors="replace")
    try:
        formula = dratify.parse_dimacs(text)
        # The checker allocates for every number up to the largest variable.
        if formula.nvars > max(len(text), _FEW_VARIABLES):
            raise ValueError(f"the clauses name variable {formula.nvars:,}, but are too few to use so many")
        result = dratify.check_proof(formula, steps)
    except ValueError as error:
        return certificate, f"the proof cannot be read: {error}"
    return certificate, None if result.ok else f"the proof does not check: {result.reason}"


def _seal(body: bytes) -> str:
    return _SEAL + hashlib.sha256(body).hexdigest()

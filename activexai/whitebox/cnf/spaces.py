"""Clauses that keep a CNF's inputs within a space, with one solution for each of its points."""

import numpy as np
from pysat.card import CardEnc, EncType
from pysat.formula import IDPool

from activexai.vocab.space import Space
from activexai.whitebox.cnf.model import ModelCNF


def confined(cnf: ModelCNF, space: Space) -> tuple[list[list[int]], list[int]]:
    """The further clauses, and the variables to count over: the bits of each value's number."""
    pool, clauses, over, changes = IDPool(start_from=cnf.top + 1), list[list[int]](), list[int](), []
    longest = max(map(len, space.values))
    ladder = np.column_stack([values[np.minimum(range(longest), len(values) - 1)] for values in space.values])
    codes = np.array([cnf.codes(point) for point in ladder])
    for variable, (values, part) in enumerate(zip(space.values, cnf.inputs, strict=True)):
        bits = [pool.id() for _ in range((len(values) - 1).bit_length())]
        for number in range(2 ** len(bits)):
            otherwise = [-bit if number >> place & 1 else bit for place, bit in enumerate(bits)]
            if number < len(values):
                clauses += [[*otherwise, literal] for literal in part.setting(int(codes[number, variable]))]
            else:
                clauses.append(otherwise)
        if bits and space.bounded:
            changes.append(changed := pool.id())
            clauses += [[-changed, *bits], *([changed, -bit] for bit in bits)]
        over += bits
    if space.bounded:
        clauses += CardEnc.atmost(changes, space.radius, vpool=pool, encoding=EncType.totalizer).clauses
    return clauses, over

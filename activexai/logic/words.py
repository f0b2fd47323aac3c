"""Formulas as English."""

import itertools
from collections.abc import Sequence

from activexai.logic.formula import TRUE, AtLeast, Formula, Gate, Literal, Parity, Wording

_SHORTEST_LINE = 4


def listing(items: Sequence[str], conjunction: str = "and") -> str:
    """The items as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def names(wordings: Sequence[Wording], conjunction: str = "and") -> str:
    """The names as a list, with each qualifier said once."""
    if any(wording.quoted for wording in wordings):
        return listing([wording.spoken for wording in wordings], conjunction)
    groups = [
        listing(_subjects(list(group), "all of" if conjunction == "and" else "any of"), conjunction)
        + qualifier
        for qualifier, group in itertools.groupby(wordings, lambda wording: wording.qualifier)
    ]
    return f", {conjunction} ".join(groups)


def in_words(formula: Formula) -> str:
    if isinstance(formula, Literal):
        wording = _wording(formula)
        if wording.clauses:
            return wording.clauses[formula.value]
        if wording.states:
            return f"{wording.spoken} is {wording.states[formula.value]}"
        return wording.name if formula.value else f"not {wording.name}"
    assert isinstance(formula, AtLeast | Parity)
    if not formula.parts:
        return "true" if formula == TRUE else "false"
    kind = gate_name(formula)
    shared, others = _by_state(formula)
    if kind in ("and", "or"):
        groups = [
            f"{names(wordings, kind)} {'are' if kind == 'and' and wordings[1:] else 'is'} {state}"
            for state, wordings in shared.items()
        ]
        return f"{',' if groups else ''} {kind} ".join(groups + others)
    if len(shared) == 1 and not others:
        [(state, wordings)] = shared.items()
        return f"{kind} {names(wordings)} are {state}"
    return f"{kind} {{{', '.join(map(_bracketed, formula.parts))}}}"


def gate_name(gate: Gate) -> str:
    if isinstance(gate, Parity):
        return f"an {'odd' if gate.odd else 'even'} number of"
    assert isinstance(gate, AtLeast)
    return "and" if gate.is_and else "or" if gate.is_or else f"at least {gate.count} of"


def _subjects(wordings: list[Wording], quantifier: str) -> list[str]:
    left = {wording.place: wording for wording in wordings if wording.place}
    subjects = []
    for wording in wordings:
        if wording.place is None:
            subjects.append(wording.subject)
        elif wording.place in left:
            x, y = wording.place
            lines = [
                list(
                    itertools.takewhile(
                        left.__contains__, ((x + n * dx, y + n * dy) for n in itertools.count())
                    )
                )
                for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1))
            ]
            line = max(lines, key=len)
            *_, last = [left.pop(place) for place in (line if len(line) >= _SHORTEST_LINE else line[:1])]
            subjects.append(
                wording.subject if last is wording else f"{quantifier} {wording.subject}–{last.subject}"
            )
    return subjects


def _wording(literal: Literal) -> Wording:
    return literal.wording or Wording(f"x{literal.index}")


def _by_state(gate: Gate) -> tuple[dict[str, list[Wording]], list[str]]:
    """The literals that share each state, and the other parts in words."""
    shared: dict[str, list[Wording]] = {}
    others: list[str] = []
    for part in gate.parts:
        if isinstance(part, Literal) and (states := _wording(part).states):
            shared.setdefault(states[part.value], []).append(_wording(part))
        else:
            others.append(_bracketed(part))
    return shared, others


def _bracketed(formula: Formula) -> str:
    text = in_words(formula)
    if isinstance(formula, Literal):
        return text
    cells = any(_wording(literal).subject.startswith("(") for literal in formula.literals())
    return f"[{text}]" if cells else f"({text})"

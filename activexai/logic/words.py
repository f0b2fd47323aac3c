"""Formulas as English."""

from collections.abc import Sequence

from activexai.logic.formula import AtLeast, Formula, Gate, Literal, Parity, Wording


def listing(items: Sequence[str], conjunction: str = "and") -> str:
    """The items as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_words(formula: Formula) -> str:
    if isinstance(formula, Literal):
        name, state = _name_and_state(formula)
        return f"{name} is {state}" if state else name
    if isinstance(formula, Parity):
        return _counting(f"an {'odd' if formula.odd else 'even'} number", formula, "is")
    assert isinstance(formula, AtLeast)
    if not formula.parts:
        return "true" if formula.is_and else "false"
    if formula.is_and or formula.is_or:
        return _joined(formula, "and" if formula.is_and else "or")
    return _counting(f"at least {formula.count}", formula, "are")


def _name_and_state(literal: Literal) -> tuple[str, str | None]:
    wording = literal.wording or Wording(f"x{literal.index}")
    if wording.states:
        return wording.name, wording.states[literal.value]
    return (wording.name if literal.value else f"not {wording.name}"), None


def _by_state(gate: Gate) -> tuple[dict[str, list[str]], list[str]]:
    """Names of the literals that share each state, and the other parts in words."""
    shared: dict[str, list[str]] = {}
    others = []
    for part in gate.parts:
        name, state = _name_and_state(part) if isinstance(part, Literal) else (_bracketed(part), None)
        (shared.setdefault(state, []) if state else others).append(name)
    return shared, others


def _bracketed(formula: Formula) -> str:
    text = in_words(formula)
    return f"[{text}]" if "(" in text else f"({text})"


def _joined(gate: Gate, conjunction: str) -> str:
    shared, others = _by_state(gate)
    groups = [
        f"{listing(names, conjunction)} {'are' if conjunction == 'and' and names[1:] else 'is'} {state}"
        for state, names in shared.items()
    ]
    return f"{',' if groups else ''} {conjunction} ".join(groups + others)


def _counting(amount: str, gate: Gate, verb: str) -> str:
    shared, others = _by_state(gate)
    if len(shared) == 1 and not others:
        [(state, names)] = shared.items()
        return f"{amount} of {listing(names)} {verb} {state}"
    stated = [f"{name} is {state}" for state, names in shared.items() for name in names]
    return f"{amount} of {{{', '.join(stated + others)}}}"

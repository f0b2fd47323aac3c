"""Minimal sets from a checker, for why and why not alike."""

import numpy as np

from activexai.learn.shrink import thin
from activexai.logic.formula import BoolArray, IndexArray
from activexai.reasons.checker import Checker, Unknown
from activexai.vocab.distribution import Point


class Minimiser:
    """It keeps its best sets up to date, so that they survive a stop."""

    def __init__(self, checker: Checker, centre: Point) -> None:
        self._checker, self._centre = checker, centre
        #: The last kept set that held, and the last counterexample that was being shrunk.
        self.held: IndexArray | None = None
        self.changed: Point | None = None
        self.witnesses: dict[int, Point] = {}
        #: Why a check was left unsettled, if one was; the answer may then not be minimal.
        self.doubt: str | None = None
        self.checks = 0

    def mask(self, variables: IndexArray) -> BoolArray:
        mask = np.zeros(len(self._centre), bool)
        mask[variables] = True
        return mask

    def check(self, kept: BoolArray) -> Point | None:
        self.checks += 1
        return self._checker.check(kept)

    def kept(self, variables: IndexArray, *, screen: bool = False) -> IndexArray:
        """One pass that frees variables, earliest first, while the rest keep the outcome."""
        self.held, self.witnesses = variables, {}

        def enough(fewer: IndexArray) -> bool:
            kept = self.mask(fewer)
            try:
                row = self._checker.screen(kept) if screen else self.check(kept)
            except Unknown as unknown:
                self.doubt = str(unknown)
                return False
            assert self.held is not None
            if row is None:
                self.held = fewer
            elif len(fewer) == len(self.held) - 1:
                self.witnesses[int(self.held[~kept[self.held]][0])] = row
            return row is None

        return thin(variables, enough, growth=2 if self._checker.exact else 1)

    def changes(self, row: Point) -> IndexArray:
        """A subset-minimal part of a counterexample's variables that can still change the outcome."""
        self.changed = row

        def enough(fewer: IndexArray) -> bool:
            assert self.changed is not None
            if not (self.changed != self._centre)[~self.mask(fewer)].any():
                return True
            try:
                other = self.check(~self.mask(fewer))
            except Unknown as unknown:
                self.doubt = str(unknown)
                return False
            self.changed = self.changed if other is None else other
            return other is not None

        differing, order = np.flatnonzero(row != self._centre), self._checker.order()
        return thin(np.r_[np.setdiff1d(differing, order), order[np.isin(order, differing)]], enough)

"""A text whose words are each kept or left out."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from activexai.logic.formula import BoolArray, Wording
from activexai.logic.limits import CHARACTERS
from activexai.logic.words import counted
from activexai.vocab.base import Vocabulary
from activexai.vocab.distribution import Distribution
from activexai.vocab.scenes import TextScene

# Scripts without spaces count by the character, and so do emoji. Marks belong to the letter before them.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
#: A letter or digit of a script with spaces, for the `regex` package's V1 syntax.
LETTER = rf"[\w--{_UNSPACED}]"
_WORD = rf"{_UNSPACED}\p{{M}}*|(?=\p{{So}})\X|{LETTER}+(?:['’-]{LETTER}+)*"


class Words(Vocabulary):
    """A variable says that a word is kept. The model gets a list of strings.

    A word that is left out goes with the space beside it, or is replaced by `fill`, such as "[MASK]".
    `pattern` is a regular expression for one word. Whatever lies between words stays.
    """

    noun = "word"

    def __init__(self, text: str, *, fill: str = "", pattern: str | None = None) -> None:
        import regex

        if not isinstance(text, str):
            raise TypeError(f"the text must be a string, not {type(text).__name__}")
        CHARACTERS.check(len(text), "the text")
        try:
            found = regex.finditer(_WORD, text, regex.V1) if pattern is None else re.finditer(pattern, text)
        except re.error as error:
            raise ValueError(f"the pattern {pattern!r} is not a regular expression: {error}") from None
        self.text, self.fill = text, fill
        self.spans = [match.span() for match in found if match.group()]
        if not self.spans:
            raise ValueError("the text has no words")
        self._words = [text[start:end] for start, end in self.spans]
        ends = [0, *(edge for span in self.spans for edge in span), len(text)]
        self._gaps = [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
        seen: Counter[str] = Counter()
        self._turns = []
        for word in self._words:
            seen[word] += 1
            self._turns.append(seen[word])
        #: How many words a model that cuts long texts short gets to see.
        self.seen = len(self.spans)
        self.distribution = Distribution.of_tiles(np.ones(len(self.spans), bool))

    def inputs(self, bits: BoolArray) -> list[str]:
        return [self._text(row) for row in bits.tolist()]

    def wording(self, index: int) -> Wording:
        turn = self._turns[index]
        return Wording(self._words[index], ("left out", "kept"), f" (no. {turn})" * (turn > 1), quoted=True)

    def scope(self, *, drawn: bool) -> str:
        words = counted(len(self), "word") + f", with {self.fill} in their place" * bool(self.fill)
        return f"{words}, kept at a rate drawn from 0 to 1" if drawn else f"every way to leave out {words}"

    def scene(self, changed: BoolArray | None) -> TextScene:
        return TextScene(self.text, tuple(self.spans))

    def alternatives(self) -> Iterator[Vocabulary]:
        if self.fill:
            yield self._with(fill="")

    def cut_short(self, characters: int) -> "Words":
        return self._with(seen=sum(start < characters for start, _ in self.spans))

    def remarks(self) -> list[str]:
        cut = f"The model reads only the first {self.seen:,} of the {counted(len(self), 'word')} it is given."
        return [cut] * (self.seen < len(self))

    def _text(self, kept: list[bool]) -> str:
        pieces = [self._gaps[0]]
        for word, gap, keep in zip(self._words, self._gaps[1:], kept, strict=True):
            if keep or self.fill:
                pieces += [word if keep else self.fill, gap]
            elif gap.startswith(" ") and (pieces == [""] or pieces[-1].endswith((" ", "\n"))):
                pieces[-1] += gap[1:]
            else:
                pieces[-1] = pieces[-1].removesuffix(" ") + gap
        return "".join(pieces)

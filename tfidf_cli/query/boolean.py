"""Parsing `--match`: words, "phrases" and prefix* joined by AND, OR, NOT and brackets.

NOT binds tightest, then AND, which may be left out, then OR.
"""

import re
from collections.abc import Callable

from tfidf_cli.errors import InputError
from tfidf_cli.query.tree import And, Node, Not, Or

MAX_DEPTH = 50
MAX_OPERANDS = 1000
_TOKEN = r'[()]|["“„][^"“”„]*["”“]?|[^\s()"“”„]+|\S'
_SHOWN = 40  # characters on either side of a fault


class BooleanParser:
    """`leaf` makes the node of a word, a prefix or a phrase with its quotes, or None if it has nothing to look for."""

    def __init__(self, text: str, leaf: Callable[[str], Node | None]) -> None:
        self.positive: list[str] = []  # the operands that a document is asked to have
        self._text = text
        self._leaf = leaf
        self._tokens = [(len(text), ""), *reversed([(each.start(), each[0]) for each in re.finditer(_TOKEN, text)])]
        self._operands = 0

    def parse(self) -> Node:
        node = self._any(0, True)
        if self._tokens[-1][1]:
            raise self._fault("this bracket closes nothing")
        return node

    def _any(self, depth: int, is_positive: bool) -> Node:
        children = [self._all(depth, is_positive)]
        while self._take("OR"):
            children.append(self._all(depth, is_positive))
        return Or(tuple(children))

    def _all(self, depth: int, is_positive: bool) -> Node:
        children = [self._operand(depth, is_positive)]
        while self._take("AND") or self._tokens[-1][1] not in ("", ")", "OR"):
            children.append(self._operand(depth, is_positive))
        return And(tuple(children))

    def _operand(self, depth: int, is_positive: bool) -> Node:
        self._operands += 1
        if depth > MAX_DEPTH or self._operands > MAX_OPERANDS:
            raise self._fault(f"it is nested over {MAX_DEPTH} deep or has over {MAX_OPERANDS:,} parts")
        start, text = self._tokens[-1]
        if self._take("NOT"):
            return Not(self._operand(depth + 1, not is_positive))
        if self._take("("):
            inner = self._any(depth + 1, is_positive)
            if not self._take(")"):
                raise self._fault("this bracket is never closed", start)
            return inner
        if text in ("", ")", "AND", "OR"):
            raise self._fault("a word is missing here")
        if text[0] in '"“„' and not (len(text) > 1 and text[-1] in '"”“'):
            raise self._fault("this quote is never closed")
        node = self._leaf(text)
        if node is None:
            raise self._fault("this has no word that is indexed")
        self.positive += [text.strip('"“”„')] * is_positive
        self._tokens.pop()
        return node

    def _take(self, text: str) -> bool:
        return self._tokens[-1][1] == text and bool(self._tokens.pop())

    def _fault(self, what: str, at: int | None = None) -> InputError:
        at = self._tokens[-1][0] if at is None else at
        place = f"{self._text[max(at - _SHOWN, 0) : at]}▶{self._text[at : at + _SHOWN]}"
        return InputError(
            f"--match is not valid at column {at + 1}, {what}: {' '.join(place.split())}",
            'Join words, "phrases" and prefix* with AND, OR, NOT and brackets.',
        )


def positive_words(expression: str) -> str:
    """The words and prefixes that an expression asks a document to have."""
    parser = BooleanParser(expression, lambda _: And(()))
    parser.parse()
    return " ".join(parser.positive)

"""Turning a search's options into conditions of the query tree. Filters never change N or df."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfidf_cli.analysis import characters
from tfidf_cli.analysis.analyzer import Analyzer, Token
from tfidf_cli.errors import InputError
from tfidf_cli.query.options import Options
from tfidf_cli.query.parser import QueryParser, as_source, phrase_of
from tfidf_cli.query.query import Query, outermost
from tfidf_cli.query.tree import And, Glob, Node, Not, Or, Range, Term, Type, Value, Within
from tfidf_cli.segment import schema
from tfidf_cli.segment.values import as_number
from tfidf_cli.store.snapshot import Snapshot

_WHERE = r"(?s)\s*([^!<>=~]*?)\s*(!=|<=|>=|=|~|<|>)\s*(.*?)\s*"


class Condition(NamedTuple):
    option: str  # as the command has it, or "" for a phrase of the query
    failure: str  # what failing it means; it follows a document's name
    node: Node


class FilterParser:
    def __init__(self, snapshot: Snapshot, analyzer: Analyzer, with_names: bool) -> None:
        self._snapshot = snapshot
        self._analyzer = analyzer
        self._with_names = with_names

    def conditions(self, query: Query, options: Options) -> Iterator[Condition]:
        """The cheap ones come first, since a phrase is looked for only in the documents that are left."""
        if options.within:
            yield Condition("--in", "is outside --in", Or(tuple(map(Within, options.within))))
        if options.globs:
            yield Condition("--glob", "is left out by --glob", Glob(options.globs, options.glob_base))
        if options.types:
            yield Condition("--type", "is not of that --type", Or(tuple(map(_type, options.types))))
        if options.exclude_types:
            yield Condition("-T", "is of a type that -T excludes", Not(Or(tuple(map(_type, options.exclude_types)))))
        if options.since:
            yield Condition("--since", "is older than --since", Range("date", options.since, math.inf))
        if options.until:
            yield Condition("--until", "is newer than --until", Range("date", -math.inf, options.until))
        for text in options.where:
            yield Condition(f"--where {text}", f"fails --where {text}", self._where(text))
        if options.require_all:
            fields = (schema.BODY, schema.TITLE) if self._with_names else (schema.BODY,)
            every_word = And((self._all_of(query.tokens, fields), *query.prefixes))
            yield Condition("--all", "lacks one of the words, and --all was given", every_word)
        for text in options.exclude:
            if (node := self._leaf(text.strip())) is not None:
                what = text if text.strip()[:1] in '"“„' else f"the word {text}"
                yield Condition(f"--not {text}", f"has {what}, which --not excludes", Not(node))
        if options.match:
            from tfidf_cli.query.boolean import BooleanParser

            yield Condition("--match", "fails --match", BooleanParser(options.match, self._leaf).parse())
        for phrase in query.phrases:
            yield Condition("", f'lacks the phrase "{phrase.text}"', phrase)

    def _leaf(self, text: str) -> Node | None:
        """The condition that a document's text has a word, a prefix, or a phrase in quotes."""
        source = as_source(text)
        tokens = self._analyzer.tokens(source)
        if not any(token[0].term for token in tokens):
            return None
        if len(text) > 1 and text[0] in '"“„' and text[-1] in '"”“' and (phrase := phrase_of(source, tokens)).atoms:
            return phrase
        *others, (last, _) = outermost(tokens)
        if not text.endswith("*") or characters.is_unspaced(last[0].form):
            return self._all_of(tokens, (schema.BODY,))
        start = characters.fold(source[last[2] : -1].decode()).rstrip(".")
        prefix = QueryParser(self._snapshot, self._analyzer, False).lexicon.expand(start, most=None)[0]
        return And((self._all_of([group[0] for group in others], (schema.BODY,)), prefix))

    def _all_of(self, tokens: list[Token], fields: tuple[str, ...]) -> Node:
        """A compound that the index lacks stands for its atoms."""
        wanted: dict[int, Node] = {}
        for (word, kind, _, _), inner in outermost(tokens):
            is_known = any(self._snapshot.postings(word.plain_key, field).doc_freq for field in fields)
            is_whole = is_known or kind != "compound" or "_" in word.form
            for each in [word] if is_whole else [token[0] for token in inner if token[1] == "atom"]:
                if each.term:
                    keys = {each.key, each.plain_key}
                    wanted[each.key] = Or(tuple(Term(key, field) for key in keys for field in fields))
        return And(tuple(wanted.values()))

    def _where(self, text: str) -> Node:
        match = re.fullmatch(_WHERE, text)
        if not match or not match[1]:
            raise InputError(f"{text!r} is not a condition.", "Write KEY=VALUE, or use !=, ~, <, <=, > or >=.")
        field, operator, value = match[1].lower(), match[2], match[3]
        if field != "date" and not any(field in segment.fields for segment in self._snapshot.segments):
            raise InputError(
                f"No document has a field {field!r}.", f"The fields are: {', '.join(self._snapshot.fields())}."
            )
        low, high = _bounds(field, value, operator in ("=", "!=", "~"))
        if operator == "~":
            return Value(field, value, True) if field != "date" or math.isnan(low) else Range(field, low, high)
        if operator in ("=", "!="):
            equal = Or((Value(field, value, False), Range(field, low, high)))
            return equal if operator == "=" else Not(equal)
        if operator[0] == "<":
            return Range(field, -math.inf, high if operator == "<=" else math.nextafter(low, -math.inf))
        return Range(field, low if operator == ">=" else math.nextafter(high, math.inf), math.inf)


def _bounds(field: str, value: str, may_be_text: bool) -> tuple[float, float]:
    """A number twice, or the first and last instant of a date. For other text they are NaN."""
    from tfidf_cli.query.times import period

    if field != "date" and value.lstrip("+-").replace(".", "", 1).isdecimal():
        number = as_number(value)
        return (number, number) if abs(number) < 2**53 or not may_be_text else (math.nan, math.nan)
    try:
        return period(value if field == "date" or not may_be_text or value[:4].isdecimal() else None)
    except InputError:
        if may_be_text and field != "date":
            return math.nan, math.nan
        advice = "Give a number, a date such as 2026-03-01, or an age such as 2d."
        raise InputError(f"{field} can't be compared with {value!r}.", advice) from None


def _type(name: str) -> Type:
    from tfidf_cli.analysis.syntax import TYPE_ALIASES, TYPES

    lowered = name.lower().lstrip(".")
    lowered = "tests" if lowered == "test" else lowered
    if not lowered or not (lowered in schema.ROLES or lowered in TYPES or lowered in TYPE_ALIASES):
        known = ", ".join([*schema.ROLES[1:], *sorted(TYPES)])
        raise InputError(f"There is no type {name!r}.", f"The types are: {known}.")
    return Type(lowered if lowered in schema.ROLES else TYPE_ALIASES.get(lowered, lowered))

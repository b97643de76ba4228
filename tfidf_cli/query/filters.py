"""Turning a search's options into conditions of the query tree. Filters never change N or df."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tfidf_cli.analysis import characters
from tfidf_cli.analysis.analyzer import Analyzer, Token
from tfidf_cli.errors import InputError
from tfidf_cli.query.options import Options
from tfidf_cli.query.parser import QueryParser, as_source, phrase_of
from tfidf_cli.query.query import Phrase, Query, outermost
from tfidf_cli.query.tree import And, Glob, Node, Not, Or, Range, Term, Type, Value, Within
from tfidf_cli.segment import schema
from tfidf_cli.segment.values import as_number
from tfidf_cli.store.snapshot import Snapshot

_WHERE = r"(?s)([^!<>=~]*+)(!=|<=|>=|=|~|<|>)(.*)"
_WHOLE = r"-?\d+(?:\.0)?"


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
        """A compound that the index lacks stands for its atoms. `250 mg` will do for `250mg`, and `PDF` for `PDFs`."""
        wanted: dict[int, Node] = {}
        for (word, kind, _, _), inner in outermost(tokens):
            is_known = any(self._snapshot.postings(word.plain_key, field).doc_freq for field in fields)
            if kind == "compound" and not is_known and "_" not in word.form:
                wanted[word.key] = self._all_of([token for token in inner if token[1] != "compound"], fields)
            elif word.term:
                ways: list[Node] = [Term(key, field) for key in {word.key, word.plain_key} for field in fields]
                pieces = tuple([token[0] for token in inner]) if kind != "compound" else ()
                if len(pieces) == 1:
                    ways += [Term(pieces[0].plain_key, field) for field in fields]
                elif len(pieces) == 2 and any(piece.form.isdecimal() for piece in pieces):
                    ways.append(Phrase("", pieces))
                wanted[word.key] = Or(tuple(ways))
        return And(tuple(wanted.values()))

    def _where(self, text: str) -> Node:
        match = re.fullmatch(_WHERE, text)
        if not match or not match[1].strip():
            raise InputError(f"{text!r} is not a condition.", "Write KEY=VALUE, or use !=, ~, <, <=, > or >=.")
        field, operator, value = match[1].strip().lower(), match[2], match[3].strip()
        if field != "date" and not any(field in segment.fields for segment in self._snapshot.segments):
            raise InputError(
                f"No document has a field {field!r}.", f"The fields are: {', '.join(self._snapshot.fields())}."
            )
        value = value.removeprefix("#") if field == "tag" else value
        if operator == "~" and field != "date":
            return Value(field, value, True)
        is_equality = operator in ("=", "!=", "~")
        ranges = list(_ranges(field, value, is_equality))
        if not ranges and (field == "date" or not is_equality):
            advice = "Give a number, a date such as 2026-03-01, or an age such as 2d."
            raise InputError(f"{field} can't be compared with {value!r}.", advice)
        if is_equality:
            # 1.10 may be a version and 007 a code, so numbers are equal only as written, but for a final ".0".
            texts = [whole := value.removesuffix(".0"), f"{whole}.0"] if re.fullmatch(_WHOLE, value) else [value]
            equal = Or((*[Value(field, each, False) for each in texts], *ranges))
            return Not(equal) if operator == "!=" else equal
        return Or(tuple(_beyond(each, operator) for each in ranges))


def _ranges(field: str, value: str, is_equality: bool) -> Iterator[Range]:
    """The period that a value names, and the number that it is for the sake of order. A year is both."""
    from tfidf_cli.query.times import period

    is_number = field != "date" and value.lstrip("+-").replace(".", "", 1).isdecimal()
    if is_number and not is_equality:
        yield Range(field, as_number(value), as_number(value), False)
    if len(value) == 4 if is_number else field == "date" or not is_equality or value[:4].isdecimal():
        with suppress(InputError):
            yield Range(field, *period(value))


def _beyond(span: Range, operator: str) -> Range:
    if operator[0] == "<":
        return span._replace(low=-math.inf, high=span.high if operator == "<=" else math.nextafter(span.low, -math.inf))
    return span._replace(low=span.low if operator == ">=" else math.nextafter(span.high, math.inf), high=math.inf)


def _type(name: str) -> Type:
    from tfidf_cli.analysis.syntax import TYPE_ALIASES, TYPES

    lowered = name.lower().lstrip(".")
    lowered = "tests" if lowered == "test" else lowered
    if not lowered or not (lowered in schema.ROLES or lowered in TYPES or lowered in TYPE_ALIASES):
        known = ", ".join([*schema.ROLES[1:], *sorted(TYPES)])
        raise InputError(f"There is no type {name!r}.", f"The types are: {known}.")
    return Type(lowered if lowered in schema.ROLES else TYPE_ALIASES.get(lowered, lowered))

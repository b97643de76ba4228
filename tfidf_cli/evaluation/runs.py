"""Rankings that were made elsewhere: TREC run files, tables of scores or ranks, and BEIR's JSON."""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple, Self

from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.rows import Layout, Rows, parse_number
from tfidf_cli.sources.text import read_text
from tfidf_cli.store.home import PathLike

_SHAPE = 'A run has lines `QUERY Q0 DOCUMENT RANK SCORE TAG`, or is JSON like {"QUERY": {"DOCUMENT": SCORE}}.'
_LAYOUT = Layout("a result", _SHAPE, ("score", "rank"), {6: (0, 2, 4), 3: (0, 1, 2)}, parse_number)


class Run(NamedTuple):
    name: str
    rankings: dict[str, list[str]]  # by query id, the ids of its documents, best first

    @classmethod
    def from_scores(cls, name: str, scores: Mapping[str, Mapping[str, float]]) -> Self:
        """Order each query's documents as trec_eval does: by score, and those that tie by id, highest first."""
        try:
            pairs = {
                query: [(parse_number(score), str(each)) for each, score in own.items()]
                for query, own in scores.items()
            }
        except (AttributeError, OverflowError, TypeError, ValueError):
            raise InputError(f"{name} does not give a number for each query and document.", _SHAPE) from None
        return cls(name, {str(query): [each for _, each in sorted(own, reverse=True)] for query, own in pairs.items()})


def read_run(path: PathLike) -> Run:
    """A document that is listed twice for a query keeps its better place."""
    name = os.fspath(path)
    text = read_text(name)
    if text.lstrip().startswith("{"):
        try:
            return Run.from_scores(name, json.loads(text))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not valid JSON: {error}.", _SHAPE) from None
    table = Rows(name, text, _LAYOUT)
    listed: dict[str, list[tuple[float, str]]] = {}
    for query, document, value in table:
        listed.setdefault(query, []).append((value, document))
    if not listed:
        raise InputError(f"{name} has no results.", _SHAPE)
    are_ranks = table.heading == "rank"
    if table.width == 3 and not table.heading:
        are_ranks = _are_ranks(name, [[value for value, _ in own] for own in listed.values()])
    ordered = {query: sorted(own, reverse=not are_ranks) for query, own in listed.items()}
    return Run(name, {query: list(dict.fromkeys([each for _, each in own])) for query, own in ordered.items()})


def _are_ranks(name: str, columns: list[list[float]]) -> bool:
    """MS MARCO's runs have three columns, with a rank where others have a score. Ranks count up from 0 or 1."""
    if any(sorted(own) not in (list(range(len(own))), list(range(1, len(own) + 1))) for own in columns):
        return False
    for falls in (False, True):
        if all(own == sorted(own, reverse=falls) for own in columns):
            return not falls
    advice = "Start it with the line `qid docid rank` or `qid docid score`."
    raise InputError(f"The third column of {name} could hold ranks or scores.", advice)

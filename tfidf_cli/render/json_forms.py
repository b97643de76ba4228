"""Results as the JSON objects that scripts and agents read."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tfidf_cli.render.hits import query_notes

if TYPE_CHECKING:
    from tfidf_cli.scoring.explanation import Factor, Part, TermScore
    from tfidf_cli.search.documents import Line
    from tfidf_cli.search.explain import Explanation
    from tfidf_cli.search.hits import Results
    from tfidf_cli.search.versus import Versus
    from tfidf_cli.shards.status import Status
    from tfidf_cli.study.profile import Profile

Json = dict[str, Any]

_PLACE = ("id", "path", "line", "start_line", "end_line", "page", "heading")


def _fields(value: object, *names: str) -> Json:
    return {name: getattr(value, name) for name in names}


def results_json(results: "Results") -> Json:
    return results.to_dict() | {"notes": query_notes(results)}


def _factors_json(factors: "Iterable[Factor]") -> list[Json]:
    return [factor._asdict() for factor in factors]


def _part_json(part: "Part") -> Json:
    return _fields(part, "name", "value", "query_weight", "weight") | {
        "query_factors": _factors_json(part.query_factors),
        "factors": _factors_json(part.factors),
        "inputs": dict(part.inputs),
    }


def explained_term_json(term: "TermScore") -> Json:
    """A term as in a hit, and under `arithmetic` each factor of each of its parts."""
    return term.to_dict() | {"query_tf": term.query_tf, "arithmetic": list(map(_part_json, term.parts))}


def explanation_json(explanation: "Explanation") -> Json:
    return (
        _fields(explanation, "query", "scheme", "rank", "score")
        | _fields(explanation.hit, *_PLACE)
        | _fields(explanation.results, "unknown_terms", "corrections", "suggestions")
        | _fields(explanation, "why_not", "lacks", "constants")
        | {"notes": list(dict.fromkeys(query_notes(explanation.results) + explanation.notes))}
        | {"terms": list(map(explained_term_json, explanation.terms))}
    )


def versus_json(versus: "Versus") -> Json:
    """The first document's explanation, with the other's under `vs`, and what decides between them."""
    decision = _fields(versus, "term", "part", "factor", "sentence") | {"winner": versus.winner and versus.winner.id}
    return explanation_json(versus.first) | {"vs": explanation_json(versus.second), "decision": decision}


def profile_json(profile: "Profile") -> Json:
    terms = [
        _fields(term.score, "term", "stem", "tf", "df")
        | _fields(term, "weight", "line")
        | {"factors": _factors_json(term.score.parts[0].factors), "inputs": dict(term.score.parts[0].inputs)}
        for term in profile.terms
    ]
    return _fields(profile, "id", "path", "scheme", "chunks", "distinct_terms", "constants") | {"terms": terms}


def lines_json(lines: "Iterable[Line]") -> list[Json]:
    return [{"line": line.number, "page": line.page, "text": line.text} for line in lines]


def status_json(status: "Status") -> Json:
    options = ("records", "globs", "hidden", "no_ignore", "follow", "ocr", "missing")
    return _fields(status, "documents", "chunks", "terms", "bytes", "text_bytes", "segments", "scheme", "fields") | {
        "indexes": status.paths,
        "settings": status.settings._asdict(),
        "sources": [{"path": source.name} | _fields(source, *options) for source in status.sources],
        "shards": [_fields(shard, "path", "documents", "chunks") for shard in status.shards],
        "skipped": [skip._asdict() for skip in status.skipped],
    }

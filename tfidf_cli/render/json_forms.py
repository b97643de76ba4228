"""Results as the JSON objects that scripts and agents read."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfidf_cli.scoring.factor import TermScore
    from tfidf_cli.search.hits import Hit, Results

Json = dict[str, Any]


def term_json(term: "TermScore") -> Json:
    parts = {part.name: part.value for part in term.parts}
    return {
        "term": term.term,
        "stem": term.stem,
        "tf": term.tf,
        "df": term.df,
        "contribution": term.contribution,
        "parts": parts,
    }


def hit_json(hit: "Hit") -> Json:
    names = ("rank", "id", "path", "line", "start_line", "end_line", "page", "heading", "score", "snippet")
    return {name: getattr(hit, name) for name in names} | {"terms": list(map(term_json, hit.terms))}


def results_json(results: "Results") -> Json:
    names = ("query", "scheme", "unknown_terms", "corrections", "notes")
    return {name: getattr(results, name) for name in names} | {"hits": list(map(hit_json, results))}

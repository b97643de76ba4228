"""The types of the tools' arguments and answers, from which the SDK derives their JSON schemas."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict  # before Python 3.12, pydantic accepts only this one

DEFAULT_CHARS, FEWEST_CHARS, MOST_CHARS = 12_000, 500, 200_000

Query = Annotated[
    str,
    Field(
        description="Words, a question, identifiers or pasted text. Any word may match; more matches rank higher. "
        'The only syntax is "an exact phrase" and prefix*.'
    ),
]
Doc = Annotated[str, Field(description="A hit's `path` (a record's `id`), or PATH:LINE for the passage at that line.")]
Scheme = Annotated[
    str | None, Field(description="How to score: blend, bm25, or SMART letters such as lnc.ltc. Best left out.")
]
Limit = Annotated[int, Field(ge=1, le=200, description="The most entries to list.")]
Semantic = Annotated[bool, Field(description="Also count meaning. Slower, and needs tfidf's extra `semantic`.")]
MaxChars = Annotated[
    int,
    Field(
        ge=FEWEST_CHARS,
        le=MOST_CHARS,
        description="The most characters of JSON to return. If anything is left out to fit, `truncated` is true.",
    ),
]


class Answer(TypedDict):
    truncated: bool
    notes: list[str]


class Term(TypedDict):
    term: str
    tf: int
    df: int
    contribution: float


class Hit(TypedDict):
    rank: int
    id: str
    path: str | None
    line: int
    start_line: int
    end_line: int
    page: int | None
    heading: str
    score: float
    snippet: str
    terms: list[Term]


class Found(Answer):
    query: str
    scheme: str
    unknown_terms: list[str]
    corrections: dict[str, str]
    hits: list[Hit]


class Line(TypedDict):
    line: int
    text: str
    page: NotRequired[int]


class Shown(Answer):
    lines: list[Line]
    next_line: int | None


class Explained(Answer):
    id: str
    scheme: str
    rank: NotRequired[int | None]
    score: NotRequired[float]
    why_not: NotRequired[str | None]
    lacks: NotRequired[list[str]]
    terms: list[dict[str, Any]]


class SharedTerm(TypedDict):
    term: str
    contribution: float


class Neighbour(TypedDict):
    rank: int
    id: str
    path: str | None
    line: int
    score: float
    terms: list[SharedTerm]


class Neighbours(Answer):
    hits: list[Neighbour]


class Skip(TypedDict):
    path: str
    reason: str


class Status(Answer):
    documents: int
    chunks: int
    terms: int
    bytes: int
    scheme: str
    sources: list[dict[str, Any]]
    skipped_count: int
    skipped: list[Skip]

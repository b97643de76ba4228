"""The results of a search. A hit works out each detail only when it is read."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from tfidf_cli.errors import UNFORESEEN
from tfidf_cli.scoring.explanation import TermScore
from tfidf_cli.segment import schema
from tfidf_cli.store.home import relative_path
from tfidf_cli.store.snapshot import Document

if TYPE_CHECKING:
    from tfidf_cli.search.documents import Line
    from tfidf_cli.search.search import Search

_Value = TypeVar("_Value")
_ENOUGH = 1000
_PLACE = ("rank", "id", "path", "line", "start_line", "end_line", "page", "heading", "score", "snippet")


class lazy(Generic[_Value]):
    """A detail that is worked out once. If that fails in an unforeseen way, the segments are verified."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: object, kind: type) -> _Value: ...
    def __get__(self, owner: Any, kind: type) -> Any:
        if owner is None:
            return self
        try:
            value = owner.__dict__[self._compute.__name__] = self._compute(owner)
        except UNFORESEEN:
            owner.search.searcher.blame()
            raise
        return value


def _settled(value: object) -> dict[str, Any]:
    """The attributes with every public detail worked out, and without the search, so that they can be pickled."""
    names = [name for kind in type(value).__mro__ for name, each in vars(kind).items() if isinstance(each, lazy)]
    state = vars(value) | {name: getattr(value, name) for name in names if not name.startswith("_")}
    return {name: each for name, each in state.items() if name != "search" and not name.startswith("_")}


class Hit:
    """A chunk in a ranking. It stays valid after the index has changed."""

    def __init__(self, search: "Search", rank: int, score: float, chunk: int) -> None:
        self.search = search
        self.rank = rank
        self.score = score
        self.chunk = chunk  # its number in the snapshot that was searched

    def __repr__(self) -> str:
        return f"Hit(rank={self.rank}, id={self.id!r}, score={self.score:.4g})"

    __getstate__ = _settled

    @lazy
    def id(self) -> str:
        """A record's id, or a file's path from the index's parent folder, with `#` and its name for a member."""
        return str(self.search.snapshot.id_at(self.chunk))

    @lazy
    def document(self) -> Document:
        return self.search.snapshot.document(self._row)

    @property
    def path(self) -> str | None:
        """From the current folder. For a record or a member it is that of the file that holds it, if there is one."""
        return self.document.path and relative_path(self.document.path)

    @lazy
    def format(self) -> str:
        """What the document was read as, such as "pdf" or "mail", or "" for plain text and records."""
        leaf, row = self.search.snapshot.locate_row(self._row)
        return str(leaf.segment.types[leaf.segment.column(schema.ROW_FORMAT)[row]])

    @lazy
    def fields(self) -> dict[str, list[str]]:
        return self.search.snapshot.fields_of(self._row)

    @lazy
    def text(self) -> str:
        return self._bytes.decode()

    @lazy
    def heading(self) -> str:
        """That of the line that the snippet shows."""
        from tfidf_cli.analysis.scopes import heading_at

        return heading_at(*self.search.snapshot.outline(self.chunk), self._lines_before)

    @lazy
    def page(self) -> int | None:
        """The page, slide or sheet, if the document has such."""
        return self.search.snapshot.value(schema.CHUNK_PAGE, self.chunk) or None

    @lazy
    def start_line(self) -> int:
        return self.document.line or self.search.snapshot.first_line(self.chunk)

    @lazy
    def end_line(self) -> int:
        return self.document.line or self.start_line + self._bytes.rstrip().count(b"\n")

    @lazy
    def line(self) -> int:
        """The line of the source file that the snippet shows."""
        return self.document.line or self.start_line + self._lines_before

    @lazy
    def lines(self) -> "list[Line]":
        """The snippet with its line breaks and indentation. A record's lines are counted within its text."""
        from tfidf_cli.search.documents import Line

        first = self.search.snapshot.first_line(self.chunk) + self._lines_before
        return [Line(number, text, self.page) for number, text in enumerate(self._shown, first)]

    @lazy
    def snippet(self) -> str:
        return self.search.snippets.one_line(self._shown)

    @lazy
    def breakdown(self) -> list[TermScore]:
        """Every term that is scored, whether or not the chunk has it."""
        return self.search.breakdown(self.chunk)

    @property
    def terms(self) -> list[TermScore]:
        """The terms that match. Their contributions add up to the score."""
        return [term for term in self.breakdown if term.tf or term.contribution]

    def marks(self, text: str) -> list[tuple[int, int]]:
        """Where the query's words start and stop in the snippet, a line, or any other text."""
        return self.search.snippets.marks(text)

    def around(self, before: int, after: int) -> "list[Line]":
        """The line that the snippet shows, whole, with so many lines of the document before and after it."""
        from tfidf_cli.search.documents import Target, lines

        snapshot, line = self.search.snapshot, self.lines[0].number
        target = Target(snapshot.numbering.document_of(self.chunk), max(line - before, 1), line + after)
        return list(lines(snapshot, target)) if self._bytes else []

    def open_at(self, line: int) -> None:
        """Make the snippet start at a line of the chunk. Call it before any detail is read."""
        skipped = max(line - self.search.snapshot.first_line(self.chunk), 0)
        self._anchor = len(self._bytes) - len(self._bytes.split(b"\n", skipped)[-1])

    def to_dict(self) -> dict[str, Any]:
        """The hit as `search --json` prints it."""
        lines = [{"line": line.number, "text": line.text} for line in self.lines]
        terms = [term.to_dict() for term in self.terms]
        return {name: getattr(self, name) for name in _PLACE} | {"lines": lines, "fields": self.fields, "terms": terms}

    @lazy
    def _row(self) -> int:
        return self.search.snapshot.numbering.document_of(self.chunk)

    @lazy
    def _bytes(self) -> bytes:
        return self.search.text(self.chunk)

    @lazy
    def _anchor(self) -> int:
        return self.search.snippets.anchor(self.chunk)

    @lazy
    def _lines_before(self) -> int:
        return self._bytes.count(b"\n", 0, self._anchor)

    @lazy
    def _shown(self) -> list[str]:
        return self.search.snippets.shown_lines(self._anchor, self._bytes)


class Results(list[Hit]):
    """The hits in their order, and what the search made of the query."""

    search: "Search"

    @classmethod
    def of(cls, search: "Search", ranked: Iterable[tuple[float, int]]) -> Self:
        results = cls()
        for score, chunk in ranked:
            results.append(hit := Hit(search, len(results) + 1, score, chunk))
            hit.id = search.snapshot.id_at(chunk)  # nearly every caller reads it, and this way it costs least
        results.search = search
        return results

    __getstate__ = _settled

    @lazy
    def query(self) -> str:
        return self.search.query.text

    @lazy
    def scheme(self) -> str:
        return self.search.scheme.name

    @lazy
    def total(self) -> int:
        """The number of documents that match, however many were asked for."""
        return self.search.total

    def quick_total(self) -> tuple[int, bool]:
        """A count of documents, and whether more match. Like Lucene, it stops early where each must be read."""
        search, enough = self.search, max(len(self), _ENOUGH)
        if "total" not in vars(self) and search.is_narrowed and search.narrowing.has_over(enough):
            return enough, True
        return self.total, False

    @lazy
    def unknown_terms(self) -> list[str]:
        return list(self.search.query.unknown_terms)

    @lazy
    def corrections(self) -> dict[str, str]:
        return dict(self.search.query.corrections)

    @lazy
    def suggestions(self) -> dict[str, str]:
        """For unknown words that were not corrected, an indexed word that is spelt nearly so."""
        if not self.search.query.doubtful_words:
            return {}
        from tfidf_cli.analysis.characters import fold
        from tfidf_cli.query.lexicon import Lexicon

        search = self.search
        lexicon = Lexicon(search.searcher.whole, search.searcher.analyzer, search.ranker.searches_names)
        return {word: near for word in search.query.doubtful_words if (near := lexicon.suggestion(fold(word)))}

    @lazy
    def notes(self) -> list[str]:
        search, old_name = self.search, self.search.scheme.translated_from
        notes = [f"{old_name} is in the letters of 1988; today it is written {self.scheme}."] if old_name else []
        emptiers = search.narrowing.emptiers() if not self and search.options.narrows else []
        return [*notes, *search.query.notes, *[f"No document passes {' and '.join(emptiers)}."] * bool(emptiers)]

    def to_dict(self) -> dict[str, Any]:
        """The results as `search --json` prints them."""
        names = ("query", "scheme", "unknown_terms", "corrections", "suggestions", "total", "notes")
        return {name: getattr(self, name) for name in names} | {"hits": [hit.to_dict() for hit in self]}

    def to_records(self) -> list[dict[str, Any]]:
        """A flat dict for each hit, as `pandas.DataFrame` takes them. A field with several values stays a list."""
        return [
            {name: getattr(hit, name) for name in (*_PLACE, "text")}
            | {
                f"field.{name}" if name in (*_PLACE, "text") else name: values[0] if len(values) == 1 else values
                for name, values in hit.fields.items()
            }
            for hit in self
        ]

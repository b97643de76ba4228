"""The results of a search. A hit works out each detail only when it is read."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import UNFORESEEN
from tfidf_cli.ranking.plan import Plan
from tfidf_cli.ranking.ranker import Ranker
from tfidf_cli.scoring.factor import TermScore
from tfidf_cli.scoring.scheme import Scheme
from tfidf_cli.store.blame import blame, blames_damage
from tfidf_cli.store.home import relative_path
from tfidf_cli.store.segment import Segment
from tfidf_cli.store.snapshot import Document

if TYPE_CHECKING:
    from tfidf_cli.search.snippets import Snippet


class Context(NamedTuple):
    """What the hits of one search share."""

    plan: Plan
    scheme: Scheme
    ranker: Ranker
    analyzer: Analyzer


class Hit:
    """A chunk in a ranking. It stays valid after the index has changed."""

    def __init__(self, context: Context, rank: int, score: float, chunk: int, rescored: bool = False) -> None:
        self.context = context
        self.rank = rank
        self.score = score
        self.chunk = chunk  # its number in the snapshot that was searched
        self.rescored = rescored

    def __repr__(self) -> str:
        return f"Hit(rank={self.rank}, id={self.id!r}, score={self.score:.4g})"

    @property
    def id(self) -> str:
        """A record's id, or a file's path from the index's parent folder."""
        snapshot = self.context.ranker.snapshot
        try:  # it is read too often to pay for the decorator
            return snapshot.id_of(self.chunk if snapshot.is_unchunked else snapshot.row_of(self.chunk))
        except UNFORESEEN:
            blame(self._segments())
            raise

    @cached_property
    @blames_damage
    def document(self) -> Document:
        snapshot = self.context.ranker.snapshot
        return snapshot.document(snapshot.row_of(self.chunk))

    @property
    def path(self) -> str | None:
        """From the current folder. For a record it is that of its JSON Lines file, if it has one."""
        return self.document.path and relative_path(self.document.path)

    @cached_property
    @blames_damage
    def text(self) -> str:
        return self.context.ranker.snapshot.text(self.chunk).decode()

    @property
    @blames_damage
    def heading(self) -> str:
        return self.context.ranker.snapshot.heading(self.chunk)

    @property
    @blames_damage
    def page(self) -> int | None:
        """The page, slide, sheet or message, if the document has such."""
        return self.context.ranker.snapshot.value("chunk.page", self.chunk) or None

    @property
    @blames_damage
    def start_line(self) -> int:
        return self.document.line or self.context.ranker.snapshot.value("chunk.line", self.chunk)

    @property
    def end_line(self) -> int:
        return self.document.line or self.start_line + self.text.rstrip().count("\n")

    @property
    def line(self) -> int:
        """The line of the source file that the snippet shows."""
        return self.document.line or self.start_line + self.excerpt.line

    @property
    def snippet(self) -> str:
        return self.excerpt.text

    @cached_property
    @blames_damage
    def excerpt(self) -> "Snippet":
        """The snippet, with the places of its matches."""
        from tfidf_cli.search.snippets import snippet

        plan, _, ranker, analyzer = self.context
        return snippet(ranker, analyzer, plan, self.chunk)

    @cached_property
    @blames_damage
    def breakdown(self) -> list[TermScore]:
        """Every term that is scored, whether or not the chunk has it."""
        plan, _, ranker, _ = self.context
        return ranker.breakdown(plan, self.chunk, self.rescored) if plan.terms else []

    @property
    def terms(self) -> list[TermScore]:
        """The terms that match. Their contributions add up to the score."""
        return [term for term in self.breakdown if term.tf or term.contribution]

    def _segments(self) -> list[Segment]:
        return self.context.ranker.snapshot.segments


class Results(list[Hit]):
    """The hits, best first, and what the search made of the query."""

    context: Context

    @property
    def query(self) -> str:
        return self.context.plan.text

    @property
    def scheme(self) -> str:
        return self.context.scheme.name

    @property
    def unknown_terms(self) -> list[str]:
        return list(self.context.plan.unknown_terms)

    @property
    def corrections(self) -> dict[str, str]:
        return dict(self.context.plan.corrections)

    @property
    def notes(self) -> list[str]:
        old_name = self.context.scheme.translated_from
        translation = [f"{old_name} is in the letters of 1988; today it is written {self.scheme}."] if old_name else []
        return [*translation, *self.context.plan.notes]

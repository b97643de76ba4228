"""The five tools. They answer from the text stored in the index, so no argument can reach any other file."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from tfidf_cli.errors import InputError, UnknownDocumentError
from tfidf_cli.index import Index
from tfidf_cli.mcp import answers
from tfidf_cli.mcp.answers import fitted, in_tool_terms
from tfidf_cli.mcp.workspace import Workspace
from tfidf_cli.render.explanation import explanation_lines, profile_lines
from tfidf_cli.render.hits import name_of, page_label, query_notes
from tfidf_cli.render.names import as_indexed
from tfidf_cli.render.styled import plain as unstyled
from tfidf_cli.render.text import counted, visible
from tfidf_cli.sync.report import Observer

if TYPE_CHECKING:
    from tfidf_cli.query.options import Filters

FEWEST_CHARS, _SHORT_ANSWER, _LONG_ANSWER = 500, 3_500, 8_000
_HITS = 10
_MOST_OCCURRENCES = 10_000
_CONTEXT_LINES = 20
_LAST_LINE = 2**32
_TABLE_WIDTH = 120
_SHARED_TERMS = 5
_LIKE_A_GLOB = r'^[^"]*(?:\*\*|/\*|\*[./]|/$)'

Texts = tuple[str, ...]
Doc = Annotated[str, Field(description="PATH or PATH:LINE, as `search` prints it.")]
Scheme = Annotated[str | None, Field(description="blend, bm25, lnc.ltc... Best left out.")]
Count = Annotated[int, Field(ge=1, le=200)]
Number = Annotated[int, Field(ge=1)]
Semantic = Annotated[bool, Field(description="Also count meaning. Slower.")]
MaxChars = Annotated[int, Field(ge=FEWEST_CHARS, le=200_000)]


class Tools:
    """They serve one call. Agents read their docstrings."""

    def __init__(self, workspace: Workspace, observer: Observer) -> None:
        self._workspace, self._observer = workspace, observer

    def by_name(self) -> dict[str, Callable[..., str]]:
        return {name: getattr(self, name) for name in ("search", "show", "explain", "similar", "status")}

    def search(
        self,
        query: Annotated[
            str, Field(description='Any text. The only syntax is "a phrase" and prefix*. Optional with a filter.')
        ] = "",
        within: Annotated[Texts, Field(description="Only these folders or files.")] = (),
        globs: Annotated[Texts, Field(description="Only these paths, as in ripgrep: *.md, or !tests/**.")] = (),
        types: Annotated[Texts, Field(description="Only code, docs, tests, or py, go, pdf, mail...")] = (),
        exclude_types: Texts = (),
        where: Annotated[Texts, Field(description="On fields: from~acme, tag=x, year>=2020. See `status`.")] = (),
        since: Annotated[str | None, Field(description="A date, or an age like 2d.")] = None,
        until: str | None = None,
        require_all: Annotated[bool, Field(description="Only documents with every word.")] = False,
        exclude: Annotated[Texts, Field(description="No document with these words. For paths use globs.")] = (),
        match: Annotated[str | None, Field(description='A condition: a AND (b OR "c d") NOT e*')] = None,
        every: Annotated[
            bool, Field(description="List every line with a word as typed, like grep -iw. Finds all callers.")
        ] = False,
        context: Annotated[int | None, Field(ge=0, le=200, description="Lines either side of each hit.")] = None,
        sort: Literal["score", "date", "path"] | None = None,
        limit: Annotated[Count | None, Field(description="Default 10; all with `every`.")] = None,
        per_document: Annotated[Count, Field(description="Passages from one document.")] = 1,
        plain: Annotated[bool, Field(description="No phrases, prefixes or spelling correction.")] = False,
        semantic: Semantic = False,
        scheme: Scheme = None,
        max_chars: MaxChars | None = None,
    ) -> str:
        """Find what best matches a topic, question, error message or identifier. Gives PATH:LINE and the lines.

        Any word may match, by stem or as part of an identifier: `retry limit` finds `maxRetryLimit` and `retries`.
        """
        if pattern := next((each for each in exclude if re.search(_LIKE_A_GLOB, each)), None):
            glob = "!" + pattern.lstrip("!")
            raise InputError(f"`exclude` takes words, and {pattern!r} is a path pattern.", f"Put {glob!r} in `globs`.")
        index, notes = self._workspace.fresh(self._observer)
        notes += [f"`exclude` took {each} for words. For paths, use `globs`." for each in exclude if "/" in each]
        if empty := [path for path in within if not _holds_documents(index, path)]:
            raise InputError(f"Nothing is indexed within {empty[0]}.", f"Paths start from {os.getcwd()}.")
        filters: Filters = {
            "within": within,
            "globs": globs,
            "glob_base": os.getcwd(),
            "types": types,
            "exclude_types": exclude_types,
            "where": where,
            "since": since or None,
            "until": until or None,
            "require_all": require_all,
            "exclude": exclude,
            "match": match,
            "sort": sort,
            "per_document": per_document,
            "plain": plain,
            "semantic": semantic,
        }
        if every:
            results = index.every(query, scheme, limit or _MOST_OCCURRENCES, **filters)
        else:
            results = index.search(query, scheme, limit or _HITS, **filters)
        notes += map(in_tool_terms, query_notes(results))
        if not results and results.search.options.narrows:
            unfiltered = query.strip() and (index.every if every else index.search)(query, scheme, 1, plain=plain)
            notes += ["The filters left nothing: without them there are matches."] * bool(unfiltered)
        is_default = not (every or context or (limit or 0) > _HITS)
        max_chars = max_chars or (_SHORT_ANSWER if is_default else _LONG_ANSWER)
        if every:
            return answers.occurrences(results, notes, context, len(results) < (limit or _MOST_OCCURRENCES), max_chars)
        return answers.ranking(results, notes, context, max_chars)

    def show(
        self,
        doc: Annotated[str, Field(description="PATH, PATH:START-END, or PATH:LINE for 20 lines either side.")],
        start_line: Number | None = None,
        end_line: Number | None = None,
        page: Number | None = None,
        max_chars: MaxChars = _LONG_ANSWER,
    ) -> str:
        """Read the numbered lines of an indexed document, also of a PDF, Office file or mail."""
        index, doc, notes = self._located(doc)
        hit, target = index.find_hit(doc), index.locate(doc)[1]
        if page and (start_line or end_line):
            raise InputError("`page` can't be given with a range of lines.", "Leave one out: lines count across pages.")
        if start_line or end_line:
            doc = f"{name_of(hit)}:{start_line or target.first_line or 1}-{end_line or target.last_line or _LAST_LINE}"
        numbers: list[int] = []

        def entries() -> Iterator[str]:
            last_page = None
            for line in index.show(doc, _CONTEXT_LINES, page=page):
                numbers.append(line.number)
                label = f"[{page_label(hit.format, line.page)}]\n" if line.page and line.page != last_page else ""
                last_page = line.page
                yield label + answers.numbered(line)

        return fitted(notes, entries(), max_chars, lambda kept: f"[Truncated. Go on with start_line={numbers[kept]}.]")

    def explain(
        self,
        doc: Doc,
        query: str | None = None,
        semantic: Semantic = False,
        scheme: Scheme = None,
        max_chars: MaxChars = _LONG_ANSWER,
    ) -> str:
        """Learn why a document has its rank for a query, or is missing. With no query, get its most telling terms."""
        index, doc, notes = self._located(doc)
        if query:
            explanation = index.explain(doc, query, scheme, semantic=semantic)
            lines = explanation_lines(explanation, _TABLE_WIDTH)
        else:
            lines = profile_lines(index.explain(doc, None, scheme), name_of(index.find_hit(doc)), _TABLE_WIDTH)
        return fitted(notes, (unstyled(line).rstrip() for line in lines), max_chars)

    def similar(self, doc: Doc, limit: Count = _HITS, max_chars: MaxChars = _LONG_ANSWER) -> str:
        """Find related code, docs, tests or copies of a document, with their cosine and the terms that they share."""
        index, doc, notes = self._located(doc)
        entries = [
            visible(
                f"{f'{each.path}:{each.line}' if each.is_file else each.id}"
                f"  {each.score:.2f}  {' '.join(term.term for term in each.terms[:_SHARED_TERMS])}"
            )
            for each in index.similar(doc, None, limit)
        ]
        return fitted(notes, entries or ["No document is like it."], max_chars)

    def status(self, max_chars: MaxChars = 1_500) -> str:
        """See what is indexed, the fields for `where`, and which files were skipped and why."""
        index, notes = self._workspace.fresh(self._observer)
        status = index.status()
        reasons = Counter(skip.reason for skip in status.skipped)
        lines = [
            f"{counted(status.documents, 'document')} in {counted(status.chunks, 'chunk')}, ranked by {status.scheme}.",
            *(" ".join(["Source:", source.name, *source.globs]) for source in status.sources),
            f"Fields: {', '.join(status.fields)}",
            "Hidden and git-ignored files are left out unless they were asked for.",
            f"{counted(len(status.skipped), 'file')} skipped.",
            # The rare reasons come first, so that a thousand pictures don't hide one unreadable file.
            *(f"{path}: {reason}" for path, reason in sorted(status.skipped, key=lambda skip: reasons[skip.reason])),
        ]
        return fitted(notes, map(visible, lines), max_chars)

    def _located(self, doc: str) -> tuple[Index, str, list[str]]:
        index, notes = self._workspace.fresh(self._observer)
        try:
            index.locate(doc := as_indexed(index, doc))
        except UnknownDocumentError:
            # The library's reason would tell whether a file that is not indexed exists.
            advice = "Give a name as `search` prints it: a path, PATH#MEMBER or a record's id."
            raise InputError("That is not an indexed document.", advice) from None
        return index, doc, notes


def _holds_documents(index: Index, path: str) -> bool:
    """A path that doesn't exist must look like one that is not indexed. A search for no word notes only the latter."""
    try:
        return not index.search(".", "bm25", 1, within=path).notes
    except InputError:
        return False

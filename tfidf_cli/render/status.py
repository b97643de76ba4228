"""What an index holds, as a person reads it."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfidf_cli.render.numbers import size_text
from tfidf_cli.render.styled import BAD, FAINT, PATH, Line, Span, labelled, span
from tfidf_cli.render.text import counted, openable

if TYPE_CHECKING:
    from tfidf_cli.api.status import ShardCounts, Status
    from tfidf_cli.store.manifest import Source

_MARGIN = 11
_LISTED_REASONS = 4


def status_lines(status: "Status", width: int) -> list[Line]:
    chunk, language, stopwords = status.settings
    settings = [
        f"chunks of about {counted(chunk, 'word')}" if chunk else "whole documents",
        f"{language} stems" if language else "no stemming",
        counted(len(stopwords), "stop word") if stopwords else "no stop words",
    ]
    size = f"{size_text(status.bytes)} in {counted(status.segments, 'segment')}"
    facts = {
        "documents": f"{status.documents:,}",
        "chunks": f"{status.chunks:,}",
        "terms": f"{status.terms:,}",
        "size": f"{size}, for {size_text(status.text_bytes)} of text",
        "settings": ", ".join(settings),
        "scheme": status.scheme,
        "skipped": _skipped_summary(status),
    }
    lines = _listed("index", [[span(path, PATH)] for path in status.paths])
    lines += _listed("sources", list(map(_source_line, status.sources)) or [[Span("none")]])
    lines += _listed("shards", list(map(_shard_line, status.shards)))
    return lines + [line for label, text in facts.items() for line in labelled(label, text, _MARGIN, width)]


def _listed(label: str, lines: list[Line]) -> list[Line]:
    return [[Span(("" if at else label).ljust(_MARGIN), FAINT), *line] for at, line in enumerate(lines)]


def _shard_line(shard: "ShardCounts") -> Line:
    return [span(f"{shard.path}: {counted(shard.documents, 'document')}, {counted(shard.chunks, 'chunk')}")]


def _source_line(source: "Source") -> Line:
    from shlex import quote

    flags = [name for name in ("records", "hidden", "no_ignore", "follow") if getattr(source, name)]
    options = [f"--{name.replace('_', '-')}" for name in flags] + [f"--glob {quote(glob)}" for glob in source.globs]
    line = [span(openable(source.name), PATH), *(span(f" {option}") for option in options)]
    return [*line, Span("  gone, and left out of results", BAD)] if source.missing else line


def _skipped_summary(status: "Status") -> str:
    if not status.skipped:
        return "none"
    kinds = Counter(
        "bad record" if reason.startswith("line ") else reason.partition(":")[0] for _, reason in status.skipped
    )
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common(_LISTED_REASONS))
    more = ", …" * (len(kinds) > _LISTED_REASONS)
    return f"{len(status.skipped):,} ({listed}{more}); --skipped lists them"


def skipped_lines(status: "Status") -> Iterator[Line]:
    return ([span(openable(path), PATH), span(f": {reason}")] for path, reason in status.skipped)

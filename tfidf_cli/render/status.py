"""What an index holds, as a person reads it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfidf_cli.render.numbers import size_text
from tfidf_cli.render.styled import BAD, FAINT, PATH, Line, Span, labelled, span
from tfidf_cli.render.text import counted, openable
from tfidf_cli.sources.problems import is_only_counted, problem_rank

if TYPE_CHECKING:
    from tfidf_cli.shards.status import ShardCounts, Status
    from tfidf_cli.store.manifest import Source

_MARGIN = 11
_LISTED_REASONS = 4


def status_lines(status: "Status", width: int) -> list[Line]:
    chunk, language, stopwords = status.settings
    settings = [
        f"chunks of about {counted(chunk, 'word')}" if chunk else "whole documents",
        "no language yet" if language == "auto" else f"{language} stems" if language else "no stemming",
        counted(len(stopwords), "stop word") if stopwords else "no stop words",
    ]
    reasons = [reason for _, reason in status.skipped]
    hint = "" if all(map(is_only_counted, reasons)) else "; --skipped lists them"
    size = f"{size_text(status.bytes)} in {counted(status.segments, 'segment')}"
    facts = {
        "documents": f"{status.documents:,}",
        "chunks": f"{status.chunks:,}",
        "terms": f"{status.terms:,}",
        "size": f"{size}, for {size_text(status.text_bytes)} of text",
        "settings": ", ".join(settings),
        "scheme": status.scheme,
        "fields": ", ".join(status.fields),
        "skipped": f"{len(reasons):,} ({_kinds(reasons)}){hint}" if reasons else "none",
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

    flags = [name for name in ("records", "hidden", "no_ignore", "follow", "ocr") if getattr(source, name)]
    options = [f"--{name.replace('_', '-')}" for name in flags] + [f"--glob {quote(glob)}" for glob in source.globs]
    line = [span(openable(source.name), PATH), *(span(f" {option}") for option in options)]
    return [*line, Span("  gone, and left out of results", BAD)] if source.missing else line


def _kinds(reasons: Iterable[str]) -> str:
    """Count them by kind, those that matter most first."""
    ordered = sorted(reasons, key=problem_rank)
    kinds = Counter("bad record" if each.startswith("line ") else each.partition(":")[0] for each in ordered)
    listed = [f"{count:,} {kind}" for kind, count in kinds.items()]
    return ", ".join(listed[:_LISTED_REASONS] + ["…"] * (len(listed) > _LISTED_REASONS))


def skipped_lines(status: "Status") -> Iterator[Line]:
    """Files whose text a person would miss are named, and the others are counted."""
    for path, reason in sorted(status.skipped, key=lambda skip: problem_rank(skip.reason)):
        if not is_only_counted(reason):
            yield [span(openable(path), PATH), span(f": {reason}")]
    if others := _kinds(reason for _, reason in status.skipped if is_only_counted(reason)):
        yield [span(f"Files with no text, which --json lists: {others}.", FAINT)]

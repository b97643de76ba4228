"""The forms in which `search` prints. A new form is a function here and a row of `FORMS`."""

import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from tfidf_cli.render.hits import lines_with_context, link_of, name_of, result_lines
from tfidf_cli.render.styled import FAINT, PATH, STRONG, Line, Span, clipped, marked, paragraph, span
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import counted, note, openable, print_json, visible, visible_line, without_controls

if TYPE_CHECKING:
    from tfidf_cli.search.hits import Hit, Results

# trec_eval reads scores as 32-bit floats, and sorts by them alone.
_RELATIVE_STEP, _SMALLEST_STEP = 3e-7, 1e-9
_LONGEST_LINE = 400  # cells of a line of code that need not fit the screen, which minified code would otherwise fill

# The id, which only the queries of a file have; the text; the results; and what was said about them on stderr.
Answer = tuple[str | None, str, "Results", Callable[[], list[str]]]


class Printer:
    """Each method in `FORMS` prints one answer."""

    def __init__(self, every: bool, context: int, with_text: bool, dated: bool, incomplete: bool) -> None:
        self._every, self._context, self._with_text = every, context, with_text
        self._dated, self._incomplete = dated, incomplete
        self._printed: set[str] = set()  # paths, or the ids of queries

    def for_people(self, answer: Answer) -> None:
        query_id, query, results, _ = answer
        width = output_width()
        if query_id is not None:
            print_lines([[]] * bool(self._printed) + paragraph(f"Query {query_id}: {query}", width, STRONG))
            self._printed.add(query_id)
        if self._every:
            print_lines(self._occurrences(results))
        elif results:
            count, is_over = results.quick_total()
            shown, total = len({hit.id for hit in results}), counted(count, "matching document", is_over)
            summary = f"{shown:,} of {total}; -n lists more." if is_over or shown < count else f"{total}."
            code_width = width if sys.stdout.isatty() or os.environ.get("COLUMNS") else _LONGEST_LINE
            print_lines(
                [*result_lines(results, width, self._context, self._dated, code_width), [], [Span(summary, FAINT)]]
            )

    def _occurrences(self, results: "Results") -> Iterator[Line]:
        """As grep prints them: `path:line:text`, with dashes for a line of context and `--` at each gap."""
        from itertools import groupby

        is_terminal, context, is_first = sys.stdout.isatty(), self._context, True
        for _, group in groupby(results, lambda hit: hit.id):
            hits = {hit.lines[0].number: hit for hit in group}
            first = next(iter(hits.values()))
            name, last = visible(_place_of(first)), -1
            for hit in hits.values():
                for number, text, _ in lines_with_context(hit, context):
                    if number <= last:
                        continue
                    if context and number > last + 1 and not is_first:
                        yield [Span("--", FAINT)]
                    last, is_first, mark = number, False, ":" if number in hits else "-"
                    place = f"{name}{mark}{hit.document.line or number}"
                    if is_terminal:
                        shown = marked(text := text.expandtabs(4), hit.marks(text))
                        yield [Span(place, PATH, link_of(hit)), Span(mark, FAINT), *clipped(shown, _LONGEST_LINE)]
                    else:
                        yield [Span(f"{place}{mark}{visible_line(text)}")]
        if results and is_terminal and len(results) != results.search.options.limit:
            yield from ([], [span(f"{counted(len(results), 'line')} in {counted(results.total, 'document')}.", FAINT)])

    def json(self, answer: Answer) -> None:
        query_id, query, results, notes = answer
        form = results.to_dict()
        form.update(query=query, notes=notes(), incomplete=self._incomplete)
        for hit, shown in zip(results, form["hits"], strict=True):
            if self._context:
                shown["lines"] = [{"line": at, "text": text} for at, text, _ in lines_with_context(hit, self._context)]
            if self._with_text:
                shown["text"] = hit.text
        print_json(({} if query_id is None else {"query_id": query_id}) | form)

    def count(self, answer: Answer) -> None:
        query_id, _, results, _ = answer
        count = len(results) if self._every else results.total
        print(count if query_id is None else f"{visible(query_id)}\t{count}")

    def vimgrep(self, answer: Answer) -> None:
        last_id, place = None, ""
        for hit in answer[2]:
            if hit.id != last_id:
                last_id, place = hit.id, _place_of(hit)
            text = visible_line(hit.lines[0].text) if self._every else visible(hit.snippet)
            _write_path(place, f":{hit.line}:{_column(hit, self._every)}:{text}\n")

    def paths(self, answer: Answer, end: str = "\n") -> None:
        for hit in {hit.id: hit for hit in answer[2]}.values():
            if (path := openable(hit.path) if hit.path else hit.id) not in self._printed:
                self._printed.add(path)
                _write_path(path, end)

    def exact_paths(self, answer: Answer) -> None:
        self.paths(answer, "\0")

    def trec(self, answer: Answer) -> None:
        """Scores fall strictly, since evaluators break ties in ways of their own. A document is listed once."""
        query_id, _, results, _ = answer
        scores: dict[str, float] = {}
        for hit in results:
            scores.setdefault(hit.id, hit.score)
        topic, tag, ceiling, lines = _trec_field(query_id or "1"), _trec_field(results.scheme), float("inf"), []
        for rank, (name, score) in enumerate(scores.items(), 1):
            score = min(score, ceiling)
            ceiling = score - max(abs(score) * _RELATIVE_STEP, _SMALLEST_STEP)
            lines.append(f"{topic} Q0 {_trec_field(name)} {rank} {score:.9g} {tag}\n")
        sys.stdout.buffer.write("".join(lines).encode())


def _place_of(hit: "Hit") -> str:
    """The name that goes before `:line`. A record's line is one of its file."""
    return name_of(hit) if hit.document.is_file or not hit.path else openable(hit.path)


def _column(hit: "Hit", is_whole: bool) -> int:
    """The byte of the line at which its first match starts, from 1. It is 1 where the line is not the file's own."""
    if not hit.document.is_file or hit.format:
        return 1
    text = hit.lines[0].text
    if not is_whole and text.startswith("…"):
        text = hit.around(0, 0)[0].text
    return next((1 + len(text[:start].encode()) for start, _ in hit.marks(text)), 1)


def _write_path(path: str, rest: str) -> None:
    """Another program gets the name's own bytes. Only before a NUL may they include control characters."""
    if sys.stdout.isatty():
        sys.stdout.write(visible(path) + rest)
        return
    name = path if rest == "\0" else without_controls(path)
    if name != path:
        note(f"The name {path} is printed with escapes; -0 prints it exactly.")
    try:
        data = os.fsencode(name)
    except UnicodeEncodeError:  # a record's id, in a locale that lacks its letters
        data = name.encode(errors="surrogateescape")
    sys.stdout.buffer.write(data + rest.encode(errors="replace"))


def _trec_field(text: str) -> str:
    """White space would split the field, so it is written as in a URL: `a b` is `a%20b`."""
    if text.isprintable() and " " not in text:
        return text
    from urllib.parse import quote

    return "".join(
        char if char.isprintable() and char != " " else quote(char, errors="surrogateescape") for char in text
    )


# By their flags, each with its help and a flag that adds nothing to it, and so doesn't conflict with it.
FORMS: dict[str, tuple[Callable[[Printer, Answer], None], str, str]] = {
    "--json": (Printer.json, "Print one JSON object for each query.", ""),
    "--vimgrep": (Printer.vimgrep, "Print path:line:column:snippet, for editors and fzf.", ""),
    "-l --files-with-matches": (Printer.paths, "Print only the paths.", ""),
    "-0 --null": (Printer.exact_paths, "Print only the paths, each before a NUL.", "-l --files-with-matches"),
    "-c --count": (Printer.count, "Print only the number of matching documents, or of lines with --every.", "--json"),
    "--trec": (Printer.trec, "Print a run file for trec_eval or ir_measures.", ""),
}

"""The forms in which `search` prints. A new form is a function here and a row of `FORMS`."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.render.text import note, openable, print_json, visible, without_controls

if TYPE_CHECKING:
    from tfidf_cli.search.hits import Hit, Results

# trec_eval reads scores as 32-bit floats, and sorts by them alone.
_RELATIVE_STEP, _SMALLEST_STEP = 3e-7, 1e-9


class Answer(NamedTuple):
    query_id: str | None  # only the queries of a file have one
    query: str
    results: "Results"
    caveats: Callable[[], tuple[bool, list[str]]] = lambda: (False, [])  # whether it is incomplete, and why


class Form(NamedTuple):
    flags: tuple[str, ...]
    help: str
    write: Callable[[Iterable[Answer]], None]
    implies: str | None = None  # a flag that adds nothing to this one, and so doesn't conflict with it


def write_for_people(answers: Iterable[Answer]) -> None:
    from tfidf_cli.render.hits import result_lines
    from tfidf_cli.render.styled import STRONG, paragraph
    from tfidf_cli.render.terminal import output_width, print_lines

    width = output_width()
    for position, (query_id, query, results, _) in enumerate(answers):
        if query_id is not None:
            print_lines([[]] * bool(position) + paragraph(f"Query {query_id}: {query}", width, STRONG))
        print_lines(result_lines(results, width))


def _write_json(answers: Iterable[Answer]) -> None:
    from tfidf_cli.render.json_forms import results_json

    for query_id, query, results, caveats in answers:
        form, (incomplete, notes) = results_json(results), caveats()
        form |= {"query": query, "notes": [*notes, *form["notes"]], "incomplete": incomplete}
        print_json(({} if query_id is None else {"query_id": query_id}) | form)


def _write_vimgrep(answers: Iterable[Answer]) -> None:
    for answer in answers:
        for hit in answer.results:
            _write_path(_path_of(hit), f":{hit.line}:{_column(hit)}:{visible(hit.snippet)}\n")


def _column(hit: "Hit") -> int:
    """The byte of the line at which the snippet's first match starts, from 1. It is 1 where that can't be known."""
    from tfidf_cli.sources.read import is_extracted

    text, line, marks = hit.excerpt.text, hit.excerpt.line, hit.excerpt.marks
    if not marks or not hit.document.is_file or is_extracted(hit.id):
        return 1
    source, word = hit.text.split("\n")[line], re.escape(text[slice(*marks[0])])
    found = re.search(rf"\b{word}\b", source) or re.search(word, source)
    return 1 + len(source[: found.start()].encode()) if found else 1


def _write_paths(answers: Iterable[Answer], end: str = "\n") -> None:
    seen = set()
    for answer in answers:
        for path in map(_path_of, answer.results):
            if path not in seen:
                seen.add(path)
                _write_path(path, end)


def _path_of(hit: "Hit") -> str:
    return openable(hit.path) if hit.path else hit.id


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


def _write_trec(answers: Iterable[Answer]) -> None:
    """Scores fall strictly, since evaluators break ties in ways of their own. A document is listed once."""
    for query_id, _, results, _ in answers:
        scores: dict[str, float] = {}
        for hit in results:
            scores.setdefault(hit.id, hit.score)
        topic, tag, ceiling, lines = _trec_field(query_id or "1"), _trec_field(results.scheme), float("inf"), []
        for rank, (name, score) in enumerate(scores.items(), 1):
            score = min(score, ceiling)
            ceiling = score - max(abs(score) * _RELATIVE_STEP, _SMALLEST_STEP)
            lines.append(f"{topic} Q0 {_trec_field(name)} {rank} {score:.9g} {tag}\n")
        sys.stdout.buffer.write("".join(lines).encode())


def _trec_field(text: str) -> str:
    """White space would split the field, so it is written as in a URL: `a b` is `a%20b`."""
    if text.isprintable() and " " not in text:
        return text
    from urllib.parse import quote

    return "".join(
        char if char.isprintable() and char != " " else quote(char, errors="surrogateescape") for char in text
    )


FORMS = (
    Form(("--json",), "Print one JSON object for each query.", _write_json),
    Form(("--vimgrep",), "Print path:line:column:snippet, for editors and fzf.", _write_vimgrep),
    Form(("-l", "--files-with-matches"), "Print only the paths.", _write_paths),
    Form(("-0", "--null"), "Print only the paths, each before a NUL.", lambda found: _write_paths(found, "\0"), "-l"),
    Form(("--trec",), "Print a run file for trec_eval or ir_measures.", _write_trec),
)

"""A table of `query` and `relevant` paths, as a person types it or a spreadsheet saves it."""

import re
from collections.abc import Iterator

from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.rows import parse_number
from tfidf_cli.sources.text import read_text

WORKBOOKS = (".xlsx", ".xls", ".ods")

_HEADINGS = {
    "query": r"quer(y|ies)( text)?|questions?",
    "relevant": r"relevant( (path|file|doc|document|id)\(?s?\)?)?( ?\d+)?",
    "grade": r"grade|relevance",
}
_SHAPE = "Start it with the line `query<TAB>relevant`, then give a query and a path on each line. Commas work too."

Rows = Iterator[tuple[int, list[str]]]  # each row's line number and cells


def parse_grade(text: str) -> int:
    """A whole number, however a spreadsheet wrote it, or else ValueError. Below 0 it means the same as 0."""
    value = parse_number(text)
    if not value.is_integer() or value >= 2**31:
        raise ValueError(text)
    return max(int(value), 0)


def read_table(path: str) -> tuple[dict[str, str], dict[str, dict[str, int]]]:
    """The queries, numbered from 1, and their grades. A name may still be several paths in one cell.

    Rows with the same query are one query, and a row with none continues the one above.
    """
    rows, header, delimiter = _below_header(path)
    columns = _columns(header)
    (query_at, *_), relevant_at = columns["query"], columns["relevant"]
    grades: dict[str, dict[str, int]] = {}
    query = ""
    for line, cells in rows:
        if cells == header or cells == ["```"]:
            continue
        cells += [""] * (len(header) - len(cells))
        if any(cells[len(header) :]):
            if relevant_at[-1] != len(header) - 1:
                raise InputError(
                    f"{path}, line {line} has more cells than the header.",
                    f"Put double quotes around a cell that holds {delimiter!r}.",
                )
            cells[len(header) - 1] = "|".join(filter(None, cells[len(header) - 1 :]))
        query = " ".join(cells[query_at].split()) or query
        names = [cells[at] for at in relevant_at if cells[at]]
        if names and not query:
            raise InputError(f"{path}, line {line} has a path but no query.", _SHAPE)
        written = next((cells[at] for at in columns["grade"]), "") or "1"
        try:
            grade = parse_grade(written)
        except ValueError:
            cause = f"{path}, line {line}: {written!r:.40} is not a grade."
            raise InputError(cause, "Use 0, 1, 2 and so on.") from None
        judged = grades.setdefault(query, {}) if query else {}
        judged |= {name: max(grade, judged.get(name, 0)) for name in names}
    if not any(grades.values()):
        raise InputError(f"{path} has no row with both a query and a relevant path.", _SHAPE)
    ids = [str(number) for number in range(1, len(grades) + 1)]
    return dict(zip(ids, grades, strict=True)), dict(zip(ids, grades.values(), strict=True))


def _columns(header: list[str]) -> dict[str, list[int]]:
    names = [" ".join(cell.lower().replace("_", " ").split()).strip("#*: ") for cell in header]
    return {
        kind: [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]
        for kind, pattern in _HEADINGS.items()
    }


def _below_header(path: str) -> tuple[Rows, list[str], str]:
    """The header is the first row with both columns, which also settles the delimiter."""
    for rows, delimiter in _readings(path):
        for _, cells in rows:
            if len(cells) > 1 and (columns := _columns(cells))["query"] and columns["relevant"]:
                while not cells[-1]:
                    cells.pop()
                return rows, cells, delimiter
    raise InputError(f"{path} has no header with the columns query and relevant.", _SHAPE)


def _readings(path: str) -> Iterator[tuple[Rows, str]]:
    if path.lower().endswith(WORKBOOKS):
        yield from ((rows, "\t") for rows in _sheets(path))
    else:
        text = read_text(path)
        yield from ((_delimited(text, delimiter), delimiter) for delimiter in "\t,;|")
        yield _delimited(re.sub(r" {2,}", "\t", text), "\t"), "\t"  # an editor turned the tabs into spaces


def _sheets(path: str) -> Iterator[Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names
            ]
    except (CalamineError, OSError) as error:
        raise InputError(f"Can't read {path}: {error}.", "Check the path, or save the sheet as CSV.") from error
    for sheet in sheets:
        yield enumerate(([_as_typed(value) for value in row] for row in sheet), 1)


def _as_typed(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _delimited(text: str, delimiter: str) -> Rows:
    """CSV, except that quotes which no spreadsheet would have added are kept: in a query they mark a phrase."""
    pattern = r' *(?:"((?:[^"]|"")*+)" *|([^D\n]*))(D|\n|\Z)'.replace("D", re.escape(delimiter))
    quotes_all = re.search(r'(?i)"relevant[^"\n]*"', text) is not None
    line, cells, breaks = 1, [], 0
    for match in re.finditer(pattern, text):
        quoted, cell, end = match.groups()
        if quoted is not None:
            needed = quotes_all or any(mark in quoted for mark in '"\n\t,;|') or not quoted.strip()
            cell = quoted.replace('""', '"') if needed else f'"{quoted}"'
        cells.append(cell.strip())
        breaks += match[0].count("\n")
        if end != delimiter:
            if delimiter != "|" or "".join(cells).strip("-: "):  # not the rule under a Markdown header
                yield line, cells
            line, cells, breaks = line + breaks, [], 0

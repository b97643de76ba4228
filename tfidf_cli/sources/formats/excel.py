"""Excel workbooks, old and new, a row to a line.

calamine gives every sheet's stored values. anydoc, which is several times slower, shows numbers in their formats as
Excel does, and bears odd cells.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.office import ole_properties, tables_by_heading
from tfidf_cli.sources.streams import Source

if TYPE_CHECKING:
    from tfidf_cli.sources.package import Package

SUFFIXES = dict.fromkeys(("xlsx", "xlsm", "xltx", "xlsb", "xls"), "sheet")

# Without these, nothing is hidden and cells follow one another, so one far-off cell doesn't make a vast grid.
_PLACING = rb' (?:r|hidden|state)="\w*+"(?=[^<>]*+>)|<(?:\w+:)?mergeCell [^<>]*/>'


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources.package import Package, is_package

    data = source.whole()
    if not is_package(data):
        return lay_out(_sheets(data, None), *ole_properties(data))
    package = Package(data)
    packed = package.mended(r"(?:^|/)(?:workbook|worksheets/[^/]*)\.xml$", lambda xml: re.sub(_PLACING, b"", xml))
    return lay_out(_sheets(packed, package), *package.properties())


def _is_formatted(package: "Package") -> bool:
    """Return whether a cell may be an error, a truth value, or a number in a format other than General and Text."""
    styles = b"".join(map(package.read, package.linked(package.main_part(), "styles")))
    if b"styleSheet" not in styles or re.search(rb"""numFmtId=["'](?!(?:0|49)["'])""", styles):
        return True
    sheets = package.linked(package.main_part(), "worksheet")
    return any(re.search(rb""" t=["'][be]["']""", package.read(sheet)) for sheet in sheets)


def _shown_tables(data: bytes) -> dict[str, list[list[str]]]:
    from anydoc import ConvertError

    with suppress(ConvertError):
        return tables_by_heading(data)
    return {}


def _sheets(data: bytes, package: "Package | None") -> Iterator[Passage]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError("encrypted") from error
    shown_tables = cache(lambda: _shown_tables(data))
    is_formatted = package is None or _is_formatted(package)
    parts = package.listed_parts("sheet") if package and package.main_part().endswith(".xml") else []
    for index, sheet in enumerate(workbook.sheets_metadata):
        stored: list[list[str]] = []
        problem = ""
        try:
            cells = workbook.get_sheet_by_index(index, load_merged_cells=False)
            # Excel keeps every number as a float, and shows 15 digits of it.
            for row in cells.iter_rows() if cells.height else []:
                stored.append([f"{cell:.15g}" if type(cell) is float else str(cell) for cell in row if cell != ""])
        except (CalamineError, OverflowError, ValueError) as error:
            problem = f"damaged: sheet {index + 1}: {error}"
        shown = shown_tables() if is_formatted or problem else {}
        rows = shown.pop(" ".join(sheet.name.split()), [])
        if not rows and sheet.visible == SheetVisibleEnum.Visible and (any(stored) or problem):
            rows = shown.pop("", [])  # a workbook's only sheet has no heading
        if sum(map(len, stored)) > sum(map(len, rows)):
            seen = {cell for row in rows for cell in row}
            rows += [[text for cell in row if (text := " ".join(cell.split())) not in seen] for row in stored]
        elif problem and not rows:
            yield Passage(problem=problem)
        passages = [Passage("\n".join(["\t".join(row) for row in rows if row]))]
        if package and index < len(parts):
            passages += package.linked_text(parts[index], "drawing", "comments")
        if any(passage.text for passage in passages):
            yield Passage(sheet.name, level=1, page=index + 1)
            yield from passages

"""Excel workbooks, old and new, a row to a line.

anydoc gives cells as Excel shows them, and bears odd ones. calamine adds what it leaves out, such as hidden sheets.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.office import exported_page, ole_properties, tables_by_heading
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
        return exported_page(data) or lay_out(_sheets(data, None), *ole_properties(data))
    package = Package(data)
    packed = package.mended(r"(?:^|/)(?:workbook|worksheets/[^/]*)\.xml$", lambda xml: re.sub(_PLACING, b"", xml))
    return lay_out(_sheets(packed, package), *package.properties())


def _sheets(data: bytes, package: "Package | None") -> Iterator[Passage]:
    from anydoc import ConvertError
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError("encrypted") from error
    shown: dict[str, list[list[str]]] = {}
    with suppress(ConvertError):
        shown = tables_by_heading(data)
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
        rows = shown.pop(" ".join(sheet.name.split()), [])
        if not rows and sheet.visible == SheetVisibleEnum.Visible and (any(stored) or problem):
            rows = shown.pop("", [])  # a workbook's only sheet has no heading
        if sum(map(len, stored)) > sum(map(len, rows)):
            seen = {cell for row in rows for cell in row}
            rows += [[cell for cell in row if " ".join(cell.split()) not in seen] for row in stored]
        elif problem and not rows:
            yield Passage(problem=problem)
        passages = [Passage("\n".join(["\t".join(row) for row in rows if row]))]
        if package and index < len(parts):
            passages += package.linked_text(parts[index], "drawing", "comments")
        if any(passage.text for passage in passages):
            yield Passage(sheet.name, level=1, page=index + 1)
            yield from passages

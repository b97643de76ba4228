"""Excel workbooks, old and new, a row to a line."""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.office import exported_page
from tfidf_cli.sources.streams import Source

if TYPE_CHECKING:
    from tfidf_cli.sources.package import Package

SUFFIXES = dict.fromkeys(("xlsx", "xlsm", "xltx", "xlsb", "xls"), "sheet")


def read(source: Source) -> Iterator[Piece]:
    from tfidf_cli.sources.package import Package, is_package

    data = source.whole()
    if not is_package(data):
        return exported_page(data) or lay_out(_sheets(data, None))
    package = Package(data)
    return lay_out(_sheets(data, package), package.title())


def _sheets(data: bytes, package: "Package | None") -> Iterator[Passage]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError("encrypted") from error
    parts = package.listed_parts("sheet") if package and package.main_part().endswith(".xml") else []
    for index, name in enumerate(workbook.sheet_names):
        try:
            sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
        except CalamineError as error:
            if "limit exceeded" not in str(error):
                raise
            raise UnreadableError("too large: a sheet spans over 100 million cells") from error
        rows = map(_row_text, sheet.iter_rows() if sheet.height else [])
        passages = [Passage("\n".join(filter(None, rows)))]
        if package and index < len(parts):
            passages += package.linked_text(parts[index], "drawing", "comments")
        if any(passage.text for passage in passages):
            yield Passage(name, level=1, page=index + 1)
            yield from passages


def _row_text(row: Sequence[object]) -> str:
    # Excel keeps every number as a float, and shows 15 digits of it.
    return "\t".join([f"{cell:.15g}" if type(cell) is float else str(cell) for cell in row if cell != ""])

"""Time read_file against each format's bare library: python benchmarks/formats.py FOLDER

Times are the best of a few rounds by the wall clock, since parsing happens in another process, and leave out imports.
"""

import argparse
import email.policy
import json
import mailbox
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anydoc
import pypdfium2
import turbohtml
from python_calamine import CalamineWorkbook

from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats import suffix_of
from tfidf_cli.sources.read import is_extracted, read_file


def bare_pdf(path: Path) -> object:
    with pypdfium2.PdfDocument(path) as document:
        return [page.get_textpage().get_text_bounded() for page in document]


def bare_workbook(path: Path) -> object:
    workbook = CalamineWorkbook.from_path(path)
    return [workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names]


def bare_message(data: bytes) -> object:
    message = email.message_from_bytes(data, policy=email.policy.default)
    return [part.get_payload(decode=True) for part in message.walk()]


def bare_mailbox(path: Path) -> object:
    box = mailbox.mbox(path, create=False)
    return [bare_message(box.get_bytes(key)) for key in box.iterkeys()]


def bare_office(path: Path) -> object:
    return anydoc.to_markdown_bytes(path.read_bytes())


BARE: dict[str, Callable[[Path], object]] = {
    **dict.fromkeys(("doc", "docx", "rtf", "epub", "ppt", "pptx", "odt", "ods", "odp"), bare_office),
    "eml": lambda path: bare_message(path.read_bytes()),
    "html": lambda path: turbohtml.parse(path.read_bytes()).to_text(),
    "ipynb": lambda path: json.loads(path.read_bytes()),
    "mbox": bare_mailbox,
    "pdf": bare_pdf,
    "text": lambda path: path.read_bytes().decode(errors="replace"),
    "xls": bare_workbook,
    "xlsx": bare_workbook,
}


def text_size(path: Path) -> int:
    return sum(len(piece.text) for piece in read_file(str(path)))


def seconds(extract: Callable[[Path], object], paths: list[Path]) -> float:
    start = time.perf_counter()
    for path in paths:
        extract(path)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    files: dict[str, dict[Path, int]] = defaultdict(dict)
    for path in options.folder.rglob("*"):
        kind = suffix_of(path.name) if is_extracted(path.name) else "text"
        if kind in BARE and path.is_file() and path.suffix.lower() != ".gz":
            try:
                files[kind][path] = text_size(path)
            except UnreadableError:
                continue
    print("| format | files | file MB | text MB | library ms | read_file ms | ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for kind, sizes in sorted(files.items()):
        timed = partial(seconds, paths=list(sizes))
        rounds = [(timed(BARE[kind]), timed(text_size)) for _ in range(options.rounds)]
        bare, ours = map(min, zip(*rounds, strict=True))
        stored = sum(path.stat().st_size for path in sizes)
        print(
            f"| {kind} | {len(sizes)} | {stored / 1e6:.2f} | {sum(sizes.values()) / 1e6:.3f} "
            f"| {bare * 1e3:.1f} | {ours * 1e3:.1f} | {ours / bare:.1f} |"
        )


if __name__ == "__main__":
    main()

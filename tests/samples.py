"""Build small PDF files and archives, and read any content as a file."""

import io
import tarfile
import zipfile

from tfidf_cli.sources.read import read_file

PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


def read(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_file(str(path), **options))


def words(*pieces):
    return " ".join(b"".join(piece.text for piece in pieces).decode().split())


def lines(*texts):
    """Return the content of a PDF page with these lines."""
    return "BT/F 12 Tf 14 TL 50 700 Td " + "".join(f"({text})' " for text in texts) + "ET "


def pdf(*pages, bookmark="()", info="", annotations="", catalog="", more=()):
    """Each page is its content, or None for a damaged one. The objects in `more` are numbered from 100."""
    kids = " ".join(f"{10 + 2 * n} 0 R" for n in range(len(pages)))
    objects = {
        1: f"<</Type/Catalog/Pages 2 0 R/Outlines<</First 4 0 R/Last 4 0 R>>{catalog}>>",
        2: f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]>>",
        3: "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        4: f"<</Title{bookmark}/Dest[10 0 R/Fit]>>",
        5: f"<<{info}>>",
        **dict(enumerate(more, 100)),
    }
    for n, content in enumerate(pages):
        if content is not None:
            page = f"/Resources<</Font<</F 3 0 R>>>>/Contents {11 + 2 * n} 0 R/Annots[{annotations}]"
            objects[10 + 2 * n] = f"<</Type/Page/Parent 2 0 R{page}>>"
            objects[11 + 2 * n] = f"<</Length {len(content)}>>stream\n{content}\nendstream"
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in objects.items())
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 5 0 R>>\n%%EOF".encode("cp1252")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(data), 1_700_000_000
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()

"""Whole `tfidf index` processes beside Recoll's, on folders of documents and on generated mail.

    python benchmarks/formats.py MANUAL [--mails FOLDER]

MANUAL is a folder of web pages, such as the PostgreSQL manual. The mails quote its paragraphs, and are written only if
their folder doesn't exist yet. Recoll is used if it is installed.
"""

import argparse
import base64
import html
import quopri
import random
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from email.utils import formatdate
from pathlib import Path

from measuring import megabytes_in, print_table, seconds

MAILS = 20_000
STYLE = 'style="font-family:Calibri,sans-serif;font-size:11pt;color:#1f1f1f;margin:0 0 8pt 0"'


def part(kind, content, name=""):
    encoding = "base64" if name else "quoted-printable"
    head = f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n"
    head += f'Content-Disposition: attachment; filename="{name}"\n' * bool(name)
    return f"{head}\n".encode() + (base64.encodebytes if name else quopri.encodestring)(content)


def multipart(kind, parts):
    body = b"".join(b"\n--=_%b\n%b" % (kind, content) for content in parts)
    return b'Content-Type: multipart/%b; boundary="=_%b"\n%b\n--=_%b--\n' % (kind, kind, body, kind)


def mail(number, paragraphs, pages, chance):
    """Two in three have an HTML part beside their text, and one in ten has a page or some notes attached."""
    start = chance.randrange(len(paragraphs))
    chosen = paragraphs[start : start + 2 + int(chance.lognormvariate(1.8, 0.8))]
    body = part("text/plain; charset=utf-8", "\n\n".join(map(textwrap.fill, chosen)).encode())
    if number % 3:
        page = "".join(f"<p {STYLE}><span>{html.escape(text)}</span></p>\n" for text in chosen)
        page = f"<html><head><style>p {{margin: 0}}</style></head><body>{page}</body></html>"
        body = multipart(b"alternative", [body, part("text/html; charset=utf-8", page.encode())])
    if number % 20 == 0:
        body = multipart(b"mixed", [body, part("text/html", chance.choice(pages).read_bytes(), "page.html")])
    elif number % 20 == 10:
        notes = "\n\n".join(chance.sample(paragraphs, 80)).encode()
        body = multipart(b"mixed", [body, part("text/plain; charset=utf-8", notes, "notes.txt")])
    date, signature = formatdate(1.6e9 + 5000 * number), base64.encodebytes(chance.randbytes(400)).decode()
    head = [f"Received: from mx{hop}.example.org by example.net with ESMTPS;\n\t{date}" for hop in range(4)]
    head += ["DKIM-Signature: v=1; a=rsa-sha256; d=example.org; b=" + "\n\t".join(signature.split())]
    head += [f"{name}: User {(n := chance.randrange(2000))} <user{n}@example.org>" for name in ("From", "To", "Cc")]
    head += ["Subject: " + " ".join(re.findall("[A-Za-z]+", chosen[0])[:7]), f"Date: {date}"]
    return "\n".join([*head, f"Message-ID: <{number}@example.org>", "MIME-Version: 1.0", ""]).encode() + body


def write_maildir(folder, manual):
    pages, chance = sorted(manual.rglob("*.html")), random.Random(0)
    found = (text for page in pages for text in re.findall(r"(?s)<p>(.*?)</p>", page.read_text(errors="replace")))
    paragraphs = [" ".join(html.unescape(re.sub("<[^>]*>", "", text)).split()) for text in found if len(text) > 100]
    (folder / "cur").mkdir(parents=True)
    for number in range(MAILS):
        name = f"{1_600_000_000 + 5000 * number}.M{number}P1.example,S"
        (folder / "cur" / name).write_bytes(mail(number, paragraphs, pages, chance))


def timed(*command):
    return seconds(lambda: subprocess.run(command, capture_output=True, check=True))


def row(folder, with_recoll):
    with tempfile.TemporaryDirectory() as scratch:
        ours = min(timed(sys.executable, "-m", "tfidf_cli", "index", folder, "--index", f"{scratch}/{n}") for n in "ab")
        Path(scratch, "recoll.conf").write_text(f'topdirs = "{folder}"\nnoaspell = 1\nskippedPaths =\n')
        theirs = timed("recollindex", "-c", scratch) if with_recoll else float("nan")
    files = sum(path.is_file() for path in folder.rglob("*"))
    return [folder.name, files, f"{megabytes_in(folder):.0f}", f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manual", type=Path)
    parser.add_argument("--mails", type=Path, default=Path(tempfile.gettempdir(), "mails"))
    parser.add_argument("--no-recoll", action="store_true")
    options = parser.parse_args()
    if not options.mails.exists():
        write_maildir(options.mails, options.manual)
    with_recoll = not options.no_recoll and shutil.which("recollindex")
    rows = [row(folder.resolve(), with_recoll) for folder in (options.manual, options.mails)]
    print_table(["folder", "files", "MB", "tfidf, s", "Recoll, s", "ratio"], rows)


if __name__ == "__main__":
    main()

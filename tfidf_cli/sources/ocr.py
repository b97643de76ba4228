"""Recognize the text in pictures with the Tesseract program."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from tfidf_cli.errors import TfidfError, UnreadableError
from tfidf_cli.workers import default_count

PAGE_SECONDS = 180
_MOST_LANGUAGES = 4  # each one more makes recognition slower
_INSTALLERS = {"darwin": "brew install tesseract", "win32": "winget install UB-Mannheim.TesseractOCR"}


def require_ocr() -> str:
    """Return the path of Tesseract, or raise an error that says how to install it."""
    if program := shutil.which("tesseract"):
        return program
    installer = _INSTALLERS.get(sys.platform, "sudo apt install tesseract-ocr")
    raise TfidfError(f"--ocr needs the program Tesseract, which is not on the PATH. To install it: {installer}")


def recognize(picture: bytes, *arguments: str, seconds: float = PAGE_SECONDS) -> list[str]:
    """Return the text of each page. Pass only a picture: Tesseract takes anything else for a list of files to read."""
    return _run("stdin", "stdout", "-l", _languages(), *arguments, data=picture, seconds=seconds).split("\f")


@cache
def _languages() -> str:
    if chosen := os.environ.get("TFIDF_OCR_LANGUAGES"):
        return chosen
    installed = [name for name in _run("--list-langs").splitlines()[1:] if name not in ("osd", "snum", "equ")]
    return "+".join(installed) if 0 < len(installed) <= _MOST_LANGUAGES else "eng"


def _run(*arguments: str, data: bytes = b"", seconds: float = PAGE_SECONDS) -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # a process for each core is faster than its own threads
    try:
        done = subprocess.run(
            [require_ocr(), *arguments], input=data, capture_output=True, env=environment, timeout=seconds
        )
    except subprocess.TimeoutExpired as error:
        raise UnreadableError("parser timed out") from error
    if done.returncode < 0:
        raise UnreadableError("parser crashed")
    if done.returncode:
        raise UnreadableError("OCR failed: " + done.stderr.decode(errors="replace").strip().partition("\n")[0][:100])
    return done.stdout.decode(errors="replace")


@contextmanager
def available_cores() -> Iterator[int]:
    """Give every core to one document at a time, and one to each other, or n workers would start n² programs."""
    with open(require_ocr(), "rb") as lock:
        cores = default_count()
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                cores = 1
        yield cores

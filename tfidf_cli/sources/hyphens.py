"""Decide whether a hyphen at a line end belongs to its word, from how the document spells the word elsewhere."""

import re

from tfidf_cli.document import ASIDE_END, ASIDE_START

MARK = "\x02"  # PDFium's stand-in for such a hyphen and its line end
_BREAK = rf"(?<![\w{MARK}-])[\w-]*+{MARK}[\w{MARK}-]*+"
_PUNCTUATION = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "-\x02" else 32 for byte in range(256))


def marked(text: str) -> str:
    """Mark the hyphens at line ends in recognized text, as PDFium does in a text layer."""
    return re.sub(r"-(?<=\w-)\n(?=\w)", MARK, text)


def rejoined(pages: list[str]) -> list[str]:
    """Return the pages with whole words. Where the spelling stays in doubt, the other one is an aside on its line."""
    if not any(MARK in page for page in pages):
        return pages
    written: set[str] = set()
    for page in pages:
        written.update(page.lower().encode(errors="replace").translate(_PUNCTUATION).decode().split())
    words = {word for text in written for word in ([text] if text.isalpha() else re.findall(rf"[\w{MARK}-]+", text))}
    broken = [word for word in words if MARK in word]
    # Word processors break a line only at a real hyphen, and typesetters mostly at others.
    is_typeset = sum((word.replace(MARK, "") in words) - (word.replace(MARK, "-") in words) for word in broken) > 0
    return [
        "\n".join([_line(line, words, is_typeset) if MARK in line else line for line in page.split("\n")])
        for page in pages
    ]


def _line(line: str, words: set[str], is_typeset: bool) -> str:
    doubtful: list[str] = []

    def whole(match: re.Match[str]) -> str:
        joined, hyphenated = match[0].replace(MARK, ""), match[0].replace(MARK, "-")
        left, _, right = match[0].partition(MARK)
        if hyphenated.lower() in words or not (left[-1:].isalpha() and right[:1].isalpha()):
            return hyphenated
        if joined.lower() in words:
            return joined
        if left[-1].isupper() != right[0].isupper():
            return hyphenated
        halves = (left.lower() in words) + (right.lower() in words)
        is_compound = halves == 2 or "-" in joined
        other = joined if is_compound else hyphenated
        if not is_typeset:  # it is as likely as the first, so its neighbours come too, for the sake of phrases
            before = line[max(0, match.start() - 60) : match.start()].split()[-2:]
            after = line[match.end() : match.end() + 60].split()[:2]
            doubtful.append(" ".join([*before, other, *after]).replace(MARK, "-"))
        elif halves or is_compound:
            doubtful.append(other)
        return hyphenated if is_compound else joined

    text = re.sub(_BREAK, whole, line)
    return f"{text} {ASIDE_START.decode()}{' … '.join(doubtful)}{ASIDE_END.decode()}" if doubtful else text

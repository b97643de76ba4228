"""What a segment holds: the one table of its columns, by which it is written, opened and checked.

A segment has at most 65,536 chunks. They belong to rows, each of which is one piece of a document. Merging and erasing
build a new segment from the stored rows, so they can't carry over a column that they don't know.
"""

from typing import NamedTuple

from xxhash import xxh3_64_intdigest

MAX_CHUNKS = 1 << 16
WINDOW_BITS = 10  # a search takes the chunks of a segment in windows of 2 to this power
# A row's origin is one of these, or the name of the records file that holds it.
FILE = "\0file"
LIBRARY = "\0library"

ROLES = ("", "code", "docs", "tests", "vendored", "generated", "changelog")


class Row(NamedTuple):
    """Where a piece of text came from."""

    name: str  # a record's id, or a file's path: from the index's parent folder if it is inside it, else absolute
    origin: str
    part: int = 0  # the number of the piece within its file, from 0
    line: int = 0  # of a record in its file
    continues: int = 0  # how many earlier pieces its document has
    modified: float = 0.0  # its file's modification time in seconds, or 0
    prefix: int = 0  # the characters that open its name and only say where its source lies; ranking ignores them


class Column:
    """An array with one item for each row, chunk or field value. One that is all zeros is not written."""

    def __init__(self, name: str, code: str, per: str) -> None:
        self.name, self.code, self.per = name, code, per
        COLUMNS.append(self)


class Strings:
    """A byte string for each item. With a `block` size they are joined, cut into blocks and compressed."""

    def __init__(self, name: str, per: str, block: int = 0) -> None:
        self.name, self.per, self.block = name, per, block
        STRINGS.append(self)


COLUMNS: list[Column] = []
STRINGS: list[Strings] = []

ROW_KEY = Column("row.key", "Q", "rows")  # `document_key` of its name
ROW_FIRST_CHUNK = Column("row.first_chunk", "H", "rows")
ROW_ORIGIN = Column("row.origin", "H", "rows")  # among the segment's `origins`
ROW_PART = Column("row.part", "I", "rows")
ROW_LINE = Column("row.line", "I", "rows")
ROW_CONTINUES = Column("row.continues", "I", "rows")
ROW_MODIFIED = Column("row.modified", "d", "rows")
ROW_DATE = Column("row.date", "d", "rows")  # the document's own date, or 0
ROW_ROLE = Column("row.role", "B", "rows")  # among ROLES
ROW_TYPE = Column("row.type", "B", "rows")  # its language, among the segment's `types`
ROW_FORMAT = Column("row.format", "B", "rows")  # what it was read as, likewise
ROW_MEMBER_SIZE = Column("row.member_size", "I", "rows")  # the bytes of `#member` at the end of its id
ROW_PREFIX = Column("row.prefix", "I", "rows")
ROW_TITLE_LENGTH = Column("row.title_length", "I", "rows")  # the terms of its path and title
ROW_ID = Strings("row.id", "rows")  # its name, any `#member`, and a line feed
ROW_STORED = Strings("row.stored", "rows", 1 << 13)  # the rest of its piece: title, headings, pages and fields

CHUNK_LINES_BEFORE = Column("chunk.lines_before", "I", "chunks")
CHUNK_PAGE = Column("chunk.page", "I", "chunks")
CHUNK_LENGTH = Column("chunk.length", "I", "chunks")  # its terms
CHUNK_DISTINCT = Column("chunk.distinct", "I", "chunks")
CHUNK_MAX_TF = Column("chunk.max_tf", "I", "chunks")
CHUNK_HAS_ASIDE = Column("chunk.has_aside", "B", "chunks")  # which a phrase may pass over
CHUNK_TEXT = Strings("chunk.text", "chunks", 1 << 15)
CHUNK_SKETCH = Strings("chunk.sketch", "chunks", 1 << 13)  # a byte for each atom, in order
CHUNK_OUTLINE = Strings("chunk.outline", "chunks", 1 << 13)  # its heading, a NUL, and its `Chunk.scopes`

# The values of the documents' fields. The segment's `fields` says where each field's values start and stop.
VALUE_ROW = Column("value.row", "H", "values")
VALUE_NUMBER = Column("value.number", "d", "values")  # a number, a date in seconds, or NaN
VALUE_TEXT = Strings("value.text", "values")  # folded

# The words as written, each followed by a line feed: atoms by their first byte, and then compounds by theirs.
WORD_LISTS = Strings("words", "word_lists", 1 << 16)

# The inverted fields. Each has a term dictionary and postings.
BODY = "body"
TITLE = "title"  # the terms of the path and title, on a document's first chunk
HEADING = "heading"
DEFINES = "defines"  # defined names, whole
NAME = "name"  # what a file answers to, on its first chunk
SPELLING = "spelling"  # the words that are not their own terms, all on chunk 0
INVERTED = (BODY, TITLE, HEADING, DEFINES, NAME, SPELLING)


def encode_name(name: str) -> bytes:
    return name.encode("utf-8", "surrogatepass")


def decode_name(name: bytes) -> str:
    return name.decode("utf-8", "surrogatepass")


def document_key(name: str, is_file: bool) -> int:
    """The number by which the rows of a file or a record are found. A record never replaces a file of its name."""
    return xxh3_64_intdigest(name.encode("utf-8", "surrogatepass"), is_file)

"""The forms in which a file's name and a defined name are indexed whole, and looked up."""

from tfidf_cli.analysis.characters import fold

_LOOSE_ENDS = b".-+#?!:"
_NOT_IN_A_NAME = str.maketrans("", "", " _-")


def defined_name(name: bytes) -> bytes:
    """A defined name, plain or as `Owner.name`, without the signs that only some languages write around it.

    A test's name is a sentence, whose words are joined in any style.
    """
    plain = name.strip(_LOOSE_ENDS).lower()
    return plain.replace(b"_", b"") if plain.startswith(b"test") else plain


def file_name(text: str) -> bytes:
    """The last two steps of a path, blind to case, to accents and to how its words are joined."""
    steps = fold(text).translate(_NOT_IN_A_NAME).replace("\\", "/").strip("/").split("/")
    return "/".join(steps[-2:]).encode("utf-8", "replace")


def is_path(name: bytes) -> bool:
    """Whether a `file_name` has a suffix or a folder, and so means the file itself rather than something in it."""
    return b"." in name or b"/" in name


def file_names(path: str) -> set[bytes]:
    """What a file answers to: its name, its stem, and either after its folder's name."""
    folder, _, name = file_name(path).rpartition(b"/")
    names = {name, name.rpartition(b".")[0], name.partition(b".")[0]} - {b""}
    return names | {b"%b/%b" % (folder, each) for each in names if folder}

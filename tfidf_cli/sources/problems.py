"""Order the reasons for which text is missing by how much they matter to a person."""

_LISTED = ("no text layer", "partly read", "encrypted", "damaged", "parser", "too large", "unsupported")
_COUNTED = ("picture", "binary", "empty")


def problem_rank(reason: str) -> int:
    """Return a sort key that puts scans, encrypted and damaged files first, and what is only counted last."""
    if is_only_counted(reason):
        return len(_LISTED) + 1
    return next((rank for rank, start in enumerate(_LISTED) if reason.startswith(start)), len(_LISTED))


def is_only_counted(reason: str) -> bool:
    """Return whether nobody would expect text of such a file, so that a list for people need not name it."""
    return reason.startswith(_COUNTED)

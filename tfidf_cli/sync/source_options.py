"""The options that a source has once it is named: those that it had, or those of the source around it, and the new."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from tfidf_cli.errors import InputError
from tfidf_cli.store.home import Home, PathLike
from tfidf_cli.store.manifest import Source
from tfidf_cli.sync import trust


class SourceRequest(NamedTuple):
    """A path that was named, with the options that were given. None keeps what is remembered."""

    name: str = ""
    device: int = 0
    globs: tuple[str, ...] = ()
    clear_globs: bool = False
    records: bool | None = None
    hidden: bool | None = None
    no_ignore: bool | None = None
    follow: bool | None = None
    ocr: bool | None = None


def source_requests(
    home: Home, paths: Iterable[PathLike], globs: tuple[str, ...], clear_globs: bool, **flags: bool | None
) -> list[SourceRequest]:
    """Raise an error for a path or option that is not usable. It changes nothing, and needs no index."""
    for name, value in flags.items():
        if value not in (None, True, False):  # "no" would count as true
            raise InputError(f"{name} can't be {value!r:.80}.", "Give True, False, or None to keep it as it was.")
    if globs:
        from tfidf_cli.sources.globs import Globs

        Globs(globs)
    if flags.get("ocr"):
        from tfidf_cli.sources.ocr import require_ocr

        require_ocr()
    return [_request_for(home, path, SourceRequest("", 0, globs, clear_globs, **flags)) for path in paths]


def _request_for(home: Home, path: PathLike, options: SourceRequest) -> SourceRequest:
    try:
        device = os.stat(path).st_dev
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Can't index {os.fspath(path)}: {reason}.", "Name a folder or a file that exists.") from error
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise InputError(f"{os.fspath(path)} is not a folder or a regular file.", "Save its text to a file first.")
    if os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(home.path), "")):
        raise InputError(
            f"{os.fspath(path)} is part of the index itself.", "Name the folder that holds your documents."
        )
    return options._replace(name=home.name_of(path), device=device)


def granted(home: Home, token: str, sources: dict[str, Source], request: SourceRequest) -> dict[str, Source]:
    """Return the sources with the requested one among them, and record that this user added it."""
    around = [(steps, each) for each in sources.values() if (steps := _steps(home, each, request)) is not None]
    steps, old = min(around, key=lambda pair: len(pair[0]), default=([], Source("")))
    if trust.is_confined(home, token, old):
        # Otherwise an index that came with a repository could have us vouch for options that the user never gave.
        old = Source(old.name, old.records, old.globs)
    flags = {name: getattr(request, name) for name in ("records", "hidden", "no_ignore", "follow", "ocr")}
    source = old._replace(
        name=request.name,
        device=request.device,
        missing=False,
        globs=_merged(() if request.clear_globs else _rebased(old.globs, steps), request.globs),
        **{name: bool(value) for name, value in flags.items() if value is not None},
    )
    trust.grant(home, token, source)
    result = sources | {source.name: source}
    # A file belongs to the innermost source, so an exclusion has to reach the sources inside this one.
    for inner in sources.values():
        if below := _steps(home, source, inner):
            exclusions = _rebased([glob for glob in request.globs if glob.startswith("!")], below)
            result[inner.name] = inner._replace(globs=_merged(inner.globs, exclusions))
            if not trust.is_confined(home, token, inner):
                trust.grant(home, token, result[inner.name])
    return result


def _steps(home: Home, outer: Source, inner: Source | SourceRequest) -> list[str] | None:
    """Return the names that lead from one source down to another, or None if it does not lie inside."""
    top, path = (home.path_of(each.name).rstrip(os.sep).split(os.sep) for each in (outer, inner))
    return path[len(top) :] if path[: len(top)] == top else None


def _merged(old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    """The last glob that matches decides, so a new one that selects goes first, where it can't undo an exclusion."""
    added = [glob for glob in new if glob not in old]
    if not old:
        return new
    return (*(glob for glob in added if glob[:1] != "!"), *old, *(glob for glob in added if glob[:1] == "!"))


def _rebased(globs: Iterable[str], steps: list[str]) -> tuple[str, ...]:
    """Return globs that choose the same files as these, from the folder that `steps` lead to."""
    for name in steps:
        below = [each for glob in globs for each in _below(glob, name)]
        globs = sorted(dict.fromkeys(below), key=lambda glob: glob != "/**")
    return tuple(globs)


def _below(glob: str, folder: str) -> Iterator[str]:
    if "/" in glob and (braces := re.search(r"(?<!\\)\{([^{}]*)\}", glob)):
        for choice in braces[1].split(","):
            yield from _below(glob[: braces.start()] + choice + glob[braces.end() :], folder)
        return
    sign, body = "!" * glob.startswith("!"), glob.removeprefix("!")
    first, _, rest = body.removeprefix("./").removeprefix("/").partition("/")
    if first == "**" or "/" not in body.rstrip("/"):
        yield glob
    if first == "**":
        yield from _below(f"{sign}/{rest}", folder) if rest else ()
    elif fnmatchcase(folder, re.sub(r"\\(.)", r"[\1]", first.replace("[^", "[!"))) and (rest or not sign):
        yield f"{sign}/{rest or '**'}"

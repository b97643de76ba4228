"""Which build is running: "compiled", "checked" (compiled with bounds checks) or "uncompiled".

Compiled modules call one another directly, so either all of them are loaded or none is.
"""

import os
import sys

_PACKAGE = os.path.dirname(__file__)


def _usable_build() -> str:
    """Read the record that setup.py leaves: the build's name and, in a checkout, the time of each of its sources."""
    if os.environ.get("TFIDF_BUILD") == "uncompiled":
        return "uncompiled"
    try:
        with open(os.path.join(_PACKAGE, f"_build.{sys.implementation.cache_tag}"), "rb") as record:
            name, *sources = record.read().decode().splitlines()
    except (OSError, ValueError):
        return "uncompiled"
    for source in sources:
        mtime, relative = source.split(" ", 1)
        path = os.path.join(_PACKAGE, relative)
        if not os.path.exists(path) or os.stat(path).st_mtime_ns != int(mtime):
            print(f"{path} has changed, so tfidf runs uncompiled. Run `make build`.", file=sys.stderr)
            return "uncompiled"
    return name


def _import_sources_only() -> None:
    """Python would otherwise prefer a compiled module to the .py file beside it."""
    from importlib.machinery import FileFinder, SourceFileLoader

    def finder(folder: str) -> FileFinder:
        if not (folder + os.sep).startswith(_PACKAGE + os.sep) or not os.path.isdir(folder):
            raise ImportError
        return FileFinder(folder, (SourceFileLoader, [".py"]))

    sys.path_hooks.insert(0, finder)
    sys.path_importer_cache.pop(_PACKAGE, None)


NAME = _usable_build()
COMPILED = NAME != "uncompiled"
ADVICE = (
    "This tfidf is uncompiled, and so many times slower. For the fast build, install a C compiler and Python's"
    " headers, then install tfidf again with --force-reinstall --no-cache-dir."
)

if not COMPILED:
    _import_sources_only()

"""Search local files by TF-IDF or BM25, and see term by term why.

Each name is imported when it is first used, so that the command can start without numpy.
"""

from tfidf_cli import build as build  # first, because it decides whether compiled modules are loaded

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from tfidf_cli.errors import TfidfError
    from tfidf_cli.index import Index
    from tfidf_cli.search.hits import Hit, Results
    from tfidf_cli.sync.report import Observer
    from tfidf_cli.sync.settings import make_settings

__version__ = "0.2.0"
__all__ = ["Hit", "Index", "Observer", "Results", "TfidfError", "make_settings"]

_MODULES = {
    "Hit": "search.hits",
    "Index": "index",
    "Observer": "sync.report",
    "Results": "search.hits",
    "TfidfError": "errors",
    "make_settings": "sync.settings",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

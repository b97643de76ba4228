"""Every error that the library raises on purpose."""

# What reading nonsense can raise. A fault of ours can too.
UNFORESEEN = (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError)


class TfidfError(Exception):
    """A failure that the user can act on: `cause` names it and `advice` says what to do."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause, advice)
        self.cause = cause
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.cause}\n{self.advice}" if self.advice else self.cause


class InputError(TfidfError):
    """An argument, option or input file is not usable."""


class SchemeError(InputError):
    """A scheme's name or parameters are not valid."""


class QueryError(InputError):
    """A query is empty or past a limit."""


class UnknownDocumentError(InputError):
    """The index does not hold the document that was named."""


class IndexExistsError(InputError):
    """There is already an index where one was to be created."""


class NoIndexError(TfidfError):
    """There is no index where one was expected."""


class DamagedIndexError(TfidfError):
    """A file of the index is missing, cut short or fails its checksum."""


class IndexVersionError(TfidfError):
    """The index was written in a format or with an analyzer that this call can't use."""


class WriteError(TfidfError):
    """The index could not be changed. Its last commit is intact."""


class IndexBusyError(WriteError):
    """Another writer holds the lock."""


class UnreadableError(TfidfError):
    """One file can't be indexed. `cause` is the short reason that `status --skipped` lists."""


class ClusterError(TfidfError):
    """A Dask scheduler or its workers can't be reached or can't do the work."""


class MissingExtraError(TfidfError):
    """A feature's optional dependencies are not installed."""


def missing_extra(name: str) -> MissingExtraError:
    return MissingExtraError(f'This needs the extra `{name}`. In a clone of tfidf, run: pip install ".[{name}]"')


def damaged(path: str, fault: str) -> DamagedIndexError:
    return DamagedIndexError(f"The index is damaged: {path} {fault}.", "Run `tfidf check --repair`.")

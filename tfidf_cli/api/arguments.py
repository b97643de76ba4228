"""Checking what callers pass for an index's settings, shards and jobs."""

import os
from collections.abc import Iterable

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import InputError
from tfidf_cli.store.manifest import MAX_SHARDS, Settings

PathLike = str | os.PathLike[str]
StopWords = PathLike | Iterable[str] | None


def require_shard_count(shards: int | None) -> None:
    if shards is not None and (type(shards) is not int or not 0 < shards <= MAX_SHARDS):
        raise InputError(f"{shards!r} is not a number of shards.", f"Give a number from 1 to {MAX_SHARDS:,}.")


def require_job_count(jobs: int | None) -> None:
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise InputError(f"{jobs!r} is not a number of jobs.", "Give 1 or more.")


def make_settings(chunk: int | None, language: str | None, stopwords: StopWords) -> Settings:
    """`stopwords` is "english", the path of a file of words, or the words themselves."""
    if chunk is not None and (isinstance(chunk, bool) or not isinstance(chunk, int) or not 0 < chunk < 2**31):
        raise InputError(f"{chunk!r} is not a chunk size.", "Give a number of words, or none to keep documents whole.")
    if not isinstance(language, str | None):
        raise InputError(f"{language!r} is not a language.", "Give a name such as english, or none.")
    language = None if language is None or language.lower() == "none" else language.lower()
    analyzer = Analyzer(language)
    if stopwords is None or stopwords == "none":
        stopwords = ()
    elif stopwords == "english":
        from tfidf_cli.analysis.stopwords import ENGLISH

        stopwords = ENGLISH
    elif isinstance(stopwords, str | os.PathLike):
        from tfidf_cli.sources.text import read_text

        stopwords = [line for line in read_text(os.fspath(stopwords)).split("\n") if not line.lstrip().startswith("#")]
    texts = list(stopwords) if isinstance(stopwords, Iterable) else [stopwords]
    if not all(isinstance(text, str) for text in texts):
        raise InputError("The stop words are not text.", 'Give "english", the path of a file, or a list of words.')
    words = {token.word for text in texts for token in analyzer.tokens(text)}
    return Settings(chunk, language, tuple(sorted(words)))

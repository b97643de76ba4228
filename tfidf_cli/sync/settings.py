"""Checking what callers pass for an index's settings and shards."""

import os
from collections.abc import Iterable

from tfidf_cli.analysis.languages import LANGUAGES, stop_words
from tfidf_cli.errors import InputError
from tfidf_cli.store.home import PathLike
from tfidf_cli.store.manifest import MAX_SHARDS, Settings

StopWords = PathLike | Iterable[str] | None


def require_shard_count(shards: int | None) -> None:
    if shards is not None and (type(shards) is not int or not 0 < shards <= MAX_SHARDS):
        raise InputError(f"{shards!r} is not a number of shards.", f"Give a number from 1 to {MAX_SHARDS:,}.")


def make_settings(chunk: int | None, language: str | None, stopwords: StopWords) -> Settings:
    """`stopwords` is a language, the path of a file of words, or the words themselves."""
    if chunk is not None and (isinstance(chunk, bool) or not isinstance(chunk, int) or not 0 < chunk < 2**31):
        raise InputError(f"{chunk!r} is not a chunk size.", "Give a number of words, or none to keep documents whole.")
    if not isinstance(language, str | None):
        raise InputError(f"{language!r} is not a language.", "Give a name such as english, or none.")
    language = None if language is None or language.lower() == "none" else language.lower()
    if stopwords is None or stopwords == "none":
        stopwords = ()
    elif isinstance(stopwords, str) and stopwords in LANGUAGES:
        stopwords = stop_words(stopwords)
    elif isinstance(stopwords, str | os.PathLike):
        from tfidf_cli.sources.text import read_text

        stopwords = [line for line in read_text(os.fspath(stopwords)).split("\n") if not line.lstrip().startswith("#")]
    texts = list(stopwords) if isinstance(stopwords, Iterable) else [stopwords]
    if not all(isinstance(text, str) for text in texts):
        raise InputError("The stop words are not text.", "Give a language, the path of a file, or a list of words.")
    return Settings(chunk, language).with_stop_words(texts)

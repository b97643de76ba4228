"""A query once it has been read against an index. It is plain data, the same for every shard."""

from typing import NamedTuple

from tfidf_cli.analysis.analyzer import Token, Word

_IDENTIFIER = r"^--\w|[_$]|\w(?:\.|::|->|#)\w|[a-z0-9][A-Z][a-z]|[A-Z]{2}[a-z]{2}|[a-z]{2}[A-Z]|\w\(\)"


class QueryTerm(NamedTuple):
    word: str  # as it was written, in lower case
    term: str
    key: int
    query_tf: int  # 0 for the accentless form of a typed word, and for a term that only feedback brought in
    doc_freq: int
    occurrences: int  # in the whole collection
    prefix: str = ""  # that it was found by
    boost: float = 1.0  # multiplies the weight that the scheme gives it
    feedback: float = 0.0  # is added to that weight
    sources: tuple[str, ...] = ()  # the ids of the results that feedback took it from


class Phrase(NamedTuple):
    text: str
    atoms: tuple[Word, ...]


class Prefix(NamedTuple):
    text: str
    keys: tuple[int, ...]  # of the terms of the words that start so
    doubtful: frozenset[int]  # those that other words have too, as `run` is the stem of more than `running`


class Query(NamedTuple):
    text: str
    source: bytes  # the text as it was tokenized
    tokens: list[Token]  # with corrections in place, and without the prefixes
    terms: list[QueryTerm]  # in the order typed; all are in the index
    phrases: tuple[Phrase, ...] = ()  # those that must occur
    prefixes: tuple[Prefix, ...] = ()
    unknown_terms: tuple[str, ...] = ()
    corrections: tuple[tuple[str, str], ...] = ()
    doubtful_words: tuple[str, ...] = ()  # unknown words that were not corrected, for which a spelling may be suggested
    notes: tuple[str, ...] = ()
    only_ranks: bool = False  # whether the filters alone say what is listed, as when there are no words

    @property
    def atoms(self) -> list[Word]:
        return [token[0] for token in self.tokens if token[1] == "atom"]

    def typed(self, token: Token) -> str:
        """A token as it was typed, with the dashes before an option."""
        _, _, start, stop = token
        return self.source[start - 2 * self.source.endswith(b"--", 0, start) : stop].decode()


def is_identifier(typed: str) -> bool:
    """Whether a word is written like a name in code: with an underscore, a qualifier, a hump, or as an option."""
    import re

    return not (typed.isalpha() and (typed.islower() or typed.istitle())) and re.search(_IDENTIFIER, typed) is not None


def outermost(tokens: list[Token]) -> list[tuple[Token, list[Token]]]:
    """Each token that lies within no other, in order, with those that lie within it."""
    groups: list[tuple[Token, list[Token]]] = []
    for token in sorted(tokens, key=lambda token: (token[2], -token[3], token[1] != "compound")):
        if groups and token[3] <= groups[-1][0][3]:
            groups[-1][1].append(token)
        else:
            groups.append((token, []))
    return groups


def names_in(tokens: list[Token]) -> list[tuple[Token, list[Token]]]:
    """Like `outermost`, but `os.path.join` and `read-only` are taken apart at their dots and dashes."""
    return outermost([token for token in tokens if "." not in token[0].form and "-" not in token[0].form])

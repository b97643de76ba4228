"""What `blend` makes of a query's words: which count, which are only pieces, and whose definition is wanted."""

from tfidf_cli.analysis.analyzer import Token
from tfidf_cli.analysis.languages import query_stop_words
from tfidf_cli.analysis.names import defined_name
from tfidf_cli.query.query import Query, QueryTerm, is_identifier, names_in, outermost

_DEFINING_WORDS = "class const def define enum fn fun func function impl interface let macro method module proc"
_DEFINING_WORDS += " struct sub trait type typedef union var"
_MOST_WORDS_IN_A_NAME = 16
_MOST_NAMES = 4  # in a query that asks for a definition


def content_terms(query: Query, language: str | None) -> list[QueryTerm]:
    """The terms that are not stop words of the query's own language, or all if they all are.

    A stop word stays if it is written as code (`--all`, `NOT`), or if a phrase has nothing else to be found by.
    """
    stop_words = query_stop_words([word.written for word in query.atoms], language)
    if not stop_words:
        return query.terms
    kept: set[int] = set()
    has_lower_case = not query.text.isupper()
    for word, _, start, stop in query.tokens:
        typed = query.source[start:stop]
        is_shouted = has_lower_case and stop - start > 1 and typed.isupper()
        is_option = query.source.endswith((b" -", b"--"), 0, start) or query.source[:start] == b"-"
        if word.written not in stop_words or is_shouted or is_option:
            kept.update((word.key, word.second_key))
    for phrase in query.phrases:
        if all(word.key not in kept for word in phrase.atoms):
            kept.update(word.key for word in phrase.atoms)
    return [term for term in query.terms if term.key in kept or term.prefix or term.feedback] or query.terms


def pieces(query: Query) -> tuple[set[int], set[int]]:
    """The keys of the terms that were typed only within a word that the index has whole.

    The second set has those that lie within an identifier. They add to a score but don't make a match.
    """
    if all(token[1] == "atom" for token in query.tokens):
        return set(), set()
    known = {term.key for term in query.terms}
    found: list[set[int]] = []
    for groups, needs_identifier in ((outermost(query.tokens), False), (names_in(query.tokens), True)):
        inner: set[int] = set()
        outer: set[int] = set()
        for token, within in groups:
            word = token[0]
            is_whole = (
                word.key in known
                and word.form.isascii()
                and (not needs_identifier or is_identifier(query.typed(token)))
            )
            outer.add(word.key)
            (inner if is_whole else outer).update(each[0].key for each in within)
        found.append(inner - outer)
    return found[0] | found[1], set() if query.phrases else found[1]


def definitions(query: Query, content: set[int]) -> tuple[str, list[tuple[Token, bytes, float]]]:
    """The name whose definition is asked for, if any, and each name that counts where it is defined.

    Those come with the token that stands for them and the share by which they count, from 0 to 1.
    """
    names = every_name = [token for token, _ in names_in(query.tokens)]
    has_keyword = len(names) > 1 and query.typed(names[0]) in _DEFINING_WORDS.split()
    names = names[has_keyword:]
    is_one_word = len(query.text.split()) == 1 + has_keyword
    if 0 < len(names) <= _MOST_NAMES and not query.prefixes:
        corrected = {right: right for _, right in query.corrections}
        typed = [corrected.get(token[0].written) or query.typed(token) for token in names]
        is_qualified = len(names) > 1 and (
            is_identifier(query.text) and "-" not in query.text.replace("->", "") and "/" not in query.text
            if is_one_word
            else len(names) == 2 and typed[0][0].isupper() and is_identifier(query.typed(names[1]))
        )
        if is_qualified or (len(names) == 1 and (has_keyword or is_identifier(query.text) or not typed[0].islower())):
            last = names[-1]
            wanted = [(last, last[0].written.encode(), 1.0)]
            if is_qualified:
                wanted.append((last, f"{names[-2][0].written}.{last[0].written}".encode(), 1.0))
            return ".".join(typed[-2:]), wanted
    dashed = [token for token in query.tokens if "-" in token[0].form and "." not in token[0].form]
    words = [token for token in names if token[0].key in content]
    count = max(len(query.text.split()), 1)
    shares = [
        (
            token,
            token[0].written.encode(),
            1 / count if is_identifier(query.typed(token)) else 1 / (6 * len(words) or 6),
        )
        for token in {token[0].written: token for token in dashed + words}.values()
    ]
    best = max(shares, key=lambda each: each[2], default=None)
    spoken = [token[0].written.encode() for token in every_name]
    if words and 2 < len(spoken) == count <= _MOST_WORDS_IN_A_NAME:
        # People also type a name, and above all a test's, as its words, with or without a "test" that it has or lacks.
        spoken = spoken[spoken[0] == b"test" :]
        joined = {defined_name(joiner.join(start + spoken)) for joiner in (b"", b"_") for start in ([], [b"test"])}
        shares += [(words[0], name, 1.0) for name in sorted(joined)]
    elif words and len(spoken) == count == 2 and query.text[0].isupper():
        shares.append((words[-1], b".".join(spoken), 1.0))  # a type and its method, as in `Runtime invoke`
    return query.typed(best[0]) if best and (count <= 2 or is_identifier(query.typed(best[0]))) else "", shares

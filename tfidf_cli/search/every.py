"""Listing every line that has one of a query's words or phrases as typed, as `rg -iwF` would."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from tfidf_cli.analysis import characters
from tfidf_cli.errors import QueryError
from tfidf_cli.query.options import ALL, Options
from tfidf_cli.query.parser import QueryParser, as_source
from tfidf_cli.scoring.explanation import TermScore
from tfidf_cli.search.documents import Line
from tfidf_cli.search.hits import Hit, Results, lazy
from tfidf_cli.search.search import Search
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.search.snippets import shortened
from tfidf_cli.segment.schema import CHUNK_PAGE

_WORDS_AND_PHRASES = r'(?<!\w)["“„]([^"“”„]+)["”“]|(\S+)'


class LineHit(Hit):
    """One line. Its score and terms are those of its document's best chunk."""

    def __init__(self, best: Hit, rank: int, chunk: int, line: Line, pattern: re.Pattern[str]) -> None:
        super().__init__(best.search, rank, best.score, chunk)
        self._best, self._pattern = best, pattern
        self.id, self.document, self.lines, self.line = (
            best.id,
            best.document,
            [line],
            best.document.line or line.number,
        )
        self._lines_before = max(line.number - best.search.snapshot.first_line(chunk), 0)

    @lazy
    def snippet(self) -> str:
        text = self.lines[0].text
        start = max(self.marks(text)[0][0] - 60, 0) if len(text) > 240 else 0
        return shortened("…" * bool(start) + " ".join(text[start : start + 1000].split()))

    @lazy
    def breakdown(self) -> list[TermScore]:
        return self._best.breakdown

    def marks(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for match in self._pattern.finditer(text)]


def every(searcher: Searcher, text: str, scheme: str | None, options: Options) -> Results:
    """The results' `total` is that of the documents with such a line."""
    if not isinstance(text, str) or not text.strip():
        raise QueryError("--every needs words to look for.", "Give some, as in: tfidf search --every parse_args")
    search = searcher.bind(text, scheme, options._replace(plain=True, semantic=False))
    if not options.plain and ("*" in text or options.require_all):
        parser = QueryParser(searcher.whole, searcher.analyzer, search.ranker.searches_names)
        query = parser.parse(text, False, bool, corrects=False)
        query = query._replace(phrases=query.phrases if options.require_all else (), notes=())
        search = searcher.bind(query, scheme, search.options)
    results = Results.of(search, ())
    lines = _lines(search, text, options.plain)
    results += islice(lines, options.limit)
    results.total, results.suggestions = len({hit.id for hit in chain(results, lines)}), {}
    results.unknown_terms = [] if results else results.unknown_terms
    return results


def _lines(search: Search, text: str, plain: bool) -> Iterator[Hit]:
    source = as_source(text).decode()
    needles = (
        [(word, False) for word in source.split()]
        if plain
        else [
            (phrase or word.removesuffix("*"), False if phrase else word.endswith("*"))
            for phrase, word in re.findall(_WORDS_AND_PHRASES, source)
            if phrase or word.removesuffix("*")
        ]
    )
    if not needles:
        return
    choices = [
        re.escape(needle) + r"\w*" * is_prefix for needle, is_prefix in sorted(needles, key=lambda each: -len(each[0]))
    ]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(choices)})(?!\w)", re.IGNORECASE)
    snapshot = search.snapshot
    candidates: dict[int, list[int]] = {}
    for chunk in sorted({chunk for needle, is_prefix in needles for chunk in _candidates(search, needle, is_prefix)}):
        candidates.setdefault(snapshot.numbering.document_of(chunk), []).append(chunk)
    among = bytearray(snapshot.numbering.row_slots)
    for document in candidates:
        among[document] = not search.is_narrowed or search.narrowing.passes(document)
    best = {snapshot.numbering.document_of(each[1]): each for each in search.ranking(ALL, 1, bytes(among))}
    others = sorted(
        (document for document in candidates if among[document] and document not in best), key=snapshot.id_of
    )
    documents = [*best, *others]
    if search.options.sort in ("date", "path"):
        documents = list(search.narrowing.in_order(documents, search.options.sort))
    rank = 0
    for document in documents:
        hit = Hit(search, 0, *best.get(document, (0.0, candidates[document][0])))
        for chunk, line in _matching_lines(search, snapshot.chunks_of(document), set(candidates[document]), pattern):
            rank += 1
            yield LineHit(hit, rank, chunk, line, pattern)


def _candidates(search: Search, needle: str, is_prefix: bool) -> Sequence[int]:
    """The chunks with the rarest of the terms that any occurrence has, or all if it has none."""
    snapshot, source = search.snapshot, needle.encode()
    tokens = search.searcher.analyzer.tokens(source)
    whole = [token for token in tokens if not (is_prefix and token[3] == len(source))]
    # A dot or a dash may join more to either end, so only atoms and names with underscores are sure to be terms.
    words = [
        word
        for word, kind, _, _ in whole
        if word.term and (kind == "atom" or (word.form.replace("_", "a").isalnum() and "_" in word.form))
    ]
    if words:
        keys = [word.plain_key for word in words]
        return min(map(snapshot.postings, keys), key=lambda postings: postings.doc_freq).arrays()[0]
    if is_prefix and needle.isalnum() and not search.searcher.analyzer.stopwords and not characters.is_unspaced(needle):
        from tfidf_cli.query.lexicon import Lexicon

        prefix = Lexicon(snapshot, search.searcher.analyzer, False).expand(characters.fold(needle), most=None)[0]
        return [chunk for key in prefix.keys for chunk in snapshot.postings(key).arrays()[0]]
    numbering = snapshot.numbering
    return [chunk for chunk in range(numbering.chunk_slots) if numbering.live[numbering.rows[chunk]]]


def _matching_lines(
    search: Search, chunks: Sequence[int], wanted: set[int], pattern: re.Pattern[str]
) -> Iterator[tuple[int, Line]]:
    """A line may be spread over several chunks, so each wanted one is read with those that share its lines."""
    snapshot, done = search.snapshot, 0
    for place in [place for place, chunk in enumerate(chunks) if chunk in wanted]:
        if place < done:
            continue
        first, texts = place, [snapshot.text(chunks[place])]
        while first > done and not snapshot.ends_line(chunks[first - 1]):
            first -= 1
            texts.insert(0, snapshot.text(chunks[first]))
        done = place + 1
        while done < len(chunks) and not texts[-1].endswith(b"\n"):
            texts.append(snapshot.text(chunks[done]))
            done += 1
        text, number, at, read = b"".join(texts).decode(), snapshot.first_line(chunks[first]), 0, 0
        while match := pattern.search(text, at):
            start = text.rfind("\n", 0, match.start()) + 1
            at = text.find("\n", match.start()) + 1 or len(text) + 1
            number, read = number + text.count("\n", read, start), start
            chunk = (
                max(
                    (each for each in chunks[first:done] if snapshot.first_line(each) <= number),
                    key=snapshot.first_line,
                )
                if done - first > 1
                else chunks[first]
            )
            yield chunk, Line(number, text[start : at - 1], snapshot.value(CHUNK_PAGE, chunk) or None)
            if at > len(text):
                break

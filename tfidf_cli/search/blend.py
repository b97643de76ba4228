"""The default scheme: the sum over a query's terms of each one's weight times a sum of named parts.

This module is the whole formula. The collector and `explain` both read the table of summands that it makes.
"""

from functools import cached_property
from math import fsum, sqrt
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.names import defined_name, file_name, is_path
from tfidf_cli.analysis.tokenizer import key_of
from tfidf_cli.query.query import Query, QueryTerm
from tfidf_cli.scoring import blend, bm25
from tfidf_cli.scoring.explanation import Factor, Inputs, Part
from tfidf_cli.scoring.similarity import Presence
from tfidf_cli.search import intent
from tfidf_cli.search.clauses import Clause, DocumentClause
from tfidf_cli.search.weights import Ranker, Weight, adjusted
from tfidf_cli.search.wording import MAX_ATOMS, Alignment, Wording
from tfidf_cli.segment.schema import BODY, DEFINES, HEADING, INVERTED, NAME, ROLES, TITLE
from tfidf_cli.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tfidf_cli.search.search import Search

RERANK_DEPTH = 100
_MAX_BURST = 4  # occurrences for each chunk; one table that repeats a word must not make it weighty
_ACCENTLESS = 0.2  # what a word weighs without the accents that it was typed with
# The powers of `role`. Changelogs and generated files repeat other files word for word, so they need the most.
_LOW_ROLES = {"tests": 1, "vendored": 1, "generated": 2, "changelog": 2}
_CODE = ROLES.index("code")
_PRESENT = Presence()


class _Summand(NamedTuple):
    term: int  # its place among the scored terms
    part: str
    clause: Clause
    weight: float  # of the part
    share: float = 1.0
    matches: bool = False


class BlendRanker(Ranker):
    searches_names = True

    def __init__(self, snapshot: Snapshot, whole: Snapshot, analyzer: Analyzer, model: blend.Model) -> None:
        super().__init__(snapshot, whole)
        self.analyzer = analyzer
        self.model = model
        own, totals = snapshot.numbering, whole.numbering
        chunks, documents = max(totals.chunk_count, 1), max(totals.document_count, 1)
        self.text = bm25.Saturation(1.0, 0.6, own.lengths, totals.total_length / chunks)
        self.document = bm25.Saturation(3.0, 0.6, own.document_lengths, totals.total_length / documents)
        self.title = bm25.Saturation(1.0, 0.6, own.title_lengths, totals.total_title_length / documents)
        self.fields = {name for name in INVERTED for each in whole.segments if each.has_field(name)}
        self.by_document = Clause if own.is_unchunked else DocumentClause

    def term_parts(self, key: int) -> list[tuple[str, Clause, float, bool]]:
        """The parts that a term has whatever the query: the name, clause and weight, and whether it makes a match."""
        model, clause = self.model, self.clause
        parts = [
            ("text", clause("text", key, BODY, self.text), 1.0, True),
            ("document", clause("document", key, BODY, self.document, self.by_document), model.document, False),
        ]
        if TITLE in self.fields and self.snapshot.postings(key, TITLE).run_count:
            parts.append(("title", clause("title", key, TITLE, self.title, self.by_document), model.title, False))
            # A word of the path or title makes a match of the document's first chunk.
            parts.append(("title", clause("first", key, TITLE, _PRESENT), 0.0, True))
        if HEADING in self.fields:
            parts.append(("heading", clause("heading", key, HEADING, _PRESENT), model.heading, False))
        return parts

    def weight(self, query: Query) -> Weight:
        return _BlendWeight(self, query)

    def constants(self) -> dict[str, float | str]:
        return {"N": self.whole.numbering.chunk_count, "burst": self.model.burst}


class _BlendWeight(Weight):
    def __init__(self, ranker: BlendRanker, query: Query) -> None:
        self._ranker, self._query, model = ranker, query, ranker.model
        self.terms = intent.content_terms(query, ranker.analyzer.language)
        self._pieces, padding = intent.pieces(query)
        # A prefix is one word of the query, so the rare words that it finds weigh no more than the commonest.
        self._commonest: dict[str, int] = {}
        for term in self.terms:
            if term.prefix:
                self._commonest[term.prefix] = max(term.doc_freq, self._commonest.get(term.prefix, 0))
        self._weights = [
            (own + term.feedback) * self._idf(term) * self._burst(term)
            for term, own in zip(self.terms, self.own_weights(), strict=True)
        ]
        self._summands = [each for each in self._make_summands(padding) if each.clause.run_count]
        self.clauses = [
            (each.clause, self._weights[each.term] * each.weight * each.share, each.matches) for each in self._summands
        ]
        if model.role < 1 and ranker.snapshot.has_roles:
            from tfidf_cli.analysis.roles import roles_asked_for

            asked = roles_asked_for(query.text)
            self.role_factors = {
                ROLES.index(role): model.role**power for role, power in _LOW_ROLES.items() if role not in asked
            }
        self._bonuses: dict[tuple[int, ...], float] = {}
        self.atoms = query.atoms[:MAX_ATOMS]
        self.rerank_depth = (
            RERANK_DEPTH if self.atoms and (model.order or model.message or model.near or model.exact) else 0
        )

    def own_weights(self) -> list[float]:
        return [self._typed(term) * self._piece(term) * term.boost for term in self.terms]

    def content_terms(self, search: "Search") -> list[QueryTerm]:
        return self.terms

    def _typed(self, term: QueryTerm) -> float:
        return sqrt(term.query_tf) if term.query_tf or term.feedback else _ACCENTLESS

    def _piece(self, term: QueryTerm) -> float:
        return self._ranker.model.pieces if term.key in self._pieces else 1.0

    def _idf(self, term: QueryTerm) -> float:
        """A word that is only in names is as rare as it is among those."""
        whole = self._ranker.whole
        doc_freq = self._commonest.get(term.prefix) or term.doc_freq or whole.postings(term.key, TITLE).doc_freq
        return bm25.idf(max(whole.numbering.chunk_count, doc_freq), doc_freq)

    def _burst(self, term: QueryTerm) -> float:
        """Of two words that are equally rare, the one that writers repeat is more likely to be their subject."""
        return (
            float(min(term.occurrences / term.doc_freq, _MAX_BURST) ** self._ranker.model.burst)
            if term.doc_freq
            else 1.0
        )

    def _make_summands(self, padding: set[int]) -> list[_Summand]:
        ranker, model, query, summands = self._ranker, self._ranker.model, self._query, []
        clause, by_document = ranker.clause, ranker.by_document
        for place, term in enumerate(self.terms):
            matches = term.key not in padding
            summands += [
                _Summand(place, name, each, weight, 1.0, matches and may_match)
                for name, each, weight, may_match in ranker.term_parts(term.key)
            ]
        places, total = {term.key: place for place, term in enumerate(self.terms)}, fsum(self._weights)
        names = intent.definitions(query, set(places))[1] if DEFINES in ranker.fields else []
        for token, name, share in names:
            if (place := places.get(token[0].key, -1)) >= 0 and self._weights[place]:
                # The name that the whole query asks for carries the whole query's weight.
                share *= total / self._weights[place] if share == 1 else 1
                defined = clause("defines", key_of(defined_name(name)), DEFINES, _PRESENT)
                summands.append(_Summand(place, "defines", defined, model.defines, share))
        if len(query.text) < 1000 and NAME in ranker.fields:
            file = file_name(query.text.strip())  # it is posted on the first chunk, which alone a path should lift
            named = clause("name", key_of(file), NAME, _PRESENT, Clause if is_path(file) else by_document)
            summands += [_Summand(place, "name", named, model.name) for place in range(len(self.terms))]
        return summands

    @cached_property
    def wording(self) -> Wording:
        keys = [term.key for term in self.terms]
        content = sum([1 << position for position, word in enumerate(self.atoms) if word.key in keys])
        return Wording(self.atoms, keys, content)

    @cached_property
    def _atom_bits(self) -> list[int]:
        """For each term, the query's atoms that it stands for."""
        bits = dict.fromkeys([term.key for term in self.terms], 0)
        for position, word in enumerate(self.atoms):
            if word.key in bits:
                bits[word.key] |= 1 << position
        return list(bits.values())

    def _wording_parts(self, found: Alignment, role: int) -> list[tuple[str, float, float, int]]:
        """Each part that needs the text: its name, weight and share, and the atoms that get it, or -1 for all terms."""
        model, atoms, links = self._ranker.model, len(self.atoms), found.links
        return [
            ("order", model.order, ((links & links << 1).bit_count() / max(atoms - 2, 2)) ** 2, links | links >> 1),
            ("message", model.message * (role == _CODE), max(found.link_count - 2, 0) / max(atoms - 3, 2), -1),
            ("near", model.near, 0.5, found.near),
            ("near", model.near, 0.5, found.near & (links | links >> 1)),
            ("exact", model.exact, 1 / atoms, found.as_typed),
        ]

    def bonus(self, found: Alignment, chunk: int) -> float:
        role = self._role(chunk) if self._ranker.snapshot.has_roles else 0
        key = (found.links, found.link_count, found.near, found.as_typed, role)
        total = self._bonuses.get(key)
        if total is None:
            parts = self._wording_parts(found, role)
            values = [weight * share * self._weight_of(atoms) for _, weight, share, atoms in parts if share and atoms]
            total = self._bonuses[key] = fsum(values) * self.role_factors.get(role, 1.0)
        return total

    def _weight_of(self, atoms: int) -> float:
        return fsum(
            [weight for weight, bits in zip(self._weights, self._atom_bits, strict=True) if atoms < 0 or bits & atoms]
        )

    def _role(self, chunk: int) -> int:
        numbering = self._ranker.snapshot.numbering
        return numbering.roles[numbering.document_of(chunk)]

    def parts(self, search: "Search", chunk: int, reranked: bool) -> list[list[Part]]:
        """The text part alone spells out the query's weight, which every part shares."""
        ranker, role = self._ranker, self._role(chunk)
        role_factor = self.role_factors.get(role, 1.0)
        last = (Factor("role", f"{role_factor:g} for {ROLES[role]}", role_factor),) if role_factor != 1 else ()

        def part(place: int, name: str, weight: float, share: float, clause: Clause | None) -> Part:
            factors: tuple[Factor, ...] = ()
            inputs: Inputs = ()
            value = weight * share * role_factor
            if clause is not None:
                tf, number = clause.count_at(chunk)
                value *= clause.weight_at(chunk)
                factors, inputs = clause.scorer.explain(tf, number)
                if isinstance(clause.scorer, bm25.Saturation):
                    count = ("cf", self.terms[place].occurrences) if name == "text" else ("tf", tf)
                    inputs = (count, *inputs, *clause.scorer.constants)
            first = (Factor("weight", name, weight),) if name != "text" else ()
            shared = (Factor("share", _SHARES[name], share),) if name in _SHARES else ()
            query_factors = self._query_factors(place) if name == "text" else ()
            query_weight = self._weights[place]
            return Part(
                name, query_weight * value, query_weight, value, query_factors, first + factors + shared + last, inputs
            )

        texts = [ranker.clause("text", term.key, BODY, ranker.text) for term in self.terms]
        parts = [[part(place, "text", 1.0, 1.0, clause)] for place, clause in enumerate(texts)]
        found = [each[:5] for each in self._summands if each.part != "text" and each.clause.count_at(chunk)[0]]
        for name, weight, share, atoms in self._wording_parts(search.alignment(chunk), role) if reranked else ():
            places = [place for place, bits in enumerate(self._atom_bits) if atoms < 0 or bits & atoms]
            found += [(place, name, None, weight, share) for place in places]  # type: ignore[misc]
        merged: dict[tuple[int, str], tuple[float, float, Clause | None]] = {}  # summands of one part add their shares
        for place, name, clause, weight, share in found:
            if weight and share:
                merged[place, name] = (weight, share + merged.get((place, name), (0, 0))[1], clause)
        for (place, name), values in merged.items():
            parts[place].append(part(place, name, *values))
        return parts

    def _query_factors(self, place: int) -> tuple[Factor, ...]:
        term = self.terms[place]
        typed, piece = self._typed(term), self._piece(term)
        own = (
            Factor("tf", "sqrt(tf)" if term.query_tf else f"{_ACCENTLESS} without the accents", typed),
            Factor("piece", "1" if piece == 1 else f"{piece:g} for a piece of an identifier", piece),
        )
        return (
            *adjusted(own, term, typed * piece * term.boost),
            Factor(
                "idf",
                "that of the commonest word with its prefix" if term.prefix else bm25.IDF_FORMULA,
                self._idf(term),
            ),
            Factor("bursty", f"min(cf / df, {_MAX_BURST})^burst", self._burst(term)),
        )


_SHARES = {
    "defines": "how surely the query asks for this definition",
    "order": "(runs of three words of the query that are here / all of them, at least 2) ^ 2",
    "message": "(pairs of words of the query that are here - 2) / (all of them - 2, at least 2)",
    "near": "whole beside its neighbour in the query, and half within four words of another of its words",
    "exact": "one over the number of words in the query",
}

"""Adding the parts that need a chunk's wording, while reading as few chunks as will give the exact order.

Each chunk starts with the most that it could gain, given which of the query's words it has. The chunk with the highest
figure has that tightened by its sketch, and then settled by its text, until enough settled ones lead all the others.
"""

from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING

from tfidf_cli.search.collector import Ranked, rounded
from tfidf_cli.search.wording import MAX_ATOMS, held_atoms
from tfidf_cli.segment.schema import CHUNK_SKETCH

if TYPE_CHECKING:
    from tfidf_cli.search.search import Search

_SKETCH, _TEXT, _SETTLED = range(3)  # what is to be read next
_SLACK = 1 - 1e-9


def reranked(search: "Search", pool: dict[int, float], limit: int, per_document: int) -> Ranked:
    """The whole score of each chunk of the pool that could be among the first `limit` results."""
    snapshot, wording, bonus = search.snapshot, search.wording, search.weight.bonus
    numbering, chunks = snapshot.numbering, list(pool)
    atoms = search.query.atoms[:MAX_ATOMS]
    held = held_atoms(chunks, [snapshot.postings(word.plain_key) if word.term else None for word in atoms])
    cases: dict[tuple[int, int], tuple[float, int]] = {}  # by atoms and role: the most to gain, and the next step
    waiting = []
    for i in range(len(chunks)):
        chunk = chunks[i]
        key = (held[i], numbering.roles[numbering.document_of(chunk)])
        case = cases.get(key)
        if case is None:
            found = wording.best_case(held[i])
            case = cases[key] = (bonus(found, chunk), _SKETCH if found.near or found.link_count > 1 else _TEXT)
        score, gain = pool[chunk], case[0]
        waiting.append((-score - gain, chunk, case[1], held[i]))
    heapify(waiting)

    scored: Ranked = []
    best: dict[int, float] = {}  # by document
    threshold = 0.0
    while waiting and -waiting[0][0] >= threshold:
        negated, chunk, step, bits = heappop(waiting)
        document, score = numbering.document_of(chunk), pool[chunk]
        if per_document == 1 and -negated < best.get(document, 0.0) * _SLACK:
            continue
        if step == _SETTLED or -negated == score:
            scored.append((rounded(-negated), chunk))
            best.setdefault(document, -negated)
            if len(best) == limit and not threshold:
                threshold = -negated * _SLACK
        elif step == _SKETCH and len(chunks) > limit:
            found = wording.estimate(snapshot.string(CHUNK_SKETCH, chunk), bits)
            heappush(waiting, (-score - bonus(found, chunk), chunk, _TEXT, bits))
        else:
            heappush(waiting, (-score - bonus(search.alignment(chunk), chunk), chunk, _SETTLED, bits))
    return scored

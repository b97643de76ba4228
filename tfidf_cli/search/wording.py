"""Where a query's words stand in a chunk: which are there as typed, and which follow one another."""

from collections.abc import Sequence

from tfidf_cli.analysis.analyzer import Word
from tfidf_cli.analysis.tokenizer import Tokenizer
from tfidf_cli.buffers import Floats, Ints, zeros
from tfidf_cli.store.postings import Postings

MAX_ATOMS = 63  # of a query's first atoms; each is a bit
_GAPS = 8  # atoms of slack in a passage, besides as many as the query has
# Tables by byte, one after another: the atoms that have it as their sketch code, their stem's number and their form's,
# whether it is any atom's code, and whether it ends any term's key.
_BY_CODE, _BY_STEM, _BY_FORM, _IS_A_CODE, _ENDS_A_KEY = range(0, 5 * 256, 256)


class Alignment:
    """Sets of the query's atoms, as bits. A link is an atom that comes just after the one before it in the query."""

    def __init__(self) -> None:
        self.as_typed = 0
        self.near = 0  # those that are within a few atoms of another word that counts
        self.links = 0  # of the passage that has the most
        self.link_count = self.all_links = 0
        self.start = 0  # the position of that passage's first atom


class Reading:
    """What one chunk's text has of a query. Its atoms are given by their numbers among the query's, from 1, or by 0."""

    def __init__(self, text: bytes, size: int) -> None:
        self.text = text
        self.stems = bytearray(size)
        self.forms = bytearray(size)
        self.as_typed = 0  # the query's atoms that it has in the same form, as bits
        self.atom_starts: Ints = zeros("I", size)
        self.matches: list[tuple[int, int]] = []  # where each occurrence of a term starts, and that term's number


class Wording:
    """A query's atoms and terms, ready to be looked for. `content` has a bit for each atom that is no stop word."""

    def __init__(self, atoms: Sequence[Word], keys: Sequence[int] = (), content: int = 0) -> None:
        self._content, self._atom_count = content, min(len(atoms), MAX_ATOMS)
        self._stems: dict[int, int] = {}
        self._forms: dict[int, int] = {}
        self._terms = {key: number for number, key in enumerate(keys)}
        self._tables: Ints = zeros("Q", 5 * 256)
        self._seen: Ints = zeros("q", 64)  # where each link was last met
        for position, word in enumerate(atoms):
            self._add_atom(position, word)
        tables = memoryview(self._tables)
        for key in keys:
            tables[_ENDS_A_KEY + (key & 255)] = 1
        self.forms = bytes([self._forms[word.form_key] for word in atoms])  # as `Reading.forms` would have them

    def read(self, tokenizer: Tokenizer, text: bytes) -> Reading:
        count = tokenizer.scan(text, 0, len(text))
        reading, size = Reading(text, count), 0
        for i in range(count):
            entry = tokenizer.tokens[i] >> 2
            if tokenizer.tokens[i] & 3 == 0:
                if self._tables[_IS_A_CODE + tokenizer.codes[entry]]:
                    stem = tokenizer.second_terms[entry] or tokenizer.terms[entry] or tokenizer.forms[entry]
                    form = self._forms.get(tokenizer.keys[tokenizer.forms[entry]], 0)
                    reading.stems[size], reading.forms[size] = self._stems.get(tokenizer.keys[stem], 0), form
                    reading.as_typed |= self._tables[_BY_FORM + form]
                reading.atom_starts[size] = tokenizer.starts[i]
                size += 1
            self._match(reading, tokenizer, tokenizer.terms[entry], i)
            self._match(reading, tokenizer, tokenizer.second_terms[entry], i)
        del reading.stems[size:], reading.forms[size:]
        reading.matches.sort()
        return reading

    def alignment(self, reading: Reading) -> Alignment:
        found = self._align(bytes(reading.stems), _BY_STEM, (1 << MAX_ATOMS) - 1)
        found.as_typed = reading.as_typed
        return found

    def estimate(self, sketch: bytes, held: int) -> Alignment:
        """An alignment that has all that the true one has. It may have more, since several words share each code.

        `held` has the atoms that the chunk may have, as `held_atoms` gives them.
        """
        found = self._align(sketch, _BY_CODE, held)
        found.links = found.all_links
        return found

    def best_case(self, held: int) -> Alignment:
        """The alignment of a chunk that has these atoms in just the query's order."""
        found, content = Alignment(), held & self._content
        found.as_typed, found.links = held, held & held << 1
        found.link_count, found.near = int(found.links).bit_count(), content if content & (content - 1) else 0
        return found

    def _align(self, atoms: bytes, table: int, held: int) -> Alignment:
        found, text, reach = Alignment(), atoms, 2 * self._atom_count + _GAPS
        for atom in range(64):
            self._seen[atom] = -reach - 1
        previous = second = third = fourth = 0
        for position in range(len(atoms)):
            here = self._tables[table + text[position]] & held
            if here:
                found.as_typed |= here
                before = (previous | second | third | fourth) & self._content
                both = before | (here & self._content)
                if before and here & self._content and both & (both - 1):
                    found.near |= both
                if (previous << 1) & here:
                    self._add_links((previous << 1) & here, position, reach, found)
            previous, second, third, fourth = here, previous, second, third
        return found

    def _add_atom(self, position: int, word: Word) -> None:
        stem = self._stems.setdefault(word.plain_key, len(self._stems) % 255 + 1)
        form = self._forms.setdefault(word.form_key, len(self._forms) % 255 + 1)
        bit = 1 if position < MAX_ATOMS else 0
        bit <<= min(position, MAX_ATOMS)
        self._tables[_BY_CODE + word.code] |= bit
        self._tables[_BY_STEM + stem] |= bit
        self._tables[_BY_FORM + form] |= bit
        self._tables[_IS_A_CODE + word.code] = 1

    def _match(self, reading: Reading, tokenizer: Tokenizer, term: int, token: int) -> None:
        if term and self._tables[_ENDS_A_KEY + (tokenizer.keys[term] & 255)]:
            number = self._terms.get(tokenizer.keys[term])
            if number is not None:
                reading.matches.append((tokenizer.starts[token], number))

    def _add_links(self, new: int, position: int, reach: int, found: Alignment) -> None:
        links, count, start, bit = 0, 0, position, 1
        found.all_links |= new
        for atom in range(1, self._atom_count):
            bit <<= 1
            if new & bit:
                self._seen[atom] = position
            if position - self._seen[atom] <= reach:
                links, count = links | bit, count + 1
                start = self._seen[atom] if count == 1 else start
        if count > found.link_count:
            found.links, found.link_count, found.start = links, count, start - 1


def held_atoms(chunks: list[int], postings: "list[Postings | None]") -> list[int]:
    """For each chunk, a bit for each atom whose postings have it. An atom that has none is left out of the index."""
    found = []
    for chunk in chunks:
        held, bit = 0, 1
        for each in postings:
            if each is None or each.tf_at(chunk):
                held |= bit
            bit <<= 1
        found.append(held)
    return found


def densest(reading: Reading, weights: Floats, reach: int, surroundings: int) -> int:
    """The start of the match from which a snippet is worth most.

    A term's weight counts once if it is on that line, once if it is within `reach` bytes and three lines, and up to
    twice for how often it is within `surroundings` bytes on either side.
    """
    text, count = reading.text, len(reading.matches)
    starts, terms = zeros("q", count), zeros("q", count)
    for i in range(count):
        starts[i], terms[i] = reading.matches[i]
    nearby, counted = zeros("d", len(weights)), zeros("q", len(weights))
    best, best_worth, around, first, stop = 0, -1.0, 0.0, 0, 0
    for i in range(count):
        while stop < count and starts[stop] < starts[i] + surroundings:
            around += _gain(weights[terms[stop]], nearby[terms[stop]])
            nearby[terms[stop]] += 1
            stop += 1
        while starts[first] < starts[i] - surroundings:
            nearby[terms[first]] -= 1
            around -= _gain(weights[terms[first]], nearby[terms[first]])
            first += 1
        worth, lines, at, j = around, 0, starts[i], i
        while j < count and starts[j] < starts[i] + reach:
            while at < starts[j]:
                lines += text[at] == ord("\n")
                at += 1
            if lines < 3 and counted[terms[j]] <= i:
                worth += weights[terms[j]] * (1 if lines else 2)
                counted[terms[j]] = i + 1
            j += 1
        if worth > best_worth + 1e-9:
            best, best_worth = starts[i], worth
    return best


def _gain(weight: float, count: float) -> float:
    """What one more occurrence adds to 2 * weight * count / (count + 2)."""
    return 4 * weight / ((count + 2) * (count + 3))

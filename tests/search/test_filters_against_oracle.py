"""Every filter, alone and with others, lists just the documents that a plain reading of the corpus would."""

import json
import operator
import os
import random
import re
import zipfile
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import pytest

from tfidf_cli import Index

# No path is likely to have a word that starts like one of these, which `blend` would count as a match.
WORDS = ["kiwi", "kiwano", "quartz", "quark", "zebra", "zebu", "yucca", "fjord", "gneiss"]
FOLDERS = ["project", "project/a", "project/a/b", "project/ab", "project/tests", "outside", "outside/a"]
COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Doc(NamedTuple):
    id: str
    file: Path
    lines: list[str]
    types: set[str]
    day: date | None  # its own; otherwise it has its file's
    fields: dict[str, list[str]]
    member: str = ""

    @property
    def words(self):
        return " ".join(self.lines).split()

    @property
    def time(self):
        return datetime(*self.day.timetuple()[:3]).timestamp() if self.day else self.file.stat().st_mtime


class Corpus:
    """Files, archives and records files, in and beside the index's parent folder, and what each one holds."""

    def __init__(self, root, chance):
        self.root, self.chance, self.files = root, chance, {}
        for folder in FOLDERS:
            (root / folder).mkdir(exist_ok=True)
        self.index = Index.create(root / "project/.tfidf", chunk=chance.choice([4, 10, None]))
        (root / "records").mkdir()
        self.records = [root / "records/r1.jsonl", root / "project/a/r2.jsonl"]
        for file in self.records:
            self.write(file)
        self.index.add_paths(self.records, records=True)
        self.add(25)
        self.index.add_paths([root / "project", root / "outside"])

    @property
    def docs(self):
        return [doc for docs in self.files.values() for doc in docs]

    def day(self):
        return date(self.chance.choice([2021, 2022]), self.chance.choice([1, 12]), self.chance.choice([1, 31]))

    def lines(self):
        words = self.chance.sample(WORDS, self.chance.randint(1, 5))
        return [" ".join(self.chance.choices(words, k=3)) for _ in range(self.chance.randint(1, 6))]

    def add(self, count):
        for _ in range(count):
            name = f"n{self.chance.randrange(1000)}.{self.chance.choice(['py', 'txt', 'txt', 'zip'])}"
            self.write(self.root / self.chance.choice(FOLDERS) / name)

    def write(self, file):
        chance, docs = self.chance, []
        name = Path(os.path.relpath(file, self.root / "project")).as_posix()

        def types(path):
            role = "tests" if file.parent.name == "tests" else "code" if path.endswith(".py") else "docs"
            return {path.rpartition(".")[2], role}

        if file.suffix == ".jsonl":
            records = []
            for number in chance.sample(range(20), 10):
                fields = {"size": [str(chance.choice([-1, 5, 2021, 2500]))], "due": [str(self.day())]}
                fields["tag"] = chance.sample(["red", "Redder", "blue"], 2)
                fields = dict(chance.sample(sorted(fields.items()), 2))
                doc = Doc(f"{file.stem}-{number}", file, self.lines(), set(), self.day(), fields)
                records.append({"id": doc.id, "text": "\n".join(doc.lines), "date": str(doc.day), **fields})
                docs.append(doc)
            file.write_text("\n".join(map(json.dumps, records)))
        elif file.suffix == ".zip":
            with zipfile.ZipFile(file, "w") as archive:
                for member in ("m1.py", "in/m2.txt"):
                    docs.append(
                        doc := Doc(f"{name}#{member}", file, self.lines(), types(member), self.day(), {}, member)
                    )
                    archive.writestr(zipfile.ZipInfo(member, doc.day.timetuple()[:6]), "\n".join(doc.lines))
        else:
            docs.append(Doc(name, file, self.lines(), types(name), None, {}))
            file.write_text("\n".join(docs[0].lines))
        self.files[file] = docs
        self.touch(file)

    def touch(self, file):
        moment = datetime(*self.day().timetuple()[:3], 12).timestamp() + self.chance.randrange(10**4)
        os.utime(file, (moment, moment))

    def change(self):
        files = self.chance.sample(sorted(self.files.keys() - set(self.records)), 9)
        for file in files[:3]:
            file.unlink()
            del self.files[file]
        for file in files[3:7]:
            self.touch(file)
        for file in [*files[7:], self.chance.choice(self.records)]:
            self.write(file)
        self.add(3)
        self.index.refresh()


def operand(chance):
    """A word, prefix or phrase as it is typed, and the test of a document that it stands for."""
    one, two = chance.choices(WORDS, k=2)
    return chance.choice(
        [
            (one, lambda doc: one in doc.words),
            (f"{one[:3]}*", lambda doc: any(word.startswith(one[:3]) for word in doc.words)),
            (f'"{one} {two}"', lambda doc: f" {one} {two} " in f" {' '.join(doc.words)} "),
        ]
    )


def expression(chance, depth=3):
    if not depth or chance.random() < 0.2:
        return operand(chance)
    (left, first), (right, second) = expression(chance, depth - 1), expression(chance, depth - 1)
    return chance.choice(
        [
            (f"NOT {left}", lambda doc: not first(doc)),
            (f"({left} OR {right})", lambda doc: first(doc) or second(doc)),
            (f"({left} {chance.choice(['AND', ''])} {right})", lambda doc: first(doc) and second(doc)),
        ]
    )


def condition(corpus):
    chance = corpus.chance
    sign, number, tag = chance.choice(list(COMPARISONS)), chance.choice([5, 2021]), chance.choice(["RED", "blue"])
    period, compare = str(corpus.day())[: chance.choice([4, 7, 10])], COMPARISONS[sign]

    def some(field, test):
        return lambda doc: any(map(test, doc.fields.get(field, [])))

    has_tag = some("tag", lambda value: value == tag.lower())
    return chance.choice(
        [
            (f"tag={tag}", has_tag),
            (f"Tag != {tag}", lambda doc: not has_tag(doc)),
            ("tag~DDE", some("tag", lambda value: "dde" in value)),
            (f"size{sign}{number}", some("size", lambda value: compare(int(value), number))),
            (f"due{sign}{period}", some("due", lambda value: compare(value[: len(period)], period))),
            (f"date{sign}{period}", lambda doc: compare(str(date.fromtimestamp(doc.time))[: len(period)], period)),
        ]
    )


def filters(corpus):
    """Up to three keywords of `Index.search`, each with its value and its test of a document."""
    chance, day, kind = corpus.chance, corpus.day(), corpus.chance.choice(["py", "txt", "code", "docs", "tests"])
    places = chance.sample([corpus.root, *(corpus.root / each for each in FOLDERS), *corpus.files], 2)
    excluded, has_excluded = operand(chance)
    found = {
        "match": expression(chance),
        "where": condition(corpus),
        "exclude": (excluded, lambda doc: not has_excluded(doc)),
        "within": (places, lambda doc: any(map(doc.file.is_relative_to, places))),
        "types": (kind, lambda doc: kind in doc.types),
        "exclude_types": ("tests", lambda doc: "tests" not in doc.types),
        "since": (str(day), lambda doc: date.fromtimestamp(doc.time) >= day),
        "until": (str(day)[:7], lambda doc: str(date.fromtimestamp(doc.time))[:7] <= str(day)[:7]),
        "globs": chance.choice(
            [
                ("*.py", lambda doc: doc.id.endswith(".py")),
                ("!*.txt", lambda doc: not doc.id.endswith(".txt")),
                ("a/b", lambda doc: doc.file.is_relative_to(corpus.root / "project/a/b")),
                ("*.zip", lambda doc: doc.file.suffix == ".zip"),
                ("in", lambda doc: "in" in PurePosixPath(doc.member).parts),
            ]
        ),
    }
    return dict(chance.sample(sorted(found.items()), chance.randint(1, 3)))


def check_one_search(corpus):
    chance, chosen = corpus.chance, filters(corpus)
    options = {name: value for name, (value, _) in chosen.items()}
    options |= {"scheme": chance.choice(["blend", "bm25"]), "sort": chance.choice([None, "date", "path"])}
    docs = [doc for doc in corpus.docs if all(test(doc) for _, test in chosen.values())]
    parts = [operand(chance) for _ in range(chance.randint(0, 2))]
    query, phrases = " ".join(text for text, _ in parts), [test for text, test in parts if text[0] == '"']
    if not all(any(map(test, corpus.docs)) for test in phrases):
        return 0  # such a phrase is taken as plain words
    if parts and chance.random() < 0.3:
        options["require_all"] = True
        docs = [doc for doc in docs if all(test(doc) for _, test in parts)]
    elif phrases:
        docs = [doc for doc in docs if all(test(doc) for test in phrases)]
    elif parts:
        docs = [doc for doc in docs if any(test(doc) for _, test in parts)]

    results, case = corpus.index.search(query, limit=None, **options), (query, options)
    ids = [hit.id for hit in results]
    assert (sorted(ids), results.total) == (sorted(doc.id for doc in docs), len(docs)), case
    if options["sort"] == "path":
        assert ids == sorted(ids), case
    elif options["sort"] or not (query or "match" in options):
        assert ids == [doc.id for doc in sorted(docs, key=lambda doc: (-doc.time, doc.id))], case
    first = corpus.index.search(query, limit=3, **options)
    assert ([hit.id for hit in first], first.total) == (ids[:3], len(docs)), case

    if parts and not phrases:
        pattern = r"\b(?:" + query.replace(" ", "|").replace("*", r"\w*") + r")\b"
        lines = [(doc.id, *line) for doc in docs for line in enumerate(doc.lines, 1) if re.search(pattern, line[1])]
        every = corpus.index.every(query, **options)
        assert sorted((hit.id, *hit.lines[0][:2]) for hit in every) == sorted(lines), case
        assert every.total == len(docs), case
    return len(docs)


@pytest.mark.parametrize("seed", range(4))
def test_filters_list_what_a_plain_reading_would(project, seed):
    corpus = Corpus(project.path.parent, random.Random(seed))
    for _ in range(3):
        assert sum(check_one_search(corpus) > 0 for _ in range(100)) > 30
        corpus.change()


@pytest.mark.parametrize(
    ("where", "expected"),
    [("v=1.10", "b"), ("v=1.1", "a"), ("v=007", "c"), ("v=7", "de"), ("v=7.0", "de"), ("v<2020", "abcdef")],
)
def test_numbers_are_equal_as_written_and_a_year_is_also_a_date(project, where, expected):
    index, values = project.index(), ["1.1", "1.10", "007", 7, "7.0", "2019-05-01", "2021-05-01"]
    index.add_records({"id": name, "text": "kiwi", "v": value} for name, value in zip("abcdefg", values, strict=True))
    assert "".join(hit.id for hit in index.search(where=where, sort="path")) == expected

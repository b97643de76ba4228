"""After any series of changes, every scheme gives exactly what a fresh build gives."""

import json
import os
import random
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from disks import contents
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tfidf_cli import Index
from tfidf_cli.sync.settings import make_settings

WORDS = ["the", "timer", "timers", "timeout", "timing", "retry_limit", "parseHeader", "café", "東京", "kiwis", "kiwi"]
WORDS += ["\n", "\n\n", "\n# ", "\ndef "]
QUERIES = ["the timer kiwi", "tim* cafe", "timor kiwin", '"the timer"', 'retry_limit 東京 "kiwi the" header']
SCHEMES = ["bm25", "blend", "ltc.ltc", "Lnu.ltu", "apc.ntn:slope=0.6", "ntb.bnn"]

SEEDS = st.integers(0, 2**20).map(random.Random)
PATHS = st.sampled_from(["a", "a/b", "a/b/c.md", "a/d.py", "a/.e", "f", "f/b", "g.log", "h.md"])
RECORD_FILES = st.sampled_from(["r/1.jsonl", "r/2.jsonl", "r/3.jsonl"])
IDS = ["x", "y", "z", "h.md"]
OPTIONS = st.sampled_from([{}, {}, {"hidden": True}, {"no_ignore": True}, {"globs": ["*.md"]}])
SETTINGS = st.fixed_dictionaries(
    {
        "chunk": st.sampled_from([5, 5, 30, None]),
        "language": st.sampled_from(["english", None]),
        "stopwords": st.sampled_from([None, "english"]),
    }
)


def text(chance):
    words = chance.sample(WORDS, chance.randint(1, len(WORDS)))
    return " ".join(chance.choices(words, k=chance.choice([0, 1, 4, 12, 90])))


def answers(index):
    asked = [(query, scheme) for query in QUERIES for scheme in SCHEMES[:2]] + [
        (QUERIES[0], each) for each in SCHEMES[2:]
    ]
    found = {}
    for query, scheme in asked:
        hits = index.search(query, scheme, 6, per_document=2)
        places = [(hit.id, hit.score, hit.start_line, hit.heading, hit.text) for hit in hits]
        found[query, scheme] = (places, hits.corrections, hits.unknown_terms, hits.notes)
    status = index.status()
    return found, contents(index), status.documents, status.chunks, status.terms, sorted(status.skipped)


class Changes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.root = self.scratch / "root"
        (self.root / "r").mkdir(parents=True)
        self.sources, self.records = {".": {}, "r": {"records": True}}, {}

    @initialize(chosen=SETTINGS, chance=SEEDS)
    def start(self, chosen, chance):
        for path in ("a/b/c.md", "a/d.py", "g.log"):
            self.write(path, chance)
        self.write_records("r/2.jsonl", chance)
        self.chosen = chosen
        self.index = self.build("index")

    def build(self, name):
        index = Index.create(self.scratch / name, **self.chosen)
        for path in self.sources:
            if (self.root / path).exists():
                self.add(index, path)
        index.add_records({"id": key, "title": "timing", "text": value} for key, value in self.records.items())
        return index

    def add(self, index, path):
        """Every option is given, so none is inherited."""
        options = {"records": False, "hidden": False, "no_ignore": False} | self.sources[path]
        index.add_paths(self.root / path, clear_globs=True, **options)

    def teardown(self):
        try:
            if hasattr(self, "index"):
                self.compare()
                assert Index.check(self.index.path).problems == []
        finally:
            shutil.rmtree(self.scratch)

    def make_room(self, path):
        """A file where a folder is wanted gives way, and so does a folder where a file is wanted."""
        file = self.root / path
        for parent in reversed(file.parents):
            if parent.is_file():
                parent.unlink()
        if file.is_dir():
            shutil.rmtree(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    @rule(path=PATHS, chance=SEEDS)
    def write(self, path, chance):
        self.make_room(path).write_bytes(b"\0" * (chance.random() < 0.1) + text(chance).encode())

    @rule(path=PATHS | st.just("g.log"), chance=SEEDS)
    def append(self, path, chance):
        with self.make_room(path).open("ab") as file:
            file.write(text(chance).encode())
        self.index.refresh()

    @rule(path=PATHS | RECORD_FILES | st.just("r"))
    def delete(self, path):
        shutil.rmtree(self.root / path, ignore_errors=True)
        with suppress(OSError):
            (self.root / path).unlink()

    @rule(paths=st.tuples(PATHS, PATHS) | st.tuples(RECORD_FILES, RECORD_FILES))
    def rename(self, paths):
        with suppress(OSError):
            os.replace(*(self.root / path for path in paths))

    @rule(
        path=st.sampled_from([".ignore", "a/.ignore"]), pattern=st.sampled_from(["", "b", "*.md", "!c.md", "/a/", "*"])
    )
    def ignore(self, path, pattern):
        self.make_room(path).write_text(pattern)

    @rule(path=RECORD_FILES, chance=SEEDS)
    def write_records(self, path, chance):
        lines = [json.dumps({"id": key, "text": text(chance)}) for key in chance.choices(IDS, k=3)]
        self.make_room(path).write_text("\n".join([*lines, "{bad" * chance.randint(0, 1)]))

    @rule(key=st.sampled_from([*IDS, "only here"]), chance=SEEDS)
    def add_record(self, key, chance):
        self.records[key] = text(chance)
        self.index.add_records([{"id": key, "title": "timing", "text": self.records[key]}])

    @rule()
    def delete_record(self):
        assert self.index.delete_records("only here") == (self.records.pop("only here", None) is not None)

    @rule(path=st.sampled_from([".", "a", "a/b", "f", "h.md", "r", "r/1.jsonl", "r/3.jsonl"]), options=OPTIONS)
    def add_source(self, path, options):
        if (self.root / path).exists():
            self.sources[path] = options | {"records": path.startswith("r")}
            self.add(self.index, path)

    @rule(chance=SEEDS)
    def remove_source(self, chance):
        if self.sources:
            self.sources.pop(path := chance.choice(sorted(self.sources)))
            self.index.remove(self.root / path)

    @rule(chosen=SETTINGS, rebuild=st.booleans())
    def configure(self, chosen, rebuild):
        self.chosen = chosen
        self.index.add_paths(settings=make_settings(**chosen), rebuild=rebuild)

    @rule()
    def refresh(self):
        self.index = Index.open(self.index.path)
        self.index.refresh()

    @rule()
    def compare(self):
        self.index.refresh()
        fresh = self.build("fresh")
        expected = answers(fresh)
        shutil.rmtree(fresh.path)
        assert answers(self.index) == expected


def test_any_series_of_changes(small_pieces, no_syncing):
    run_state_machine_as_test(
        Changes, settings=settings(max_examples=settings().max_examples // 4, stateful_step_count=25)
    )

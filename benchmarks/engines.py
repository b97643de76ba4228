"""The engines that are compared, each behind the same three calls. All stem English and return the top ten ids."""

import os
import re
import sqlite3

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


class Engine:
    most_queries = None  # of each kind, for an engine that is too slow to run them all

    def __init__(self, folder, **settings):
        self.folder = str(folder)
        vars(self).update(settings)


class Tfidf(Engine):
    scheme = "bm25"

    def build(self, chunks):
        from tfidf_cli import Index

        index = Index.create(self.folder, chunk=None)
        index.add_records({"id": str(number), "text": text} for number, text in enumerate(chunks))

    def open(self):
        from tfidf_cli import Index

        self.index = Index.open(self.folder)

    def search(self, query):
        return [hit.id for hit in self.index.search(query, scheme=self.scheme, limit=10)]

    def search_many(self, queries):
        found = self.index.search_many(queries, scheme=self.scheme, limit=10, jobs=1)
        return [[hit.id for hit in hits] for hits in found]


class TfidfWithSnippets(Tfidf):
    """Under the default scheme."""

    def search(self, query):
        return [hit.snippet for hit in self.index.search(query, limit=10)]


class Tantivy(Engine):
    """With positions and stored text, as many threads as we have processes, and no counting of matches."""

    def build(self, chunks):
        import tantivy

        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        schema.add_text_field("text", stored=True, tokenizer_name="en_stem", index_option="position")
        os.makedirs(self.folder)
        writer = tantivy.Index(schema.build(), path=self.folder).writer(256_000_000 * CORES, CORES)
        for number, text in enumerate(chunks):
            writer.add_document(tantivy.Document(id=str(number), text=text))
        writer.commit()
        writer.wait_merging_threads()

    def open(self):
        import tantivy

        self.index = tantivy.Index.open(self.folder)
        self.searcher = self.index.searcher()

    def search(self, query):
        """Its hits' addresses, and not their stored ids."""
        return self.searcher.search(self.index.parse_query(query, ["text"]), 10, count=False).hits


class TantivyWithIds(Tantivy):
    """Searches the index that `Tantivy` built."""

    def search(self, query):
        return [self.searcher.doc(address)["id"][0] for _, address in super().search(query)]


class TantivyWithSnippets(Tantivy):
    def search(self, query):
        import tantivy

        parsed = self.index.parse_query(query, ["text"])
        hits = self.searcher.search(parsed, 10, count=False).hits
        snippets = tantivy.SnippetGenerator.create(self.searcher, parsed, self.index.schema, "text")
        return [snippets.snippet_from_doc(self.searcher.doc(address)).fragment() for _, address in hits]


class Bm25s(Engine):
    """Only in batch, where it is at its best."""

    def build(self, chunks):
        import bm25s

        model = bm25s.BM25(k1=1.2, b=0.75)
        model.index(self._tokens(chunks, ids=True), show_progress=False)
        model.save(self.folder, show_progress=False)

    def open(self):
        import bm25s

        self.model = bm25s.BM25.load(self.folder, override_params={"backend": "numba"})

    def search_many(self, queries):
        return self.model.retrieve(self._tokens(queries, ids=False), k=10, show_progress=False, n_threads=1)

    def _tokens(self, texts, ids):
        import bm25s
        import Stemmer

        stemmer = Stemmer.Stemmer("english")
        return bm25s.tokenize(texts, stopwords=None, stemmer=stemmer, return_ids=ids, show_progress=False)


class Fts5(Engine):
    most_queries = 30

    def build(self, chunks):
        os.makedirs(self.folder)
        self.open()
        with self.database:
            self.database.execute("CREATE VIRTUAL TABLE chunks USING fts5(text, tokenize='porter unicode61')")
            self.database.executemany("INSERT INTO chunks VALUES (?)", ((text,) for text in chunks))

    def open(self):
        self.database = sqlite3.connect(os.path.join(self.folder, "chunks.db"))

    def search(self, query):
        any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        statement = "SELECT rowid FROM chunks WHERE chunks MATCH ? ORDER BY rank LIMIT 10"
        return self.database.execute(statement, [any_word]).fetchall()


class Pisa(Engine):
    """Only in batch, where it is at its best."""

    algorithm = "block_max_maxscore"

    def build(self, chunks):
        self._index().index({"docno": str(number), "text": text} for number, text in enumerate(chunks))

    def open(self):
        self.retriever = self._index().bm25(k1=1.2, b=0.75, num_results=10, query_algorithm=self.algorithm, threads=1)

    def search_many(self, queries):
        import pandas

        return self.retriever(pandas.DataFrame({"qid": list(map(str, range(len(queries)))), "query": queries}))

    def _index(self):
        from pyterrier_pisa import PisaIndex

        return PisaIndex(self.folder, text_field="text", stemmer="porter2", stops="none", threads=CORES)


ENGINES = {"tfidf": Tfidf, "tantivy": Tantivy, "bm25s": Bm25s, "fts5": Fts5, "pisa": Pisa}

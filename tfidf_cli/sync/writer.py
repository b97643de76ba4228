"""Building the segments of the next commit: new ones from jobs, and old ones again from their stored text."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing

from tfidf_cli.store.commit import PendingCommit
from tfidf_cli.store.generation import Generation
from tfidf_cli.store.home import Home
from tfidf_cli.store.merging import SegmentSize, merge_groups
from tfidf_cli.store.repeats import Repeat
from tfidf_cli.sync import pool
from tfidf_cli.sync.jobs import Finished, Job
from tfidf_cli.sync.report import Observer


class IndexWriter(PendingCommit):
    def __init__(self, home: Home, start: Generation, observer: Observer, processes: int | None) -> None:
        super().__init__(start)
        self.home, self.observer = home, observer
        self._processes = processes
        self._inherited = set(self.segments)
        self._just_built: set[str] = set()

    def build(self, jobs: Iterable[Job], total_size: int | None) -> Iterator[Finished]:
        """Do the jobs, and take in each segment as it is finished."""
        done, before = 0, set(self.segments)
        self.observer.progress(0, total_size)
        with closing(pool.run(jobs, self.home, self.manifest.settings, self._processes)) as results:
            for size, finished in results:
                done += size
                self.observer.progress(done, total_size)
                for each in finished:
                    if each.segment:
                        self.add_segment(each.segment)
                    yield each
        # Workers split a large job on purpose. Merging their shares at once would do it all again.
        if len(built := self.segments.keys() - before) > 1:
            self._just_built |= built

    def delete_repeats(self, newer: Collection[str]) -> list[Repeat]:
        """Keep only the latest record of each id and origin, now that these segments have been added."""
        found = self.repeats(False, newer)
        for loser, _ in found:
            self.deleted[loser.segment].add(loser.row)
        return found

    def rewrite(self, groups: list[list[str]]) -> None:
        """Replace each group of segments by its live rows, analyzed again."""
        jobs, sources = [], [source.name for source in self.manifest.sources]
        for group in groups:
            size = sum(self._size(name).live_bytes for name in group)
            selections = [(name, self.live_rows(name), list(self.touched[name].items())) for name in group]
            jobs += [Job("rewrite", (selections, sources), size, size)] * any(rows for _, rows, _ in selections)
        for _ in self.build(jobs, sum(job.size for job in jobs)) if jobs else ():
            pass
        for group in groups:
            for name in group:
                del self.segments[name]

    def compact(self, erase: bool) -> None:
        """Merge small segments and drop wasteful ones. With `erase`, no deleted text is left."""
        self.segments = {name: each for name, each in self.segments.items() if len(self.deleted[name]) < each.row_count}
        sizes = list(map(self._size, self.segments))
        added = sum(each.live_bytes + 1 for each in sizes if each.segment not in self._inherited)
        candidates = [each for each in sizes if each.segment not in self._just_built or each.deleted_share]
        self.rewrite(merge_groups(candidates, added, erase))

    def _size(self, name: str) -> SegmentSize:
        segment, deleted = self.segments[name], self.deleted[name]
        size, dead = segment.text_size(), segment.text_size(deleted)
        chunks = segment.chunk_count - sum(len(segment.chunks_of(row)) for row in deleted)
        share = max(len(deleted) / segment.row_count, dead / max(size, 1))
        return SegmentSize(name, size - dead, chunks, share, len(self.touched[name]))

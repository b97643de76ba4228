"""Each shard's N and df beside those of the whole collection, for an index of several shards."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.render.json_forms import Json
from tfidf_cli.render.styled import Line, paragraph, shortened
from tfidf_cli.render.tables import Column, table_lines

if TYPE_CHECKING:
    from tfidf_cli.shards.status import ShardCounts

_NAME_WIDTH = 32


class Shards(NamedTuple):
    counts: Sequence["ShardCounts"]  # none for an ordinary index, about which there is nothing to add
    stats: str  # "global" or "local"
    words: dict[str, str]  # how to write each stem


def shards_json(shards: Shards) -> Json:
    if not shards.counts:
        return {}
    doc_freqs = {stem: sum(shard.doc_freqs[stem] for shard in shards.counts) for stem in shards.words}
    return {
        "stats": shards.stats,
        "shards": [
            {"path": shard.path, "N": shard.chunks, "df": shard.doc_freqs, "holds_document": shard.holds_hit}
            for shard in shards.counts
        ],
        "global": {"N": sum(shard.chunks for shard in shards.counts), "df": doc_freqs},
    }


def shard_lines(shards: Shards, width: int) -> list[Line]:
    if not shards.counts:
        return []

    def summed(title: str, values: list[int]) -> Column:
        return Column(title, [f"{value:,}" for value in [*values, sum(values)]])

    names = [shortened(shard.path, _NAME_WIDTH, keep_end=True) + " *" * shard.holds_hit for shard in shards.counts]
    columns = [Column("shard", [*names, "all shards"], True), summed("N", [shard.chunks for shard in shards.counts])]
    for stem, word in shards.words.items():
        columns.append(summed(f"df {shortened(word, _NAME_WIDTH)}", [each.doc_freqs[stem] for each in shards.counts]))
    whose = "its own shard alone (--stats local)" if shards.stats == "local" else "all shards"
    legend = "* holds the document. " * any(shard.holds_hit for shard in shards.counts)
    remark = f"{legend}It is weighted with the statistics of {whose}."
    return [[], *table_lines(columns, width, totals=True), *paragraph(remark, width)]

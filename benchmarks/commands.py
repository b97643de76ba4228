"""Whole `tfidf` processes beside what Python and Recoll cost, on one or more folders.

    python benchmarks/commands.py FOLDER...

Each figure is the median of runs that alternate with the others', with output piped. Recoll is used if it is installed.
`watch`, `ui` and `mcp` stay running, so they are timed by live.py and width.py.
"""

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import PeakMemory, megabytes_in, print_table, seconds

from tfidf_cli import Index

TFIDF = str(Path(sys.executable).with_name("tfidf"))
QUERY = ["memory", "allocation", "timeout"]
RUNS = 11
SLOW = 1.0  # seconds; a command that takes longer is run just once more
JUDGED = 20
RECOLL_MOST_MB = 200  # it would take many minutes on more
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def run(*commands):
    for command in commands:
        done = subprocess.run(command, capture_output=True, env=ENVIRONMENT)
        if done.returncode > 1:
            raise SystemExit(f"{command} failed: {done.stderr.decode()}")


def medians(commands):
    """In milliseconds, by name."""
    runs = {name: 1 if seconds(run, command) > SLOW else RUNS for name, command in commands.items()}
    times = {name: [] for name in commands}
    for turn in range(RUNS):
        for name, command in commands.items():
            if turn < runs[name]:
                times[name].append(seconds(run, command))
    return {name: 1000 * statistics.median(each) for name, each in times.items()}


def first_result(folder, index, scratch):
    with PeakMemory() as memory:
        ours = seconds(run, [TFIDF, "index", folder, "--index", index], [TFIDF, "search", *QUERY, "--index", index])
    row = [Path(folder).name, f"{ours:.2f}", f"{memory.megabytes:,.0f}", f"{megabytes_in(index):,.0f}"]
    if not shutil.which("recollindex") or megabytes_in(folder) > RECOLL_MOST_MB:
        return [*row, "", ""]
    Path(scratch, "recoll.conf").write_text(f"topdirs = {os.path.abspath(folder)}\nnoaspell = 1\nskippedPaths =\n")
    theirs = seconds(run, ["recollindex", "-c", scratch], ["recollq", "-c", scratch, "-n", "10", "-o", *QUERY])
    return [*row, f"{theirs:.1f}", f"{theirs / ours:.1f}"]


def judged_table(index, scratch):
    """The opening words of some random chunks, each with its own document as the answer."""
    snapshot, path = Index.open(index).searcher.snapshot, os.path.join(scratch, "judged.tsv")
    with open(path, "w", encoding="utf-8") as table:
        print("query\trelevant", file=table)
        for chunk in random.Random(0).choices(snapshot.live.nonzero()[0].tolist(), k=JUDGED):
            words = re.findall(r"\w+", snapshot.text(chunk).decode())[:4]
            print(" ".join(words), snapshot.id_of(snapshot.row_of(chunk)), sep="\t", file=table)
    return path


def adding_and_removing(index, scratch):
    note = Path(scratch, "note.txt")
    note.write_text(" ".join(QUERY))
    turns = [[seconds(run, [TFIDF, verb, note, "--index", index]) for verb in ("index", "remove")] for _ in range(3)]
    adding, removing = (1000 * statistics.median(times) for times in zip(*turns, strict=True))
    return {"index, one more file": adding, "remove": removing}


def each_command(index, judged):
    def tfidf(*arguments):
        return [TFIDF, *arguments, "--index", index, "--no-refresh"]

    document = subprocess.check_output(tfidf("search", *QUERY, "-l", "-n", "1"), text=True).strip()
    return {
        'python -c "import numpy, click"': [sys.executable, "-c", "import numpy, click"],
        "search": tfidf("search", *QUERY)[:-1],
        "search --no-refresh": tfidf("search", *QUERY),
        "... -s bm25": tfidf("search", *QUERY, "-s", "bm25"),
        "... -s ltc.ltc": tfidf("search", *QUERY, "-s", "ltc.ltc"),
        "... a frequent phrase of common words": tfidf("search", '"of the"'),
        "... an absent phrase of common words": tfidf("search", '"to be or not to the"'),
        "... a misspelling": tfidf("search", "memroy", "alocation"),
        "... a prefix": tfidf("search", "alloc*"),
        "explain DOC QUERY": tfidf("explain", document, *QUERY),
        "explain DOC": tfidf("explain", document),
        "show": tfidf("show", document),
        "similar": tfidf("similar", document),
        "similar --pairs": tfidf("similar", "--pairs"),
        "terms TEXT": tfidf("terms", *QUERY),
        "terms": tfidf("terms"),
        "compare": tfidf("compare", *QUERY),
        f"eval, {JUDGED} queries": tfidf("eval", judged),
        "tune": tfidf("tune", judged),
        "bias": tfidf("bias", judged),
        "check": [TFIDF, "check", "--index", index],
        "status": tfidf("status"),
        "index, with nothing changed": [TFIDF, "index", "--index", index],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+")
    folders = parser.parse_args().folders
    start_up = medians({"tfidf --help": [TFIDF, "--help"], "import click": [sys.executable, "-c", "import click"]})
    print_table(["start-up", "ms"], [[name, f"{value:.0f}"] for name, value in start_up.items()])
    built, timed = [], []
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            index = os.path.join(scratch, "index")
            built.append(first_result(folder, index, scratch))
            timed.append(
                medians(each_command(index, judged_table(index, scratch))) | adding_and_removing(index, scratch)
            )
    print_table(["from nothing to a first result", "seconds", "peak MB", "index MB", "Recoll, s", "ratio"], built)
    rows = [[name, *(f"{times[name]:,.0f}" for times in timed)] for name in timed[0]]
    print_table(["whole process, ms", *(Path(folder).name for folder in folders)], rows)


if __name__ == "__main__":
    main()

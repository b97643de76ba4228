"""Whole `tfidf` processes beside what Python and Recoll cost, on one or more folders.

    python benchmarks/commands.py FOLDER...

Each figure is the median of runs that alternate with the others', with output piped. Recoll is used if it is installed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import PeakMemory, megabytes_in, print_table, seconds

TFIDF = str(Path(sys.executable).with_name("tfidf"))
QUERY = ["memory", "allocation", "timeout"]
RUNS = 11
RECOLL_MOST_MB = 200  # it would take many minutes on more
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def run(*commands):
    for command in commands:
        done = subprocess.run(command, capture_output=True, env=ENVIRONMENT)
        if done.returncode > 1:
            raise SystemExit(f"{command} failed: {done.stderr.decode()}")


def medians(commands):
    """In milliseconds, by name."""
    run(*commands.values())
    rounds = [[seconds(run, command) for command in commands.values()] for _ in range(RUNS)]
    return dict(zip(commands, (1000 * statistics.median(times) for times in zip(*rounds, strict=True)), strict=True))


def first_result(folder, index, scratch):
    with PeakMemory() as memory:
        ours = seconds(run, [TFIDF, "index", folder, "--index", index], [TFIDF, "search", *QUERY, "--index", index])
    row = [Path(folder).name, f"{ours:.2f}", f"{memory.megabytes:,.0f}", f"{megabytes_in(index):,.0f}"]
    if not shutil.which("recollindex") or megabytes_in(folder) > RECOLL_MOST_MB:
        return [*row, "", ""]
    Path(scratch, "recoll.conf").write_text(f"topdirs = {os.path.abspath(folder)}\nnoaspell = 1\nskippedPaths =\n")
    theirs = seconds(run, ["recollindex", "-c", scratch], ["recollq", "-c", scratch, "-n", "10", "-o", *QUERY])
    return [*row, f"{theirs:.1f}", f"{theirs / ours:.1f}"]


def each_command(index):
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
        "terms TEXT": tfidf("terms", *QUERY),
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
            timed.append(medians(each_command(index)))
    print_table(["from nothing to a first result", "seconds", "peak MB", "index MB", "Recoll, s", "ratio"], built)
    rows = [[name, *(f"{times[name]:,.0f}" for times in timed)] for name in timed[0]]
    print_table(["whole process, ms", *(Path(folder).name for folder in folders)], rows)


if __name__ == "__main__":
    main()

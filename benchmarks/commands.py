"""Whole `tfidf` processes beside what Python, ripgrep and Recoll cost, and what each filter adds to a first query.

    python benchmarks/commands.py FOLDER... [--tables search filters others] [--work FOLDER] [--no-recoll]

Each figure is the median of runs that alternate with the others'. Output is piped unless the row says otherwise.
ripgrep and Recoll are used if they are installed. An index that is in the work folder is used again, so its building
is not timed. `watch`, `ui` and `mcp` stay running, so they are timed by live.py and width.py.
"""

import argparse
import os
import pty
import re
import shutil
import statistics
import subprocess
import sys
import termios
from contextlib import suppress
from functools import partial
from pathlib import Path

from measuring import (
    PeakMemory,
    in_new_process,
    megabytes_in,
    print_table,
    random_chunks,
    read_into_cache,
    seconds,
    target_row,
    work_folder,
)

from tfidf_cli import Index

TFIDF = str(Path(sys.executable).with_name("tfidf"))
QUERY = ["memory", "allocation", "timeout"]
RUNS = 11
SLOW = 1.0  # seconds; a command that takes longer is run just once more
JUDGED = 20
RARE = 10  # the most documents that a rare word is in
RECOLL_MOST_MB = 200  # it would take many minutes on more
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
CLICK = 'python -c "import click"'


def piped(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=ENVIRONMENT)
    if done.returncode > 1:
        raise SystemExit(f"{command} failed: {done.stderr.decode()}")
    return done.stdout.decode(errors="replace")


def on_terminal(*command):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 120))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, **streams, env=ENVIRONMENT | {"TERM": "xterm-256color"}) as process:
        os.close(terminal)
        with suppress(OSError):  # Linux's way to say that the other end was closed
            while os.read(screen, 1 << 16):
                pass
    os.close(screen)
    if process.returncode > 1:
        raise SystemExit(f"{command} failed on a terminal.")


def medians(commands, rounds):
    """In milliseconds, by name. Each command is a function and its arguments."""
    runs = {name: 1 if seconds(*command) > SLOW else rounds for name, command in commands.items()}
    times = {name: [] for name in commands}
    for turn in range(rounds):
        for name, command in commands.items():
            if turn < runs[name]:
                times[name].append(seconds(*command))
    return {name: 1000 * statistics.median(each) for name, each in times.items()}


def tfidf_on(index, *arguments):
    return piped, TFIDF, *arguments, "--index", index, "--no-refresh"


def recoll_search(recoll):
    return piped, "recollq", "-c", recoll, "-n", "10", "-A", "-o", *QUERY


def build(folder, index, recoll, with_recoll):
    """A row of what it takes to get from nothing to a first result."""
    row = [folder.name, "", "", "", ""]
    read_into_cache(folder)
    if not index.exists():
        with PeakMemory() as memory:
            took = seconds(piped, TFIDF, "index", folder, "--index", index)
            took += seconds(piped, TFIDF, "search", *QUERY, "--index", index)
        row[1:3] = f"{took:.2f}", f"{memory.megabytes:,.0f}"
    row[3] = f"{megabytes_in(index):,.0f}"
    if with_recoll and not recoll.exists() and megabytes_in(folder) <= RECOLL_MOST_MB:
        recoll.mkdir()
        (recoll / "recoll.conf").write_text(f'topdirs = "{folder}"\nnoaspell = 1\nskippedPaths =\n')
        row[4] = f"{seconds(piped, 'recollindex', '-c', recoll) + seconds(*recoll_search(recoll)):.1f}"
    read_into_cache(index)
    return row


def rare_word(index):
    opened = Index.open(index)
    words = (word for _, text in random_chunks(opened, 1000) for word in re.findall(r"\b[a-z_]{8,}\b", text))
    return next(word for word in words if 0 < opened.search(f'"{word}"', "bm25").total <= RARE)


def time_searches(folder, index, recoll, rounds):
    search, word = partial(tfidf_on, index, "search"), rare_word(index)
    commands = {
        CLICK: (piped, sys.executable, "-c", "import click"),
        "search": search(*QUERY)[:-1],
        "search --no-refresh": search(*QUERY),
        "search, on a terminal": (on_terminal, *search(*QUERY)[1:-1]),
        "search --no-refresh, on a terminal": (on_terminal, *search(*QUERY)[1:]),
        "... -s bm25": search(*QUERY, "-s", "bm25"),
        "... -s ltc.ltc": search(*QUERY, "-s", "ltc.ltc"),
        "... a frequent phrase of common words": search('"of the"'),
        "... an absent phrase of common words": search('"to be or not to the"'),
        "... a misspelling": search("memroy", "alocation"),
        "... the prefix alloc*": search("alloc*"),
        "search --every, a rare word": search("--every", word)[:-1],
    }
    if shutil.which("rg"):
        commands["rg -niwF, that word"] = (piped, "rg", "-niwF", word, folder)
        commands["rg -liwF, the query's words"] = (piped, "rg", "-liwF", *(f"-e{each}" for each in QUERY), folder)
    if recoll.exists():
        commands["recollq"] = recoll_search(recoll)
    return medians(commands, rounds)


def search_targets(times):
    yield "search / import click (for 9,000 files)", times["search"] / times[CLICK], "<=", 2.3
    yield "the same with --no-refresh", times["search --no-refresh"] / times[CLICK], "<=", 1.7
    if "rg -niwF, that word" in times:
        yield (
            "rg / search --every (for Linux)",
            times["rg -niwF, that word"] / times["search --every, a rare word"],
            ">=",
            2,
        )


def first_query(index, filters):
    opened = Index.open(index)
    return 1000 * seconds(lambda: [hit.id for hit in opened.search(" ".join(QUERY), **filters)])


def time_filters(index, rounds):
    """Milliseconds for a process's first query, and what each filter adds. Its imports count. The best hit passes."""
    hit = Index.open(index).search(" ".join(QUERY))[0]
    field = "from" if "from" in hit.fields else "date"
    filters = {
        "no filter, in all": {},
        "--in": {"within": os.path.dirname(hit.path)},
        "--glob": {"globs": f"*{hit.path[-2:]}"},
        "--type": {"types": "mail" if field == "from" else "docs"},
        "--where": {"where": f"{field}={hit.fields[field][0]}"},
        "--since": {"since": hit.fields["date"][0][:4]},
        "--all": {"require_all": True},
        "--not": {"exclude": "device"},
        "--match": {"match": "memory AND (allocation OR timeout) NOT device"},
        "--sort date": {"sort": "date"},
    }
    turns = [[in_new_process(first_query, index, each) for each in filters.values()] for _ in range(rounds)]
    plain, *others = map(statistics.median, zip(*turns, strict=True))
    return dict(zip(filters, [plain, *(each - plain for each in others)], strict=True))


def judged_table(index):
    """The opening words of some random chunks, each with its own document as the answer."""
    path = index.with_name("judged.tsv")
    with open(path, "w", encoding="utf-8") as table:
        print("query\trelevant", file=table)
        for document, text in random_chunks(Index.open(index), JUDGED):
            print(" ".join(re.findall(r"\w+", text)[:4]), document, sep="\t", file=table)
    return path


def adding_and_removing(index):
    note = index.with_name("note.txt")
    note.write_text(" ".join(QUERY))
    turns = [[seconds(piped, TFIDF, verb, note, "--index", index) for verb in ("index", "remove")] for _ in range(3)]
    adding, removing = (1000 * statistics.median(times) for times in zip(*turns, strict=True))
    return {"index, one more file": adding, "remove": removing}


def time_others(index, rounds):
    tfidf, judged = partial(tfidf_on, index), judged_table(index)
    document = Index.open(index).search(" ".join(QUERY))[0].path
    times = adding_and_removing(index)  # first, so that nothing that `similar` saved still holds
    times["similar, the first after a change"] = 1000 * seconds(*tfidf("similar", document))
    commands = {
        "similar": tfidf("similar", document),
        "similar --pairs": tfidf("similar", "--pairs"),
        "explain DOC QUERY": tfidf("explain", document, *QUERY),
        "explain DOC": tfidf("explain", document),
        "show": tfidf("show", document),
        "terms TEXT": tfidf("terms", *QUERY),
        "terms": tfidf("terms"),
        "compare": tfidf("compare", *QUERY),
        f"eval, {JUDGED} queries": tfidf("eval", judged),
        "tune": tfidf("tune", judged),
        "bias": tfidf("bias", judged),
        "status": tfidf("status"),
        "check": tfidf("check")[:-1],
        "index, with nothing changed": tfidf("index")[:-1],
        "--help": (piped, TFIDF, "--help"),
    }
    return times | medians(commands, rounds)


def print_by_folder(title, times, cell):
    names = dict.fromkeys(name for each in times.values() for name in each)
    rows = [[name, *(cell(each, name) if name in each else "" for each in times.values())] for name in names]
    print_table([title, *(folder.name for folder in times)], rows)


def main():
    tables = ("search", "filters", "others")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--tables", nargs="*", choices=tables, default=tables)
    parser.add_argument("--rounds", type=int, default=RUNS)
    parser.add_argument("--work", help="a folder in which to keep the indexes, by their folders' names")
    parser.add_argument("--no-recoll", action="store_true", help="build no index for Recoll")
    options = parser.parse_args()
    rounds, with_recoll = options.rounds, not options.no_recoll and shutil.which("recollindex")
    with work_folder(options.work) as work:
        ours = {folder: work / f"{folder.name}.tfidf" for folder in options.folders}
        theirs = {folder: work / f"{folder.name}.recoll" for folder in options.folders}
        built = [build(folder, ours[folder], theirs[folder], with_recoll) for folder in ours]
        print_table(["from nothing to a first result", "seconds", "peak MB", "index MB", "Recoll, s"], built)
        if "search" in options.tables:
            times = {folder: time_searches(folder, ours[folder], theirs[folder], rounds) for folder in ours}
            title = "whole process: ms (times `import click`)"
            print_by_folder(title, times, lambda each, name: f"{each[name]:,.0f} ({each[name] / each[CLICK]:.2f})")
            for folder, each in times.items():
                print_table([folder.name, "measured", "target", ""], [target_row(*row) for row in search_targets(each)])
        if "filters" in options.tables:
            times = {folder: time_filters(index, rounds) for folder, index in ours.items()}
            print_by_folder("ms added to a first query; the target is 5", times, lambda each, name: f"{each[name]:.1f}")
        if "others" in options.tables:
            times = {folder: time_others(index, rounds) for folder, index in ours.items()}
            print_by_folder("whole process, ms", times, lambda each, name: f"{each[name]:,.0f}")


if __name__ == "__main__":
    main()

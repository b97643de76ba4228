"""Narrowing a search from the command line, counting it, and listing every occurrence."""

import json
import shutil
import subprocess

import pytest

MAIL = """From someone Mon Jan  1 00:00:00 2024
From: {} <{}@example.com>
Subject: {}
Date: {} 09:30:00 +0000

{}

"""
CODE = (
    "import os\n\n\ndef pay_invoice(total):\n\tif total:\n\t\treturn Pay_Invoice(total - 1)\n\treturn repay_invoice\n"
)


@pytest.fixture
def office(project):
    box = MAIL.format("Billing", "acme", "March bill", "1 Mar 2021", "The invoice is due.")
    box += MAIL.format("Support", "help", "Thanks", "1 Jun 2022", "The invoice was paid. Invoice closed.")
    project.index(
        {
            "mail/box.mbox": box,
            "src/pay.py": CODE,
            "tests/test_pay.py": "assert invoice\n",
            "docs/fees.md": "---\ntags: [money]\nweight: 7\n---\nAn invoice lists fees.\n",
        }
    )
    return project


BILL, THANKS, PAY, TEST, FEES = "mail/box.mbox#1", "mail/box.mbox#2", "src/pay.py", "tests/test_pay.py", "docs/fees.md"


def ids(done):
    return [hit["id"] for hit in done.json["hits"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--in", "src", "--in", "docs/fees.md"], {PAY, FEES}),
        (["src/"], {PAY}),
        (["./docs", "--in", "src"], {PAY, FEES}),
        (["src"], {BILL, THANKS, PAY, TEST, FEES}),
        (["-g", "docs"], {FEES}),
        (["-t", "py", "-T", "tests"], {PAY}),
        (["--type", "mail", "-t", "md"], {BILL, THANKS, FEES}),
        (["-w", "from~ACME"], {BILL}),
        (["--where", "tag=Money", "-w", "weight>=7"], {FEES}),
        (["--since", "2022-01-01", "--until", "2022-12-31"], {THANKS}),
        (["--match", "(paid OR due) AND NOT closed"], {BILL}),
        (["--not", '"is due"', "-t", "mail"], {THANKS}),
        (["-w", "tag=#money"], {FEES}),
    ],
)
def test_each_filter_narrows_search_explain_and_compare(office, tfidf, options, expected):
    found = tfidf("search", "--json", "invoice", *options)
    assert (set(ids(found)), found.json["total"]) == (expected, len(expected))
    assert tfidf("search", "-c", "-n", 1, "invoice", *options).out == f"{len(expected)}\n"
    compared = tfidf("compare", "--json", "invoice", *options).out
    for doc in (BILL, THANKS, PAY, TEST, FEES):
        assert bool(tfidf("explain", "--json", doc, "invoice", *options).json["rank"]) == (doc in expected)
        assert (f'"{doc}"' in compared) == (doc in expected)


def test_folders_and_globs_are_taken_from_the_current_folder(office, tfidf, monkeypatch):
    monkeypatch.chdir("src")
    for options in (["."], ["-g", "./*"], ["--in", "."]):
        assert office.run("search", "-l", "invoice", *options).stdout == "pay.py\n"
    assert ids(tfidf("search", "--json", "invoice", "../docs")) == [FEES]
    assert tfidf("search", "--json", "../docs/").json["query"] == "../docs/"


def test_a_filter_needs_no_query_and_then_lists_the_newest_first(office, tfidf):
    assert ids(tfidf("search", "--json", "-t", "mail")) == [THANKS, BILL]
    assert ids(tfidf("search", "--json", "--match", "due")) == [BILL]
    assert tfidf("explain", BILL, "--match", "due", "--json").json["rank"] == 1
    assert ids(tfidf("search", "--json", "invoice", "--sort", "path")) == [FEES, BILL, THANKS, PAY, TEST]
    assert ids(tfidf("search", "--json", "invoice", "--sort", "date"))[-2:] == [THANKS, BILL]
    assert tfidf("search", "-t", "mail").out.splitlines()[0].endswith(" 2022-06-01")


def test_results_say_how_many_documents_matched(office, tfidf):
    assert tfidf("search", "invoice", "-n", 2).out.endswith("\n2 of 5 matching documents; -n lists more.\n")
    assert tfidf("search", "fees").out.endswith("\n1 matching document.\n")
    assert tfidf("search", "zebra", "-c", status=1).out == "0\n"


@pytest.mark.parametrize(
    ("arguments", "said", "status"),
    [
        ("invoice -t go", "No document passes --type.", 1),
        ("Invoise", 'Did you mean "invoice"?', 1),
        ("invoise zebra", "Not in the index: zebra.", 0),
    ],
)
def test_the_json_has_the_notes_of_stderr(office, tfidf, arguments, said, status):
    done = tfidf("search", "--json", *arguments.split(), status=status)
    assert said in done.json["notes"]
    assert done.json["notes"] == done.err.splitlines()


def test_a_miss_mentions_hidden_files_only_if_some_were_left_out(office, tfidf):
    assert "--hidden" not in tfidf("search", "zebra", status=1).err
    office.write({"docs/.notes/a.md": "kiwi"})
    assert "--hidden" in tfidf("search", "zebra", status=1).err
    tfidf("index", "--hidden", ".")
    assert "--hidden" not in tfidf("search", "zebra", status=1).err


def test_status_lists_the_fields(office, tfidf):
    assert tfidf("status", "--json").json["fields"] == ["date", "from", "tag", "title", "weight"]
    assert "date, from, tag, title, weight\n" in tfidf("status").out


def test_a_mail_shows_its_subject_date_and_sender_and_is_taken_back_as_printed(office, tfidf, monkeypatch):
    monkeypatch.chdir("src")
    title, sender, text, *_ = tfidf("search", "due").out.splitlines()
    assert "March bill" in title
    assert (sender.strip(), text.strip()) == ("2021-03-01 09:30  Billing <acme@example.com>", "The invoice is due.")
    assert tfidf("search", "march").out.splitlines()[2] == text
    place = title.split()[1]
    assert place.startswith("../mail/box.mbox#1:")
    assert tfidf("search", "due", "--vimgrep").out.startswith(f"{place}:1:")
    assert tfidf("show", place, "-C", 0).out.endswith("> The invoice is due.\n")
    assert tfidf("explain", place).out.startswith("../mail/box.mbox#1\n")
    assert tfidf("explain", place, "due", "--json").json["rank"] == 1
    assert tfidf("search", "invoice", "-t", "mail", "-l").out == "../mail/box.mbox\n"
    assert tfidf("search", "invoice", "-t", "mail", "-0").out == "../mail/box.mbox\0"


def test_code_has_numbered_lines_with_their_indentation(office, tfidf):
    lines = ["4  def pay_invoice(total):", "5      if total:", "6          return Pay_Invoice(total - 1)"]
    assert [line[3:] for line in tfidf("search", "pay_invoice", "src/").out.splitlines()[1:4]] == lines
    wider = tfidf("search", "pay_invoice", "src/", "-C", 3).out.splitlines()[1:8]
    assert [line[3:] for line in wider] == ["1  import os", "2", "3", *lines, "7      return repay_invoice"]
    (hit,) = tfidf("search", "pay_invoice", "src/", "-C", 1, "--text").json["hits"]
    assert [(each["line"], each["text"]) for each in hit["lines"]] == list(enumerate(CODE.splitlines(), 1))[2:]
    assert hit["text"] == CODE
    assert "text" not in tfidf("search", "pay_invoice", "--json").json["hits"][0]


def test_a_long_line_of_code_is_cut_around_its_match_but_only_for_a_screen(project, tfidf, monkeypatch):
    line = "x = [" + "1, " * 40 + "kiwi, " + "2, " * 20 + "]"
    project.index({"a.py": line})
    shown = tfidf("search", "kiwi").out.splitlines()[1]
    assert (len(shown), shown.count("…"), "kiwi" in shown) == (80, 2, True)
    monkeypatch.delenv("COLUMNS")
    assert line in tfidf("search", "kiwi").out


def test_every_occurrence_in_each_form(office, tfidf):
    def every(*options, **how):
        return tfidf("search", "--every", "pay_invoice", *options, **how)

    first, second = "def pay_invoice(total):", "\t\treturn Pay_Invoice(total - 1)"
    assert every().out == f"{PAY}:4:{first}\n{PAY}:6:{second}\n"
    assert every("-n", 1).out == f"{PAY}:4:{first}\n"
    assert every("--vimgrep").out == f"{PAY}:4:5:{first}\n{PAY}:6:10:{second}\n"
    assert (every("-c").out, every("-l").out, every("-0").out) == ("2\n", f"{PAY}\n", f"{PAY}\0")
    assert [hit["lines"] for hit in every("--json").json["hits"]] == [
        [{"line": 4, "text": first}],
        [{"line": 6, "text": second}],
    ]
    assert every("--trec").out.count(PAY) == 1
    assert [line[len(PAY) :][:3] for line in every("-C", 1).out.splitlines()] == ["-3-", ":4:", "-5-", ":6:", "-7-"]
    assert "\x1b[1;33mPay_Invoice" in every(terminal=True).out
    assert not every("-t", "md", status=1).out
    office.write({".queries": "a\tpay_invoice\nb\t\nc\tfees\n"})
    assert tfidf("search", "--every", "-c", "--queries", ".queries").out == "a\t2\nb\t0\nc\t1\n"


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
@pytest.mark.parametrize("word", ["invoice", "total", "os.path", "a-b"])
def test_every_lists_the_lines_of_ripgrep(project, tfidf, word):
    text = "invoices INVOICE\nan_invoice\nos.path.join(total)\nxos.path a-b-c\nsubtotal a-b\n" * 30
    project.index({"a.py": CODE + text, "sub/b.txt": text}, chunk=20)
    theirs = subprocess.run(["rg", "-iwFn", word], capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout
    assert sorted(tfidf("search", "--every", word).out.splitlines()) == sorted(theirs.splitlines())


@pytest.mark.parametrize(
    ("condition", "expected"),
    [("from~muller", "ab"), ("from~MÜLLER", "ab"), ("from~lodz", "c"), ("from=müller", "a"), ("to~zoë", "c")],
)
def test_contains_is_blind_to_accents_and_equality_is_not(project, condition, expected):
    fields = {"a": "from: Müller", "b": "from: Muller", "c": "from: Łódź office\nto: Zoe"}
    project.index({f"{name}.md": f"---\n{line}\n---\nHello.\n" for name, line in fields.items()})
    hits = project.json("search", "hello", "--where", condition)["hits"]
    assert "".join(sorted(hit["id"][0] for hit in hits)) == expected


def test_long_runs_of_spaces_in_a_condition_do_not_hang(office):
    gap = " " * 30_000
    assert "is not a condition" in office.run("search", "invoice", "--where", gap, status=2).stderr
    hits = office.json("search", "invoice", "--where", f"{gap}weight{gap}={gap}7{gap}")["hits"]
    assert [hit["id"] for hit in hits] == [FEES]


def test_a_phrase_in_very_many_documents_is_counted_whole_only_when_asked(tmp_path, monkeypatch, tfidf):
    texts = ["cold water runs"] * 2100 + ["cold waters run"] * 50 + ["hot water runs"] * 2100
    lines = [json.dumps({"id": number, "text": text}) for number, text in enumerate(texts)]
    (tmp_path / "taps.jsonl").write_text("\n".join(lines))
    monkeypatch.chdir(tmp_path)
    tfidf("index", "taps.jsonl", "--records")
    assert tfidf("search", '"cold water"').out.endswith("\n10 of over 1,000 matching documents; -n lists more.\n")
    assert tfidf("search", '"cold waters"').out.endswith("\n10 of 50 matching documents; -n lists more.\n")
    assert tfidf("search", "cold").out.endswith("\n10 of 2,150 matching documents; -n lists more.\n")
    assert tfidf("search", '"cold water"', "-c").out == "2100\n"
    assert tfidf("search", '"cold water"', "--json").json["total"] == 2100

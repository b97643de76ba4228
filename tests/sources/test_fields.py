"""Fields from front matter, tags and mappings keep their values as written, and name what is past a limit."""

import datetime

import pytest

from tfidf_cli.document import Piece
from tfidf_cli.sources.fields import MAX_FIELDS, MAX_VALUE_LENGTH, MAX_VALUES, to_fields
from tfidf_cli.sources.markup import readable


def note(text):
    (piece,) = readable([Piece(text.encode())], "a.md")
    return piece


@pytest.mark.parametrize(
    "block",
    [
        "---\nTitle: Roof\ntags: [home, '#diy']\ndate: 2024-03-01\ndraft: false\nsite:\n  floor: 2\nempty:\n---\n",
        '+++\nTitle = "Roof"\ntags = "home, diy"\ndate = 2024-03-01\ndraft = false\n[site]\nfloor = 2\n+++\n',
    ],
)
def test_front_matter_and_tags_become_fields(block):
    assert note(block + "Fix the #gutter/north.").fields == {
        "title": ("Roof",),
        "tag": ("home", "diy", "gutter/north"),
        "date": ("2024-03-01",),
        "draft": ("false",),
        "site.floor": ("2",),
    }


def test_yaml_values_stay_as_written():
    assert note("---\ncountry: no\nv: 1.10\nzip: 02139\n---").fields == {
        "country": ("no",),
        "v": ("1.10",),
        "zip": ("02139",),
    }


def test_only_prose_has_tags():
    text = (
        '# Head\n#todo #हिंदी #2024-plan, #12 #ff0000 C# a#b [x](#top) `#code`\n```\n#include\n```\n<p style="c: #fff">'
    )
    assert note(text).fields == {"tag": ("todo", "हिंदी", "2024-plan")}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("---\ntitle: a: b\n---\n", "no fields: the front matter is not valid YAML"),
        ("+++\ntitle = a\n+++\n", "no fields: the front matter is not valid TOML"),
        ("---\na: " + "[" * 600 + "]" * 600 + "\n---\n", "no fields: the front matter is nested too deeply"),
        ("---\na: " + "b" * 70_000 + "\n---\n", "no fields: the front matter is over 64 kB"),
        ("---\nJust prose between rules.\n---\n", ""),
    ],
    ids=range(5),
)
def test_bad_front_matter_is_named_and_stays_text(text, problem):
    assert note(text) == Piece(text.encode(), problem=problem)


def test_aliases_cannot_multiply():
    lines = [f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 200)}]" for n in range(8)]
    fields = note("\n".join(["---", "k0: &k0 x", *lines, "---"])).fields
    assert fields == {"k0": ("x",), "k1": ("x",), "left_out": tuple(f"k{n}" for n in range(2, 9))}


def test_what_is_past_a_limit_is_named():
    odd = {"long": "x" * (MAX_VALUE_LENGTH + 1), "many": [*range(MAX_VALUES + 1)], "deep": [[[[["x"]]]]]}
    fields = to_fields([*odd.items(), *((f"k{n}", n) for n in range(MAX_FIELDS + 1))])
    assert fields.pop("left_out") == (*odd, f"k{MAX_FIELDS}")
    assert fields == {f"k{n}": (str(n),) for n in range(MAX_FIELDS)}


def test_missing_values_give_no_fields():
    assert to_fields({"a": None, "b": "", "c": [], "d": float("nan")}.items()) is None


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2024/3/1", "2024-03-01"),
        ("March 1, 2024", "2024-03-01"),
        ("1.3.2024", "2024-03-01"),
        ("15/03/2024", "2024-03-15"),
        ("3/15/2024", "2024-03-15"),
        (20240301, "2024-03-01"),
        (2024, "2024-01-01"),
        (datetime.date(2024, 3, 1), "2024-03-01"),
        ("2024-03-01 10:00:00 +0100", "2024-03-01T10:00:00+01:00"),
        ("2024-03-01T10:00:00Z", "2024-03-01T10:00:00+00:00"),
        ("Fri, 1 Mar 2024 10:00:00 GMT", "2024-03-01T10:00:00+00:00"),
        (1709287200, "2024-03-01T10:00:00+00:00"),
        (1709287200000, "2024-03-01T10:00:00+00:00"),
    ],
)
def test_dates_are_written_in_iso_8601(written, expected):
    assert to_fields([("Date", written)]) == {"date": (expected,)}


@pytest.mark.parametrize("written", ["01/02/2024", "soon"])
def test_a_doubtful_date_is_kept_as_text(written):
    assert to_fields([("date", written)]) == {"date_text": (written,)}

"""The screen, driven by Textual's pilot."""

import asyncio
import json
import os
import shlex
import sys
import threading
import time

import pytest

pytest.importorskip("textual")

from textual.events import Key

from tfidf_cli.launch import launch_for
from tfidf_cli.render.styled import MATCH, plain, width_of
from tfidf_cli.ui import panes
from tfidf_cli.ui.app import SearchApp
from tfidf_cli.ui.session import Session

FILES = {
    "auth.md": "# Sessions\n\nfiller\n\nThe authentication timeout ends an idle session.\n",
    "timeout.md": "A timeout is mentioned once here, among a good many other words about deliveries.\n",
    "often.md": "timeout timeout timeout\n",
    "[bold]odd.md": "markup [/x/y] and \x07 escapes",
}


def drive(index, scenario, query="", size=(80, 24), scheme=None, filters=None):
    async def main():
        app = SearchApp(Session(index, scheme, filters or {}, index.refresh), query)
        async with app.run_test(size=size) as pilot:
            await scenario(app, pilot)

    asyncio.run(main())


async def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.02)


def text_of(app, pane):
    return str(app.query_one(f"#{pane}").content)


def ids(app):
    return [placed.hit.id for placed in app.listing.placed]


def test_results_follow_the_keys_and_the_disk(project):
    async def scenario(app, pilot):
        await pilot.press(*"authe")
        await until(lambda: "authentication timeout" in text_of(app, "text"))
        assert ids(app) == ["auth.md"]
        assert "×1" in text_of(app, "breakdown")
        project.write({"new.md": "authentication"})
        await until(lambda: "new.md" in ids(app))
        assert app.selected.id == "auth.md"
        await pilot.press("ctrl+u")
        await until(lambda: not ids(app) and not text_of(app, "text"))

    drive(project.index(FILES), scenario)


def test_tab_cycles_schemes_and_shows_how_ranks_move(project):
    index = project.index(FILES)
    before, after = ([hit.id for hit in index.search("timeout", scheme)] for scheme in ("blend", "bm25"))
    assert before != after

    async def scenario(app, pilot):
        await until(lambda: ids(app) == before)
        await pilot.press("down", "tab")
        await until(lambda: ids(app) == after)
        assert "bm25, moves from blend" in text_of(app, "status")
        assert [placed.move for placed in app.listing.placed] == [before.index(id) - after.index(id) for id in after]
        assert "↑" in "".join(str(option.prompt) for option in app.query_one("#results").options)
        assert app.selected.id == before[1]
        await pilot.resize_terminal(100, 40)
        await until(lambda: len(str(app.query_one("#results").options[0].prompt).split("\n")[0]) > 90)

    drive(index, scenario, "timeout", size=(140, 40))


def test_typing_never_waits_and_overtaken_searches_never_run(project):
    index = project.index(FILES)
    search, release, asked = index.search, threading.Event(), []

    def held(query, *arguments, **filters):
        asked.append(query)
        release.wait(30)
        return search(query, *arguments, **filters)

    index.search = held

    async def scenario(app, pilot):
        await until(lambda: asked)
        await pilot.press(*"dle")
        assert app.query_one("Input").value == "idle"
        await until(lambda: "searching" in text_of(app, "status"))
        release.set()
        await until(lambda: ids(app) == ["auth.md"])
        assert not {"id", "idl"} & set(asked)

    drive(index, scenario, "i")


def test_enter_opens_the_editor_at_the_line(project, tmp_path, monkeypatch):
    log = tmp_path / "opened"
    script = f"import json, sys; json.dump(sys.argv[1:], open({str(log)!r}, 'w'))"
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))

    async def scenario(app, pilot):
        await pilot.press("e", "enter")
        await until(lambda: log.exists() and log.read_text())
        assert json.loads(log.read_text()) == ["+5", str(project.path / "auth.md")]
        monkeypatch.setenv("EDITOR", "no-such-editor")
        told = []
        monkeypatch.setattr(app, "notify", lambda message, **_: told.append(message))
        await pilot.press("enter")
        await until(lambda: told)
        assert "Can't run no-such-editor" in told[0]

    drive(project.index(FILES), scenario, "idl")


def test_keys_that_arrive_together_keep_their_order(project):
    index = project.index(FILES)
    second = index.search("timeout")[1].id

    async def scenario(app, pilot):
        for key in [*"timeoux", "backspace", "t", "home", "x", "ctrl+u", "down"]:
            app.post_message(Key(key, key if len(key) == 1 else None))
        await until(lambda: app.selected and app.selected.id == second)
        assert app.query_one("Input").value == "timeout"

    drive(index, scenario)


@pytest.mark.parametrize("filters", [{}, {"types": ["py", "md"]}])
def test_a_key_cycles_through_code_docs_and_tests(project, filters):
    files = {"a.py": "retry()", "a.md": "How to retry", "tests/test_a.py": "assert retry()"}

    async def scenario(app, pilot):
        for expected in (list(files), ["a.py"], ["a.md"], ["tests/test_a.py"], list(files)):
            await until(lambda expected=expected: set(ids(app)) == set(expected))
            rows = [str(option.prompt).split("\n") for option in app.query_one("#results").options]
            assert [row[1].strip() for row in rows] == [files[id] for id in ids(app)]
            await pilot.press("ctrl+t")

    drive(project.index(files), scenario, "retry", filters=filters)


def test_a_filter_lists_without_a_query_and_a_bad_one_is_explained(project):
    index = project.index(FILES | {"notes/a.md": "---\ntags: [red]\n---\nplums"})

    async def listed(app, pilot):
        await until(lambda: ids(app) == ["notes/a.md"] and "plums" in text_of(app, "text"))

    async def explained(app, pilot):
        await until(lambda: "no type 'nonsense'" in text_of(app, "status"))

    drive(index, listed, filters={"where": ["tag=red"]})
    drive(index, explained, filters={"types": ["nonsense"]})


def test_markup_and_escapes_stay_text(project):
    async def scenario(app, pilot):
        await until(lambda: r"markup [/x/y] and \x07" in text_of(app, "text"))
        await pilot.pause()
        assert app.export_screenshot().count("[bold]odd.md") == 2

    drive(project.index(FILES), scenario, "markup [/zz]")


def test_the_preview_marks_matches_and_fits_long_lines_and_records(project):
    index = project.index({"wide.md": "top\n" + "日本語 words " * 3000 + "needle\nbottom\n", "b.md": "hay"})
    index.add_records([{"id": "r", "text": "first\nsecond needle"}])
    hits = index.search("needle")
    assert len(hits) == 2
    for hit in hits:
        lines, row = panes.preview(hit, 60)
        assert max(map(width_of, lines)) <= 60
        assert plain(lines[row]).split()[0] == "2"
        assert [each.text for line in lines[row:] for each in line if each.style == MATCH] == ["needle"]


@pytest.mark.skipif(os.name != "posix", reason="stands a script in for the viewer")
def test_enter_gives_the_viewer_a_private_copy_of_a_mail_in_a_mailbox(project, tmp_path, monkeypatch):
    log = tmp_path / "viewed"
    for name in ("xdg-open", "open"):
        (tmp_path / name).write_text(f'#!/bin/sh\ncp "$1" {shlex.quote(str(log))}\n')
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    mail = "From a@b.test Tue Jan  1 12:00:00 2019\nFrom: a@b.test\nSubject: Fruit\n\n{}\n\n"

    async def scenario(app, pilot):
        await pilot.press("enter")
        await until(lambda: log.exists() and log.read_text())
        assert "plums" in log.read_text() and "pears" not in log.read_text()

    drive(project.index({"in.mbox": mail.format("pears") + mail.format("plums")}), scenario, "plums")


@pytest.mark.parametrize(
    ("editor", "expected"),
    [("vim", ["vim", "+2", "{}"]), ("code -w", ["code", "-w", "--goto", "{}:2"]), ("hx", ["hx", "{}:2"])],
)
def test_no_file_name_passes_for_an_editor_command(project, monkeypatch, editor, expected):
    monkeypatch.setenv("VISUAL", editor)
    (hit,) = project.index({"+!echo $(x).md": "one\nneedle", "b.md": "hay"}).search("needle")
    assert launch_for(hit).editor == [word.format(project.path / "+!echo $(x).md") for word in expected]

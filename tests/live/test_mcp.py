"""The tools, through the SDK's own client."""

import asyncio
import os
import re
import shutil
import sys
import zipfile

import pytest

from tfidf_cli import Index
from tfidf_cli.cli.main import run
from tfidf_cli.watch.follower import Follower

mcp = pytest.importorskip("mcp")

FILES = {
    "auth.md": "# Sessions\n\nThe authentication timeout ends an idle session.\n",
    "retry.md": "# Retries\n\nA delivery is retried after a timeout.\n",
    "long.md": "".join(f"line {number} of many\n" for number in range(1, 301)),
    "wide.md": "timeout " + "é" * 50_000,
    ".env": "password hunter2",
}


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert len(result.content[0].text) <= arguments.get("max_chars", 8_000)
    return result.content[0].text


async def places(client, **arguments):
    return re.findall(r"(?m)^(\S+):\d+", await call(client, "search", **arguments))


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def in_process(scenario, *paths):
    from tfidf_cli.mcp.server import make_server
    from tfidf_cli.mcp.workspace import Workspace

    async def main():
        with Workspace(list(paths), Follower) as workspace:
            async with mcp.Client(make_server(workspace)) as client:
                await scenario(client)

    asyncio.run(main())


def test_over_stdio_it_builds_an_index_and_every_tool_answers_freshly_and_concurrently(project):
    project.write(FILES | {".git/HEAD": ""})
    server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "tfidf_cli", "mcp"], env=dict(os.environ))
    reported = []

    async def progress(done, total, message):
        reported.append(done)

    async def main():
        async with mcp.Client(server) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["search", "show", "explain", "similar", "status"]
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 5_000
            assert not os.path.exists(".tfidf")

            first = await client.call_tool("search", {"query": "authentication"}, progress_callback=progress)
            assert first.content[0].text.endswith(
                "\nauth.md:3  Sessions\n 3: The authentication timeout ends an idle session."
            )
            expected = [hit.id for hit in Index.open().search("authentication timeout")]
            assert await places(client, query="authentication timeout") == expected
            assert reported and reported == sorted(set(reported))
            shown = await call(client, "show", doc="auth.md", start_line=3, end_line=3)
            assert shown == "3: The authentication timeout ends an idle session."
            assert "idf" in await call(client, "explain", doc="auth.md", query="authentication")
            assert "none of the query's words" in await call(client, "explain", doc="auth.md", query="delivery")
            assert "idle" in await call(client, "explain", doc="auth.md")
            assert "retry.md:" in await call(client, "similar", doc="auth.md")
            assert (await call(client, "status")).startswith("4 documents")

            async def save_and_search(name):
                project.write({f"{name}.md": f"{name}fruit"})
                return await places(client, query=f"{name}fruit", plain=True)

            names = "abcdefghijkl"
            assert await asyncio.gather(*map(save_and_search, names)) == [[f"{name}.md"] for name in names]

    asyncio.run(main())


def test_outside_a_repository_or_in_a_home_it_says_what_to_do(project, monkeypatch):
    async def scenario(client):
        assert "tfidf index ." in await refusal(client, "search", query="timeout")
        project.write({".git/HEAD": ""})
        assert "tfidf index ." in await refusal(client, "status")
        assert not os.path.exists(".tfidf")
        project.index(FILES)
        assert await places(client, query="idle") == ["auth.md"]

    monkeypatch.setenv("HOME", str(project.path))
    monkeypatch.setenv("USERPROFILE", str(project.path))
    in_process(scenario)


@pytest.mark.skipif(os.name != "posix", reason="an index that is open can't be deleted")
@pytest.mark.parametrize("named", [[], [".."], ["../.tfidf"]])
def test_a_build_that_was_stopped_or_deleted_is_made_again_at_the_root(project, monkeypatch, named):
    async def scenario(client):
        for _ in range(2):
            assert await places(client, query="idle") == ["../auth.md"]
            shutil.rmtree("../.tfidf")

    project.write(FILES | {".git/HEAD": "", "sub/a.md": "plums"})
    Index.create()
    monkeypatch.chdir("sub")
    in_process(scenario, *named)


def test_each_filter_narrows_and_one_that_leaves_nothing_says_so(project):
    async def scenario(client):
        for arguments, expected in [
            ({"within": "src"}, ["src/a.py"]),
            ({"globs": ["!src/**", "!*.eml"], "since": None}, ["a.md"]),
            ({"types": ["mail"]}, ["b.eml"]),
            ({"exclude_types": ["mail", "code"]}, ["a.md"]),
            ({"where": ["from~acme"]}, ["b.eml"]),
            ({"until": "2020-01-01"}, ["b.eml"]),
            ({"since": "2d", "exclude": ["how"]}, ["src/a.py"]),
            ({"match": "how OR please", "sort": "path"}, ["a.md", "b.eml"]),
            ({"every": True, "types": ["py"]}, ["src/a.py", "src/a.py"]),
        ]:
            assert await places(client, query="retry", **arguments) == expected
        mail = await call(client, "search", where=["from~acme"])
        assert "ann@acme.test" in mail and "2019-01-01" in mail
        assert " 1: def retry():\n 2: \tpass" in await call(client, "search", query="pass", context=1)
        assert "No document passes `types`" in await call(client, "search", query="retry", types=["go"])
        assert "filters left nothing" in await call(client, "search", query="please", types=["py"])
        assert "filters" not in await call(client, "search", query="zebra", types=["py"])

    mail = "From: ann@acme.test\nDate: 1 Jan 2019 12:00 +0000\nSubject: Hello\n\nPlease retry."
    project.index({"a.md": "How to retry", "src/a.py": "def retry():\n\tpass\nretry()\n", "b.eml": mail})
    in_process(scenario)


def test_a_hit_in_a_member_or_a_record_is_shown_by_its_printed_name(project):
    async def scenario(client):
        for word in ("plums", "quinces"):
            (place,) = re.findall(r"(?m)^\S+:\d+", await call(client, "search", query=word))
            assert f"2: {word}" in await call(client, "show", doc=place)
            assert await call(client, "show", doc=place, start_line=2) == f"2: {word}"
            assert "a.zip#c.txt " in await call(client, "similar", doc=place)

    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("b.txt", "fruit\nplums")
        archive.writestr("c.txt", "fruit")
    project.index({"d.md": "hay"}).add_records([{"id": "r", "text": "fruit\nquinces"}])
    in_process(scenario)


def test_nothing_but_indexed_documents_is_served_or_even_admitted_to_exist(project, tmp_path):
    (secret := tmp_path / "secret.md").write_text("password hunter2")
    os.symlink(secret, "link.md")
    os.symlink(tmp_path, "up")
    project.index(FILES)
    os.remove("retry.md")
    os.symlink(secret, "retry.md")

    async def scenario(client):
        docs = [str(secret), "../secret.md", "link.md", "up/secret.md", "up/absent.md", "retry.md", ".env", ".env:1"]
        docs += [".tfidf/manifest", "", "a\0b", "x" * 5000]
        assert await places(client, query="hunter2", globs=["../**", "**"]) == []
        for path in ("../secret.md", "../absent.md"):
            assert f"Nothing is indexed within {path}." in await refusal(client, "search", query="a", within=[path])
        for tool in ("show", "explain", "similar"):
            (message,) = {await refusal(client, tool, doc=doc) for doc in docs}
            assert "not an indexed document" in message

    in_process(scenario)


def test_answers_keep_within_max_chars_and_say_when_they_are_cut(project):
    async def scenario(client):
        for max_chars in (500, 900):
            found = await call(client, "search", query="timeout " + "zzzz " * 300, limit=15, max_chars=max_chars)
            assert "Truncated" in found and " 1: " in found
            assert "Truncated" in await call(client, "search", query="many", every=True, max_chars=max_chars)
            assert "Truncated" in await call(client, "show", doc="wide.md", max_chars=max_chars)
            await call(client, "explain", doc="auth.md", query="idle timeout", max_chars=max_chars)
            await call(client, "status", max_chars=max_chars)
            await call(client, "similar", doc="auth.md", max_chars=max_chars)

        found = await call(client, "search", query="needle")
        assert len(found) <= 3_500 and found.startswith("12 documents") and found.count("needle") >= 10

        read, start = [], [1]
        while start:
            shown = await call(client, "show", doc="long.md", start_line=int(start[0]), max_chars=2000)
            read, start = read + re.findall(r"(?m)^\d+: (.*)", shown), re.findall(r"start_line=(\d+)", shown)
        assert read == FILES["long.md"].splitlines()

    wordy = {f"{n}.md": f"{n} {'hay ' * 50}needle timeout\n" + ("hay " * 70 + "\n") * 2 for n in range(12)}
    project.index(FILES | wordy)
    in_process(scenario)


def test_bad_arguments_get_advice(project):
    async def scenario(client):
        assert "bm25" in await refusal(client, "search", query="timeout", scheme="nonsense")
        assert "2d" in await refusal(client, "search", query="timeout", since="whenever")
        assert "1 to 3" in await refusal(client, "show", doc="auth.md", start_line=99)
        assert "within" in await refusal(client, "search", query="timeout", path="src")
        assert "'!playground/**' in `globs`" in await refusal(client, "search", query="a", exclude=["playground/**"])
        assert "`limit`" in await refusal(client, "search", query="timeout", limit=0)
        assert "`doc`" in await refusal(client, "show")
        assert "date" in await refusal(client, "search", query="timeout", where=["colour=red"])
        assert "no pages" in await refusal(client, "show", doc="auth.md", page=2)

    project.index(FILES)
    in_process(scenario)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_can_be_found_and_shown(project):
    async def scenario(client):
        (path,) = await places(client, query="espresso")
        assert await call(client, "show", doc=path) == "1: espresso"

    project.index({os.fsdecode(b"caf\xe9.md"): "espresso", "b.md": "tea"})
    in_process(scenario)


@pytest.mark.parametrize(("command", "library"), [("mcp", "mcp"), ("ui", "textual")])
def test_a_missing_extra_gives_one_line_with_the_install_command(command, library, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, library, None)
    assert run([command]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "pip install" in line and f"[{command}]" in line

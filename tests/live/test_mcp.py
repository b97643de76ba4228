"""The tools, through the SDK's own client."""

import asyncio
import json
import os
import sys

import pytest

from tfidf_cli.cli.main import run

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
    assert json.loads(result.content[0].text) == result.structured_content
    assert len(result.content[0].text) <= arguments.get("max_chars", 12_000)
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def in_process(index, scenario):
    from tfidf_cli.mcp.server import make_server

    async def main():
        async with mcp.Client(make_server(index, index.refresh)) as client:
            await scenario(client)

    asyncio.run(main())


def test_over_stdio_every_tool_answers_freshly_and_concurrently(project):
    expected = [(hit.id, hit.score) for hit in project.index(FILES).search("authentication timeout")]
    server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "tfidf_cli", "mcp"], env=dict(os.environ))

    async def main():
        async with mcp.Client(server) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["search", "show", "explain", "similar", "status"]
            assert all(tool.output_schema and tool.annotations.read_only_hint for tool in tools)
            assert all("description" in each for tool in tools for each in tool.input_schema["properties"].values())

            found = await call(client, "search", query="authentication timeout")
            assert [(hit["id"], hit["score"]) for hit in found["hits"]] == expected
            shown = await call(client, "show", doc="auth.md", start_line=3, end_line=3)
            assert shown["lines"] == [{"line": 3, "text": "The authentication timeout ends an idle session."}]
            assert (await call(client, "explain", doc="auth.md", query="authentication"))["rank"] == 1
            assert (await call(client, "explain", doc="auth.md", query="delivery"))["why_not"]
            assert (await call(client, "explain", doc="auth.md"))["terms"][0]["weight"] > 0
            assert "retry.md" in [hit["id"] for hit in (await call(client, "similar", doc="auth.md"))["hits"]]
            assert (await call(client, "status"))["documents"] == 4

            async def save_and_search(name):
                project.write({f"{name}.md": f"{name}fruit"})
                return [hit["id"] for hit in (await call(client, "search", query=f"{name}fruit", plain=True))["hits"]]

            names = "abcdefghijkl"
            assert await asyncio.gather(*map(save_and_search, names)) == [[f"{name}.md"] for name in names]

    asyncio.run(main())


def test_nothing_but_indexed_documents_is_served_or_even_admitted_to_exist(project, tmp_path):
    (secret := tmp_path / "secret.md").write_text("password hunter2")
    os.symlink(secret, "link.md")
    os.symlink(tmp_path, "up")
    index = project.index(FILES)
    os.remove("retry.md")
    os.symlink(secret, "retry.md")

    async def scenario(client):
        docs = [str(secret), "../secret.md", "link.md", "up/secret.md", "up/absent.md", "retry.md", ".env", ".env:1"]
        docs += [".tfidf/manifest", "", "a\0b", "x" * 5000]
        assert (await call(client, "search", query="hunter2", globs=["../**", "**"]))["hits"] == []
        for tool in ("show", "explain", "similar"):
            (message,) = {await refusal(client, tool, doc=doc) for doc in docs}
            assert "not an indexed document" in message

    in_process(index, scenario)


def test_answers_keep_within_max_chars_and_say_when_they_are_cut(project):
    async def scenario(client):
        for max_chars in (500, 900):
            found = await call(client, "search", query="timeout " + "zzzz " * 300, max_chars=max_chars)
            assert found["truncated"] and found["hits"][0]["rank"] == 1
            assert (await call(client, "show", doc="wide.md", max_chars=max_chars))["truncated"]
            assert (await call(client, "explain", doc="auth.md", query="idle timeout", max_chars=max_chars))[
                "truncated"
            ]
            await call(client, "status", max_chars=max_chars)
            await call(client, "similar", doc="auth.md", max_chars=max_chars)

        read, start = [], 1
        while start:
            shown = await call(client, "show", doc="long.md", start_line=start, max_chars=2000)
            read, start = read + [line["text"] for line in shown["lines"]], shown["next_line"]
            assert shown["truncated"] == bool(start)
        assert read == FILES["long.md"].splitlines()

    in_process(project.index(FILES), scenario)


def test_bad_arguments_get_advice(project):
    async def scenario(client):
        assert "bm25" in await refusal(client, "search", query="timeout", scheme="nonsense")
        assert "2d" in await refusal(client, "search", query="timeout", since="whenever")
        assert "1 to 3" in await refusal(client, "show", doc="auth.md", start_line=99)

    in_process(project.index(FILES), scenario)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_can_be_found_and_shown(project):
    async def scenario(client):
        (hit,) = (await call(client, "search", query="espresso"))["hits"]
        assert (await call(client, "show", doc=hit["path"]))["lines"][0]["text"] == "espresso"

    in_process(project.index({os.fsdecode(b"caf\xe9.md"): "espresso", "b.md": "tea"}), scenario)


@pytest.mark.parametrize(("command", "library"), [("mcp", "mcp"), ("ui", "textual")])
def test_a_missing_extra_gives_one_line_with_the_install_command(command, library, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, library, None)
    assert run([command]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "pip install" in line and f"[{command}]" in line

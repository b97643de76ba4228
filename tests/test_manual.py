"""The manual's Python examples and the README's commands run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def clone(project):
    shutil.copytree(REPOSITORY / "sample_corpus", "sample_corpus")
    return project


def test_the_library_examples_run(clone):
    examples, names = blocks("docs/library.md", "python") + blocks("docs/format.md", "python"), {}
    assert len(examples) > 3
    for example in examples:
        exec(example, names)


def test_the_retrieval_example_prints_what_the_manual_shows(project, capsys):
    names = {}
    for example in blocks("docs/rag.md", "python"):
        exec(example, names)
    (command,) = blocks("docs/rag.md", "sh")
    prompt, table = blocks("docs/rag.md", "text")
    assert capsys.readouterr().out == prompt
    assert project.run(*shlex.split(command)[1:]).stdout == table


def test_the_readme_and_demo_commands_run(clone):
    demo = re.findall(r"\$\(BIN\)/(tfidf .*)", (REPOSITORY / "Makefile").read_text(encoding="utf-8"))
    shown = [line for block in blocks("README.md", "sh") for line in block.split("\n") if line.startswith("tfidf ")]
    assert demo and shown
    for command in demo + shown:
        clone.run(*shlex.split(command, comments=True)[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

"""The manual's Python examples and the README's commands run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from samples import lines, pdf

from tfidf_cli.scoring import blend

REPOSITORY = Path(__file__).resolve().parent.parent
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def clone(project):
    shutil.copytree(REPOSITORY / "sample_corpus", "sample_corpus")
    return project


def commands(page):
    """The arguments of each tfidf command in the page's shell blocks."""
    shown = [line for block in blocks(page, "sh") for line in block.split("\n") if line.startswith("tfidf ")]
    assert shown
    return [shlex.split(line, comments=True)[1:] for line in shown]


def test_the_python_examples_run_and_print_what_the_manual_shows(clone, capsys):
    clone.write({"judged.csv": blocks("docs/workbench.md", "csv")[0]})
    for page in ("docs/library.md", "docs/format.md", "docs/workbench.md"):
        examples, names = blocks(page, "python"), {}
        assert examples
        for example in examples:
            exec(example, names)
    prompt, table = blocks("docs/library.md", "text")
    assert capsys.readouterr().out.endswith(prompt)
    (command,) = commands("docs/library.md")
    assert clone.run(*command).stdout == table


def test_the_commands_for_a_documents_folder_run(project):
    message = "From x Mon May  6 10:00:00 2024\nFrom: {}\nDate: Mon, 6 May 2024 10:00:00 +0000\nSubject: {}\n\nHi\n\n"
    project.write(
        {
            "Inbox": message.format("post@example.org", "Welcome") + message.format("billing@acme.example", "Invoice"),
            "quote.pdf": pdf(lines("A quote for the roof repair")),
            "gutters.md": "---\ntags: [house]\n---\nClear them in autumn.\n",
        }
    )
    *_, quote, invoice, house, shown = [project.run(*command).stdout for command in commands("docs/guide.md")]
    assert "quote.pdf" in quote and "Inbox#2" in invoice and "gutters.md" in house and "acme" in shown


def test_the_manual_names_every_key_of_blend_with_its_default():
    page = (REPOSITORY / "docs" / "scoring.md").read_text(encoding="utf-8")
    for key, value in blend.Model._field_defaults.items():
        assert re.search(rf"`{key}`(?: \||\*\* is) {value:g}\b|`{key}={value:g}`", page), key


def test_the_architecture_names_modules_that_exist():
    named = re.findall(r"`(\w+/\w+\.py)`", (REPOSITORY / "ARCHITECTURE.md").read_text(encoding="utf-8"))
    assert named and [name for name in named if not (REPOSITORY / "tfidf_cli" / name).exists()] == []


def test_the_readme_and_demo_commands_run(clone):
    demo = re.findall(r"\$\(BIN\)/(tfidf .*)", (REPOSITORY / "Makefile").read_text(encoding="utf-8"))
    assert demo
    for command in [shlex.split(line)[1:] for line in demo] + commands("README.md"):
        clone.run(*command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

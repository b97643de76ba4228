"""Words and names are found in the forms in which people type them."""

import pytest

JAVA = """class ParserTest {
    // It handles known empty frames, and class names are blind to case.
    int retryCount;

    void handlesKnownEmptyFrames() {
    }

    void classNamesAreBlind() {
    }

    int retryCount() {
        return parse_header(retryCount);
    }
}
"""
PYTHON = "# parse_header, parse_header\n\ndef parse_header(): ...\nclass Header:\n    size = 1\n    def parse(): ...\n"


@pytest.mark.parametrize("require_all", [False, True])
@pytest.mark.parametrize(
    "forms", [("pdfs", "PDF"), ("gpus", "GPU"), ("PDFs", "pdf"), ("COVID19", "covid 19"), ("250mg", "250 mg")]
)
def test_a_word_finds_its_other_form_and_its_own(project, forms, require_all):
    index = project.index({"a.txt": f"about {forms[0]}", "b.txt": f"about {forms[1]}", "c.txt": "other"})
    assert [hit.id for hit in index.search(forms[0], require_all=require_all)] == ["a.txt", "b.txt"]


def test_a_word_and_a_number_find_them_joined_but_not_the_reverse_if_they_stand_apart(project):
    index = project.index({"a.txt": "COVID19 ward", "b.txt": "ward 12 has a server", "c.txt": "server12"})
    assert [hit.id for hit in index.search("covid 19", require_all=True)] == ["a.txt"]
    assert [hit.id for hit in index.search("server12")] == ["c.txt"]


@pytest.mark.parametrize(
    ("query", "name", "line"),
    [
        ("test handles known empty frames", "ParserTest.java", 5),
        ("class names are blind", "ParserTest.java", 8),
        ("retryCount", "ParserTest.java", 11),
        ("Header parse", "a.py", 6),
        ("parse_haeder", "a.py", 3),
    ],
)
def test_the_snippet_opens_at_the_definition(project, query, name, line):
    hit = project.index({"ParserTest.java": JAVA, "a.py": PYTHON}).search(query)[0]
    assert (hit.id, hit.line) == (name, line)

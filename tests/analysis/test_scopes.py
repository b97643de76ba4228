"""The heading of each line of a chunk, and the line that defines each name."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfidf_cli.analysis.chunker import cut
from tfidf_cli.analysis.scopes import definition_line, heading_at
from tfidf_cli.document import Piece

pytestmark = pytest.mark.loops

# Each line starts with its heading, or with a dash if it has none.
SOURCES = {
    "a.cpp": """\
net|namespace net {
flush|void flush()
flush|{
flush|}
Peer|  template <class T> struct Peer
Peer|    : Base
Peer|  {
send|    void send() try {
send|    }
Peer|  };
-|}
Closes|TEST_F(PeerTest, Closes) {
Closes|}
""",
    "a.py": '''\
-|import os
Pool|class Pool:
Pool|    """A pool.
Pool|def quoted():
Pool|    """
drain|    # Why.
drain|    @retry(
drain|        times=3,
drain|    )
drain|    def drain(
drain|        self,
drain|    ):
step|        def step():
step|            pass
drain|# a stray comment
drain|        return step
Pool|    register(drain)
-|main()
''',
    "a.c": """\
run|/* Runs.
run| */
run|static int
run|run(void)
run|{
run|#ifdef X
run|\tgo("}");
run|#endif
run|out:
run|\treturn 0;
run|}
-|EXPORT(run);
TWICE|#define TWICE(x) \\
TWICE|f(x) {
-|int declared(void);
point|typedef struct {
x|\tint x;
point|} point;
""",
    "a.rb": """\
Pool|class Pool
empty?|  def empty?
empty?|    run(<<~SQL)
empty?|def quoted
empty?|    SQL
empty?|  rescue
empty?|    true
empty?|  end
Pool|end
-|main
""",
    "a.js": """\
parse|function parse(text) {
parse|  const marks = /[/`]*/;
parse|  return `
parse|function quoted() {
parse|`;
parse|}
next|function next() {}
-|next();
""",
    "a.md": """\
Guide|# Guide
Guide > Setup|## Setup
Guide > Setup|Some words here.
Guide > Use|## Use
Guide > Use|More words.
""",
}


def headings(text, name, size):
    chunks = cut(Piece(text.encode()), name, size)[1]
    holders = [[chunk for chunk in chunks if chunk.line <= line][-1] for line in range(1, text.count("\n") + 1)]
    return [heading_at(chunk.heading, chunk.scopes, line - chunk.line) for line, chunk in enumerate(holders, 1)]


@pytest.mark.parametrize("size", [None, 4, 9, 200])
@pytest.mark.parametrize("name", SOURCES)
def test_each_line_has_the_heading_of_its_innermost_definition(name, size):
    rows = [line.split("|", 1) for line in SOURCES[name].splitlines()]
    text = "".join(f"{line}\n" for _, line in rows)
    assert headings(text, name, size) == [heading.strip("-") for heading, _ in rows]


def test_definitions_may_be_far_apart_in_one_chunk():
    text = "def a():\n" + "    x\n" * 600 + "def b():\n    y\n"
    assert headings(text, "a.py", None) == ["a"] * 601 + ["b"] * 2


@pytest.mark.parametrize(
    ("name", "line"),
    [("close", 1), ("Close", 4), ("CLOSE", 1), ("b.close", 3), ("B::close", 3), ("pkg.A.close", 1), ("open", None)],
)
def test_a_definition_is_found_by_its_owner_and_then_by_its_case(name, line):
    text = b"class A:\n  def close(s): open()\nclass B:\n  def close(s): ...\ndef Close(): ...\n"
    assert definition_line(cut(Piece(text), "a.py", 200)[1][0].scopes, name) == line


def test_a_table_of_constants_has_a_small_record():
    text = b"".join(b"#define DISPLAY_CONTROLLER_REGISTER_%d 0x1\n" % number for number in range(50))
    [chunk] = cut(Piece(text), "a.h", 200)[1]
    assert len(chunk.scopes) < len(text) / 6
    assert definition_line(chunk.scopes, "display_controller_register_37") == 37


@settings(deadline=None)
@given(st.binary(max_size=40))
def test_a_damaged_record_gives_an_answer(record):
    assert isinstance(heading_at("", record, 3), str)
    assert (definition_line(record, "a") or 0) >= 0

"""The names that each syntax defines, and those that it only mentions."""
# ruff: noqa: E501 (a case is one line)

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfidf_cli.analysis.chunker import cut
from tfidf_cli.analysis.scopes import definition_line
from tfidf_cli.analysis.syntax import TYPE_ALIASES, TYPES
from tfidf_cli.document import Piece

pytestmark = pytest.mark.loops

C = """\
#include <linux/fs.h>
#define MAX_TRIES 3
# define twice(x) ((x) * 2)
struct forward;
struct queue {
	int (*drain)(struct queue *q);
};
typedef struct {
	int x;
} point_t;
typedef unsigned long ticks_t;
typedef void (*handler_t)(int signal);
enum state
{
};
static const char *const names[] = { "a" };
static int limit __read_mostly = 4;
int prototype(int a,
		int b);
static DEFINE_MUTEX(lock);
MODULE_THING(foo)

static struct queue *
make_queue(int size, void (*done)(int))
{
	if (size) {
		called(size);
	}
out:
	list_for_each(p, head) {
	}
}
EXPORT_SYMBOL(make_queue);
static void __init release(struct queue *q)
	__releases(q->lock)
{
}
static __printf(1, 2) int say(const char *format, ...) {
}
SYSCALL_DEFINE1(close, unsigned int, fd)
{
}
"""
CPP = """\
namespace net {
template <typename T>
class Pool final : public Base<T> {
 public:
  int size() const { return n; }
  void declared(int);
};
std::vector<std::string> Pool::names(int n) const noexcept {
  if (n) {
  } else if (n > 1) {
  }
  for (auto x : xs) {
  }
  return helper(n);
}
using Id = int;
"""
PYTHON = """\
TIMEOUT = 30
_LIMIT: int = 2
logger = get()
@cache
async def fetch(url):
    LOCAL = call(url)
class Café(Base):
    def close(self): ...
"""
TYPESCRIPT = """\
const fs = require("fs");
export const RETRIES = 3;
export default async function load(url: string) {
  const local = parse(url);
  if (local) {
  }
  describe("x", function () {
  });
}
export interface Options {}
type Id = string;
class Cache extends Base {
  private async evict(key: string): Promise<void> {
  }
  onClick = (event) => {};
}
"""
GO = """\
const Limit = 3
const (
	Idle State = iota
)
type Server struct {
}
func (s *Server) Close() error {
	err = s.flush()
}
func Map[T any](xs []T) {}
"""
RUST = """\
mod elsewhere;
pub const MAX: usize = 3;
pub(crate) struct Pool;
impl Pool {
    pub const fn new() -> Self {}
    pub async unsafe fn drain(&self) { call(); }
}
macro_rules! retry {}
"""
JAVA = """\
public final class Pool<T> extends Base {
    private static final int MAX_SIZE = 3;
    public Pool(int size) {
        super(size);
    }
    @Override
    public Map<String, List<T>> drain(int n) throws IOException {
        if (n > 0) {
        } else if (n < 0) {
        }
        synchronized (lock) {
        }
        return compute(n);
    }
}
"""
RST = """\
.. function:: wait_for(aw, timeout)

   .. method:: Task.cancel()

.. c:function:: PyObject *PyList_New(Py_ssize_t len)
.. envvar:: PYTHONPATH
.. option:: -v, --verbose
.. note:: nothing

swappiness
   How eagerly to swap.

Example::

   code
"""
MANUAL = """\
--onto <newbase>::
	Where to start.

core.editor::
	The editor.

--[no-]verify::

For example::

------------
    indented
------------
"""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.c", C, "MAX_TRIES twice queue point_t ticks_t handler_t state names limit make_queue release say close"),
        ("a.CPP", CPP, "net Pool size names Id"),
        ("a.py", PYTHON, "TIMEOUT _LIMIT fetch Café close"),
        ("a.ts", TYPESCRIPT, "RETRIES load Options Id Cache evict onClick"),
        ("a.go", GO, "Limit Idle Server Close Map"),
        ("a.rs", RUST, "MAX Pool new drain retry"),
        ("A.java", JAVA, "Pool MAX_SIZE Pool drain"),
        ("A.cs", "class A\n{\n    public async Task<int> Run(int n)\n    {\n        Go(n);\n    }\n}\n", "A Run"),
        ("a.kt", "data class User(val n: Int)\nsuspend fun <T> List<T>.second(): T = this[1]\n", "User second"),
        ("a.rb", "module Net::Pool\n  LIMIT = 3\n  def self.open(x)\n    call(x)\n  end\nend\n", "Pool LIMIT open"),
        ("a.sh", "export ROOT=/x\nclean_up() {\n  run a\n}\nfunction do-it {\n}\n", "ROOT clean_up do-it"),
        ("a.rst.txt", RST, "wait_for cancel PyList_New PYTHONPATH --verbose swappiness"),
        ("a.txt", MANUAL, "--onto core.editor verify"),
        ("a.adoc", MANUAL, "--onto core.editor verify"),
        ("a.md", "lease\n: A lock that expires.\n", "lease"),
        ("a.log", PYTHON, ""),
        ("", PYTHON, ""),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_definitions_are_found_on_their_lines_and_uses_are_not(name, text, expected):
    (chunk,) = cut(Piece(text.encode()), name, None)[1]
    found = [defined for defined in chunk.defines.decode().split() if "." not in defined or defined in expected.split()]
    assert found == expected.split()
    assert all(defined in text.split("\n")[definition_line(chunk.scopes, defined)] for defined in found)


def test_a_name_that_is_too_long_is_never_cut_inside_a_character():
    assert cut(Piece(("func " + "é" * 64 + "語" * 20 + "() {}").encode()), "a.go", None)[1][0].defines == b""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.py", "class A:\n  LIMIT = 1\n  size: int\n  def f(s):\n    x = 1\n    Y = 2", "A LIMIT A.LIMIT A.size f A.f"),
        ("a.c", "struct s {\n\tint (*go)(int);\n};\nenum {\n\tON,\n};\nint f(int);", "s s.go ON"),
        ("a.cc", "class A {\n public:\n  void f();\n};\nvoid n::A::f() {\n  int x = 1;\n}", "A A.f f A.f"),
        ("a.m", "@implementation A\n- (void)run:(int)n {\n}\n@end", "A run"),
        ("a.js", "A.prototype.f = function () {};\nexports.g = (x) => x;\nexports.N = 1;", "f A.f g N"),
        ("a.js", "const o = {\n  f(x) {\n    const y = 1;\n  },\n  g: function () {\n    go();\n  },\n};", "o f o.f g o.g"),
        ("a.js", "module.exports = function f() {\n};\non('x', function g() {\n  go();\n});", "f g"),
        ("a.rs", "impl<T> [T] {\n    fn f<F>()\n    where\n        F: G,\n    {\n    }\n}", "f"),
        ("a.ts", "interface A {\n  size?: number;\n}\nexport const f = async (x: T): R => {};", "A A.size f"),
        ("a.go", "package p\nfunc (s *S[T]) F() {\n\tvar x int\n}\nvar (\n\terrBad = 1\n)\ntype S int", "F S.F errBad S p.S"),
        ("a.rs", "impl<T> Show for m::A<T>\nwhere\n    T: B,\n{\n    fn f() {\n        let x = 1;\n    }\n}", "f A.f"),
        ("A.java", "interface A {\n  int f(int x);\n}\nenum E {\n  ON,\n}", "A A.f E ON E.ON"),
        ("A.cs", "class A\n{\n  public int Size { get; }\n}", "A Size A.Size"),
        ("a.kt", "object A {\n  fun f() {\n    val x = 1\n  }\n}\nfun B.g() = 1", "A f A.f g B.g"),
        ("a.scala", "case class A(n: Int) {\n  override def f: Int = n\n}", "A f A.f"),
        ("a.swift", "extension A {\n  public static func f<T>(_ x: T) {\n    let y = 1\n  }\n}", "f A.f"),
        ("a.dart", "class A {\n  Future<void> f(int x) async {\n    var y = 1;\n  }\n}", "A f A.f"),
        ("a.rb", "class A\n  class << self\n    def ok?\n      x = 1\n    end\n  end\nend", "A ok? A.ok?"),
        ("a.php", "<?php\nfinal class A\n{\n  public static function f()\n  {\n    $x = 1;\n  }\n}", "A f A.f"),
        ("a.pm", "package N::A;\nsub f {\n  my $x;\n}\n=head1 X\nsub quoted {\n=cut", "f A.f"),
        ("a.lua", "function M:f()\n  local x = 1\nend\nlocal g = function() end\n--[[\nfunction no()\n]]", "f M.f g"),
        ("a.ex", "defmodule A do\n  def ok?(x) do\n    y = 1\n  end\nend", "A ok? A.ok?"),
        ("a.erl", "-module(m).\nf(X) when X > 0 ->\n    g(X).", "f m.f"),
        ("a.hs", "import X (y)\ndata T = T\nf :: T -> T", "T f"),
        ("a.ml", "module M = struct\n  let rec f x =\n    let y = 1 in y\nend", "M f M.f"),
        ("a.zig", "pub const A = struct {\n    pub fn f() void {\n        const x = 1;\n    }\n};", "A f A.f"),
        ("a.R", "print.a <- function(x) {\n  y <- 1\n}", "print.a"),
        ("a.jl", "struct A\nend\nfunction push!(a)\n    x = 1\nend\ng(x) = x", "A push! g"),
        ("a.sql", "CREATE TABLE IF NOT EXISTS s.t (\n  id int\n);\nSELECT 1;", "t s.t"),
        ("a.el", "(defun do-it (x)\n  (let ((y 1))))\n(do-it 1)", "do-it"),
        ("a.proto", "message A {\n  repeated int32 ids = 1;\n}\nservice S {\n  rpc Get(A) returns (A);\n}", "A A.ids S Get S.Get"),
        ("a.rst", ".. method:: asyncio.Task.cancel()", "cancel Task.cancel"),
    ],
)  # fmt: skip
def test_members_are_also_listed_with_their_owner_and_locals_never(name, text, expected):
    assert cut(Piece(text.encode()), name, None)[1][0].defines.decode() == expected


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"\n\n\t {}()\\/*#'\"`=:.<[-é", "def ", "class ", "#define ", "A", "<<A", "enum {"])),
    st.sampled_from(sorted(TYPE_ALIASES.keys() | TYPES)),
)
def test_any_text_in_any_language_defines_only_names_that_it_has(fragments, extension):
    text = "".join(fragments).encode()
    for chunk in cut(Piece(text), f"a.{extension}", 3)[1]:
        assert all(part in text for name in chunk.defines.split() for part in name.split(b"."))

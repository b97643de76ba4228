"""The names that each syntax defines, and those that it only mentions."""

import pytest

from tfidf_cli.analysis.chunker import definitions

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
def test_definitions_are_found_at_their_offsets_and_uses_are_not(name, text, expected):
    data = text.encode()
    found = definitions(data, name)
    assert [defined.decode() for _, defined in found] == expected.split()
    assert all(data.startswith(defined, offset) for offset, defined in found)


def test_a_name_that_is_too_long_is_never_cut_inside_a_character():
    assert definitions(("func " + "é" * 64 + "語" * 20 + "() {}").encode(), "a.go") == []

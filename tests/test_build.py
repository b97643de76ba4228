"""The build, on a package of two small modules, of which one calls the other in C."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tfidf_cli import build

REPOSITORY = Path(__file__).resolve().parent.parent
MODULES = {
    "tfidf_cli/a.py": "def at(text, i):\n    return text[i]\n",
    "tfidf_cli/a.pxd": "cpdef int at(const unsigned char[::1] text, Py_ssize_t i) except -1\n",
    "tfidf_cli/b.py": "from tfidf_cli.a import at\ndef last(text):\n    return at(text, -1)\n",
    "tfidf_cli/b.pxd": "from tfidf_cli.a cimport at\n",
}
CALL = "from tfidf_cli import b, build; print(build.NAME, b.last(b'xy'))"


@pytest.fixture
def checkout(project):
    pytest.importorskip("Cython")
    project.write(
        {name: (REPOSITORY / name).read_bytes() for name in ("setup.py", "tfidf_cli/__init__.py", "tfidf_cli/build.py")}
    )
    project.write(MODULES)
    return project


def python(*arguments, **variables):
    """Return what it printed, on either stream."""
    environment = os.environ | {"PYTHONPATH": "", "TFIDF_BUILD": "checked"} | variables
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    return done.stdout + done.stderr


def rebuild(**variables):
    printed = python("setup.py", "-q", "build_ext", "--inplace", **variables)
    return sorted(line.rpartition(".")[2] for line in printed.splitlines() if line.startswith("Compiling"))


@pytest.mark.skipif(not shutil.which((sysconfig.get_config_var("CC") or "cl").split()[0]), reason="needs a C compiler")
def test_a_compiled_module_follows_its_source(checkout):
    assert rebuild() == ["_cyutility", "a", "b"]
    assert "IndexError" in python("-c", CALL)
    assert python("-c", CALL, TFIDF_BUILD="uncompiled") == "uncompiled 121\n"

    checkout.write({"tfidf_cli/b.py": MODULES["tfidf_cli/b.py"].replace("-1", "0")})
    assert python("-c", CALL).startswith("uncompiled 120\n")
    assert rebuild() == ["b"]
    assert python("-c", CALL) == "checked 120\n"

    checkout.write({"tfidf_cli/a.pxd": MODULES["tfidf_cli/a.pxd"].replace("int at", "long at")})
    assert rebuild() == ["a", "b"]

    os.remove("tfidf_cli/b.py")
    assert "ImportError" in python("-c", CALL)
    assert rebuild() == []
    assert [path.name for path in Path("tfidf_cli").glob("b.*")] == ["b.pxd"]


@pytest.mark.skipif(os.name != "posix", reason="hides the compiler through CC")
def test_without_a_compiler_nothing_is_compiled(checkout):
    assert "will run uncompiled" in python("setup.py", "-q", "build_ext", "--inplace", CC="absent")
    assert python("-c", CALL) == "uncompiled 121\n"


def test_the_version_names_the_build(project):
    assert project.run("--version").stdout.endswith(f" ({build.NAME})\n")
    assert project.run("--version", env=os.environ | {"TFIDF_BUILD": "uncompiled"}).stdout.endswith("(uncompiled)\n")

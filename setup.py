"""The build: Cython compiles each module that has a .pxd beside it, or none if there is no C compiler.

`python setup.py -q build_ext --inplace` brings a checkout's compiled modules up to date.
TFIDF_BUILD=checked adds bounds checks, and TFIDF_BUILD=uncompiled compiles nothing.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import BaseError, CCompilerError

PACKAGE = Path("tfidf_cli")
RECORD = f"_build.{sys.implementation.cache_tag}"  # read by tfidf_cli/build.py
SHARED = "tfidf_cli._cyutility"  # Cython's code for memoryviews, which each module would otherwise repeat
BUILD = os.environ.get("TFIDF_BUILD") or "compiled"
if BUILD not in ("compiled", "checked", "uncompiled"):
    sys.exit(f"TFIDF_BUILD is {BUILD!r}. Use compiled, checked or uncompiled.")

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,
    "boundscheck": BUILD == "checked",
    "initializedcheck": BUILD == "checked",
    "nonecheck": BUILD == "checked",
    "wraparound": False,  # also when checked, so that a negative index raises
    "cdivision": True,
    "binding": False,
    "auto_pickle": False,
}
# A fused multiply-add rounds once where Python rounds twice, so scores would differ between the builds.
GCC_FLAGS = ["-O1" if BUILD == "checked" else "-O3", "-g0", "-w", "-fno-fast-math", "-ffp-contract=off"]
MSVC_FLAGS = ["/O2", "/fp:strict"]
MACROS = [("CYTHON_COMPRESS_STRINGS", "0")]  # nothing to decompress on import


def extensions():
    sources = [pxd.with_suffix(".py") for pxd in sorted(PACKAGE.rglob("*.pxd"))]
    found = [Extension(".".join(py.with_suffix("").parts), [py.as_posix()]) for py in sources if py.exists()]
    return [Extension(SHARED, []), *found] if found and BUILD != "uncompiled" else []


class CopySources(build_py):
    def run(self):
        # Otherwise a wheel would take in deleted modules from an earlier build.
        shutil.rmtree(Path(self.build_lib, PACKAGE), ignore_errors=True)
        super().run()


class CompileLoops(build_ext):
    """Build the modules that changed under build/, then put all of them in the package, or none."""

    def run(self):
        self.root = Path() if self.inplace or self.editable_mode else Path(self.build_lib)
        self.cache = Path("build", f"{BUILD}.{sys.implementation.cache_tag}")
        self.built = []
        sources = {path for pxd in PACKAGE.rglob("*.pxd") for path in (pxd, pxd.with_suffix(".py")) if path.exists()}
        # Only a checkout can be edited. The times are taken first, so that an edit during the build counts.
        times = [f"{path.stat().st_mtime_ns} {path.relative_to(PACKAGE)}" for path in sources if self.root == Path()]
        self.inplace = False
        super().run()

        record = self.root / PACKAGE / RECORD
        record.unlink(missing_ok=True)
        # Unlinking, where a copy would overwrite, spares processes that have the old module loaded.
        for old in list(record.parent.rglob("*" + self.get_ext_filename("x").removeprefix("x"))):
            old.unlink()
        for library in self.built:
            shutil.copy(self.cache / library, self.root / library)
        if self.built:
            record.write_text("\n".join([BUILD, *times]), encoding="utf-8")

    def build_extensions(self):
        from Cython.Build.Dependencies import create_dependency_tree

        tree = create_dependency_tree()
        inputs = [sorted(tree.all_dependencies(*each.sources)) if each.sources else [] for each in self.extensions]
        try:
            self.probe_compiler()
        except (BaseError, CCompilerError, OSError) as error:
            self.warn(f"tfidf will run uncompiled, for want of a C compiler or Python's headers: {error}")
            return
        try:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                self.built = list(pool.map(self.build_module, self.extensions, inputs))
        except subprocess.CalledProcessError:
            sys.exit("Cython refused a module.")
        except CCompilerError as error:
            if self.root == Path():
                raise
            self.warn(f"tfidf will run uncompiled, because the C compiler failed: {error}")

    def probe_compiler(self):
        source = self.cache / "probe.c"
        self.cache.mkdir(parents=True, exist_ok=True)
        source.write_text("#include <Python.h>\n")
        self.compiler.compile([str(source)], output_dir=self.build_temp)

    def build_module(self, extension, inputs):
        """Build one module unless it was last built from the same inputs, and return its path within the cache."""
        from Cython import __version__ as cython_version

        library = Path(self.get_ext_filename(extension.name))
        c_file = self.cache.joinpath(*extension.name.split(".")).with_suffix(".c")
        digest_file = c_file.with_suffix(".digest")
        recipe = [cython_version, self.get_ext_filename(""), os.environ.get("CC"), os.environ.get("CFLAGS")]
        digest = hashlib.sha256(repr([recipe, [Path(path).read_bytes() for path in [__file__, *inputs]]]).encode())
        if digest_file.exists() and digest_file.read_bytes() == digest.digest() and (self.cache / library).exists():
            return library

        print(f"Compiling {extension.name}\n", end="", flush=True)  # in one write, since threads share the line
        c_file.parent.mkdir(parents=True, exist_ok=True)
        digest_file.unlink(missing_ok=True)
        (self.cache / library).unlink(missing_ok=True)
        directives = ",".join(f"{name}={value}" for name, value in DIRECTIVES.items())
        job = ["-X", directives, "-I", ".", "--shared", SHARED, "-o", c_file, *extension.sources]
        job = job if extension.sources else ["--generate-shared", c_file]
        subprocess.run([sys.executable, "-m", "cython", *job], check=True)
        objects = self.compiler.compile(
            [str(c_file)],
            output_dir=self.build_temp,
            macros=MACROS,
            extra_postargs=MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GCC_FLAGS,
        )
        self.compiler.link_shared_object(
            objects,
            str(self.cache / library),
            libraries=self.get_libraries(extension) + (["m"] if os.name == "posix" else []),
            export_symbols=self.get_export_symbols(extension),
        )
        digest_file.write_bytes(digest.digest())
        return library


setup(ext_modules=extensions(), cmdclass={"build_ext": CompileLoops, "build_py": CopySources})

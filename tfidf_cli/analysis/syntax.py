"""Which markup or programming language a file is written in, told from its name."""

_EXTENSIONS = {
    "markdown": "md markdown mdx mdown mkd rmd qmd",
    "rst": "rst rest",
    "asciidoc": "adoc asciidoc",
    "text": "txt text",
    "c": "c h",
    "c++": "cc cpp cxx c++ hh hpp hxx cu cuh ino",
    "python": "py pyi pyw pyx",
    "javascript": "js jsx mjs cjs ts tsx mts cts",
    "go": "go",
    "rust": "rs",
    "java": "java cs kt kts scala",
    "ruby": "rb rake",
    "shell": "sh bash zsh ksh",
}
_BY_EXTENSION = {extension: syntax for syntax, extensions in _EXTENSIONS.items() for extension in extensions.split()}

PROSE = frozenset({"markdown", "rst", "asciidoc", "text"})
CODE = frozenset(_EXTENSIONS) - PROSE


def syntax_of(name: str) -> str:
    """A member of PROSE or CODE, or "" for a record and for a file whose text has no known structure."""
    if not name:
        return ""
    stem, dot, extension = name.rpartition("/")[2].lower().removesuffix(".gz").rpartition(".")
    if extension == "txt":  # Sphinx publishes its sources as x.rst.txt
        return _BY_EXTENSION.get(stem.rpartition(".")[2], "text") if "." in stem else "text"
    return _BY_EXTENSION.get(extension, "" if dot and stem != "readme" else "text")

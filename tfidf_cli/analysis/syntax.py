"""Which language or format a file is written in, told from its name."""

# A row has a type, named as in ripgrep; what it holds; the syntax that finds its headings and definitions; and its
# extensions, with whole names after a slash. Code and data are shown line by line, and docs as wrapped prose.
_TABLE = """
    md docs markdown md markdown mdx mdown mkd mkdn rmd qmd
    rst docs rst rst rest
    asciidoc docs asciidoc adoc asciidoc
    txt docs text txt text
    org docs - org
    tex docs - tex ltx
    man docs - 1 2 3 4 5 6 7 8 9 man mdoc roff
    pod docs - pod
    rdoc docs - rdoc
    texinfo docs - texi texinfo info
    wiki docs - wiki mediawiki textile
    html docs - html htm xhtml mht mhtml
    docbook docs - sgml dbk dita
    pdf docs - pdf
    postscript docs - ps eps
    doc docs - doc docx docm odt rtf
    ppt docs - ppt pptx pptm odp
    xls docs - xls xlsx xlsm xlsb ods
    epub docs - epub
    mail docs - eml emlx mbox mbx msg
    subtitles docs - srt vtt
    c code c c h
    cpp code c cpp cc cxx c++ hh hpp hxx h++ inl ipp tcc ino
    cuda code c cu cuh
    objc code c m mm
    py code python py pyi pyw
    cython code python pyx pxd
    bazel code python bzl bazel star
    js code javascript js jsx mjs cjs
    ts code javascript ts tsx mts cts
    vue code javascript vue
    svelte code javascript svelte
    go code go go
    rust code rust rs
    java code java java
    csharp code java cs
    dart code java dart
    kotlin code kotlin kt kts
    scala code kotlin scala sbt
    swift code kotlin swift
    groovy code java groovy gradle /jenkinsfile
    ruby code ruby rb rake gemspec ru /rakefile /gemfile
    crystal code ruby cr
    php code php php phtml
    perl code perl pl pm t
    lua code lua lua
    sh code shell sh bash zsh ksh bats /.bashrc /.zshrc /.profile
    fish code shell fish
    ps code shell ps1 psm1
    tcl code shell tcl
    elixir code elixir ex exs
    erlang code erlang erl hrl
    haskell code haskell hs
    elm code haskell elm
    ocaml code ocaml ml mli
    fsharp code ocaml fs fsi fsx
    zig code zig zig
    r code r r
    julia code julia jl
    sql code sql sql psql
    lisp code lisp lisp lsp el scm ss rkt
    clojure code lisp clj cljs cljc
    protobuf code schema proto
    thrift code schema thrift
    graphql code schema graphql gql
    solidity code schema sol
    asm code - s asm
    fortran code - f f77 f90 f95 f03
    nim code - nim
    nix code - nix
    vim code - vim
    awk code - awk
    yacc code - y l
    verilog code - v sv vh
    vhdl code - vhd vhdl
    bat code - bat cmd
    css code - css scss sass less
    jupyter code - ipynb
    tf code - tf hcl
    make code - mk mak am /makefile /gnumakefile /kbuild
    cmake code - cmake /cmakelists.txt
    docker code - dockerfile /dockerfile /containerfile
    json data - json jsonl ndjson json5 jsonc geojson
    yaml data - yaml yml
    toml data - toml
    xml data - xml xsd xsl xslt plist csproj
    svg data - svg
    config data - ini cfg conf config properties env /kconfig /requirements.txt
    devicetree data - dts dtsi
    csv data - csv tsv
    log data - log
    diff data - diff patch
    po data - po pot
    lock data - lock
"""
_ROWS = [row.split() for row in _TABLE.strip().split("\n")]
_BY_ENDING = {ending: (row[0], row[1], row[2].strip("-")) for row in _ROWS for ending in row[3:]}
_PLAIN = ("", "", "text")

TYPES = frozenset(row[0] for row in _ROWS)
# The other names that `--type` accepts: the extensions, and some names in words.
TYPE_ALIASES = {ending: row[0] for ending, row in _BY_ENDING.items() if ending[0].isalpha() and ending not in TYPES} | {
    **{"python": "py", "javascript": "js", "typescript": "ts", "golang": "go", "c#": "csharp", "shell": "sh"},
    **{"powershell": "ps", "latex": "tex", "word": "doc", "excel": "xls", "powerpoint": "ppt", "email": "mail"},
    **{"makefile": "make", "terraform": "tf", "notebook": "jupyter", "elisp": "lisp", "restructuredtext": "rst"},
}
PROSE = frozenset({"markdown", "rst", "asciidoc", "text"})


def classify(name: str) -> tuple[str, str, str]:
    """Return a file's type, what it holds ("code", "docs" or "data") and its syntax. Each is "" if it is unknown."""
    base = name.rpartition("/")[2].lower().removesuffix(".gz")
    stem, dot, extension = base.rpartition(".")
    if row := _BY_ENDING.get("/" + base.rpartition("#")[2]):
        return row
    if not dot:
        return _PLAIN
    row = _BY_ENDING.get(extension)
    if "." in stem and (extension in ("txt", "in") or extension.isdigit()):  # as in x.rst.txt, x.h.in and x.log.1
        inner = _BY_ENDING.get(stem.rpartition(".")[2])
        if inner and (inner[2] or inner[1] != "docs"):  # x.pdf.txt is no PDF
            row = inner
    is_plain = stem == "readme" or extension.isdigit()  # the end of a version, as in Apache-2.0, is no suffix
    return row or _BY_ENDING.get("/" + stem, _PLAIN if is_plain else ("", "", ""))


def syntax_of(name: str) -> str:
    """Return the syntax of a file, or "" for a record and for a file whose text has no known structure."""
    return classify(name)[2] if name else ""

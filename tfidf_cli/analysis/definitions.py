"""How each language writes its comments, strings and definitions.

A rule is a regular expression, tried at a line's first visible byte. It captures the defined name with a mark that
gives the kind of definition. One that starts with ^ is only for unindented lines, and one that has <m> or (?#inner)
only for a type's body. Rules recognize the usual layout of code; they do not parse it.
"""
# ruff: noqa: E501 (a rule is one line)

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from tfidf_cli.analysis.syntax import PROSE

# <f> a function, <t> a type or module, <v> a constant or variable, <m> a field or declared method, <x> a block that
# adds members to a type, <p> the package of the rest of the file, <d> a manual's term, <o> the next name's owner.
KINDS = range(1, 9)
_MARKS = dict(zip("ftvmxpdo", KINDS, strict=True))
# The kinds of token: a comment, a string on one line, a longer one, one with no escapes, a regex and a here-document.
TOKENS = range(1, 7)
_TOKEN_KINDS = dict(zip("cslrxh", TOKENS, strict=True))
ROW, CLOSER = 16, 8  # a row of Grammar.tokens is a kind, an opening marker and, at CLOSER, a closing one
# Words that, alone on a line, go on with the definition above them.
CONTINUATIONS = frozenset(
    {b"end", b"where", b"begin", b"rescue", b"ensure", b"private", b"protected", b"BEGIN", b"END"}
)

# The lookahead drops a name that is past the length limit, rather than keeping half of it.
_NAME = r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]{0,127}+(?![\w\x80-\xff])"
_NAMES = {
    "ruby": _NAME + r"(?:[?!]|=(?=\())?+",
    "elixir": _NAME + "[?!]?+",
    "shell": r"\w[\w:.-]{0,127}+",
    "r": r"[A-Za-z.][\w.]{0,127}+",
    "lisp": r"[^\s()\[\]\"';^]{1,128}+",
    **dict.fromkeys(("haskell", "ocaml"), _NAME + "'?+"),
    **dict.fromkeys(PROSE, r"-{0,2}+\w[\w.-]{0,127}+"),
}
_FRAGMENTS = {
    # A parameter list, with up to two more levels of brackets inside it.
    "<parameters>": r"\([^();]*+(?:\([^();]*+(?:\([^();]*+\)[^();]*+)*+\)[^();]*+)*+\)",
    "<generics>": r"(?:<[^<>\n]*+(?:<[^<>\n]*+(?:<[^<>\n]*+>[^<>\n]*+)*+>[^<>\n]*+)*+>)?+",
    "<statement>": r"(?:if|else|for|foreach|while|do|switch|case|catch|return|throw|new|using|lock|when|try|await"
    r"|synchronized|function|with|fixed|import|package|extends|implements|throws|friend|typedef)\b",
    "<constant>": r"(?=_?[A-Z][A-Z0-9_]++\b)",
    "<modifiers>": r"(?:(?:@[\w.]++(?:\([^()\n]*+\))?|public|private|protected|internal|fileprivate|static|final"
    r"|abstract|sealed|partial|open|data|inner|override|virtual|async|suspend|inline|synchronized|readonly|default"
    r"|operator|infix|implicit|lazy|lateinit|mutating|required|convenience|external|extern|unsafe|native|volatile"
    r"|transient|export|declare|factory|indirect|weak|(?:enum|case|annotation|value|fun|class|companion)"
    r"(?= (?:class|object|interface|func|var)\b))(?:\[\w++\]|\(set\))? ++)*+",
}

_C = r"""
    ^(?:COMPAT_)?SYSCALL_DEFINE\d\(<f>
    ^typedef (?:struct|union|enum)\s*+\{.*+(?:\n(?:[ \t#/].*+|(?=\n)))*+\n\} ?(?:__packed )?<x>
    (?:typedef )?enum\s*+<x:>\{
    (?:typedef |template ?<generics> )?(?:struct|union|enum(?: class)?|class|namespace)[ \t]++(?:[A-Z_]++ (?=\w))??(?:\w++::)*+<t><generics>(?: final)?(?:\s*+:[^;{(]++)?\s*+\{
    typedef (?:[^;(){}\n]++\( ?\*? ?<v>\) ?\(|[^;(){}\n]{1,200}\b<v>(?:\[\w*+\])?;)
    using <v>\s*+=
    (?=[A-Z_]*?TEST)[A-Z_]++\((?:<o>,\s*+)?<f>\)\s*+\{
    ^\} ?(?:__packed )?(?!__)<v>;
    <constant><v>[ \t]*+(?:[,=]|/[*/]|$)(?#inner)
    (?!<statement>)<words>(?:<o><generics>::~?)?(?!<statement>)<f> ?<parameters>\s*+<body>
    ^(?!<statement>)<words>(?:<o>::)?<v>(?:\[[^\]\n]*+\])*+(?: __\w++)?[ \t]*+=
    ^(?:static|const) <words><v>(?:\[[^\]\n]*+\])*+(?: __\w++)?;
    (?!<statement>)(?=\w++[ \t:<*&])<words>(?:\(\*<m>\)|<m>(?= ?[;,\[:=(]))
    @(?:interface|implementation|protocol) <t>
    ^[-+] ?<parameters> ?<f>[^;{]*+\{
"""
_C_FRAGMENTS = {
    # The words of a type, up to the name. An attribute such as __printf(1, 2) may be among them.
    "<words>": r"(?:(?:__(?:attribute__|printf|scanf|section|aligned) ?<parameters>|\w++(?:(?=[:<])(?:::\w++)*+<generics>|))"
    r"[ \t*&]++(?=[A-Za-z_]|\(\*)(?!__\w++[ \t]*+[=;]))*+(?:\w++::(?=\w++::))*+~?",
    # What may stand between a function's parameters and its body: const, noexcept, __acquires(lock), -> int.
    "<body>": r"(?:(?:(?:__|const|noexcept|override|final|try|[A-Z_]{4})\w*+(?:<parameters>)?|->[^;{}\n]++)\s*+){0,4}[{:]",
}
_JAVA = r"""
    <modifiers>(?:class|@?interface|enum|record(?: struct| class)?|struct|mixin|namespace|extension) (?:\w++\.)*+<t>
    <modifiers>(?!<statement>)<generics> ?(?:[\w.:]++<generics>[\[\]?]*+ (?:get )?)?(?:\w++\.)?(?!<statement>)<f><generics> ?<parameters>\s*+(?:(?:throws|where|async|:)[^;{}]*+)?(?:\{|=>)
    (?=(?:\w++ ){0,3}?(?:static|const|final) )<modifiers>(?:const )?(?:[\w.]++<generics>[\[\]?]*+ )?<v> =
    <constant><v>(?:[,;(]| =|$)(?#inner)
    (?=public|protected|internal)<modifiers>[\w.]++<generics>[\[\]?]*+ <v>\s*+(?:\{|=>)(?#inner)
    <modifiers>(?!<statement>)<generics> ?(?:[\w.]++<generics>[\[\]?]*+ <m>|<m>(?=,| =|$))
"""
_KOTLIN = r"""
    <modifiers>(?:class|interface|enum|struct|object|trait|protocol|actor) <t>
    <modifiers>extension (?:\w++\.)*+<x>
    <modifiers>(?:fun|func|def) <generics> ?(?:<o><generics>\??\.)?<f>
    <modifiers><f:init|constructor>\??\(
    <modifiers>(?:typealias|type|const val) <v>
    ^<modifiers>(?:val|var|let) <v>
    <modifiers>(?:val|var|let|case) <m>
"""
_DIRECTIVE = r"""
    \.\. (?:\w{1,12}:)?(?:(?:class|static|abstract|coroutine|awaitable)?(?:function|method)|class|exception|data|attribute|property|decorator|module|macro|type|member|var|struct|union|enum|enumerator|envvar|opcode|confval|pdbcommand):: ++(?:\w++[ *]++(?=\w)){0,6}(?:(?:\w++\.(?=\w++\.))*+<o:\w{1,128}+>\.)?<d:\w{1,128}+>
    \.\. (?:\w{1,12}:)?(?:cmd)?option:: ++(?:-\w(?: [^,\n]{1,40})?, )?<d>
"""
_LABELLED = r"^[`']?(?:--\[no-\])?<d>(?:[`'=\[<*].{0,80}| [^\w(\n].{0,80})?:: ?$"
_INDENTED = r"(?<=\n\n)(?:``)?<d>(?:``)?(?: [-:] \w++)?\n[ \t]{1,16}+\S"

_QUOTES = "s\" s'"
_SLASHES = f"c// c/*…*/ {_QUOTES}"
_HASH = f"c# {_QUOTES}"
# Each language's tokens, the bytes other than letters that may start a definition, and its rules. A token is written as
# its kind, its opening marker and, unless the same marker or the line's end closes it, "…" and its closing marker.
_LANGUAGES = {
    "c": (_SLASHES, "~@-+", _C),
    "java": (f'{_SLASHES} r"""', "@<", _JAVA),
    "kotlin": (f'{_SLASHES} r"""', "@", _KOTLIN),
    "python": (f"{_HASH} l\"\"\" l'''", "", r"""
        (?:async |cp?)?def ++<f> ?[(\[]
        (?:cdef )?class ++<t> ?[(:\[]
        (?:^(?=[a-z]*+[A-Z_])|<constant>)<v> *+(?::[^=\n]++)?=[^=]
        ^type <v>(?: =|\[)
        <m>(?: =|: \S)
    """),
    "javascript": (f"{_SLASHES} l` x/", "*#$@", r"""
        (?!<statement> ?\()(?:module\.exports = |return )?<modifiers>(?:function[ *]++<f>|(?:class|interface|(?:const )?enum|namespace) (?!extends\b)<t>|(?:[gs]et |[*#])?(?!<statement>)<f><generics> ?<parameters>(?:: [^;\n]{1,200})? ?\{)
        <modifiers>(?:const |let |var |(?:module\.)?exports\.|this\.|(?:[\w$]++\.(?!prototype)(?=[\w$]++\.))*+<o>\.(?:prototype\.)?|#)?(?!exports\b)<f>(?:(?:: [^=\n]{1,120})? =|:) (?:[\w.]++ = )*+(?:async )?(?:function\b|(?:<generics><parameters>(?:: [^;=\n]++)?|\w++) ?=>)
        [\w$.]++\([^()\n]*?function <f> ?<parameters> ?\{$
        <modifiers>type <t><generics> =
        ^(?:(?:export )?(?:declare )?(?:const|let|var) |(?:module\.)?exports\.)<v>(?: ?=(?! ?require\(| void 0| exports\.)|:)
        ^<o>\.prototype\.<v> =
        ^<x>\.prototype = \{
        <modifiers>#?<m>[?!]?(?:[:(<;,]| =)
    """),
    "go": (f"{_SLASHES} r`", "", r"""
        ^func (?:\((?:\w++ )?\*?<o>[^()\n]*+\) )?<f>
        ^type <t>
        ^(?:const|var) (?!_ )<v>
        ^(?:const|var|type) <x:>\(
        ^package <p>
        (?!_ )<m>(?:[ ,(]|$)
    """),
    "rust": ("c// c/*…*/ l\" r#\"…\"# r'\"…'", "", r"""
        (?:pub(?:\([\w: ]++\))? )?(?:(?:default|async|unsafe|const(?= (?:fn|unsafe|async|extern)\b)|extern(?: "[\w-]++")?) )*+(?:(?:fn|macro_rules!) <f>|(?:struct|enum|union|trait|type) <t>|mod <t> \{)
        (?:pub(?:\([\w: ]++\))? )?(?:const|static(?: mut| ref)?) <v>:
        (?:unsafe )?impl<generics> (?:[^{\n]{1,200}? for )?&?(?:\w++::)*+(?:<x>|<x:>)
        (?:pub(?:\([\w: ]++\))? )?(?:(?![A-Z])<m>:[^:]|(?=[A-Z])<m>(?:[,(]| [{=]))
    """),
    "ruby": (f"{_HASH} c=begin…=end h<< x/", "", r"""
        (?:(?:private|protected|private_class_method|module_function) )?def (?:self\.|<o>\.)?<f>
        (?:class|module) (?:\w*+::(?=\w++::))*+(?:<o>::)?<t>
        class << <x:>self
        (?=[A-Z])<v> *+=[^=~]
        (?:attr_\w++|alias_method|alias|define_method|scope)[ (]:?<v>
    """),
    "php": (f"{_SLASHES} h<<", "", r"""
        <modifiers>(?:function &?<f>|(?:class|interface|trait|enum) <t>)
        <modifiers>(?:const (?:\w++ (?=\w))?|define\(['"])<v>
        (?=[pvsc])<modifiers>(?:case |(?:[\w?|\\]++ )?\$)<m>
    """),
    "perl": (f"{_HASH} c=head…=cut c=pod…=cut c=item…=cut c=over…=cut h<<", "", r"""
        sub (?:\w++::)*+<f>(?!;)
        ^package (?:\w++::)*+<p>
        ^(?:use constant |our [$@%]|has ['"]?)<v>
    """),
    "lua": (f"c-- c--[[…]] r[[…]] {_QUOTES}", "", r"""
        (?:local )?function ++(?:(?:\w++\.(?=\w++[.:]))*+<o>[.:])?<f>
        (?:local )?(?:(?:\w++\.(?=\w++\.))*+<o>\.)?<f> *+= *+function\b
        ^(?:(?:local )?<constant>|<o>\.)<v> *+=
    """),
    "shell": (f"{_HASH} h<<", "", r"""
        (?:function|proc) ++<f>
        <f> ?\(\)\s*+[{(]
        ^(?:export |readonly )?<constant><v>=
    """),
    "elixir": (f'{_HASH} l"""', "", r"""
        def(?:p|macrop?|guardp?|delegate)? <f>
        def(?:module|protocol|impl) (?:\w++\.(?=\w++\.))*+(?:<o>\.)?<t>
    """),
    "erlang": ('c% s"', "-", r"""
        ^<f><parameters>\s*+(?:when\b|->)
        ^-(?:(?:define|record) ?\(|type |opaque )<v>
        ^-module\(<p>
    """),
    "haskell": ('c-- c{-…-} s"', "", r"""
        ^(?:data|newtype|type|class)(?: family| alias)? (?:[^=\n]{1,120}=> )?<t>
        ^module (?:\w++\.)*+<p>
        ^(?!import\b|instance\b|infix|deriving\b)<f>(?:\s*+::? |[^=\n]*+(?:=|\n\s++\|))
        <m> ++::
    """),
    "ocaml": ('c// c(*…*) s"', "", r"""
        ^(?:let|and|external)(?: rec| inline| private)*+ (?!_ |open )<v>
        (?:let|and|external|member|method)(?: rec| inline| private)*+ (?:\w++\.)?(?!_ |open )<v>(?#inner)
        ^(?:type|exception) (?:[+-]?'\w++ |\([^()]*+\) )?<v>
        (?:module(?: type| rec)?|class) <t>
        (?:type|exception) (?:[+-]?'\w++ |\([^()]*+\) )?<v>(?#inner)
        val <m>
    """),
    "zig": (f"c// c\\\\ {_QUOTES}", "", r"""
        (?:(?:pub|export|inline|extern) )*+(?:fn <f>|const <t> = (?:extern |packed )?(?:struct|enum|union|opaque)\b)
        (?:pub )?(?:const|var) <v>(?! = @import)
        <m>[:,]
    """),
    "r": (_HASH, ".", r"""
        <f> *+(?:<-|=) *+function\b
        ^<t> *+<- *+(?:R6::)?(?:R6Class|setRefClass|setClass)\(
    """),
    "julia": ('c# c#=…=# s" l"""', "@", r"""
        (?:@\w++ )*+(?:function|macro) (?:<o>\.)?<f:\w{1,128}+!?>
        (?:@\w++ )*+(?:(?:mutable )?struct|abstract type|module) <t>
        ^(?:<o>\.)?<f:\w{1,128}+!?><parameters>(?: where [^=\n]++)? ?=[^=]
        const <v>
    """),
    "sql": ("c-- c/*…*/ s'", "", r"""
        (?i:create (?:(?:or replace|temp|temporary|unique|materialized|unlogged|virtual) )*+(?:table|view|function|procedure|trigger|index|type|sequence|domain|schema) (?:if not exists )?(?!on ))["`\[]?(?:<o>["`\]]?\.["`\[]?)?<f>
    """),
    "lisp": ('c; l"', "(", r"""
        ^\((?:cl-)?def[\w*-]*+ ++(?:\^\S++ )*+[(']?<f>
    """),
    "schema": (f'{_SLASHES} c# r"""', "", r"""
        (?:message|service|enum|struct|union|interface|type|input|exception|model|contract|library) <t>
        (?:rpc|function) <f>
        <constant><v> *+=(?#inner)
        (?:(?:[\w.]++<generics> ++){1,2}<m> *+=|<m>[:(])
    """),
    "markdown": ("", "", r"^`?<d>`?\n:[ \t]"),
    "rst": ("", "", f"{_DIRECTIVE}\n{_INDENTED}"),
    "asciidoc": ("", "", _LABELLED),
    # In reST, "Example::" and a blank line open a literal block; in plain notes, "EXAMPLE" heads an indented one.
    "text": ("", "", f"{_DIRECTIVE}\n(?![A-Z][a-z]++::\\n\\n){_LABELLED}\n(?![A-Z][A-Za-z]*+\\n|\\d){_INDENTED}"),
}  # fmt: skip

# A pattern's `match` method, and the kind of definition that each of its groups captures.
Rules = tuple[Callable[[bytes, int, int], re.Match[bytes] | None], bytes]


class Grammar(NamedTuple):
    rows: bytes  # for each byte, the first row of `tokens` that opens with it, or 0 if it needs no attention
    tokens: bytes
    openers: bytes
    outer: Rules  # for an unindented line
    inner: Rules  # for a line directly within a type
    local: Rules  # for any other line that opens a block
    is_prose: bool
    is_flat: bool  # functions hold no definitions, and labels may be unindented
    has_directives: bool  # lines that start with # are for a preprocessor


@cache
def grammar_of(syntax: str) -> Grammar | None:
    """Return the compiled rules of a syntax, or None if it has none."""
    if syntax not in _LANGUAGES:
        return None
    written_tokens, openers, written_rules = _LANGUAGES[syntax]
    rows, tokens = bytearray(256), bytearray(2 * ROW)
    rows[ord("\n")] = rows[ord("\\")] = 1  # an empty row
    for token in sorted(written_tokens.split(), key=lambda token: (token[1], -len(token.partition("…")[0]))):
        opener, _, closer = token[1:].partition("…")
        closer = closer or ("\n" if token[0] == "c" else opener)
        rows[ord(token[1])] = rows[ord(token[1])] if rows[ord(token[1])] > 1 else len(tokens) // ROW
        row = chr(_TOKEN_KINDS[token[0]]) + opener.ljust(CLOSER - 1, "\0") + closer
        tokens += row.ljust(ROW, "\0").encode()
    rules = [rule.strip() for rule in written_rules.split("\n") if rule.strip()]
    indented = [rule for rule in rules if not rule.startswith("^")]
    return Grammar(
        bytes(rows),
        bytes(tokens + bytes(ROW)),
        openers.encode(),
        _compile([rule for rule in rules if not re.search(r"<m>|\(\?#inner\)", rule)], syntax),
        _compile(indented, syntax),
        _compile([rule for rule in indented if re.search("<[ft][>:]", rule)], syntax),
        is_prose=syntax in PROSE,
        is_flat=syntax in ("c", "go"),
        has_directives=syntax in ("c", "java"),
    )


def _compile(rules: list[str], syntax: str) -> Rules:
    pattern, kinds = "|".join(rules) or "(?!)", [0]
    for placeholder, fragment in (_C_FRAGMENTS | _FRAGMENTS).items():
        pattern = pattern.replace(placeholder, fragment)

    def capture(mark: re.Match[str]) -> str:
        kinds.append(_MARKS[mark[1]])
        return f"({_NAMES.get(syntax, _NAME) if mark[2] is None else mark[2]})"

    pattern = re.sub(r"<([a-z])(?::([^<>]*))?>", capture, pattern)  # <f:…> gives the name a pattern of its own
    return re.compile(pattern.encode(), re.MULTILINE).match, bytes(kinds)


def heredoc_end(text: bytes, start: int) -> int:
    """Return the end of the here-document that the << at `start` opens: 0 if it opens none, -1 if it never closes."""
    if not (match := _heredoc().match(text, start)):
        return 0
    return match.end(2)


@cache
def _heredoc() -> re.Pattern[bytes]:
    opener = rb"""<<<?[-~]?(?: ?['"\\]|(?=\w)| (?=EO))([A-Za-z_]\w*+)"""
    return re.compile(opener + rb".*+(?:\n(?![ \t]*+\1\b(?! \w)).*+)*+(\n[ \t]*+\1)?")

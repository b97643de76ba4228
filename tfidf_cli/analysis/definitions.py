"""The names that source code or a manual defines.

Each pattern is tried just after a line end, and its last matching group is the name. Repeats are possessive or
bounded, so a search is linear in the text. This recognizes the usual layout of code; it does not parse it.
"""

import re
from functools import cache

from tfidf_cli.analysis.syntax import syntax_of

_FRAGMENTS = {
    "<indent>": r"[ \t]{0,32}+",
    # The lookahead drops a name that is past the length limit, rather than keeping half of it.
    "<name>": r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]{0,127}+(?![\w\x80-\xff])",
    "<constant>": r"_?[A-Z][A-Z0-9_]{1,127}+",
    # A parameter list, with up to two more levels of brackets inside it.
    "<parameters>": r"\(<plain>(?:\(<plain>(?:\(<plain>\)<plain>){0,8}\)<plain>){0,24}\)",
    "<plain>": r"[^(){};]{0,600}+",
    "<statement>": r"(?:if|else|for|foreach|while|do|switch|case|catch|return|throw|new|using|lock|when|try)\b",
}

_C_TYPE = r"""
    (?:typedef[ ])?(?:struct|union|enum(?:[ ]class)?|class|namespace)[ ](\w{1,128}+)
    (?=(?:[ ]final)?(?:[ ]?:[^;{(]{1,200}+)?\s{0,40}+\{)
"""
# What may stand between a function's parameters and its body: const, noexcept, __acquires(lock), -> int.
_C_BODY = r"""
    [ ]?<parameters>\s{0,40}+
    (?:[{:]|(?:(?:(?:__|const|noexcept|override|final)\w*+(?:<parameters>)?|->[^;{}\n]{1,80}+)\s{0,40}+){1,4}[{:])
"""
_C_VALUE = r"(?:\[[^\]\n]{0,80}+\]){0,4}(?:[ ]__\w++)?[ \t]*+="


def _c_family(type_words: str) -> str:
    """`type_words` skips the words of a type, up to the last word: the name, which a bracket or = follows."""
    unindented = rf"""
        (?>{type_words}|)(?!<statement>)(\w{{1,128}}+)(?:{_C_BODY}|{_C_VALUE})
      | {_C_TYPE}
      | typedef[ ](?:[^;(){{}}\n]{{1,200}}+\([ ]?\*?[ ]?(\w++)\)[ ]?\(|[^;(){{}}\n]{{1,200}}\b(\w++)(?:\[\w*+\])?;)
      | using[ ](\w++)[ ]?=
      | (?>[\w *]{{0,80}}?__(?=attribute__|printf|scanf|section|aligned)\w++)[ ]?<parameters>[ ]
            (?>{type_words}|)(\w{{1,128}}+)(?={_C_BODY})
    """
    # The engine rejects a branch fastest by a first character that it consumes, so this one steps back over it.
    return rf"""
        \#[ \t]*+define[ \t]++(\w{{1,128}}+)
      | [A-Z](?<=(?=(?:COMPAT_)?SYSCALL_DEFINE\d\((\w++)).)
      | [A-Za-z_](?<=(?={unindented}).)
      | \}}[ ](?:__packed[ ])?(?!__)(\w{{1,128}}+);
    """


_CPP_TYPE_WORDS = r"[\w \t*&:<>,~]{0,240}[ \t*&:~](?=[A-Za-z_])"
_DIRECTIVE = r"""
    <indent>\.\.[ ](?:\w{1,12}:)?
    (?: (?:function|method|class|exception|data|attribute|property|decorator|module|classmethod|staticmethod
          |abstractmethod|coroutinefunction|coroutinemethod|awaitablefunction|awaitablemethod|macro|type|member|var
          |struct|union|enum|enumerator|envvar|opcode|confval|pdbcommand)::[ ]++
        (?:[\w]{1,64}+[ *]++(?=\w)){0,6}([\w.]{1,128}+)
      | (?:option|cmdoption)::[ ]++(?:-\w(?:[ ][^,\n]{1,40})?,[ ])?([\w-]{1,128}+)
    )
"""
_TERM = r"-{0,2}+\w[\w.-]{0,127}+"
_LABELLED_TERM = rf"[`']?(?:--\[no-\])?({_TERM})(?:[`'=\[<*][^\n]{{0,80}}|[ ][^\w(\n][^\n]{{0,80}})?::[ ]?(?![^\n])"
_INDENTED_TERM = rf"(?<=\n\n)(?:``)?({_TERM})(?:``)?(?=(?:[ ][-:][ ]\w++)?\n[ \t]{{1,16}}+\S)"

_PATTERNS = {
    "c": _c_family(r"[\w \t*]{0,200}[ \t*](?=[A-Za-z_])(?!__(?:init|read_mostly|ro_after|maybe_unused)\w*+[ \t]*+=)"),
    "c++": rf"""{_c_family(_CPP_TYPE_WORDS)}
      | <indent>(?:{_C_TYPE}|(?!<statement>)(?=\w)(?>{_CPP_TYPE_WORDS})(?!<statement>)(\w{{1,128}}+)(?={_C_BODY}))
    """,
    "python": r"""
        <indent>(?:(?:async[ ])?def|class)[ ]++(<name>)(?=[ ]?[(:\[])
      | (<constant>)(?=[ ]*+(?::[^=\n]{1,120}+)?=[^=])
      | type[ ](<name>)(?=[ ]=|\[)
    """,
    "javascript": r"""
        <indent>(?:(?:export|default|declare|abstract|async)[ ]){0,4}
            (?:function[ *]++|(?:class|interface|(?:const[ ])?enum|namespace)[ ](?!extends\b)|type[ ](?=\w++[ ]?[=<]))
            (<name>)
      | (?:export[ ])?(?:const|let|var)[ ](<name>)(?=[ ]?[=:])(?![ ]?=[ ]?require\()
      | <indent>(?:(?:public|private|protected|static|async|override|readonly|get|set|const)[ ]){0,5}[*\#]?
            (?!<statement>|function\b)(<name>)
            (?=(?:<[^()\n]{1,80}>)?<parameters>(?::[^;{}\n]{1,120}+)?[ ]?\{
              |[ ]=[ ](?:async[ ])?(?:<parameters>(?::[^;={}\n]{1,120}+)?[ ]?=>|function\b))
    """,
    "go": r"""
        func[ ](?:\([^()\n]{1,200}+\)[ ])?(<name>)
      | (?:type|const|var)[ ](<name>)
      | \t([A-Z]\w{0,127}+)(?=(?:[ ]++[\w.]++)?[ ]++=[ ])
    """,
    "rust": r"""
        <indent>(?:pub(?:\([\w: ]{1,40}\))?[ ])?(?:(?:default|async|unsafe|const(?=[ ](?:fn|unsafe|async)\b)
            |extern(?:[ ]"\w++")?)[ ]){0,4}
        (?:(?:fn|struct|enum|union|trait|type|macro_rules!)[ ](<name>)|mod[ ](<name>)[ ]\{
          |(?:const|static(?:[ ]mut)?)[ ](<name>):)
    """,
    "java": r"""
        <indent>(?=[a-zA-Z@])
        (?:(?:public|private|protected|internal|static|final|abstract|sealed|partial|open|data|inner|override|virtual
            |async|suspend|inline|synchronized|readonly|default|operator|enum(?=[ ]class)|@\w++)[ ]){0,8}
        (?:(?:class|@?interface|enum|record|struct|object|trait|def|typealias|const[ ]val)[ ](<name>)
          |fun[ ](?:<[^()\n]{1,80}>[ ])?(?:[\w<>?]{1,80}+\.)?(<name>)
          |(?!<statement>)(?:<[^()\n]{1,80}>[ ])?(?:[\w.]{1,128}+(?:<[^()=\n]{1,120}>)?[\[\]?]{0,6}+[ ])?
            (?:(<name>)(?=(?:<[\w, ]{1,40}>)?<parameters>\s{0,40}+(?:(?:throws|where|:)[^;{}]{1,200}+)?(?:\{|=>))
              |(?<=\S[ ])(<constant>)(?=[ ]=[ ])))
    """,
    "ruby": r"""
        <indent>(?:(?:private[ ])?def[ ](?:self\.)?(<name>)|(?:class|module)[ ](?:\w++::){0,8}(<name>)
          |(<constant>)(?=[ ]*+=[^=~]))
    """,
    "shell": r"""
        <indent>(?:function[ ]++([\w:.-]{1,128}+)|([\w:.-]{1,128}+)[ ]?\(\)(?=\s{0,40}+[{(]))
      | (?:export[ ]|readonly[ ])?(<constant>)=
    """,
    "markdown": rf"`?({_TERM})`?(?=\n:[ \t])",
    "rst": f"{_DIRECTIVE}|{_INDENTED_TERM}",
    "asciidoc": _LABELLED_TERM,
    # In reST, "Example::" and a blank line open a literal block; in plain notes, "EXAMPLE" heads an indented one.
    "text": rf"{_DIRECTIVE}|(?![A-Z][a-z]++::\n\n){_LABELLED_TERM}|(?![A-Z][A-Za-z]*+\n|\d){_INDENTED_TERM}",
}


def definitions(text: bytes, name: str) -> list[tuple[int, bytes]]:
    """(offset, name) of each name that `text` defines, in order. `name` is the file's name, which picks the syntax."""
    matches = match_definitions(text, syntax_of(name))
    return [(match.start(match.lastindex or 0) - 1, match[match.lastindex or 0]) for match in matches]


def match_definitions(text: bytes, syntax: str) -> list[re.Match[bytes]]:
    """A match for each definition, in order. Its `start()` is the offset in `text` of the definition's line."""
    if syntax not in _PATTERNS:
        return []
    # Opening with a literal lets the search skip from line end to line end, so the first line is given one too.
    return list(_compiled(syntax).finditer(b"\n" + text))


@cache
def _compiled(syntax: str) -> re.Pattern[bytes]:
    pattern = _PATTERNS[syntax]
    for placeholder, fragment in _FRAGMENTS.items():
        pattern = pattern.replace(placeholder, fragment)
    return re.compile(rf"\n(?:{pattern})".encode(), re.VERBOSE)

"""The chunker's inner loops: they count a text's words and lines, and find its definitions and their extents.

A definition lasts until the next line of code that is indented no deeper, which holds in nearly every language.
"""

from tfidf_cli.analysis import definitions, scopes
from tfidf_cli.analysis.definitions import Grammar, Rules

BYTES_PER_WORD = 12  # caps a chunk whose text has few spaces
MIN_BYTE_CAP = 640  # leaves room to step around a long word or a hash, however small the size
BLOCK = 64  # bytes for each running count
MAX_SIGNATURE = 4000  # bytes that a pattern may look at
MAX_FALSE_HEREDOCS = 16  # each that never closes costs a search of the rest of the text
TAB, NEWLINE, SPACE, HASH, COLON, DOT, EQUALS, OPEN, CLOSE, BACKSLASH = b"\t\n #:.={}\\"
OPEN_BRACKET, CLOSE_BRACKET = b"[]"
DEF_START, FUN_START = int.from_bytes(b"def", "little"), int.from_bytes(b"fun", "little")
# The kinds of line. One that is CONTINUED starts within a string, or after a backslash.
BLANK, CODE, COMMENT, CONTINUED, DIRECTIVE = range(5)
_WORD_BYTES = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalnum() or chr(byte) in "_.-")

# These are bound here so that the compiled loops read them as C integers.
FUNCTION, TYPE, VALUE, MEMBER, EXTENSION, PACKAGE, TERM, OWNER = definitions.KINDS
REMARK, STRING, LONG_STRING, RAW_STRING, REGEX, HEREDOC = definitions.TOKENS
ROW, CLOSER = definitions.ROW, definitions.CLOSER
HEADS, DEFINES, MAX_SHARED, MAX_STEP = scopes.HEADS, scopes.DEFINES, scopes.MAX_SHARED, scopes.MAX_STEP


def _is_word(byte: int) -> bool:
    return 97 <= (byte | 32) <= 122 or 48 <= byte <= 57 or byte == 95 or byte > 127


def _is_one_of(byte: int, choices: bytes) -> bool:
    for choice in choices:  # noqa: SIM110 (a generator would not compile to a C loop)
        if choice == byte:
            return True
    return False


def _unspaced_end(text: bytes, low: int, high: int) -> int:
    """The last place in (low, high] that follows punctuation, or else lies between two characters."""
    if kept := text[low:high].rstrip(_WORD_BYTES):
        return low + len(kept)
    for stop in ("。".encode(), "，".encode(), "、".encode(), b".", b"-"):
        if (found := text.rfind(stop, low, high)) >= 0:
            return found + len(stop)
    while high > low + 1 and 0x80 <= text[high] < 0xC0:
        high -= 1
    return high


class Counts:
    """A text with running counts of its words and lines. A word is counted at the white space just before it."""

    def __init__(self, text: bytes) -> None:
        self.source, self.text, self.size = text, memoryview(text), len(text)
        self.blocks = (self.size - 1) // BLOCK + 1 if self.size else 1
        self.sums = memoryview(bytearray(8 * self.blocks)).cast("i")  # the words, then the line ends, before each block
        self._count()

    def _count(self) -> None:
        view, words, lines = self.text, 0, 0
        for block in range(1, self.blocks):
            start = (block - 1) * BLOCK
            for i in range(64):  # a literal count lets the C compiler use vector instructions
                words += (view[start + i] <= 32) & (view[start + i + 1] > 32)
                lines += view[start + i] == 10
            self.sums[2 * block], self.sums[2 * block + 1] = words, lines

    def words_before(self, offset: int) -> int:
        """Count the words that start before `offset`, leaving out one at the text's very start."""
        block = max(offset - 1, 0) // BLOCK
        count = self.sums[2 * block]
        for i in range(block * BLOCK, offset - 1):
            count += (self.text[i] <= SPACE) & (self.text[i + 1] > SPACE)
        return count

    def lines_before(self, offset: int) -> int:
        block = max(offset - 1, 0) // BLOCK
        count = self.sums[2 * block + 1]
        for i in range(block * BLOCK, offset):
            count += self.text[i] == NEWLINE
        return count

    def word_start(self, number: int) -> int:
        """Return the offset of the word that has `number` counted words before it."""
        low, high = 0, self.blocks
        while high - low > 1:
            middle = (low + high) // 2
            if self.sums[2 * middle] <= number:
                low = middle
            else:
                high = middle
        count = self.sums[2 * low]
        for i in range(low * BLOCK, self.size - 1):
            count += (self.text[i] <= SPACE) & (self.text[i + 1] > SPACE)
            if count > number:
                return i + 1
        return self.size

    def chunk_end(self, start: int, limit: int, size: int) -> int:
        """Return the best place to end a chunk of about `size` words, in a section that ends at `limit`."""
        slack, cap = size // 4, max(BYTES_PER_WORD * size, MIN_BYTE_CAP)
        mid_word = start < self.size and self.text[start] > SPACE and (start == 0 or self.text[start - 1] > SPACE)
        first_word = self.words_before(start) - mid_word
        last_word = self.words_before(limit)

        # The cut falls in (low, high], near `target`, and leaves enough behind for a chunk of some worth.
        low = target = high = limit
        if last_word - first_word > size + slack:
            furthest = min(first_word + size + slack, last_word - 1 - slack)
            low, high = self.word_start(first_word + (size + 1) // 2) - 1, self.word_start(furthest)
            target = self.word_start(min(first_word + size, furthest))
        if high - start > cap:
            high = min(start + cap, limit - cap // 4)
            low, target = min(low, start + cap // 2), min(target, high)
        elif high == limit:
            return limit

        found = self.boundary(low, high)
        if found:
            return found
        for gap in (b"\n\n", b"\n"):
            found = self.source.rfind(gap, max(start, low - len(gap) + 1), target)
            if found < 0:
                found = self.source.find(gap, max(start, target - len(gap)), high)
            if found >= 0:
                return found + len(gap)
        word = self.words_before(min(target + 1, self.size)) - 1
        if word >= 0 and self.word_start(word) > low:
            return self.word_start(word)
        return _unspaced_end(self.source, low, target)

    def boundary(self, low: int, high: int) -> int:
        """Return 0, since text with no grammar has no definition to cut at."""
        return 0

    def describe(self, start: int, end: int) -> tuple[str, bytes, bytes]:
        return "", b"", b""


class Structure(Counts):
    """A text's lines and definitions. Lines count from 1, and line 0 stands for the file around them all."""

    def __init__(self, text: bytes, grammar: Grammar) -> None:
        Counts.__init__(self, text)
        self.grammar = grammar
        self.rows, self.tokens, self.openers = grammar.rows, grammar.tokens, grammar.openers
        self.is_flat, self.has_directives = grammar.is_flat, grammar.has_directives
        self.count = self.lines_before(self.size) + 1
        self.false_heredocs = 0
        self._allocate()
        self._split_lines()
        if grammar.is_prose:
            self._find_terms()
        else:
            self._find_definitions()

    def _allocate(self) -> None:
        room = self.count + 2
        table = memoryview(bytearray(48 * room)).cast("i")
        self.starts, self.indents, self.kinds = table[:room], table[room : 2 * room], table[2 * room : 3 * room]
        self.firsts = table[3 * room : 4 * room]  # the offset of each line's first visible byte
        self.headings = table[4 * room : 5 * room]  # the line of the innermost definition that each line belongs to
        # These have values only for a line that defines something.
        self.defined = table[5 * room : 6 * room]  # the kind of definition
        self.parents = table[6 * room : 7 * room]  # the line of the definition around it
        self.body_indents = table[7 * room : 8 * room]  # the least indent within it
        self.names = table[8 * room :]  # four offsets a line: the start and end of its name, then of its owner
        self.label, self.label_size = bytearray(512), 0  # of the record's last entry
        self.output, self.written = bytearray(1024), 0

    def boundary(self, low: int, high: int) -> int:
        """Return the last start of a definition in (low, high], an unindented one if possible, or 0 if none is."""
        nested = 0
        for line in range(self.lines_before(high) + 1, self.lines_before(low) + 1, -1):
            heading = self.headings[line]
            opens = heading >= line and self.headings[line - 1] != heading and self._byte(self.firsts[line]) != CLOSE
            if opens or self.defined[line] == TERM:
                if self.indents[line] == 0:
                    return self.starts[line]
                nested = nested or self.starts[line]
        return nested

    def describe(self, start: int, end: int) -> tuple[str, bytes, bytes]:
        """Return the heading, the defined names and the record of scopes of the chunk from `start` to `end`."""
        first, last = self.lines_before(start) + 1, self.lines_before(max(end - 1, start)) + 1
        line = first
        while line < last and self.kinds[line] == BLANK:
            line += 1
        heading = self.headings[line]
        title = self.source[self.names[4 * heading] : self.names[4 * heading + 1]].decode("utf-8", "ignore")
        recorded, self.label_size = first, 0
        for line in range(first, last + 1):
            flags, subject = 0, self.headings[line]
            if subject != heading and self.kinds[line] != BLANK:
                flags, heading = HEADS, subject
            if self._defines_within(line, start, end):
                flags, subject = flags | DEFINES, line
            if flags:
                while line - recorded > MAX_STEP:
                    self._record(MAX_STEP, 0, 0)
                    recorded += MAX_STEP
                self._record(line - recorded, flags, subject)
                recorded = line
        record = self._take()
        for line in range(first, last + 1):
            if self._defines_within(line, start, end):
                self._list_names(line)
        self.written = max(self.written - 1, 0)  # the last space
        return title, self._take(), record

    def _defines_within(self, line: int, start: int, end: int) -> bool:
        kind = self.defined[line]
        return kind != 0 and kind != EXTENSION and kind != PACKAGE and start <= self.names[4 * line] < end

    def _list_names(self, line: int) -> None:
        """Write a definition's names. A field or a declared method has only its qualified one."""
        at = 4 * line
        if self.defined[line] != MEMBER:
            self._copy(self.names[at], self.names[at + 1], SPACE)
        if self.names[at + 3]:
            self._copy(self.names[at + 2], self.names[at + 3], DOT)
            self._copy(self.names[at], self.names[at + 1], SPACE)

    def _copy(self, start: int, end: int, ending: int) -> None:
        self._reserve(end - start + 1)
        for i in range(start, end):
            self._write(self.text[i])
        self._write(ending)

    def _reserve(self, size: int) -> None:
        while self.written + size > len(self.output):
            self.output = self.output * 2

    def _write(self, byte: int) -> None:
        self.output[self.written] = byte
        self.written += 1

    def _take(self) -> bytes:
        size, self.written = self.written, 0
        return bytes(self.output[:size]) if size else b""

    def _record(self, step: int, flags: int, line: int) -> None:
        """Write an entry, in the form that `scopes` reads, whose label is that of the definition on `line`."""
        start, owner = self.names[4 * line], self.names[4 * line + 2]
        length = size = self.names[4 * line + 1] - start
        if flags & DEFINES and self.names[4 * line + 3]:
            size += 1 + self.names[4 * line + 3] - owner
        shared = 0
        size = min(size, len(self.label))
        for i in range(size):
            byte = self.text[start + i] if i < length else SPACE if i == length else self.text[owner + i - length - 1]
            shared += shared == i and i < self.label_size and i < MAX_SHARED and self.label[i] == byte
            self.label[i] = byte
        self.label_size = size
        self._reserve(size + 3)
        self._write(step)
        self._write(flags | shared)
        for i in range(shared, size):
            self._write(self.label[i])
        self._write(NEWLINE)

    def _byte(self, offset: int) -> int:
        return self.text[offset] if 0 <= offset < self.size else NEWLINE

    def _word_end(self, offset: int) -> int:
        while offset < self.size and _is_word(self.text[offset]):
            offset += 1
        return offset

    def _skip_spaces(self, offset: int) -> int:
        while self._byte(offset) == SPACE or self._byte(offset) == TAB:
            offset += 1
        return offset

    def _split_lines(self) -> None:
        """Note each line's start, indent and kind, reading just enough to tell comments and strings from code."""
        text, rows, size = self.text, self.rows, self.size
        i = token_end = 0
        token_kind = CONTINUED
        for line in range(1, self.count + 1):
            self.starts[line], indent = i, 0
            kind = token_kind if i < token_end else CODE
            while i < size and (text[i] == SPACE or text[i] == TAB):
                indent += 1 if text[i] == SPACE else 8 - indent % 8
                i += 1
            first = self.firsts[line] = i
            if kind == CODE and self._byte(i) == NEWLINE:
                kind = BLANK
            elif kind == CODE and self.has_directives and text[i] == HASH:
                kind = DIRECTIVE
            while True:
                while i < size and not rows[text[i]]:
                    i += 1
                if i >= size or text[i] == NEWLINE:
                    break
                if i >= token_end:
                    row = self._token_at(i)
                    if row:
                        token_end, token_kind = self._token_end(i, row), CONTINUED
                        if i == first and self.tokens[row] == REMARK:
                            kind = token_kind = COMMENT
                        if self.tokens[row + CLOSER] == NEWLINE:  # a comment that ends with the line
                            i = token_end - 1 - (text[token_end - 1] == NEWLINE)
                    elif text[i] == BACKSLASH:
                        token_end, token_kind = i + 2 + (self._byte(i + 1) == NEWLINE), CONTINUED
                i += 1
            self.indents[line], self.kinds[line] = indent, kind
            i += 1

    def _token_at(self, offset: int) -> int:
        """Return the place in `tokens` of the comment or string that opens at `offset`, or 0 if none does."""
        row = self.rows[self.text[offset]] * ROW
        while self.tokens[row + 1] == self.text[offset]:
            if self._marker_end(offset, row + 1):
                before = self._byte(offset - 1 - (self._byte(offset - 1) == SPACE))
                divides = self.tokens[row] == REGEX and not _is_one_of(before, b"(,=:[!&|?~\n\t ")
                assigns = self.text[offset] == EQUALS and self._byte(offset - 1) != NEWLINE  # as opposed to =begin
                return 0 if divides or assigns else row
            row += ROW
        return 0

    def _marker_end(self, offset: int, marker: int) -> int:
        """Return the end of the NUL-terminated marker of `tokens` if the text has it at `offset`, or else 0."""
        while self.tokens[marker]:
            if offset >= self.size or self.text[offset] != self.tokens[marker]:
                return 0
            offset, marker = offset + 1, marker + 1
        return offset

    def _token_end(self, start: int, row: int) -> int:
        token, closer = self.tokens[row], self.tokens[row + CLOSER]
        if token == HEREDOC:
            i = definitions.heredoc_end(self.source, start) if self.false_heredocs < MAX_FALSE_HEREDOCS else 0
            self.false_heredocs += i < 0
            return max(i, start + 2)
        escapes = token != REMARK and token != RAW_STRING
        i = self._marker_end(start, row + 1)
        while i < self.size:
            byte = self.text[i]
            if byte == closer and self._marker_end(i, row + CLOSER):
                return self._marker_end(i, row + CLOSER)
            if escapes:
                if byte == NEWLINE and token != LONG_STRING:
                    return i
                if byte == BACKSLASH:
                    i += 1
                elif byte == OPEN_BRACKET and token == REGEX:  # a slash in a class of characters closes nothing
                    while self._byte(i + 1) != CLOSE_BRACKET and self._byte(i + 1) != NEWLINE:
                        i += 1
            i += 1
        return self.size

    def _find_terms(self) -> None:
        """Find the terms that a manual defines: in a directive, before "::" or before an indented or marked line."""
        for line in range(1, self.count + 1):
            first, following = self.firsts[line], self.starts[line + 1] or self.size + 1
            is_labelled = self._byte(following - 2 - (self._byte(following - 2) == SPACE)) == COLON
            is_explained = self._byte(following) == COLON or (self.indents[line + 1] and self.kinds[line - 1] == BLANK)
            if self._byte(first) == DOT or (self.indents[line] == 0 and (is_labelled or is_explained)):
                self._match(line, self.grammar.outer, 0)

    def _find_definitions(self) -> None:
        """Match the lines that could define something, and give every line its heading."""
        outer, inner, local = self.grammar.outer, self.grammar.inner, self.grammar.local
        scope = package = 0
        waiting = 1  # the first line with no heading yet: a comment's depends on the code that follows it
        lead = lead_indent = 0  # the first of the comments and decorators just above, which go with a definition
        for line in range(1, self.count + 1):
            kind, indent, first = self.kinds[line], self.indents[line], self._byte(self.firsts[line])
            if kind == BLANK:
                lead = 0
                continue
            if kind == COMMENT:
                if not lead:
                    lead, lead_indent = line, indent
                continue
            if kind == CONTINUED:
                self.headings[line], waiting = self.headings[line - 1], line + 1
                continue

            found = continues = False
            if kind == DIRECTIVE:
                found = self._match_macro(line)
            elif not (self.is_flat and self._is_label(line, scope)):
                while scope and indent < self.indents[scope]:
                    scope = self.parents[scope]
                if scope and indent == self.indents[scope]:
                    continues = self._continues(line)
                    scope = scope if continues else self.parents[scope]
                holds_members = self.defined[scope] == TYPE or self.defined[scope] == EXTENSION
                if continues:  # as in "} name;", which ends a C typedef
                    found = holds_members and self.has_directives and self._match(line, outer, 0)
                elif not (_is_word(first) or _is_one_of(first, self.openers)):
                    pass
                elif holds_members and indent <= self.body_indents[scope]:
                    self.body_indents[scope] = indent
                    found = self._match(line, inner, scope)
                elif indent == 0:
                    found = self._match(line, outer, package)
                elif not (self.is_flat and scope and not holds_members) and self._may_define(line):
                    found = self._match(line, local, 0 if self.defined[scope] == FUNCTION else scope)

            if found and self.defined[line] == PACKAGE:
                package, found = line, False
            for above in range(waiting, line + 1):
                self.headings[above] = scope
            waiting = line + 1
            if continues and self.is_flat and first == CLOSE and self._byte(self.starts[line + 1] - 2) != OPEN:
                scope = self.parents[scope]  # C++ is often indented unevenly within a namespace
            if found:
                for above in range(lead if lead and not continues else line, line + 1):
                    self.headings[above] = line
                if kind == CODE and not continues:
                    self.parents[line], self.body_indents[line], scope = scope, MAX_SIGNATURE, line
                lead = 0
            elif kind == CODE and self._leads(line):
                if not lead or indent < lead_indent:
                    lead, lead_indent = line, indent
            elif lead and not (self.kinds[line - 1] != COMMENT and (indent > lead_indent or _is_one_of(first, b")]}"))):
                lead = 0

    def _is_label(self, line: int, scope: int) -> bool:
        """Tell whether a line is a label, such as "out:" or "public:", whose indent would mislead."""
        if self.defined[scope] != TYPE and self.indents[line] > self.indents[scope]:
            return False
        end = self._word_end(self.firsts[line])
        return end > self.firsts[line] and self._byte(end) == COLON and self._byte(end + 1) != COLON

    def _continues(self, line: int) -> bool:
        """Tell whether a line belongs to the definition above it although it has the same indent."""
        start = self.firsts[line]
        if not _is_word(self.text[start]):
            return _is_one_of(self.text[start], b"{}])>|")
        end = self._word_end(start)
        return end - start < 10 and self._byte(end) != SPACE and self.source[start:end] in definitions.CONTINUATIONS

    def _may_define(self, line: int) -> bool:
        """Tell whether a line within a block opens another, or starts as "def" and "function" do."""
        start = self.firsts[line]
        if self.text[start] | self._byte(start + 1) << 8 | self._byte(start + 2) << 16 in (DEF_START, FUN_START):
            return True
        below = line + 1
        while below < self.count and self.kinds[below] == BLANK:
            below += 1
        return self.indents[below] > self.indents[line] or self._byte(self.firsts[below]) == OPEN

    def _leads(self, line: int) -> bool:
        """Tell whether a line is a decorator, an attribute or, in C, a return type or template on a line of its own."""
        first, last = self.text[self.firsts[line]], self._byte(self.starts[line + 1] - 2)
        if _is_one_of(first, b"@[#"):
            return True
        return self.has_directives and _is_word(first) and (_is_word(last) or _is_one_of(last, b"*&>"))

    def _match_macro(self, line: int) -> bool:
        """Note a #define. Some source trees have millions, which is too many for a regular expression."""
        start = self._skip_spaces(self.firsts[line] + 1)
        for byte in b"define":
            if self._byte(start) != byte:
                return False
            start += 1
        name = self._skip_spaces(start)
        end = self._word_end(name)
        if name == start or not 0 < end - name <= 200:
            return False
        self.defined[line], self.names[4 * line], self.names[4 * line + 1] = VALUE, name, end
        return True

    def _match(self, line: int, rules: Rules, owner: int) -> bool:
        """Note the definition on a line, if it has one. `owner` is the line of the definition that would own it."""
        match_at, kinds = rules
        match = match_at(self.source, self.firsts[line], self.firsts[line] + MAX_SIGNATURE)
        if match is None or match.lastindex is None:
            return False
        group, at = match.lastindex, 4 * line
        self.defined[line] = kinds[group]
        self.names[at], self.names[at + 1] = match.span(group)
        if self.names[at] == self.names[at + 1]:  # a block with no name, such as Ruby's "class << self"
            self.names[at], self.names[at + 1] = self.names[4 * owner], self.names[4 * owner + 1]
            if self.defined[owner] == PACKAGE:
                self.names[at] = self.names[at + 1]
        elif kinds[group - 1] == OWNER and match.start(group - 1) >= 0:
            self.names[at + 2], self.names[at + 3] = match.span(group - 1)
        elif self.names[4 * owner] < self.names[4 * owner + 1]:
            self.names[at + 2], self.names[at + 3] = self.names[4 * owner], self.names[4 * owner + 1]
        elif self.defined[line] == MEMBER:  # of a group with no name, such as Go's "const ("
            self.defined[line] = VALUE
        return True

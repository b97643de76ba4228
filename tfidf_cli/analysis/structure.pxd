import cython

ctypedef Py_ssize_t index
ctypedef const unsigned char[::1] byte_view

cdef index BYTES_PER_WORD, BLOCK, MAX_SIGNATURE, MAX_FALSE_HEREDOCS, ROW, CLOSER
cdef int TAB, NEWLINE, SPACE, HASH, COLON, DOT, EQUALS, OPEN, CLOSE, BACKSLASH, DEF_START, FUN_START
cdef int OPEN_BRACKET, CLOSE_BRACKET, BLANK, CODE, COMMENT, CONTINUED, DIRECTIVE
cdef int FUNCTION, TYPE, VALUE, MEMBER, EXTENSION, PACKAGE, TERM, OWNER
cdef int REMARK, STRING, LONG_STRING, RAW_STRING, REGEX, HEREDOC, HEADS, DEFINES, MAX_SHARED, MAX_STEP

cdef bint _is_word(int byte) noexcept
@cython.locals(choice=cython.uchar)
cdef bint _is_one_of(int byte, bytes choices) noexcept

cdef class Counts:
    cdef bytes source
    cdef byte_view text
    cdef index size, blocks
    cdef int[::1] sums

    @cython.locals(view=byte_view, words=int, lines=int, block=index, start=index, i=index)
    cdef void _count(self) noexcept
    @cython.locals(block=index, count=int, i=index)
    cpdef index words_before(self, index offset) noexcept
    @cython.locals(block=index, count=int, i=index)
    cpdef index lines_before(self, index offset) noexcept
    @cython.locals(low=index, high=index, middle=index, count=index, i=index)
    cpdef index word_start(self, index number) noexcept
    @cython.locals(slack=index, cap=index, first_word=index, last_word=index, low=index, target=index, high=index,
                   furthest=index, found=index, word=index, gap=bytes, mid_word=bint)
    cpdef index chunk_end(self, index start, index limit, index size) except -1
    cdef index boundary(self, index low, index high) noexcept
    cpdef tuple describe(self, index start, index end)

cdef class Structure(Counts):
    cdef bytes openers
    cdef object grammar
    cdef byte_view rows, tokens
    cdef bint is_flat, has_directives
    cdef index count, label_size, written, false_heredocs
    cdef int[::1] starts, indents, kinds, firsts, headings, defined, parents, body_indents, names
    cdef bytearray label, output

    @cython.locals(room=index, table=cython.int[::1])
    @cython.final
    cdef _allocate(self)
    @cython.locals(nested=index, line=index, heading=index, opens=bint)
    cdef index boundary(self, index low, index high) noexcept
    @cython.locals(first=index, last=index, line=index, heading=index, recorded=index, flags=int, subject=index)
    cpdef tuple describe(self, index start, index end)
    @cython.locals(kind=int)
    @cython.final
    cdef inline bint _defines_within(self, index line, index start, index end) noexcept
    @cython.locals(at=index)
    @cython.final
    cdef void _list_names(self, index line)
    @cython.locals(i=index)
    @cython.final
    cdef void _copy(self, index start, index end, unsigned char ending)
    @cython.final
    cdef inline _reserve(self, index size)
    @cython.final
    cdef inline void _write(self, unsigned char byte) noexcept
    @cython.locals(size=index)
    @cython.final
    cdef bytes _take(self)
    @cython.locals(start=index, owner=index, length=index, size=index, shared=int, i=index, byte=cython.uchar)
    @cython.final
    cdef void _record(self, int step, int flags, index line)
    @cython.final
    cdef inline int _byte(self, index offset) noexcept
    @cython.final
    cdef inline index _word_end(self, index offset) noexcept
    @cython.final
    cdef inline index _skip_spaces(self, index offset) noexcept
    @cython.locals(text=byte_view, rows=byte_view, size=index, i=index, token_end=index, token_kind=int, line=index,
                   indent=int, kind=int, first=index, row=index)
    @cython.final
    cdef _split_lines(self)
    @cython.locals(row=index, before=int, divides=bint, assigns=bint)
    @cython.final
    cdef index _token_at(self, index offset) noexcept
    @cython.final
    cdef inline index _marker_end(self, index offset, index marker) noexcept
    @cython.locals(token=int, closer=int, escapes=bint, i=index, byte=int)
    @cython.final
    cdef index _token_end(self, index start, index row) except -1
    @cython.locals(line=index, first=index, following=index, is_labelled=bint, is_explained=bint)
    @cython.final
    cdef _find_terms(self)
    @cython.locals(scope=index, package=index, waiting=index, lead=index, lead_indent=int, line=index, kind=int,
                   indent=int, first=int, found=bint, continues=bint, holds_members=bint, above=index)
    @cython.final
    cdef _find_definitions(self)
    @cython.locals(end=index)
    @cython.final
    cdef bint _is_label(self, index line, index scope) noexcept
    @cython.locals(start=index, end=index)
    @cython.final
    cdef bint _continues(self, index line) except -1
    @cython.locals(start=index, below=index)
    @cython.final
    cdef bint _may_define(self, index line) noexcept
    @cython.locals(first=int, last=int)
    @cython.final
    cdef bint _leads(self, index line) noexcept
    @cython.locals(start=index, name=index, end=index, byte=cython.uchar)
    @cython.final
    cdef bint _match_macro(self, index line) noexcept
    @cython.locals(group=index, at=index, kinds=bytes)
    @cython.final
    cdef bint _match(self, index line, tuple rules, index owner) except -1

import cython

cdef bytes TRIE
cdef int ROOT, TITLE, BLOCK, INLINE, UNSEEN, LITERAL, RUBY_TEXT, RUBY_BASE, IMAGE
cdef unsigned char LESS, GREATER, SLASH, EQUALS, BANG, QUESTION, QUOTE, APOSTROPHE, SPACE, NEWLINE, OPEN, CLOSE

@cython.locals(
    buffer=bytearray, text=cython.p_uchar, source=cython.p_uchar, trie=cython.p_uchar, row=cython.int, kind=cython.int,
    size=cython.Py_ssize_t, at=cython.Py_ssize_t, length=cython.Py_ssize_t, start=cython.Py_ssize_t,
    name_end=cython.Py_ssize_t, end=cython.Py_ssize_t, shown_from=cython.Py_ssize_t, shown_to=cython.Py_ssize_t,
    in_ruby_text=cython.bint, closes=cython.bint,
)
cpdef tuple strip_tags(bytes markup, bint is_last)

@cython.locals(source=cython.p_uchar, size=cython.Py_ssize_t, quote=cython.uchar)
cdef Py_ssize_t _tag_end(bytes markup, Py_ssize_t at)

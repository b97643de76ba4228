import cython

ctypedef unsigned long long u64
ctypedef const unsigned char* text_t

cdef int COMMA, DASH, DIGIT, DOT, EMOJI, LOWER, OTHER, TRAILING, UNDERSCORE, UNSPACED, UPPER, WIDE, _ALNUM
cdef int _ATOM, _PART, _COMPOUND, _EMOJI, _MAX_WORD, _MAX_UNIT, _MAX_ENTRIES, _FIRST_SHARED
cdef u64 _MASK, _FNV_BASIS, _FNV_PRIME, _MIXER
cdef unsigned short[256] _CLASSES
cdef unsigned char[256] _LOWERED

cdef u64 _key(u64 digest) noexcept
@cython.locals(digest=u64, i=Py_ssize_t)
cdef u64 _digest(text_t text, Py_ssize_t start, Py_ssize_t stop) noexcept
cpdef u64 key_between(text_t text, Py_ssize_t start, Py_ssize_t stop) noexcept
cpdef u64 key_of(bytes term)
@cython.locals(classes=int, i=Py_ssize_t)
cdef bint _is_own_term(text_t text, Py_ssize_t start, Py_ssize_t stop) noexcept

@cython.final
cdef class Tokenizer:
    cdef object _analyze
    cdef bint _analyzes_all
    cdef text_t _text
    cdef Py_ssize_t _stop, _width
    cdef unsigned short[::1] _wide_classes
    cdef readonly Py_ssize_t token_count, entry_count
    cdef readonly unsigned int[::1] tokens, starts, stops, offsets, forms, terms, second_terms
    cdef readonly u64[::1] keys
    cdef readonly unsigned char[::1] codes, letters
    cdef unsigned int[::1] _slots
    cdef u64[::1] _token_keys
    cdef u64 _fetched
    cdef readonly list analyzed_forms

    @cython.locals(i=Py_ssize_t, previous=Py_ssize_t, previous_stop=Py_ssize_t, end=Py_ssize_t, kind=int)
    cpdef Py_ssize_t scan(self, bytes text, Py_ssize_t start, Py_ssize_t stop) except -1
    cpdef int entry_of(self, bytes text) except -1
    cpdef str text_of(self, Py_ssize_t entry)
    cdef inline int _class_at(self, Py_ssize_t i) except -1
    @cython.locals(lead=int, width=int, code_point=int, j=Py_ssize_t)
    cdef int _wide_class_at(self, Py_ssize_t i) except -1
    @cython.locals(i=Py_ssize_t, link=Py_ssize_t, following=Py_ssize_t, has_dash=bint, joiner=int)
    cdef inline Py_ssize_t _chain(self, Py_ssize_t start) except -1
    @cython.locals(text=text_t, sign=int, end=Py_ssize_t)
    cdef inline Py_ssize_t _after_chain(self, Py_ssize_t start, Py_ssize_t i) except -1
    @cython.locals(i=Py_ssize_t, first_token=Py_ssize_t, has_underscore=bint, kind=int)
    cdef inline Py_ssize_t _name(self, Py_ssize_t start) except -1
    @cython.locals(text=text_t, stop=Py_ssize_t, i=Py_ssize_t, digest=u64, classes=int, kind=int, first=int)
    cdef inline Py_ssize_t _atom(self, Py_ssize_t start) except -1
    @cython.locals(text=text_t, unit=Py_ssize_t, i=Py_ssize_t)
    cdef void _number_and_unit(self, Py_ssize_t start, Py_ssize_t stop)
    @cython.locals(text=text_t, hump=Py_ssize_t, capitals=Py_ssize_t, i=Py_ssize_t, before=int, opens_word=bint)
    cdef void _humps(self, Py_ssize_t start, Py_ssize_t stop)
    @cython.locals(i=Py_ssize_t)
    cdef bint _are_digits(self, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(is_comma=bint)
    cdef bint _is_group(self, Py_ssize_t i) except -1
    @cython.locals(is_placed=bint)
    cdef bint _is_time_mark(self, Py_ssize_t i) except -1
    cdef void _emit_slice(self, Py_ssize_t start, Py_ssize_t stop, int kind)
    cdef void _grow_tokens(self, Py_ssize_t capacity)
    @cython.locals(mask=Py_ssize_t, fetched=u64, kept=Py_ssize_t, i=Py_ssize_t, held=cython.uint, start=Py_ssize_t, stop=Py_ssize_t, kind=int, entry=int)
    cdef void _look_up_tokens(self)
    @cython.locals(count=Py_ssize_t)
    cdef inline void _emit(self, Py_ssize_t start, Py_ssize_t stop, u64 key, int kind)
    @cython.locals(form=int, term=int, second_term=int, stem=int, form_text=str, term_text=str, second_text=str)
    cdef void _learn(self, int entry, Py_ssize_t start, Py_ssize_t stop)
    @cython.locals(mask=Py_ssize_t, tag=cython.uint, slot=Py_ssize_t, held=cython.uint)
    cdef inline int _entry(self, text_t text, Py_ssize_t start, Py_ssize_t stop, u64 key) except -1
    @cython.locals(entry=int, offset=Py_ssize_t, i=Py_ssize_t)
    cdef int _add_entry(self, text_t text, Py_ssize_t start, Py_ssize_t stop, u64 key, Py_ssize_t slot) except -1
    @cython.locals(entry=Py_ssize_t, slot=Py_ssize_t)
    cdef void _grow(self, Py_ssize_t capacity)

import cython

from tfidf_cli.analysis.tokenizer cimport Tokenizer, u64

ctypedef unsigned int u32

@cython.final
cdef class Inverter:
    cdef Tokenizer _tokenizer
    cdef u32[::1] _tfs, _postings
    cdef unsigned char[::1] _sketch
    cdef dict _large_tfs
    cdef list _chunks, _chunk_ends
    cdef Py_ssize_t _chunk_start
    cdef readonly Py_ssize_t posting_count, sketch_size, length, distinct, max_tf

    @cython.locals(tokenizer=Tokenizer, count=Py_ssize_t, size=Py_ssize_t, i=Py_ssize_t, word=u32)
    cpdef void add_text(self, bytes text, Py_ssize_t start, Py_ssize_t stop)
    cpdef void add_term(self, u32 term)
    @cython.locals(length=Py_ssize_t, max_tf=u32, i=Py_ssize_t, term=u32, tf=u32)
    cpdef void end_chunk(self, Py_ssize_t chunk)
    @cython.locals(
        cursors=u32[::1], i=Py_ssize_t, chunks=cython.ushort[::1], tfs=cython.uchar[::1], start=Py_ssize_t,
        stop=Py_ssize_t, chunk=cython.ushort, posting=u32, place=u64,
    )
    cpdef dict columns(self, str field)
    cdef inline void _count(self, u32 term) noexcept
    cdef void _reserve(self, Py_ssize_t count)
    @cython.locals(
        keys=u64[::1], doc_freqs=u32[::1], entry_count=Py_ssize_t, count=Py_ssize_t, term=Py_ssize_t, shift=int,
        places=u32[::1], terms=u32[::1], i=Py_ssize_t, j=Py_ssize_t,
    )
    cdef u32[::1] _sorted_terms(self)
    @cython.locals(
        keys=u64[::1], cursors=u32[::1], shift=int, entries=u64[::1], buckets=u32[::1], place=u32, i=Py_ssize_t,
        key=u64, doc_freq=u32,
    )
    cdef tuple _dictionary(self, u32[::1] terms)

@cython.locals(
    lists=cython.ushort[::1], offsets=u32[::1], text=cython.uchar[::1], word=Py_ssize_t, form=Py_ssize_t,
    start=Py_ssize_t, stop=Py_ssize_t, place=Py_ssize_t, i=Py_ssize_t,
)
cpdef tuple word_lists(Tokenizer tokenizer)

import cython

from tfidf_cli.segment.postings cimport FieldReader, u64
from tfidf_cli.store.numbering cimport Numbering, u32

@cython.final
cdef class Vocabulary:
    cdef int _shift
    cdef readonly u64[::1] keys
    cdef readonly u32[::1] doc_freqs
    cdef readonly Py_ssize_t term_count

    cpdef u32 doc_freq(self, u64 key)
    @cython.locals(found=u32[::1], i=Py_ssize_t)
    cpdef doc_freqs_of(self, const u64[::1] keys)
    @cython.locals(mask=Py_ssize_t, slot=Py_ssize_t)
    cdef inline Py_ssize_t _slot(self, u64 key) except -1
    @cython.locals(keys=u64[::1], starts=u32[::1], i=Py_ssize_t, doc_freq=u32, place=Py_ssize_t, slot=Py_ssize_t)
    cdef void _add(self, Numbering numbering, FieldReader reader, Py_ssize_t base, bint has_deletions)

import cython

from tfidf_cli.segment.postings cimport FieldReader
from tfidf_cli.store.numbering cimport Numbering, u32

cdef int WINDOW_BITS
cdef u32 _LOW_HALF
cdef u32[::1] _NO_RUNS

@cython.final
cdef class Postings:
    cdef readonly Numbering numbering
    cdef list readers
    cdef readonly object key
    cdef u32[::1] runs
    cdef readonly long long doc_freq, occurrences
    cdef readonly Py_ssize_t run_count

    cpdef Py_ssize_t tf_at(self, Py_ssize_t chunk) except -1
    @cython.locals(
        numbering=Numbering, run=Py_ssize_t, high=Py_ssize_t, total=Py_ssize_t, middle=Py_ssize_t, chunk=Py_ssize_t, base=Py_ssize_t,
        reader=FieldReader, place=Py_ssize_t,
    )
    cpdef Py_ssize_t tf_between(self, Py_ssize_t first, Py_ssize_t stop) except -1
    cdef FieldReader reader_of(self, Py_ssize_t run)
    @cython.locals(
        chunks=u32[::1], tfs=u32[::1], count=Py_ssize_t, numbering=Numbering, run=Py_ssize_t, reader=FieldReader,
        base=Py_ssize_t, place=Py_ssize_t, chunk=Py_ssize_t,
    )
    cpdef tuple arrays(self)
    @cython.locals(numbering=Numbering, mask="const unsigned char[::1]", chunks=u32[::1], found=list, i=Py_ssize_t)
    cpdef list chunks_in(self, bytes documents)
    @cython.locals(
        numbering=Numbering, marks=cython.uchar[::1], run=Py_ssize_t, reader=FieldReader, base=Py_ssize_t,
        place=Py_ssize_t, row=Py_ssize_t,
    )
    cpdef void mark_documents(self, bytearray mask)
    @cython.locals(found=list, most_runs=Py_ssize_t, reader=FieldReader, packed=cython.ulonglong, segment=Py_ssize_t)
    cdef void _read(self, unsigned long long key)
    @cython.locals(
        numbering=Numbering, reader=FieldReader, occurrences=u32, large=u32, place=Py_ssize_t, base=Py_ssize_t,
        is_live=cython.longlong, first_window=Py_ssize_t, window=Py_ssize_t, at=Py_ssize_t,
    )
    cdef void _add_segment(self, Py_ssize_t segment, Py_ssize_t start, Py_ssize_t stop)

import cython

ctypedef unsigned int u32

cdef int WINDOW_BITS
cdef long long _LONGEST

@cython.final
cdef class Numbering:
    cdef readonly list chunk_bases, row_bases, window_bases, has_deletions
    cdef readonly dict split_documents
    cdef readonly bint is_unchunked
    cdef readonly Py_ssize_t chunk_slots, row_slots, window_count
    cdef readonly long long chunk_count, document_count, total_length, total_title_length
    cdef readonly const u32[::1] lengths, title_lengths
    cdef readonly const unsigned char[::1] roles
    cdef readonly u32[::1] rows, first_chunks, documents, document_lengths, window_starts
    cdef readonly unsigned char[::1] live

    @cython.locals(row=Py_ssize_t)
    cdef void _delete(self, segment, Py_ssize_t base, deleted)
    cdef Py_ssize_t window_of(self, Py_ssize_t chunk, Py_ssize_t near) except -1
    cpdef Py_ssize_t document_of(self, Py_ssize_t chunk) except -1
    @cython.locals(
        firsts="const unsigned short[::1]", row_count=Py_ssize_t, chunk_count=Py_ssize_t, row=Py_ssize_t, start=Py_ssize_t,
        stop=Py_ssize_t, chunk=Py_ssize_t, window=Py_ssize_t,
    )
    cdef void _number(self, segment, Py_ssize_t chunk_base, Py_ssize_t row_base, Py_ssize_t window_base)
    @cython.locals(continues="const unsigned int[::1]", row=Py_ssize_t, base=Py_ssize_t, later_row=Py_ssize_t)
    cdef void _join_pieces(self, segments, list owners)
    @cython.locals(row=Py_ssize_t, chunk=Py_ssize_t, document=Py_ssize_t, length=cython.longlong)
    cdef void _count(self)

@cython.final
cdef class _SegmentIds:
    cdef bytes text
    cdef const u32[::1] offsets

@cython.final
cdef class Ids:
    cdef Numbering _numbering
    cdef list _segments
    cdef const u32[::1] _bases

    @cython.locals(row=Py_ssize_t, position=Py_ssize_t, segment=_SegmentIds, start=Py_ssize_t, stop=Py_ssize_t)
    cpdef str at(self, Py_ssize_t chunk)

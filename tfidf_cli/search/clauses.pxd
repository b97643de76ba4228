import cython

from tfidf_cli.scoring.similarity cimport Scorer
from tfidf_cli.segment.postings cimport FieldReader
from tfidf_cli.store.numbering cimport Numbering, u32
from tfidf_cli.store.postings cimport Postings

ctypedef Py_ssize_t size

cdef int _IN_WINDOW, _SEEK_COST

cdef size _tf(FieldReader reader, size place) except -1

@cython.final
cdef class Window:
    cdef size base, count
    cdef double[::1] scores
    cdef unsigned char[::1] states
    cdef unsigned short[::1] candidates

cdef class Clause:
    cdef readonly Postings postings
    cdef readonly Scorer scorer
    cdef u32[::1] runs
    cdef double[::1] bounds
    cdef readonly size run_count
    cdef readonly double upper_bound

    cpdef tuple count_at(self, size chunk)
    @cython.locals(reader=FieldReader, scorer=Scorer, count=size, place=size, at=size, tf=size)
    cdef void add(self, size run, double boost, unsigned char state, Window window)
    @cython.locals(reader=FieldReader, scorer=Scorer, start=size, stop=size, place=size, at=size, i=size, count=size, half=size)
    cdef void add_to_candidates(self, size run, double boost, unsigned char state, Window window)
    @cython.locals(scorer=Scorer, starts=u32[::1], run=size, reader=FieldReader, base=size, bound=double, place=size, tf=size)
    cdef void _measure(self)

cdef class DocumentClause(Clause):
    cdef dict _split_tfs
    cdef size _span_count
    cdef unsigned short[::1] _spans
    cdef double[::1] _weights

    @cython.locals(document=size, first_chunks=u32[::1])
    cpdef tuple count_at(self, size chunk)
    @cython.locals(span=size, value=double, at=size)
    cdef void add(self, size run, double boost, unsigned char state, Window window)
    @cython.locals(start=size, stop=size, i=size, at=size, span=size, count=size, half=size)
    cdef void add_to_candidates(self, size run, double boost, unsigned char state, Window window)
    @cython.locals(numbering=Numbering, chunks=u32[::1], tfs=u32[::1], i=size, row=size, tf=size, document=size)
    cdef void _measure(self)
    @cython.locals(numbering=Numbering, start=size, stop=size, span=size, run=size, window=size, base=size, end=size)
    cdef void _add_row(self, size row, double weight)

import cython

from tfidf_cli.search.clauses cimport Clause, Window, size
from tfidf_cli.store.numbering cimport Numbering, u32

cdef double _SLACK, _SPLITTER

@cython.locals(spread=double)
cpdef double rounded(double score) noexcept

@cython.final
cdef class _Heap:
    cdef Py_ssize_t size
    cdef double[::1] priorities
    cdef u32[::1] values

    @cython.locals(at=Py_ssize_t)
    cdef void push(self, double priority, u32 value)
    @cython.locals(top=u32, priority=double, value=u32, at=Py_ssize_t, child=Py_ssize_t)
    cdef Py_ssize_t pop(self) except -1

@cython.final
cdef class Collector:
    cdef Numbering _numbering
    cdef Window _window
    cdef _Heap _windows, _finalists, _best, _found
    cdef u32[::1] _heads, _links, _counted
    cdef double[::1] _rests, _boosts, _factors
    cdef unsigned char[::1] _states
    cdef const unsigned char[::1] _allowed
    cdef object _confirm
    cdef size _limit, _per_document
    cdef double _threshold
    cdef list _clauses

    @cython.locals(role=size, i=size, score=double, found=list)
    cpdef list collect(self, list clauses, size limit, size per_document, allowed, dict role_factors, confirm)
    @cython.locals(
        weakest_first=list, total=size, position=size, clause=Clause, boost=double, window=size, link=size, run=size
    )
    cdef void _link(self, list clauses)
    @cython.locals(window=Window, link=size, position=size, run=size, clause=Clause)
    cdef void _score_window(self, size number)
    @cython.locals(window=Window, kept=size, i=size, at=size, stays=int)
    cdef void _drop_candidates_below(self, double least)
    @cython.locals(
        window=Window, numbering=Numbering, finalists=_Heap, i=size, at=size, row=size, factor=double, score=double, chunk=size
    )
    cdef void _take_finalists(self)
    @cython.locals(document=size)
    cdef void _keep(self, double score, size chunk)

@cython.locals(numbering=Numbering, start=size, stop=size, document=size, count=size, ranked=list, counts=dict, tied=list)
cpdef list in_order(snapshot, list scored, size limit, size per_document)
@cython.locals(numbering=Numbering, chunks=list, kept=list, row=size, count=size, chunk=size)
cdef list _in_tie_order(snapshot, list tied, size per_document)

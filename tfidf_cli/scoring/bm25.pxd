import cython

from tfidf_cli.scoring.similarity cimport Scorer

cdef class Saturation(Scorer):
    cdef const unsigned int[::1] _lengths
    cdef double _per_term, _least
    cdef readonly tuple constants

    cdef double score(self, double tf, Py_ssize_t chunk) noexcept

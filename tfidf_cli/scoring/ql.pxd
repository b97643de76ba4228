import cython
from libc cimport math

from tfidf_cli.scoring.similarity cimport Scorer

cdef class Dirichlet(Scorer):
    cdef const unsigned int[::1] _lengths
    cdef double _mu, _share

    @cython.locals(ratio=double)
    cdef double score(self, double tf, Py_ssize_t chunk) noexcept

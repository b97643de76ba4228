import cython
from libc cimport math

from tfidf_cli.scoring.letters cimport Weighting, pivoted, reciprocal
from tfidf_cli.scoring.similarity cimport Scorer
from tfidf_cli.segment.postings cimport FieldReader

cdef class ChunkWeights(Scorer):
    cdef readonly Weighting weighting
    cdef object _snapshot
    cdef const unsigned int[::1] _lengths, _distinct, _max_tfs
    cdef double[::1] _numerators, _scales
    cdef readonly double[::1] normalizers
    cdef readonly double pivot, slope

    @cython.locals(count=int)
    cdef double score(self, double tf, Py_ssize_t chunk) noexcept
    @cython.locals(
        base=Py_ssize_t, count=Py_ssize_t, i=Py_ssize_t, euclidean="const double[::1]", offsets="const unsigned int[::1]",
        size=cython.uint,
    )
    cpdef void measure(self, whole)
    @cython.locals(live="const unsigned char[::1]", rows="const unsigned int[::1]", counted=list, chunk=Py_ssize_t)
    cpdef double mean_normalizer(self) except? -1
    @cython.locals(chunk=Py_ssize_t)
    cpdef void normalize(self, double pivot, double slope)
    @cython.locals(
        keys="const unsigned long long[::1]", starts="const unsigned int[::1]", doc_freqs="const unsigned int[::1]",
        squares=double[::1], chunk_count=double, rarest=double, df_factor=double, weight=double, term=Py_ssize_t,
        place=Py_ssize_t,
    )
    cpdef euclidean_lengths(self, FieldReader reader, Py_ssize_t base, whole)
    @cython.locals(i=Py_ssize_t)
    cdef void _prepare(self)
    cdef double _mean_tf(self, Py_ssize_t chunk) except? -1

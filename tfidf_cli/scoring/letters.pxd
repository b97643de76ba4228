import cython
from libc cimport math

@cython.final
cdef class Weighting:
    cdef readonly str letters, log, idf, tf_formula, df_formula, normalizer_formula
    cdef readonly double a, alpha
    cdef int _tf_letter, _normalizer_letter, _base

    cpdef double logarithm(self, double x) noexcept
    cpdef double tf_factor(self, double tf, double max_tf, double mean_tf) noexcept
    cpdef double tf_numerator(self, double tf, double max_tf) noexcept
    cpdef double tf_divisor(self, double mean_tf) noexcept
    cpdef double df_factor(self, double n, double df) except? -1
    cpdef double normalizer(self, double euclidean, double distinct, double size) noexcept

cpdef double pivoted(double normalizer, double pivot, double slope) noexcept
cpdef double reciprocal(double normalizer) noexcept

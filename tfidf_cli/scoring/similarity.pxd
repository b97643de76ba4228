cdef class Scorer:
    cdef double score(self, double tf, Py_ssize_t chunk) noexcept
    cpdef double weight(self, double tf, Py_ssize_t chunk) except? -1

cdef class Presence(Scorer):
    cdef double score(self, double tf, Py_ssize_t chunk) noexcept

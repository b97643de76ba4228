import cython

cdef Py_ssize_t SHORTEST_LINE, SHORTEST_RUN
cdef bytes IS_DIGIT

@cython.locals(is_digit=cython.p_uchar, size=cython.Py_ssize_t, at=cython.Py_ssize_t)
cpdef Py_ssize_t next_long_line(bytes data, Py_ssize_t start)

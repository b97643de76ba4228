import cython

cdef Py_ssize_t SHORTEST_LINE, SHORTEST_RUN
cdef bytes IS_DIGIT
cdef dict _ODD_CHARACTERS

cpdef bytes clean_utf8(bytes data)

@cython.locals(
    buffer=bytearray, text=cython.p_uchar, source=cython.p_uchar, byte=cython.uchar,
    size=cython.Py_ssize_t, at=cython.Py_ssize_t, length=cython.Py_ssize_t, width=cython.Py_ssize_t,
)
cdef bytes _without_odd_characters(bytes data)

@cython.locals(start=cython.Py_ssize_t)
cpdef bytes without_base64(bytes data)

@cython.locals(is_digit=cython.p_uchar, source=cython.p_uchar, size=cython.Py_ssize_t, at=cython.Py_ssize_t)
cdef Py_ssize_t next_long_line(bytes data, Py_ssize_t start)

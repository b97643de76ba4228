import cython

from tfidf_cli.analysis.tokenizer cimport key_between, text_t, u64
from tfidf_cli.segment.postings cimport FieldReader, bloom_bits

@cython.final
cdef class _Edits:
    cdef const unsigned char[::1] _bloom
    cdef set found
    cdef bytes _word
    cdef list _readers
    cdef bytearray _edited

    @cython.locals(word=text_t, new=text_t, edited=cython.p_uchar, size=Py_ssize_t, i=Py_ssize_t, key=u64, reader=FieldReader)
    cdef void look_up(self, Py_ssize_t start, Py_ssize_t stop, bytes replacement)

@cython.locals(edits=_Edits, start=Py_ssize_t, stop=Py_ssize_t, position=Py_ssize_t, letters=list, chars=list)
cpdef set one_edit_away(str word, list readers, bloom)

import cython

from tfidf_cli.analysis.tokenizer cimport Tokenizer
from tfidf_cli.segment.inverter cimport Inverter

ctypedef Py_ssize_t size

cdef size MAX_CHUNKS, _MAX_POSTINGS, _MAX_ENTRIES, _MAX_FIELDS

@cython.final
cdef class SegmentBuilder:
    cdef readonly size row_count, chunk_count
    cdef size _text_size
    cdef object _chunk_size, _texts
    cdef Tokenizer _tokenizer
    cdef Inverter _body
    cdef dict _inverters, _values, _origins, _types
    cdef list _rows, _chunks, _ids, _stored, _outlines, _text_offsets, _sketch_offsets
    cdef bint _has_absolute_names

    @cython.locals(name=str, path=str, member=str, text=bytes, chunks=list, is_file=bint)
    cpdef bint add(self, row, piece) except -1
    cdef bint _is_full(self, size more_chunks) except -1
    @cython.locals(body=Inverter, position=size, start=size, stop=size, has_asides=bint, has_aside=bint)
    cdef void _add_chunks(self, bytes text, list chunks)
    @cython.locals(inverter=Inverter, text=bytes)
    cdef size _add_label(self, str field, str label) except -1
    @cython.locals(inverter=Inverter)
    cdef void _add_names(self, str field, list names)
    cdef void _add_spellings(self, Inverter inverter)

import cython

from tfidf_cli.analysis.tokenizer cimport Tokenizer

@cython.final
cdef class Word:
    cdef readonly str written, form, term, second_term
    cdef readonly object form_key, key, second_key, plain_key
    cdef readonly int code

@cython.final
cdef class Analyzer:
    cdef readonly object language
    cdef readonly frozenset stopwords
    cdef object _local

    cpdef Tokenizer tokenizer(self)
    @cython.locals(tokenizer=Tokenizer, words=dict, tokens=list, i=Py_ssize_t)
    cpdef list tokens(self, bytes text)
    @cython.locals(counts=dict, token=tuple, word=Word, second=int, earlier=tuple)
    cpdef dict term_counts(self, bytes text)
    @cython.locals(written=str, form=str)
    cpdef tuple analyze(self, str word)

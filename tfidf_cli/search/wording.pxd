import cython

from tfidf_cli.analysis.analyzer cimport Word
from tfidf_cli.analysis.tokenizer cimport Tokenizer, text_t, u64
from tfidf_cli.store.postings cimport Postings

ctypedef Py_ssize_t index

cdef int _GAPS, _BY_CODE, _BY_STEM, _BY_FORM, _IS_A_CODE, _ENDS_A_KEY

@cython.final
cdef class Alignment:
    cdef readonly u64 as_typed, near, links, all_links
    cdef readonly index link_count, start

@cython.final
cdef class Reading:
    cdef readonly bytes text
    cdef readonly bytearray stems, forms
    cdef u64 as_typed
    cdef readonly unsigned int[::1] atom_starts
    cdef readonly list matches

@cython.final
cdef class Wording:
    cdef u64 _content
    cdef index _atom_count
    cdef dict _stems, _forms, _terms
    cdef u64[::1] _tables
    cdef long long[::1] _seen
    cdef readonly bytes forms

    @cython.locals(stem=index, form=index, bit=u64)
    cdef void _add_atom(self, index position, Word word)
    @cython.locals(count=index, reading=Reading, size=index, i=index, entry=index, stem=index, form=index)
    cpdef Reading read(self, Tokenizer tokenizer, bytes text)
    @cython.locals(
        found=Alignment, text=text_t, reach=index, atom=index, position=index, previous=u64, second=u64,
        third=u64, fourth=u64, here=u64, before=u64, both=u64,
    )
    cdef Alignment _align(self, bytes atoms, index table, u64 held)
    @cython.locals(found=Alignment)
    cpdef Alignment alignment(self, Reading reading)
    @cython.locals(found=Alignment)
    cpdef Alignment estimate(self, bytes sketch, u64 held)
    @cython.locals(found=Alignment, content=u64)
    cpdef Alignment best_case(self, u64 held)
    cdef inline void _match(self, Reading reading, Tokenizer tokenizer, index term, index token)
    @cython.locals(links=u64, count=index, start=index, bit=u64, atom=index)
    cdef void _add_links(self, u64 new, index position, index reach, Alignment found)

@cython.locals(
    text=text_t, count=index, starts=cython.longlong[::1], terms=cython.longlong[::1], nearby=double[::1],
    counted=cython.longlong[::1], best=index, best_worth=double, around=double, first=index, stop=index, i=index,
    worth=double, lines=index, at=index, j=index,
)
cpdef index densest(Reading reading, const double[::1] weights, index reach, index surroundings) except -1
cdef double _gain(double weight, double count) noexcept
@cython.locals(found=list, chunk=index, held=u64, bit=u64, each=Postings)
cpdef list held_atoms(list chunks, list postings)

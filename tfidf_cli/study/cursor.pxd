import cython
from libc cimport math

from tfidf_cli.analysis.tokenizer cimport Tokenizer
from tfidf_cli.scoring.letters cimport Weighting, reciprocal
from tfidf_cli.scoring.similarity cimport Scorer
from tfidf_cli.search.collector cimport rounded
from tfidf_cli.segment.postings cimport FieldReader, u64
from tfidf_cli.store.numbering cimport Numbering, u32

ctypedef Py_ssize_t size
ctypedef long long i64

cdef u64 _END
cdef int _TABLED

@cython.final
cdef class TermCursor:
    cdef list _readers, _wanted
    cdef readonly size slots, doc_freq, chunk_freq
    cdef readonly i64 occurrences
    cdef readonly u64 key
    cdef u32[::1] units, _unit_of, _ahead, _split_units, _starts
    cdef i64[::1] tfs, _split_tfs, _spans, _bases, _entries, _owners
    cdef u64[::1] _keys, _tree
    cdef size _first_leaf, _split_count

    @cython.locals(i=size, unit=size)
    cpdef bint advance(self) except -1
    @cython.locals(i=size)
    cdef size place_of(self, size unit) except -2
    @cython.locals(chunk=size, unit=size, row=size)
    cdef void _number_units(self, Numbering numbering, bint by_document)
    @cython.locals(keys=u64[::1], starts=u32[::1], entry=size, node=size, segment=size)
    cdef void _read_dictionaries(self)
    @cython.locals(key=u64, node=size)
    cdef inline void _enter(self, size segment, size entry)
    @cython.locals(segment=size, entry=size)
    cdef inline void _gather_next(self)
    @cython.locals(segment=size, reader=FieldReader, packed=u64, start=size, stop=size)
    cdef void _gather_key(self, u64 key)
    @cython.locals(
        reader=FieldReader, count=size, previous=size, summed=i64, chunks=size, total=i64, offset=size, place=size,
        unit=size, tf=i64,
    )
    cdef inline void _gather(self, size segment, size start, size stop)
    @cython.locals(reader=FieldReader, base=size, last=size, i=size)
    cdef void _look_ahead(self, size segment, size start, size stop)

@cython.final
cdef class Weigher:
    cdef object _similarity
    cdef list _scorers
    cdef double[::1] _df_factors

    cdef inline Scorer scorer(self, TermCursor cursor)
    cdef inline double df_factor(self, TermCursor cursor) except? -1

cdef class UnitWeights(Scorer):
    cdef Weighting _weighting
    cdef const double[::1] _max_tfs
    cdef public const double[::1] scales
    cdef double[::1] _numerators

    @cython.locals(count=i64)
    cpdef double weight(self, double tf, Py_ssize_t chunk) except? -1
    @cython.locals(squares=double[::1], df_factor=double, weight=double, i=size)
    cpdef measure(self, TermCursor cursor, Weigher weigher, Census census)
    cdef inline double _numerator(self, i64 tf, size unit) except? -1

@cython.final
cdef class Top:
    cdef readonly double threshold
    cdef readonly size offered
    cdef size _limit
    cdef list _kept

    cdef inline void offer(self, double value, u64 key, size unit)

@cython.final
cdef class Census:
    cdef readonly Top commonest
    cdef size _limit, _size
    cdef u64[::1] _counts
    cdef double _unit_count

    cdef inline void add(self, TermCursor cursor)
    @cython.locals(keys=list, i=size, doc_freq=double, occurrences=double)
    cpdef list keys_between(self, double low, double high)
    @cython.locals(scorer=Scorer, total=double, i=size)
    cpdef void distinctiveness(self, TermCursor cursor, Weigher weigher, Top top)
    cdef double _ridf(self, double doc_freq, double occurrences) except? -1

@cython.locals(highest=double[::1], i=size)
cpdef max_tfs(TermCursor cursor)
@cython.locals(counts=u32[::1], i=size)
cpdef distinct_terms(TermCursor cursor)
@cython.locals(
    sums=double[::1], is_listed=cython.uchar[::1], other=size, place=size, factor=double, scorer=Scorer, i=size,
    product=double, top=Top, wants_all=bint,
)
cpdef dot_products(TermCursor cursor, size unit, Weigher own, Weigher others, dict listed)
@cython.locals(places=u32[::1], place=size, unit=size, most=double, best=size, weight=double, i=size)
cpdef void heaviest(TermCursor cursor, Weigher weigher, units, Top top)
@cython.locals(
    cursor=TermCursor, column=size, offsets=i64[::1], i=size, columns=u32[::1], weights=double[::1], keys=u64[::1],
    doc_freqs=u32[::1], scorer=Scorer, df_factor=double, place=size,
)
cpdef tuple rows(snapshot, bint by_document, Weigher weigher, size least_doc_freq)
@cython.locals(counts=dict, i=size, word=size)
cpdef dict words_with(Tokenizer tokenizer, bytes text, set keys)

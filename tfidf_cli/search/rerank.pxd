import cython

from tfidf_cli.search.collector cimport rounded
from tfidf_cli.search.wording cimport Alignment, Wording, held_atoms, index
from tfidf_cli.store.numbering cimport Numbering

cdef int _SKETCH, _TEXT, _SETTLED
cdef double _SLACK

@cython.locals(
    wording=Wording, numbering=Numbering, chunks=list, held=list, cases=dict, waiting=list, i=index, case=tuple,
    found=Alignment, score=double, gain=double, scored=list, best=dict, threshold=double, negated=double, step=int,
)
cpdef list reranked(search, dict pool, limit, per_document)

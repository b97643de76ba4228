import cython

ctypedef unsigned long long u64

cdef int BLOCK_BITS
cdef u64 _KEY_BITS, _ENTRY_BITS

cpdef unsigned char bloom_bits(u64 key) noexcept

@cython.final
cdef class FieldReader:
    cdef object _file, _field, _large_tfs
    cdef const unsigned char[::1] _unverified
    cdef const u64[::1] _entries
    cdef const unsigned int[::1] _buckets
    cdef readonly const unsigned short[::1] chunks
    cdef readonly const unsigned char[::1] tfs
    cdef Py_ssize_t _entries_at, _buckets_at, _chunks_at, _tfs_at, _shift
    cdef readonly Py_ssize_t chunk_count, term_count

    @cython.locals(bucket=Py_ssize_t, first=Py_ssize_t, stop=Py_ssize_t, i=Py_ssize_t, place=u64, count=u64)
    cpdef u64 find(self, u64 key)
    @cython.locals(chunks="const unsigned short[::1]", tfs="const unsigned char[::1]", faults=cython.uchar, i=Py_ssize_t)
    cpdef void validate(self, Py_ssize_t start, Py_ssize_t stop)
    cpdef Py_ssize_t tf(self, Py_ssize_t place) except -1
    @cython.locals(keys=u64[::1], starts=cython.uint[::1], bucket=u64, i=Py_ssize_t, stop=Py_ssize_t)
    cpdef tuple dictionary(self)
    @cython.locals(i=Py_ssize_t, key=u64)
    cpdef void mark_keys(self, unsigned char[::1] bits)

    @cython.locals(
        chunks="const unsigned short[::1]", tfs="const unsigned char[::1]", stop=Py_ssize_t, last=cython.ushort,
        faults=cython.uchar, descents=cython.uint, i=Py_ssize_t,
    )
    cdef void _validate_all(self, unsigned int[::1] starts)
    cdef Py_ssize_t _large_tf(self, u64 place) except -1
    @cython.locals(block=Py_ssize_t)
    cdef inline void _verify(self, Py_ssize_t offset, Py_ssize_t size)

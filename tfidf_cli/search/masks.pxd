import cython

ctypedef Py_ssize_t size_
ctypedef const unsigned char* text_t

@cython.locals(wanted=text_t, size=size_, row=size_, start=size_, stop=size_, i=size_, ends_there=bint)
cpdef void mark_paths(
    const unsigned char[::1] ids, const unsigned int[::1] offsets, const unsigned int[::1] member_sizes, bytes path,
    unsigned char[::1] mask,
)
@cython.locals(view=cython.uchar[::1], i=size_, row=size_, start=size_, stop=size_)
cpdef bytearray path_list(const unsigned char[::1] ids, const unsigned int[::1] offsets, const unsigned int[::1] member_sizes)
@cython.locals(base=size_, found=size_, value=size_, start=size_, stop=size_)
cpdef void mark_values(
    bytes texts, const unsigned int[::1] offsets, const unsigned short[::1] rows, bytes wanted, bint contains,
    unsigned char[::1] mask,
)
@cython.locals(value=size_, dash=size_, is_date=bint)
cpdef void mark_numbers(
    bytes texts, const unsigned int[::1] offsets, const unsigned short[::1] rows, const double[::1] numbers, double low,
    double high, bint of_dates, unsigned char[::1] mask,
)
@cython.locals(row=size_)
cpdef void mark_dates(const double[::1] dates, double low, double high, unsigned char[::1] mask)
@cython.locals(row=size_)
cpdef void fill_dates(const double[::1] own, double[::1] dates)

// 128-bit integers. One type holds both `u128` and `i128`, in two's complement, laid out as on a
// little-endian host. The `i128_` functions are those whose result depends on the sign.

typedef struct {
    ulong lo, hi;
} u128;

static u128 u128_make(ulong lo, ulong hi) {
    u128 r;
    r.lo = lo;
    r.hi = hi;
    return r;
}

static u128 i128_from_long(long a) { return u128_make((ulong)a, a < 0 ? ~0UL : 0UL); }
static bool i128_negative(u128 a) { return (long)a.hi < 0; }

static bool u128_eq(u128 a, u128 b) { return a.lo == b.lo && a.hi == b.hi; }
static bool u128_lt(u128 a, u128 b) { return a.hi == b.hi ? a.lo < b.lo : a.hi < b.hi; }
static bool i128_lt(u128 a, u128 b) { return a.hi == b.hi ? a.lo < b.lo : (long)a.hi < (long)b.hi; }

static u128 u128_not(u128 a) { return u128_make(~a.lo, ~a.hi); }
static u128 u128_and(u128 a, u128 b) { return u128_make(a.lo & b.lo, a.hi & b.hi); }
static u128 u128_or(u128 a, u128 b) { return u128_make(a.lo | b.lo, a.hi | b.hi); }
static u128 u128_xor(u128 a, u128 b) { return u128_make(a.lo ^ b.lo, a.hi ^ b.hi); }

static uint u128_popcount(u128 a) { return (uint)(popcount(a.lo) + popcount(a.hi)); }
static uint u128_clz(u128 a) { return (uint)(a.hi != 0 ? clz(a.hi) : 64 + clz(a.lo)); }

// A count is below 128. OpenCL takes counts modulo 64, so a shift by 64 - n is made in two steps.
static u128 u128_shl(u128 a, uint n) {
    if (n >= 64) return u128_make(0, a.lo << (n - 64));
    return u128_make(a.lo << n, a.hi << n | a.lo >> 1 >> (63 - n));
}

static u128 u128_shr(u128 a, uint n) {
    if (n >= 64) return u128_make(a.hi >> (n - 64), 0);
    return u128_make(a.lo >> n | a.hi << 1 << (63 - n), a.hi >> n);
}

static u128 i128_shr(u128 a, uint n) {
    return i128_negative(a) ? u128_not(u128_shr(u128_not(a), n)) : u128_shr(a, n);
}

static u128 u128_add(u128 a, u128 b) {
    const ulong lo = a.lo + b.lo;
    return u128_make(lo, a.hi + b.hi + (lo < a.lo));
}

static u128 u128_sub(u128 a, u128 b) { return u128_make(a.lo - b.lo, a.hi - b.hi - (a.lo < b.lo)); }
static u128 u128_neg(u128 a) { return u128_sub(u128_make(0, 0), a); }
static u128 u128_neg_if(bool negate, u128 a) { return negate ? u128_neg(a) : a; }
static u128 i128_magnitude(u128 a) { return u128_neg_if(i128_negative(a), a); }

static u128 u128_mul(u128 a, u128 b) {
    return u128_make(a.lo * b.lo, mul_hi(a.lo, b.lo) + a.lo * b.hi + a.hi * b.lo);
}

// Returns the quotient, and leaves the remainder in `a`. `b` is not 0.
static u128 u128_divide(u128 *a, u128 b) {
    u128 quotient = u128_make(0, 0);
    if ((a->hi | b.hi) == 0) {
        quotient.lo = a->lo / b.lo;
        a->lo -= quotient.lo * b.lo;
        return quotient;
    }
    for (int n = (int)u128_clz(b) - (int)u128_clz(*a); n >= 0; n--) {
        const u128 part = u128_shl(b, n);
        quotient = u128_shl(quotient, 1);
        if (!u128_lt(*a, part)) {
            *a = u128_sub(*a, part);
            quotient.lo |= 1;
        }
    }
    return quotient;
}

static u128 u128_div(u128 a, u128 b) { return u128_divide(&a, b); }

static u128 u128_rem(u128 a, u128 b) {
    u128_divide(&a, b);
    return a;
}

static u128 i128_div(u128 a, u128 b) {
    const u128 quotient = u128_div(i128_magnitude(a), i128_magnitude(b));
    return u128_neg_if(i128_negative(a) != i128_negative(b), quotient);
}

static u128 i128_rem(u128 a, u128 b) {
    return u128_neg_if(i128_negative(a), u128_rem(i128_magnitude(a), i128_magnitude(b)));
}

static bool u128_add_fits(u128 a, u128 b) { return !u128_lt(u128_add(a, b), a); }
static bool u128_sub_fits(u128 a, u128 b) { return !u128_lt(a, b); }
static bool i128_add_fits(u128 a, u128 b) { return i128_lt(u128_add(a, b), a) == i128_negative(b); }
static bool i128_sub_fits(u128 a, u128 b) { return i128_lt(a, b) == i128_negative(u128_sub(a, b)); }

static bool u128_mul_fits(u128 a, u128 b) {
    if (a.hi != 0 && b.hi != 0) return false;
    if (mul_hi(a.hi, b.lo) != 0 || mul_hi(a.lo, b.hi) != 0) return false;
    // One of the two products is 0, so only adding the carry to this can wrap.
    const ulong cross = a.hi * b.lo + a.lo * b.hi;
    return cross + mul_hi(a.lo, b.lo) >= cross;
}

// The greatest magnitude of an `i128` with this sign. As bits, it is also that `i128`.
static u128 i128_limit(bool negative) {
    return negative ? u128_make(0, 1UL << 63) : u128_make(~0UL, ~0UL >> 1);
}

static bool i128_mul_fits(u128 a, u128 b) {
    const u128 x = i128_magnitude(a), y = i128_magnitude(b);
    const u128 limit = i128_limit(i128_negative(a) != i128_negative(b));
    return u128_mul_fits(x, y) && !u128_lt(limit, u128_mul(x, y));
}

// Rust's `as`, to and from the float type `F`.
//
// To a float: the top 64 bits are rounded, with the lowest of them set if any below them is, which
// rounds as the whole would. Scaling by a power of two is exact.
// From a float: each half has no more digits than the float had, so nothing is rounded.
#define ACC_DEFINE_CASTS(F)                                                                    \
    static F u128_to_##F(u128 a) {                                                             \
        if (a.hi == 0) return (F)a.lo;                                                         \
        const uint spare = (uint)clz(a.hi);                                                    \
        const u128 top = u128_shl(a, spare);                                                   \
        return (F)(top.hi | (top.lo != 0)) * (F)as_float((127 + 64 - spare) << 23);            \
    }                                                                                          \
    static F i128_to_##F(u128 a) {                                                             \
        const F magnitude = u128_to_##F(i128_magnitude(a));                                    \
        return i128_negative(a) ? -magnitude : magnitude;                                      \
    }                                                                                          \
    static u128 u128_from_##F(F x) {                                                           \
        if (!(x >= 1)) return u128_make(0, 0);                                                 \
        const F high = x * 0x1p-64f;                                                           \
        if (high >= 0x1p64f) return u128_make(~0UL, ~0UL);                                     \
        const ulong hi = (ulong)high;                                                          \
        return u128_make((ulong)(x - (F)hi * 0x1p64f), hi);                                    \
    }                                                                                          \
    static u128 i128_from_##F(F x) {                                                           \
        const u128 magnitude = u128_from_##F(fabs(x));                                         \
        return i128_negative(magnitude) ? i128_limit(x < 0) : u128_neg_if(x < 0, magnitude);   \
    }

ACC_DEFINE_CASTS(float)
#ifdef cl_khr_fp64
ACC_DEFINE_CASTS(double)
#endif

// The start of every program.

// `x[a..]` compares a length with itself, and Oclgrind prints that warning in spite of `-w`.
#pragma clang diagnostic ignored "-Wtautological-compare"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// A grid has at most 2^30 work-items, so these are cheap 32-bit sums.
#define ACC_WIDTH(d) ((uint)get_local_size(d))
#define ACC_FIRST_OF(run, d) ((uint)get_group_id(d) * ACC_WIDTH(d) * (run) + (uint)get_local_id(d))
#define ACC_FIRST(d) ACC_FIRST_OF(1, d)
#define ACC_STRIDE(d) ((uint)get_num_groups(d) * ACC_WIDTH(d))

// The position of this work-item in its group, and of its group in the grid.
#define ACC_LANE \
    ((uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0)))
#define ACC_LANE_COUNT ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define ACC_GROUP \
    ((uint)((get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0)))
#define ACC_GROUP_COUNT ((uint)(get_num_groups(0) * get_num_groups(1) * get_num_groups(2)))

// The position of this work-item in the grid.
#define ACC_ITEM (ACC_GROUP * ACC_LANE_COUNT + ACC_LANE)
#define ACC_ITEM_COUNT (ACC_GROUP_COUNT * ACC_LANE_COUNT)

// `n / d`, where `reciprocal` is `ULONG_MAX / d`. The product falls short by 1 at most.
static ulong acc_quotient(ulong n, ulong d, ulong reciprocal) {
    const ulong estimate = mul_hi(n, reciprocal);
    return estimate + (n - estimate * d >= d);
}

// A number that NVIDIA's optimiser cannot see into. src/kernel/emit/unrolling.rs has one reason.
#if defined(__NV_CL_C_VERSION) || defined(cl_nv_pragma_unroll)
static uint acc_hidden(uint x) {
    uint copy;
    asm("mov.b32 %0, %1;" : "=r"(copy) : "r"(x));
    return copy;
}
#else
#define acc_hidden(x) (x)
#endif

// On NVIDIA, a 16-bit negation of -32768 that is then widened gives +32768. The optimiser makes
// such negations out of subtractions, products and wider negations too, so anything that wraps at
// 16 bits is computed in 32, behind an instruction that the optimiser cannot see through.
static ushort acc_low_half(uint x) { return (ushort)acc_hidden(x); }

// Defines `T name(local T *tree, T value, uint lanes)`, which combines one value from each of a
// group's first `lanes` in a fixed order. `combined` is an expression in `x` and `y`. Every lane must
// call it, and only lane 0 gets the result. The same `tree` can be passed again at once.
#define ACC_DEFINE_TREE(name, T, combined)                                 \
    static T name(local T *tree, T value, uint lanes) {                    \
        const uint lane = ACC_LANE;                                        \
        tree[lane] = value;                                                \
        barrier(CLK_LOCAL_MEM_FENCE);                                      \
        for (uint gap = ACC_TREE_LANES / 2; gap > 0; gap /= 2) {           \
            if (lane < gap && lane + gap < lanes) {                        \
                const T x = value, y = tree[lane + gap];                   \
                tree[lane] = value = combined;                             \
            }                                                              \
            barrier(CLK_LOCAL_MEM_FENCE);                                  \
        }                                                                  \
        return value;                                                      \
    }

// Tells the host, along with the totals, how much of the log is in use. There may be no log.
static void acc_report_log(volatile global ulong *partials, volatile global ulong *records) {
    partials[ACC_LOG_REPORT] = records ? records[1] : 0;
}

#ifdef ACC_ARRIVALS
// Whether all the other groups have left their partial results, which this one can then read. OpenCL 1.2
// has no fence between groups, so this is only for NVIDIA. Lane 0 has just left its group's result.
static bool acc_arrives_last(volatile global ulong *partials, local uint *is_last) {
    volatile global uint *arrivals = (volatile global uint *)(partials + ACC_ARRIVALS);
    if (ACC_LANE == 0) {
        asm volatile("membar.gl;" : : : "memory");
        if ((*is_last = atomic_inc(arrivals) == ACC_GROUP_COUNT - 1)) {
            asm volatile("membar.gl;" : : : "memory");
            *arrivals = 0;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return *is_last;
}
#endif

// Defines `T name(local T *tree, T value)`, which combines one value from each lane of a group in a
// fixed order. `combined` is an expression in `x` and `y`. Every lane must call it, and only lane 0
// gets the result. The same `tree` can be passed again at once.
#define ACC_DEFINE_TREE(name, T, combined)                                 \
    static T name(local T *tree, T value) {                                \
        const uint lane = ACC_LANE, lanes = ACC_LANE_COUNT;                \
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

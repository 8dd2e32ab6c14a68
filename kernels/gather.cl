// Kernels that combine each work-item's copy of an array, element by element, in a fixed order.
// `combined` is an expression in `x` and `y`. src/kernel/scratch.rs has the two layouts.

typedef struct { ulong from, to, pitch, len, copies; } acc_gathering;

#define ACC_GATHER(name) \
    kernel void name(global const uchar *scratch, global uchar *sequence, const acc_gathering a)

// The copies of one element are side by side, and a group takes them. It has no more lanes than that.
#define ACC_DEFINE_GATHER_ACROSS(name, T, combined)                                    \
    ACC_DEFINE_TREE(name##_tree, T, combined)                                          \
    ACC_GATHER(name) {                                                                 \
        local T tree[ACC_TREE_LANES];                                                  \
        for (ulong k = get_group_id(0); k < a.len; k += get_num_groups(0)) {           \
            global const T *copies = (global const T *)(scratch + a.from) + k * a.copies; \
            T x = copies[ACC_LANE];                                                    \
            for (ulong n = ACC_LANE + ACC_LANE_COUNT; n < a.copies; n += ACC_LANE_COUNT) { \
                const T y = copies[n];                                                 \
                x = combined;                                                          \
            }                                                                          \
            x = name##_tree(tree, x, ACC_LANE_COUNT);                                  \
            if (ACC_LANE == 0) ((global T *)(sequence + a.to))[k] = x;                 \
        }                                                                              \
    }

// Each copy is in one piece, and a work-item takes consecutive elements of them all.
#define ACC_DEFINE_GATHER_ALONG(name, T, combined)                                     \
    ACC_GATHER(name) {                                                                 \
        const ulong run = (a.len - 1) / get_num_groups(0) + 1;                         \
        const ulong start = get_group_id(0) * run, end = min(start + run, a.len);      \
        global const T *copy = (global const T *)(scratch + a.from);                   \
        global T *totals = (global T *)(sequence + a.to);                              \
        for (ulong k = start; k < end; k++) totals[k] = copy[k];                       \
        for (ulong n = 1; n < a.copies; n++) {                                         \
            copy += a.pitch;                                                           \
            for (ulong k = start; k < end; k++) {                                      \
                const T x = totals[k], y = copy[k];                                    \
                totals[k] = combined;                                                  \
            }                                                                          \
        }                                                                              \
    }

// The kernel of examples/handwritten.rs: a 3 x 3 filter over an image whose edges are repeated.
// A work-group first loads its pixels and the ring around them into `tile`.
kernel void smooth(int width, int height, constant float *weights, global const float *in,
                   global float *out, local float *tile) {
    const int columns = get_local_size(0) + 2, rows = get_local_size(1) + 2;
    const int left = get_group_id(0) * get_local_size(0) - 1;
    const int top = get_group_id(1) * get_local_size(1) - 1;
    for (int j = get_local_id(1); j < rows; j += get_local_size(1)) {
        for (int i = get_local_id(0); i < columns; i += get_local_size(0)) {
            const size_t row = clamp(top + j, 0, height - 1);
            tile[j * columns + i] = in[row * width + clamp(left + i, 0, width - 1)];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float sum = 0.0f;
    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++) {
            sum += weights[j * 3 + i] * tile[(get_local_id(1) + j) * columns + get_local_id(0) + i];
        }
    }
    out[(size_t)y * width + x] = sum;
}

// Stencils in plain CUDA: a thread for each point. Nobody would swap x and y here, so the swapped
// stencil is the same kernel.

#include "peer.h"
#include <algorithm>

constexpr int WIDTH = 64, HEIGHT = 4, WARPS = WIDTH * HEIGHT / 32;

__global__ void stencil(double *__restrict__ next, const double *__restrict__ grid, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
    size_t k = j * n + i;
    next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
}

// A block finds its largest change with shuffles. Numbers that are not negative order as their bits do.
__global__ void jacobi(double *__restrict__ next, const double *__restrict__ grid, size_t n,
                       unsigned long long *largest) {
    __shared__ double of_warps[WARPS];
    size_t i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    double change = 0;
    if (i >= 1 && j >= 1 && i < n - 1 && j < n - 1) {
        size_t k = j * n + i;
        next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
        change = fabs(next[k] - grid[k]);
    }
    for (int gap = 16; gap > 0; gap /= 2) change = fmax(change, __shfl_down_sync(~0u, change, gap));
    unsigned thread = threadIdx.y * WIDTH + threadIdx.x;
    if (thread % 32 == 0) of_warps[thread / 32] = change;
    __syncthreads();
    if (thread != 0) return;
    for (int warp = 1; warp < WARPS; warp++) change = fmax(change, of_warps[warp]);
    atomicMax(largest, (unsigned long long)__double_as_longlong(change));
}

__global__ void seven_point(double *__restrict__ next, const double *__restrict__ grid, size_t n) {
    size_t x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    size_t z = blockIdx.z;
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
    size_t k = (z * n + y) * n + x;
    double around = grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n] + grid[k - n * n] + grid[k + n * n];
    next[k] = 0.25 * grid[k] + 0.125 * around;
}

__global__ void fill(double *grid, size_t len) {
    size_t k = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (k < len) grid[k] = (k % 251) * (k % 13);
}

static size_t n, cube, len;
static double *grid, *next, *host, change;
static unsigned long long *largest;

static void run(const char *work) {
    bool is_cube = !strcmp(work, "7-point");
    size_t side = is_cube ? cube : n;
    dim3 block(WIDTH, HEIGHT), blocks((side + WIDTH - 1) / WIDTH, (side + HEIGHT - 1) / HEIGHT, is_cube ? side : 1);
    change = 0;
    if (is_cube) {
        seven_point<<<blocks, block>>>(next, grid, side);
    } else if (!strcmp(work, "jacobi")) {
        check(cudaMemsetAsync(largest, 0, sizeof change));
        jacobi<<<blocks, block>>>(next, grid, side, largest);
        check(cudaMemcpy(&change, largest, sizeof change, cudaMemcpyDeviceToHost));
    } else {
        stencil<<<blocks, block>>>(next, grid, side);
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

// It clears the result, so that no other work is credited with it.
static uint64_t result(const char *) {
    check(cudaMemcpy(host, next, len * sizeof *next, cudaMemcpyDeviceToHost));
    check(cudaMemset(next, 0, len * sizeof *next));
    return digest(host, len) + digest(&change, 1);
}

int main(int argc, char **argv) {
    if (argc != 3) give_up("usage: stencil-cuda <a square's side> <a cube's side>");
    n = strtoull(argv[1], NULL, 10);
    cube = strtoull(argv[2], NULL, 10);
    len = std::max(n * n, cube * cube * cube);
    for (double **array : {&grid, &next}) check(cudaMalloc(array, len * sizeof *next));
    check(cudaMalloc(&largest, sizeof *largest));
    if (!(host = (double *)malloc(len * sizeof *next))) give_up("out of memory");
    fill<<<(len + 255) / 256, 256>>>(grid, len);
    check(cudaMemset(next, 0, len * sizeof *next));
    return serve(run, result);
}

// The five-point stencil in plain CUDA: a thread for each point.

#include "peer.h"
#include <vector>

__global__ void stencil(double *__restrict__ next, const double *__restrict__ grid, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
    size_t k = j * n + i;
    next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
}

static size_t n, bytes;
static double *grid, *next;
static std::vector<double> host;

static void run(const char *) {
    dim3 block(64, 4), blocks((n + block.x - 1) / block.x, (n + block.y - 1) / block.y);
    stencil<<<blocks, block>>>(next, grid, n);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

static uint64_t result(const char *) {
    check(cudaMemcpy(host.data(), next, bytes, cudaMemcpyDeviceToHost));
    return digest(host.data(), n * n);
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: stencil-cuda <points on a side>");
    n = strtoull(argv[1], NULL, 10);
    bytes = n * n * sizeof(double);
    check(cudaMalloc(&grid, bytes));
    check(cudaMalloc(&next, bytes));
    host.resize(n * n);
    for (size_t k = 0; k < n * n; k++) host[k] = (k % 251) * (k % 13);
    check(cudaMemcpy(grid, host.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemset(next, 0, bytes));
    return serve(run, result);
}

// A sparse product in plain CUDA: a warp for each row, and no bounds checks.
// The starts of the rows and the columns come on standard input, ahead of the requests.

#include "peer.h"
#include <vector>

__global__ void spmv(double *__restrict__ y, const unsigned *__restrict__ starts,
                     const unsigned *__restrict__ columns, const double *__restrict__ values,
                     const double *__restrict__ x, unsigned n) {
    unsigned row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= n) return;
    double sum = 0;
    for (unsigned k = starts[row] + threadIdx.x, end = starts[row + 1]; k < end; k += 32)
        sum += values[k] * x[columns[k]];
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(0xffffffff, sum, gap);
    if (threadIdx.x == 0) y[row] = sum;
}

static size_t n, products;
static unsigned *starts, *columns;
static double *values, *x, *y;

template <typename T> static T *upload(const std::vector<T> &host) {
    T *device;
    check(cudaMalloc(&device, host.size() * sizeof(T)));
    check(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

static unsigned *receive(size_t len) {
    std::vector<unsigned> host(len);
    if (fread(host.data(), sizeof(unsigned), len, stdin) != len) give_up("the matrix is cut short");
    return upload(host);
}

static double *sawtooth(size_t len, size_t period) {
    std::vector<double> host(len);
    for (size_t k = 0; k < len; k++) host[k] = k % period;
    return upload(host);
}

static void run(const char *) {
    dim3 block(32, 4);
    for (size_t product = 0; product < products; product++)
        spmv<<<(n + block.y - 1) / block.y, block>>>(y, starts, columns, values, x, n);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

static uint64_t result(const char *) {
    std::vector<double> host(n);
    check(cudaMemcpy(host.data(), y, n * sizeof(double), cudaMemcpyDeviceToHost));
    return digest(host.data(), n);
}

int main(int argc, char **argv) {
    if (argc != 4) give_up("usage: spmv-cuda <rows> <elements> <products in a run>");
    n = strtoull(argv[1], NULL, 10);
    size_t elements = strtoull(argv[2], NULL, 10);
    products = strtoull(argv[3], NULL, 10);
    starts = receive(n + 1);
    columns = receive(elements);
    values = sawtooth(elements, 251);
    x = sawtooth(n, 127);
    y = sawtooth(n, 1);
    return serve(run, result);
}

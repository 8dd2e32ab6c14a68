// STREAM in plain CUDA: a thread for each element, and a grid-stride dot product.

#include "peer.h"
#include <vector>

constexpr double SCALAR = 3.0;
constexpr int BLOCK = 256, DOT_BLOCK = 1024;

__device__ size_t thread_index() { return (size_t)blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void copy(double *__restrict__ c, const double *__restrict__ a, size_t n) {
    size_t i = thread_index();
    if (i < n) c[i] = a[i];
}

__global__ void mul(double *__restrict__ b, const double *__restrict__ c, size_t n) {
    size_t i = thread_index();
    if (i < n) b[i] = SCALAR * c[i];
}

__global__ void add(double *__restrict__ c, const double *__restrict__ a,
                    const double *__restrict__ b, size_t n) {
    size_t i = thread_index();
    if (i < n) c[i] = a[i] + b[i];
}

__global__ void triad(double *__restrict__ a, const double *__restrict__ b,
                      const double *__restrict__ c, size_t n) {
    size_t i = thread_index();
    if (i < n) a[i] = b[i] + SCALAR * c[i];
}

__global__ void dot(double *__restrict__ partials, const double *__restrict__ a,
                    const double *__restrict__ b, size_t n) {
    __shared__ double tree[DOT_BLOCK];
    double sum = 0;
    for (size_t i = thread_index(); i < n; i += (size_t)gridDim.x * blockDim.x) sum += a[i] * b[i];
    tree[threadIdx.x] = sum;
    for (int gap = DOT_BLOCK / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (threadIdx.x < gap) tree[threadIdx.x] += tree[threadIdx.x + gap];
    }
    if (threadIdx.x == 0) partials[blockIdx.x] = tree[0];
}

static size_t n;
static double *a, *b, *c, *partials, sum;
static std::vector<double> host, host_partials;

static void run(const char *work) {
    unsigned blocks = (n + BLOCK - 1) / BLOCK;
    if (!strcmp(work, "copy")) copy<<<blocks, BLOCK>>>(c, a, n);
    if (!strcmp(work, "mul")) mul<<<blocks, BLOCK>>>(b, c, n);
    if (!strcmp(work, "add")) add<<<blocks, BLOCK>>>(c, a, b, n);
    if (!strcmp(work, "triad")) triad<<<blocks, BLOCK>>>(a, b, c, n);
    if (!strcmp(work, "dot")) {
        size_t count = host_partials.size();
        dot<<<count, DOT_BLOCK>>>(partials, a, b, n);
        check(cudaMemcpy(host_partials.data(), partials, count * sizeof sum, cudaMemcpyDeviceToHost));
        sum = 0;
        for (double partial : host_partials) sum += partial;
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

static uint64_t result(const char *work) {
    if (!strcmp(work, "dot")) return digest(&sum, 1);
    double *written = !strcmp(work, "triad") ? a : !strcmp(work, "mul") ? b : c;
    check(cudaMemcpy(host.data(), written, n * sizeof sum, cudaMemcpyDeviceToHost));
    return digest(host.data(), n);
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: stream-cuda <elements>");
    n = strtoull(argv[1], NULL, 10);
    int units;
    check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
    host_partials.resize(4 * units);
    check(cudaMalloc(&partials, host_partials.size() * sizeof sum));
    for (double **array : {&a, &b, &c}) check(cudaMalloc(array, n * sizeof sum));
    host.resize(n);
    for (size_t i = 0; i < n; i++) host[i] = 1 + i % 251;
    check(cudaMemcpy(a, host.data(), n * sizeof sum, cudaMemcpyHostToDevice));
    return serve(run, result);
}

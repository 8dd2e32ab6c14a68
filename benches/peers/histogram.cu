// Histograms in plain CUDA: a thread and an atomicAdd for each sample.

#include "peer.h"
#include <vector>

constexpr size_t BINS[2] = {256, 1 << 20};
constexpr int BLOCK = 256;

__global__ void count(unsigned *counts, const unsigned *__restrict__ keys, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&counts[keys[i]], 1u);
}

__global__ void weigh(double *sums, const unsigned *__restrict__ keys,
                      const double *__restrict__ weights, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&sums[keys[i]], weights[i]);
}

static size_t n;
static unsigned *keys[2], *counts;
static double *weights, *sums;

// The work is a type and a number of bins, as in "u32-256".
static size_t bins_of(const char *work) { return strtoull(work + 4, NULL, 10); }

static void run(const char *work) {
    size_t bins = bins_of(work);
    unsigned blocks = (n + BLOCK - 1) / BLOCK;
    if (work[0] == 'u') {
        check(cudaMemsetAsync(counts, 0, bins * sizeof *counts));
        count<<<blocks, BLOCK>>>(counts, keys[bins == BINS[1]], n);
    } else {
        check(cudaMemsetAsync(sums, 0, bins * sizeof *sums));
        weigh<<<blocks, BLOCK>>>(sums, keys[bins == BINS[1]], weights, n);
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

template <typename T> static uint64_t digest_of(const T *device, size_t len) {
    std::vector<T> host(len);
    check(cudaMemcpy(host.data(), device, len * sizeof(T), cudaMemcpyDeviceToHost));
    return digest(std::vector<double>(host.begin(), host.end()).data(), len);
}

static uint64_t result(const char *work) {
    return work[0] == 'u' ? digest_of(counts, bins_of(work)) : digest_of(sums, bins_of(work));
}

template <typename T, typename F> static T *upload(size_t len, F value) {
    std::vector<T> host(len);
    for (size_t i = 0; i < len; i++) host[i] = value(i);
    T *device;
    check(cudaMalloc(&device, len * sizeof(T)));
    check(cudaMemcpy(device, host.data(), len * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: histogram-cuda <samples>");
    n = strtoull(argv[1], NULL, 10);
    for (int k = 0; k < 2; k++) {
        keys[k] = upload<unsigned>(n, [k](uint64_t i) {
            uint64_t bits = i * 0x9e3779b97f4a7c15;
            return ((bits ^ bits >> 31) * 0xbf58476d1ce4e5b9 >> 32) % BINS[k];
        });
    }
    weights = upload<double>(n, [](size_t i) { return (1 + i % 251) / 4.0; });
    check(cudaMalloc(&counts, BINS[1] * sizeof *counts));
    check(cudaMalloc(&sums, BINS[1] * sizeof *sums));
    return serve(run, result);
}

// The LU factorisations of benches/compare/lu.rs in plain CUDA: a thread for each cell.

#include "peer.h"
#include <vector>

// Each cell's elements together, as a member-by-member deep copy leaves them; element `e` of all
// cells together; and the latter with the matrix's size known to the compiler.
enum Storage { PER_CELL, INTERLEAVED, CONSTANT_SIZE };

template <bool interleaved, int constant_n>
__global__ void work(double *__restrict__ matrices, unsigned *__restrict__ all_pivots,
                     double *__restrict__ totals, size_t cells, int any_n, unsigned repeats) {
    size_t cell = blockIdx.x * (size_t)blockDim.x + threadIdx.x, step = interleaved ? cells : 1;
    if (cell >= cells) return;
    const int n = constant_n ? constant_n : any_n;
    double *matrix = matrices + (interleaved ? cell : cell * n * n);
    unsigned *pivots = all_pivots + (interleaved ? cell : cell * n);
    auto a = [=](int i, int j) -> double & { return matrix[(i * n + j) * step]; };

    double total = 0;
    for (unsigned repeat = 0; repeat < repeats; repeat++) {
        unsigned seed = (unsigned)cell * 4096 + repeat * 256;
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                unsigned bits = (seed + i * n + j) * 0x9E3779B1u;
                a(i, j) = (bits ^ bits >> 15) * 0x85EBCA6Bu / 4294967296.0 + (i == j ? 0.5 : -0.5);
            }
        }
        // __dmul_rn is never fused with an addition, so the results are Rust's to the bit.
        double product = 1;
        for (int k = 0; k < n; k++) {
            int best = k;
            double pivot = a(k, k);
            for (int i = k + 1; i < n; i++) {
                if (fabs(a(i, k)) > fabs(pivot)) best = i, pivot = a(i, k);
            }
            pivots[k * step] = best;
            if (best != k) {
                for (int j = 0; j < n; j++) {
                    double upper = a(k, j);
                    a(k, j) = a(best, j);
                    a(best, j) = upper;
                }
            }
            product = __dmul_rn(product, pivot);
            for (int i = k + 1; i < n; i++) {
                double multiplier = a(i, k) /= pivot;
                for (int j = k + 1; j < n; j++) a(i, j) -= __dmul_rn(multiplier, a(k, j));
            }
        }
        total += product;
    }
    totals[cell] = total;
}

static size_t cells, n;
static int storage;
static double *matrices, *totals;
static unsigned *pivots;

static void run(const char *name) {
    unsigned repeats, launches;
    if (sscanf(name, "%ux%u", &repeats, &launches) != 2) give_up("unknown work");
    auto kernel = work<false, 0>;
    if (storage == INTERLEAVED) kernel = work<true, 0>;
    if (storage == CONSTANT_SIZE && n == 4) kernel = work<true, 4>;
    if (storage == CONSTANT_SIZE && n == 14) kernel = work<true, 14>;
    while (launches--) kernel<<<(cells + 255) / 256, 256>>>(matrices, pivots, totals, cells, n, repeats);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

// Adds each cell's `len` numbers to its sum, each times its place.
template <class T>
static void add(std::vector<double> &sums, const T *member, size_t len, size_t first_place) {
    std::vector<T> host(cells * len);
    check(cudaMemcpy(host.data(), member, host.size() * sizeof(T), cudaMemcpyDeviceToHost));
    for (size_t k = 0; k < host.size(); k++) {
        size_t cell = storage == PER_CELL ? k / len : k % cells;
        size_t e = storage == PER_CELL ? k % len : k / cells;
        sums[cell] += host[k] * (double)(first_place + e);
    }
}

static uint64_t result(const char *) {
    std::vector<double> sums(cells);
    add(sums, totals, 1, 1);
    add(sums, matrices, n * n, 1);
    add(sums, pivots, n, 1 + n * n);
    return digest(sums.data(), cells);
}

int main(int argc, char **argv) {
    if (argc != 4) give_up("usage: lu-cuda <cells> <4 or 14 rows> <storage>");
    cells = strtoull(argv[1], NULL, 10);
    n = atoi(argv[2]);
    storage = atoi(argv[3]);
    if (n != 4 && n != 14) give_up("it is built for 4 and 14 rows");
    check(cudaMalloc(&matrices, cells * n * n * sizeof *matrices));
    check(cudaMalloc(&pivots, cells * n * sizeof *pivots));
    check(cudaMalloc(&totals, cells * sizeof *totals));
    check(cudaMemset(matrices, 0, cells * n * n * sizeof *matrices));
    check(cudaMemset(pivots, 0, cells * n * sizeof *pivots));
    return serve(run, result);
}

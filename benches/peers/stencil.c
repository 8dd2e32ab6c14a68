// The five-point stencil in C with OpenACC.

#include "peer.h"

static size_t side;
static double *grids[2];

static void run(const char *work) {
    const size_t n = side;
    double *restrict grid = grids[0], *restrict next = grids[1];
#pragma acc parallel loop gang present(grid[:n * n], next[:n * n]) vector_length(128)
    for (size_t j = 1; j < n - 1; j++) {
#pragma acc loop vector
        for (size_t i = 1; i < n - 1; i++) {
            size_t k = j * n + i;
            next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
        }
    }
}

static uint64_t result(const char *work) {
    double *next = grids[1];
#pragma acc update self(next[:side * side])
    return digest(next, side * side);
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: stencil-openacc <points on a side>");
    require_gpu();
    side = strtoull(argv[1], NULL, 10);
    double *grid = grids[0] = calloc(side * side, sizeof *grid);
    double *next = grids[1] = calloc(side * side, sizeof *next);
    if (!grid || !next) give_up("out of memory");
    for (size_t k = 0; k < side * side; k++) grid[k] = (k % 251) * (k % 13);
#pragma acc enter data copyin(grid[:side * side], next[:side * side])
    return serve(run, result);
}

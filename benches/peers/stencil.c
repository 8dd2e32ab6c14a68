// Stencils in C with OpenACC, in two forms. One collapses the loops that acc's does, in the same order.
// The other gives rows to gangs and their points to vector lanes, so it has no swapped stencil.

#include "jacobi.h"
#include "peer.h"

static size_t side, cube, len;
static int collapses;
static double *grids[2], change;

static void five_point(const double *restrict grid, double *restrict next, size_t n, int swaps) {
    if (!collapses) {
#pragma acc parallel loop gang present(grid[:n * n], next[:n * n]) vector_length(128)
        for (size_t j = 1; j < n - 1; j++) {
#pragma acc loop vector
            for (size_t i = 1; i < n - 1; i++) {
                size_t k = j * n + i;
                next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
            }
        }
    } else if (swaps) {
#pragma acc parallel loop collapse(2) present(grid[:n * n], next[:n * n])
        for (size_t i = 1; i < n - 1; i++) {
            for (size_t j = 1; j < n - 1; j++) {
                size_t k = j * n + i;
                next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
            }
        }
    } else {
#pragma acc parallel loop collapse(2) present(grid[:n * n], next[:n * n])
        for (size_t j = 1; j < n - 1; j++) {
            for (size_t i = 1; i < n - 1; i++) {
                size_t k = j * n + i;
                next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
            }
        }
    }
}

#define SEVEN_POINTS(k) \
    (0.25 * grid[k] + 0.125 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n] + grid[k - n * n] + grid[k + n * n]))

static void seven_point(const double *restrict grid, double *restrict next, size_t n) {
    if (collapses) {
#pragma acc parallel loop collapse(3) present(grid[:n * n * n], next[:n * n * n])
        for (size_t z = 1; z < n - 1; z++) {
            for (size_t y = 1; y < n - 1; y++) {
                for (size_t x = 1; x < n - 1; x++) {
                    size_t k = (z * n + y) * n + x;
                    next[k] = SEVEN_POINTS(k);
                }
            }
        }
    } else {
#pragma acc parallel loop gang collapse(2) present(grid[:n * n * n], next[:n * n * n]) vector_length(128)
        for (size_t z = 1; z < n - 1; z++) {
            for (size_t y = 1; y < n - 1; y++) {
#pragma acc loop vector
                for (size_t x = 1; x < n - 1; x++) {
                    size_t k = (z * n + y) * n + x;
                    next[k] = SEVEN_POINTS(k);
                }
            }
        }
    }
}

static void run(const char *work) {
    change = 0;
    if (!strcmp(work, "jacobi")) change = sweep(grids[0], grids[1], side, collapses);
    else if (!strcmp(work, "7-point")) seven_point(grids[0], grids[1], cube);
    else five_point(grids[0], grids[1], side, !strcmp(work, "swapped"));
}

static void clear(double *next, size_t n) {
#pragma acc parallel loop present(next[:n])
    for (size_t k = 0; k < n; k++) next[k] = 0;
}

// It clears the result, so that no other work is credited with it.
static uint64_t result(const char *work) {
    double *next = grids[1];
#pragma acc update self(next[:len])
    clear(next, len);
    return digest(next, len) + digest(&change, 1);
}

int main(int argc, char **argv) {
    if (argc != 4) give_up("usage: stencil-openacc <a square's side> <a cube's side> <1 to collapse, or 0>");
    require_gpu();
    side = strtoull(argv[1], NULL, 10);
    cube = strtoull(argv[2], NULL, 10);
    collapses = atoi(argv[3]);
    const size_t n = len = side * side > cube * cube * cube ? side * side : cube * cube * cube;
    double *grid = grids[0] = malloc(n * sizeof *grid), *next = grids[1] = malloc(n * sizeof *next);
    if (!grid || !next) give_up("out of memory");
#pragma acc enter data create(grid[:n], next[:n])
#pragma acc parallel loop present(grid[:n])
    for (size_t k = 0; k < n; k++) grid[k] = (k % 251) * (k % 13);
    clear(next, n);
    return serve(run, result);
}

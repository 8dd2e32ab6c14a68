// One Jacobi sweep in C with OpenACC, which gives the largest change. Either the loops are collapsed,
// as acc's are, or gangs take the rows and vector lanes the points of each.

#include <math.h>
#include <stddef.h>

// On the GPU, GCC's `fmax` is a call.
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static double sweep(const double *restrict grid, double *restrict next, size_t n, int collapses) {
    double change = 0;
    if (collapses) {
#pragma acc parallel loop collapse(2) present(grid[:n * n], next[:n * n]) reduction(max : change)
        for (size_t j = 1; j < n - 1; j++) {
            for (size_t i = 1; i < n - 1; i++) {
                size_t k = j * n + i;
                next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
                change = MAX(change, fabs(next[k] - grid[k]));
            }
        }
    } else {
#pragma acc parallel loop gang present(grid[:n * n], next[:n * n]) vector_length(128) reduction(max : change)
        for (size_t j = 1; j < n - 1; j++) {
#pragma acc loop vector reduction(max : change)
            for (size_t i = 1; i < n - 1; i++) {
                size_t k = j * n + i;
                next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
                change = MAX(change, fabs(next[k] - grid[k]));
            }
        }
    }
    return change;
}

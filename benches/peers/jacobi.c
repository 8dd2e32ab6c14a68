// The Jacobi example in C with OpenACC, from making the grid to having it back.

#include "jacobi.h"
#include "peer.h"

static size_t side, sweeps, reports;
static int collapses;
static double *changes;

static void run(const char *work) {
    const size_t n = side;
    double *first = calloc(n * n, sizeof *first), *second = calloc(n * n, sizeof *second);
    if (!first || !second) give_up("out of memory");
    for (size_t j = 0; j < n; j++) first[j * n] = 1;
    reports = 0;
#pragma acc data copy(first[:n * n]) create(second[:n * n])
    {
#pragma acc parallel loop present(first[:n * n], second[:n * n])
        for (size_t k = 0; k < n * n; k++) second[k] = first[k];
        for (size_t number = 0; number < sweeps; number++) {
            double change = number % 2 ? sweep(second, first, n, collapses) : sweep(first, second, n, collapses);
            if (number % 100 == 0) changes[reports++] = change;
        }
    }
    free(first);
    free(second);
}

static uint64_t result(const char *work) { return digest(changes, reports); }

int main(int argc, char **argv) {
    if (argc != 4) give_up("usage: jacobi-openacc <points on a side> <sweeps> <1 to collapse, or 0>");
    require_gpu();
    side = strtoull(argv[1], NULL, 10);
    sweeps = strtoull(argv[2], NULL, 10);
    collapses = atoi(argv[3]);
    if (!(changes = calloc(sweeps / 100 + 1, sizeof *changes))) give_up("out of memory");
    return serve(run, result);
}

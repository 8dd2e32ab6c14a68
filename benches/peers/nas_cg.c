// The NAS CG example in C with OpenACC, from mapping the matrix to the last estimate. The matrix comes
// on standard input, ahead of the requests: the shift, the published result, and its three arrays.

#include "peer.h"
#include <math.h>

enum { GRADIENT_STEPS = 25 };

// Each was faster on an H100 than waiting for every loop, or than gangs without workers.
#define ELEMENTS gang worker vector num_gangs((n + 1023) / 1024) num_workers(8) vector_length(32) async(1)
#define ROWS gang worker num_gangs((n + 3) / 4) num_workers(4) vector_length(32) async(1)

static size_t order, elements, steps;
static unsigned *row_starts, *row_columns;
static double *row_values, *vectors, shift, published, zeta;

static void multiply(const double *restrict x, double *restrict y, size_t n) {
    const unsigned *restrict starts = row_starts, *restrict columns = row_columns;
    const double *restrict values = row_values;
#pragma acc parallel loop ROWS present(starts[:n + 1], columns[:elements], values[:elements], x[:n], y[:n])
    for (size_t row = 0; row < n; row++) {
        const unsigned start = starts[row], end = starts[row + 1];
        double sum = 0;
#pragma acc loop vector reduction(+ : sum)
        for (unsigned k = start; k < end; k++) sum += values[k] * x[columns[k]];
        y[row] = sum;
    }
}

static double dot(const double *a, const double *b, size_t n) {
    double sum = 0;
#pragma acc parallel loop ELEMENTS present(a[:n], b[:n]) reduction(+ : sum)
    for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
#pragma acc wait
    return sum;
}

// Solves `A z = x` approximately, and returns the norm of what is left over.
static double conjugate_gradient(const double *restrict x, double *restrict z, double *restrict r,
                                 double *restrict p, double *restrict q, size_t n) {
    double rho = 0, squares = 0;
#pragma acc parallel loop ELEMENTS present(x[:n], z[:n], r[:n], p[:n]) reduction(+ : rho)
    for (size_t i = 0; i < n; i++) {
        z[i] = 0;
        r[i] = p[i] = x[i];
        rho += x[i] * x[i];
    }
    for (int step = 0; step < GRADIENT_STEPS; step++) {
        multiply(p, q, n);
        const double curvature = dot(p, q, n), previous = rho, alpha = rho / curvature;
        rho = 0;
#pragma acc parallel loop ELEMENTS present(z[:n], r[:n], p[:n], q[:n]) reduction(+ : rho)
        for (size_t i = 0; i < n; i++) {
            z[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            rho += r[i] * r[i];
        }
#pragma acc wait
        const double beta = rho / previous;
#pragma acc parallel loop ELEMENTS present(r[:n], p[:n])
        for (size_t i = 0; i < n; i++) p[i] = r[i] + beta * p[i];
    }
    multiply(z, q, n);
#pragma acc parallel loop ELEMENTS present(x[:n], q[:n]) reduction(+ : squares)
    for (size_t i = 0; i < n; i++) squares += (x[i] - q[i]) * (x[i] - q[i]);
#pragma acc wait
    return sqrt(squares);
}

static void run(const char *work) {
    const size_t n = order;
    double *x = vectors, *z = x + n, *r = z + n, *p = r + n, *q = p + n;
    for (size_t i = 0; i < n; i++) x[i] = 1;
#pragma acc data copyin(row_starts[:n + 1], row_columns[:elements], row_values[:elements], x[:n]) \
    create(z[:n], r[:n], p[:n], q[:n])
    {
        for (size_t step = 0; step < steps; step++) {
            conjugate_gradient(x, z, r, p, q, n);
            zeta = shift + 1 / dot(x, z, n);
            const double norm = sqrt(dot(z, z, n));
#pragma acc parallel loop ELEMENTS present(x[:n], z[:n])
            for (size_t i = 0; i < n; i++) x[i] = z[i] / norm;
        }
#pragma acc wait
    }
}

// Whether the result is as close to the published one as the benchmark requires.
static uint64_t result(const char *work) { return fabs((zeta - published) / published) <= 1e-10; }

static void *receive(size_t len, size_t size) {
    void *data = malloc(len * size);
    if (!data || fread(data, size, len, stdin) != len) give_up("the matrix is cut short");
    return data;
}

int main(int argc, char **argv) {
    if (argc != 4) give_up("usage: nas_cg-openacc <rows> <elements> <steps>");
    require_gpu();
    order = strtoull(argv[1], NULL, 10);
    elements = strtoull(argv[2], NULL, 10);
    steps = strtoull(argv[3], NULL, 10);
    const double *numbers = receive(2, sizeof *numbers);
    shift = numbers[0], published = numbers[1];
    row_starts = receive(order + 1, sizeof *row_starts);
    row_columns = receive(elements, sizeof *row_columns);
    row_values = receive(elements, sizeof *row_values);
    if (!(vectors = malloc(5 * order * sizeof *vectors))) give_up("out of memory");
    return serve(run, result);
}

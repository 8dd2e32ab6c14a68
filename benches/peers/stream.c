// STREAM in C with OpenACC.

#include "peer.h"

#define SCALAR 3.0

static size_t len;
static double *arrays[3], total;

static void run(const char *work) {
    const size_t n = len;
    double *restrict a = arrays[0], *restrict b = arrays[1], *restrict c = arrays[2];
    if (!strcmp(work, "copy")) {
#pragma acc parallel loop present(a[:n], c[:n])
        for (size_t i = 0; i < n; i++) c[i] = a[i];
    } else if (!strcmp(work, "mul")) {
#pragma acc parallel loop present(b[:n], c[:n])
        for (size_t i = 0; i < n; i++) b[i] = SCALAR * c[i];
    } else if (!strcmp(work, "add")) {
#pragma acc parallel loop present(a[:n], b[:n], c[:n])
        for (size_t i = 0; i < n; i++) c[i] = a[i] + b[i];
    } else if (!strcmp(work, "triad")) {
#pragma acc parallel loop present(a[:n], b[:n], c[:n])
        for (size_t i = 0; i < n; i++) a[i] = b[i] + SCALAR * c[i];
    } else {
        double sum = 0;
#pragma acc parallel loop present(a[:n], b[:n]) reduction(+ : sum)
        for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
        total = sum;
    }
}

static uint64_t result(const char *work) {
    if (!strcmp(work, "dot")) return digest(&total, 1);
    double *written = arrays[!strcmp(work, "triad") ? 0 : !strcmp(work, "mul") ? 1 : 2];
#pragma acc update self(written[:len])
    return digest(written, len);
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: stream-openacc <elements>");
    require_gpu();
    len = strtoull(argv[1], NULL, 10);
    double *a = arrays[0] = calloc(len, sizeof *a);
    double *b = arrays[1] = calloc(len, sizeof *b);
    double *c = arrays[2] = calloc(len, sizeof *c);
    if (!a || !b || !c) give_up("out of memory");
    for (size_t i = 0; i < len; i++) a[i] = 1 + i % 251;
#pragma acc enter data copyin(a[:len]) create(b[:len], c[:len])
    return serve(run, result);
}

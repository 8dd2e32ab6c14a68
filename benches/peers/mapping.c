// The steppers of benches/compare/mapping.rs in C with OpenACC, copied member by member.

#include "peer.h"

enum { REALS = 20, COUNTS = 15, MEMBERS = 19 };
static const int LENS[MEMBERS] = {4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 6, 6, 6, 16, 16, 24, 24, 36};

struct stepper {
    double reals[REALS];
    int counts[COUNTS];
    double *members[MEMBERS];
};

static size_t count, numbers = REALS + COUNTS;
static struct stepper *steppers;

static void run(const char *work) {
    const size_t n = count;
    struct stepper *ts = steppers;
    int lens[MEMBERS];
    memcpy(lens, LENS, sizeof lens);

    // The calls are what `enter data copyin(ts[i].y[:len])` and `exit data copyout` do.
    acc_copyin(ts, n * sizeof *ts);
    for (size_t i = 0; i < n; i++) {
        for (int m = 0; m < MEMBERS; m++) {
            acc_copyin(ts[i].members[m], lens[m] * sizeof(double));
            acc_attach((void **)&ts[i].members[m]);
        }
    }
#pragma acc parallel loop gang vector present(ts[:n]) copyin(lens)
    for (size_t i = 0; i < n; i++) {
        for (int k = 0; k < REALS; k++) ts[i].reals[k] += 1;
        for (int k = 0; k < COUNTS; k++) ts[i].counts[k] += 1;
        for (int m = 0; m < MEMBERS; m++) {
            for (int k = 0; k < lens[m]; k++) ts[i].members[m][k] += 1;
        }
    }
    for (size_t i = 0; i < n; i++) {
        for (int m = 0; m < MEMBERS; m++) {
            acc_detach((void **)&ts[i].members[m]);
            acc_copyout(ts[i].members[m], lens[m] * sizeof(double));
        }
    }
    acc_copyout(ts, n * sizeof *ts);
}

static uint64_t result(const char *work) {
    double *all = malloc(count * numbers * sizeof *all), *next = all;
    if (!all) give_up("out of memory");
    for (struct stepper *t = steppers; t < steppers + count; t++) {
        for (int k = 0; k < REALS; k++) *next++ = t->reals[k];
        for (int k = 0; k < COUNTS; k++) *next++ = t->counts[k];
        for (int m = 0; m < MEMBERS; m++) {
            for (int k = 0; k < LENS[m]; k++) *next++ = t->members[m][k];
        }
    }
    uint64_t sum = digest(all, count * numbers);
    free(all);
    return sum;
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: mapping-openacc <cells>");
    require_gpu();
    count = strtoull(argv[1], NULL, 10);
    if (!(steppers = calloc(count, sizeof *steppers))) give_up("out of memory");
    for (int m = 0; m < MEMBERS; m++) numbers += LENS[m];
    int next = 0;
    for (struct stepper *t = steppers; t < steppers + count; t++) {
        for (int k = 0; k < REALS; k++) t->reals[k] = next++;
        for (int k = 0; k < COUNTS; k++) t->counts[k] = next++;
        for (int m = 0; m < MEMBERS; m++) {
            if (!(t->members[m] = malloc(LENS[m] * sizeof(double)))) give_up("out of memory");
            for (int k = 0; k < LENS[m]; k++) t->members[m][k] = next++;
        }
    }
    return serve(run, result);
}

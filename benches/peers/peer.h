// What the C and CUDA peers share: their side of the protocol in benches/compare/peer.rs.
//
// A peer takes its sizes as arguments, puts its data on the GPU and prints "ready". Then it answers
// each line "time <work>" with seconds and "digest <work>" with a number. Any other answer is the
// reason that it cannot go on.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void give_up(const char *reason) {
    puts(reason);
    exit(1);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// The same function as in benches/compare/table.rs.
static uint64_t digest(const double *numbers, size_t len) {
    uint64_t sum = 0, bits;
    for (size_t i = 0; i < len; i++) {
        memcpy(&bits, &numbers[i], sizeof bits);
        sum += (bits ^ bits >> 32) * (2 * i + 1);
    }
    return sum;
}

// `run` does the work and waits for it, and `result` gives the digest of what it wrote.
static int serve(void (*run)(const char *work), uint64_t (*result)(const char *work)) {
    char request[16], work[64];
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    while (scanf("%15s %63s", request, work) == 2) {
        if (!strcmp(request, "time")) {
            run(work);
            double start = seconds();
            run(work);
            printf("%.9f\n", seconds() - start);
        } else {
            printf("%" PRIu64 "\n", result(work));
        }
    }
    return 0;
}

#ifdef __CUDACC__
static void check(cudaError_t status) {
    if (status != cudaSuccess) give_up(cudaGetErrorString(status));
}
#endif

#ifdef _OPENACC
#include <openacc.h>

// Without a GPU, libgomp would quietly run the loops on one host thread.
static void require_gpu(void) {
    if (acc_get_num_devices(acc_device_nvidia) == 0) give_up("it found no GPU");
    acc_set_device_type(acc_device_nvidia);
}
#endif

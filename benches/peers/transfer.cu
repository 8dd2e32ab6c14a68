// cudaMemcpy between ordinary memory and the device.

#include "peer.h"
#include <vector>

static size_t n;
static std::vector<double> sent, fetched;
static double *device_sent, *device_fetched;

static void copy(double *to, const double *from, cudaMemcpyKind kind) {
    check(cudaMemcpy(to, from, n * sizeof *to, kind));
    check(cudaDeviceSynchronize());
}

static void run(const char *work) {
    if (!strcmp(work, "upload")) copy(device_sent, sent.data(), cudaMemcpyHostToDevice);
    else copy(fetched.data(), device_fetched, cudaMemcpyDeviceToHost);
}

static uint64_t result(const char *work) {
    if (strcmp(work, "upload")) return digest(fetched.data(), n);
    std::vector<double> arrived(n);
    copy(arrived.data(), device_sent, cudaMemcpyDeviceToHost);
    return digest(arrived.data(), n);
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: transfer-cuda <elements>");
    n = strtoull(argv[1], NULL, 10);
    sent.resize(n);
    fetched.resize(n);
    for (size_t i = 0; i < n; i++) sent[i] = 1 + i % 251;
    for (double **array : {&device_sent, &device_fetched}) check(cudaMalloc(array, n * sizeof **array));
    copy(device_fetched, sent.data(), cudaMemcpyHostToDevice);
    return serve(run, result);
}

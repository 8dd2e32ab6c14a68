// A cudaMemcpy each way for each of many small arrays. Their device memory is allocated once.

#include "peer.h"
#include <vector>

static size_t len;
static std::vector<std::vector<double>> arrays;
static std::vector<double *> copies;

static void send() {
    for (size_t k = 0; k < arrays.size(); k++)
        check(cudaMemcpy(copies[k], arrays[k].data(), len * sizeof(double), cudaMemcpyHostToDevice));
}

static void fetch() {
    for (size_t k = 0; k < arrays.size(); k++)
        check(cudaMemcpy(arrays[k].data(), copies[k], len * sizeof(double), cudaMemcpyDeviceToHost));
}

static void run(const char *) {
    send();
    fetch();
}

static uint64_t result(const char *) {
    send();
    for (auto &array : arrays) array.assign(len, 0.0);
    fetch();
    std::vector<double> all;
    for (auto &array : arrays) all.insert(all.end(), array.begin(), array.end());
    return digest(all.data(), all.size());
}

int main(int argc, char **argv) {
    if (argc != 3) give_up("usage: small-cuda <arrays> <elements>");
    len = strtoull(argv[2], NULL, 10);
    arrays.assign(strtoull(argv[1], NULL, 10), std::vector<double>(len));
    copies.resize(arrays.size());
    for (size_t k = 0; k < arrays.size(); k++) {
        for (size_t i = 0; i < len; i++) arrays[k][i] = 1 + (k * len + i) % 251;
        check(cudaMalloc(&copies[k], len * sizeof(double)));
    }
    return serve(run, result);
}

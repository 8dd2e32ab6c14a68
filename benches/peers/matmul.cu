// The product of two matrices in plain CUDA: a thread for each element. With BLAS defined, cuBLAS's.

#include "peer.h"
#include <vector>

static int n;
static double *a, *b, *c;
static std::vector<double> host;

#ifdef BLAS
#include <cublas_v2.h>

// cuBLAS goes by columns, so this is the product of the transposes in the other order.
static void start(void) {
    static cublasHandle_t handle;
    const double one = 1, zero = 0;
    if ((!handle && cublasCreate(&handle)) ||
        cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n))
        give_up("cuBLAS failed");
}
#else
__global__ void product(double *__restrict__ c, const double *__restrict__ a,
                        const double *__restrict__ b, int n) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j >= n) return;
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}

static void start(void) {
    dim3 block(32, 8), blocks((n + block.x - 1) / block.x, (n + block.y - 1) / block.y);
    product<<<blocks, block>>>(c, a, b, n);
}
#endif

static void run(const char *) {
    start();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

static uint64_t result(const char *) {
    check(cudaMemcpy(host.data(), c, host.size() * sizeof(double), cudaMemcpyDeviceToHost));
    return digest(host.data(), host.size());
}

template <class Element> static double *matrix(Element element) {
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) host[row * n + column] = element(row, column);
    double *copy;
    check(cudaMalloc(&copy, host.size() * sizeof(double)));
    check(cudaMemcpy(copy, host.data(), host.size() * sizeof(double), cudaMemcpyHostToDevice));
    return copy;
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: matmul-cuda <elements on a side>");
    n = atoi(argv[1]);
    if (n < 1 || n > 46340) give_up("a matrix must have fewer than 2^31 elements");
    host.resize(n * n);
    a = matrix([](int i, int k) { return (i % 61 + 1) * (k + 1) % 67; });
    b = matrix([](int k, int j) { return (j % 59 + 1) * (k + 2) % 71; });
    c = matrix([](int, int) { return 0; });
    return serve(run, result);
}

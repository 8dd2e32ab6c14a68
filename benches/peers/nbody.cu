// All-pairs accelerations in plain CUDA: a thread for each body, and a body in one float4.

#include "peer.h"
#include <math.h>
#include <vector>

#define SOFTENING 0.01f

__global__ void attract(float3 *__restrict__ pulls, const float4 *__restrict__ bodies, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 own = bodies[i];
    float3 sum = {0, 0, 0};
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
        float inverse = rsqrtf(SOFTENING + x * x + y * y + z * z);
        float pull = other.w * inverse * (inverse * inverse);
        sum.x += x * pull, sum.y += y * pull, sum.z += z * pull;
    }
    pulls[i] = sum;
}

static int n;
static float4 *bodies;
static float3 *pulls;
static std::vector<float4> host;

static void run(const char *) {
    attract<<<(n + 255) / 256, 256>>>(pulls, bodies, n);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

// How many of 64 bodies are right, as in benches/compare/nbody.rs.
static uint64_t result(const char *) {
    uint64_t right = 0;
    for (size_t nth = 0; nth < 64; nth++) {
        size_t i = nth * (n - 1) / 63;
        float3 found;
        check(cudaMemcpy(&found, pulls + i, sizeof found, cudaMemcpyDeviceToHost));
        double errors[3] = {found.x, found.y, found.z};
        for (float4 other : host) {
            double x = other.x - host[i].x, y = other.y - host[i].y, z = other.z - host[i].z;
            double square = SOFTENING + x * x + y * y + z * z, pull = other.w / (square * sqrt(square));
            errors[0] -= x * pull, errors[1] -= y * pull, errors[2] -= z * pull;
        }
        right += fabs(errors[0]) < 1e-3 && fabs(errors[1]) < 1e-3 && fabs(errors[2]) < 1e-3;
    }
    return right;
}

int main(int argc, char **argv) {
    if (argc != 2) give_up("usage: nbody-cuda <bodies>");
    n = atoi(argv[1]);
    for (int k = 0; k < n; k++) {
        auto along = [k](double root) { return (float)fmod(k * sqrt(root), 1.0); };
        host.push_back({along(2), along(3), along(5), 1.0f / n});
    }
    check(cudaMalloc(&bodies, n * sizeof(float4)));
    check(cudaMalloc(&pulls, n * sizeof(float3)));
    check(cudaMemcpy(bodies, host.data(), n * sizeof(float4), cudaMemcpyHostToDevice));
    return serve(run, result);
}

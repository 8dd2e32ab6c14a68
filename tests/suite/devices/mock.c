/* An OpenCL library whose devices can be listed and cannot be opened. Its first platform is broken,
 * and so is one device. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { CPU = 2, GPU = 4, ACCELERATOR = 8, OUT_OF_HOST_MEMORY = -6, NOT_AVAILABLE = -2, INVALID = -30 };

static const char *platforms[] = {"Broken", "Blue", "Green", "Red"};

static const struct device {
    int platform;
    const char *name, *vendor, *extensions;
    uint64_t type, gib;
    uint32_t cores, mhz;
} devices[] = {
    {1, "Gate 8", "Intel(R) Corporation", "", ACCELERATOR, 8, 1, 300},
    {1, "Blue 128", "Intel(R) Corporation", "cl_khr_fp64", CPU, 128, 64, 3000},
    {2, "Green 16", "NVIDIA Corporation", "cl_khr_fp64_not  cl_nv_x ", GPU, 16, 142, 2500},
    {2, NULL, NULL, NULL, GPU, 0, 0, 0},
    {2, "Green 80", "NVIDIA Corporation", "cl_khr_fp64 cl_nv_x", GPU, 80, 132, 1980},
    {2, "Green 40", "NVIDIA Corporation", "cl_khr_fp64 cl_nv_x", GPU, 40, 132, 2000},
    {3, "Red 64", "Advanced Micro Devices, Inc.", "cl_khr_fp64", GPU, 64, 304, 1700},
};

static int answer(const void *value, size_t size, void *out, size_t *size_out) {
    if (out) memcpy(out, value, size);
    if (size_out) *size_out = size;
    return 0;
}

#define TEXT(text) answer(text, strlen(text) + 1, out, size_out)
#define NUMBER(type, number) answer(&(type){number}, sizeof(type), out, size_out)

int clGetPlatformIDs(uint32_t room, const void **out, uint32_t *count) {
    for (uint32_t i = 0; i < room; i++) out[i] = &platforms[i];
    if (count) *count = sizeof platforms / sizeof *platforms;
    return 0;
}

int clGetPlatformInfo(const char **platform, uint32_t what, size_t room, void *out, size_t *size_out) {
    return TEXT(*platform);
}

int clGetDeviceIDs(const char **platform, uint64_t type, uint32_t room, const void **out, uint32_t *count) {
    if (platform == platforms) return OUT_OF_HOST_MEMORY;
    uint32_t found = 0;
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
        if (platforms + devices[i].platform != platform) continue;
        if (found < room) out[found] = &devices[i];
        found++;
    }
    if (count) *count = found;
    return 0;
}

int clGetDeviceInfo(const struct device *device, uint32_t what, size_t room, void *out, size_t *size_out) {
    if (!device->name) return INVALID;
    switch (what) {
    case 0x1000: return NUMBER(uint64_t, device->type);
    case 0x1002: return NUMBER(uint32_t, device->cores);
    case 0x100C: return NUMBER(uint32_t, device->mhz);
    case 0x1010: return NUMBER(uint64_t, device->gib << 28); /* the largest buffer */
    case 0x101F: return NUMBER(uint64_t, device->gib << 30);
    case 0x102B: return TEXT(device->name);
    case 0x102C: return TEXT(device->vendor);
    case 0x102D: return TEXT("7.5"); /* the driver's version */
    case 0x102F: return TEXT("OpenCL 1.2 mock");
    case 0x1030: return TEXT(device->extensions);
    case 0x1004: case 0x1005: case 0x1017: return NUMBER(size_t, 1024); /* limits of groups and arguments */
    case 0x101B: case 0x1032: return NUMBER(uint64_t, 0xFF); /* floats have every feature */
    case 0x1026: case 0x1027: case 0x1028: return NUMBER(uint32_t, 1); /* little-endian, available, compiles */
    case 0x1044: return INVALID; /* ways to split it */
    default: { /* 0, for a property that no test asks about: all fit in 8 bytes or fewer */
        if (out) memset(out, 0, room);
        if (size_out) *size_out = 8;
        return 0;
    }
    }
}

void *clCreateContext(void *properties, uint32_t count, void *ids, void *notify, void *data, int *status) {
    *status = NOT_AVAILABLE;
    return NULL;
}

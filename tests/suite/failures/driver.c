/* An OpenCL library that forwards to the one that ACC_TEST_DRIVER names. It fails the calls that it is
 * told to, runs out of memory, and counts what is live. One thread uses it.
 *
 * It keeps the real context and programs after their release, so that a test can start afresh
 * thousands of times and build each kernel once.
 *
 * Every argument of these entry points is a word or less, and none has more than ten. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j
typedef word entry(PARAMETERS);
#define REAL(name) ({ static entry *known; known ? known : (known = look_up(#name)); })

enum { ALLOCATION_FAILURE = -4, EXECUTION_STATUS = 0x11D3, RUNNING = 1 };

/* See `driver.rs`. */
struct {
    uint64_t calls, fail_from, fail_to;
    int64_t status;
    const char *first_failure;
    uint64_t room, allocates_late, objects, bytes, backlog, is_slow;
} controls = {.room = UINT64_MAX};

static entry *look_up(const char *name) {
    return (entry *)dlsym(dlopen(getenv("ACC_TEST_DRIVER"), RTLD_NOW), name);
}

static void require(int holds, const char *what) {
    if (!holds) fprintf(stderr, "driver.c: %s\n", what), abort();
}

static int failure(const char *name) {
    const uint64_t call = controls.calls++;
    if (call < controls.fail_from || call >= controls.fail_to) return 0;
    if (!controls.first_failure) controls.first_failure = name;
    return controls.status;
}

/* One for each reference that the program has. A buffer's bytes are `owed` until they are allocated. */
static struct object { word handle, bytes, owed; } objects[1 << 14];

static word keep(word handle, word owed) {
    require(controls.objects < sizeof objects / sizeof *objects, "too many objects are live");
    if (handle) objects[controls.objects++] = (struct object){handle, 0, owed};
    return handle;
}

static struct object *live(word handle) {
    for (size_t at = controls.objects; at--;)
        if (objects[at].handle == handle) return &objects[at];
    require(0, "an object is used after its release");
    return NULL;
}

static void forget(word handle) {
    struct object *object = live(handle);
    controls.bytes -= object->bytes;
    *object = objects[--controls.objects];
}

static int allocate(word buffer) {
    struct object *object = live(buffer);
    if (object->owed && controls.bytes + object->owed > controls.room) return ALLOCATION_FAILURE;
    controls.bytes += object->owed, object->bytes += object->owed, object->owed = 0;
    return 0;
}

#define FORWARD(name) word name(PARAMETERS) { return REAL(name)(ARGUMENTS); }
FORWARD(clGetPlatformIDs) FORWARD(clGetPlatformInfo) FORWARD(clGetDeviceIDs) FORWARD(clGetDeviceInfo)

#define CALL(name) int name(PARAMETERS) { return live(a), failure(#name) ?: (int)REAL(name)(ARGUMENTS); }
CALL(clFlush) CALL(clSetKernelArg) CALL(clGetKernelInfo) CALL(clGetKernelWorkGroupInfo)
CALL(clGetProgramInfo) CALL(clGetProgramBuildInfo) CALL(clGetEventProfilingInfo)

/* A command that is said to be running takes the same path on every run. */
int clGetEventInfo(PARAMETERS) {
    const int status = (live(a), failure(__func__)) ?: (int)REAL(clGetEventInfo)(ARGUMENTS);
    if (!status && controls.is_slow && (uint32_t)b == EXECUTION_STATUS) *(int *)d = RUNNING;
    return status;
}

static int waited(int status) {
    if (!status) controls.backlog = 0;
    return status;
}

int clFinish(PARAMETERS) { return live(a), failure(__func__) ?: waited(REAL(clFinish)(ARGUMENTS)); }

int clWaitForEvents(PARAMETERS) {
    return live(*(word *)b), failure(__func__) ?: waited(REAL(clWaitForEvents)(ARGUMENTS));
}

int clRetainMemObject(PARAMETERS) {
    return live(a), failure(__func__) ?: (keep(a, 0), (int)REAL(clRetainMemObject)(ARGUMENTS));
}

/* No program could do anything about an object that stays, so it goes even if the call fails. */
#define RELEASE(name, really) int name(PARAMETERS) { \
    forget(a); \
    if (really) REAL(name)(ARGUMENTS); \
    return failure(#name); \
}
RELEASE(clReleaseMemObject, 1) RELEASE(clReleaseKernel, 1) RELEASE(clReleaseEvent, 1)
RELEASE(clReleaseCommandQueue, 1) RELEASE(clReleaseProgram, 0) RELEASE(clReleaseContext, 0)

static int queued(int status, word event) {
    controls.backlog += !status;
    if (!status && event) keep(*(word *)event, 0);
    return status;
}

#define ENQUEUE(name, room, event) int name(PARAMETERS) { \
    return live(a), failure(#name) ?: (room) ?: queued(REAL(name)(ARGUMENTS), event); \
}
ENQUEUE(clEnqueueWriteBuffer, allocate(b), i) ENQUEUE(clEnqueueFillBuffer, allocate(b), i)
ENQUEUE(clEnqueueCopyBuffer, allocate(b) ?: allocate(c), i) ENQUEUE(clEnqueueNDRangeKernel, 0, i)
ENQUEUE(clEnqueueMarkerWithWaitList, 0, d) ENQUEUE(clEnqueueBarrierWithWaitList, 0, d)
ENQUEUE(clEnqueueUnmapMemObject, 0, f)

/* A blocking read fails half way. */
int clEnqueueReadBuffer(PARAMETERS) {
    const int status = (live(a), failure(__func__)) ?: allocate(b);
    if (!status) return queued(REAL(clEnqueueReadBuffer)(ARGUMENTS), i);
    if ((uint32_t)c && e >= 16) REAL(clEnqueueReadBuffer)(a, b, c, d, e / 16 * 8, f, 0, 0, 0, 0);
    return status;
}

#define FAIL_INTO(out, status) if ((*(int *)out = (status))) return 0

word clEnqueueMapBuffer(PARAMETERS) {
    FAIL_INTO(j, failure(__func__) ?: allocate(b));
    const word start = REAL(clEnqueueMapBuffer)(ARGUMENTS);
    queued(*(int *)j, i);
    return start;
}

word clCreateContext(PARAMETERS) {
    static word context;
    FAIL_INTO(f, failure(__func__));
    return keep(context = context ?: REAL(clCreateContext)(ARGUMENTS), 0);
}

word clCreateCommandQueue(PARAMETERS) {
    FAIL_INTO(d, (live(a), failure(__func__)));
    return keep(REAL(clCreateCommandQueue)(ARGUMENTS), 0);
}

word clCreateKernel(PARAMETERS) {
    FAIL_INTO(c, (live(a), failure(__func__)));
    return keep(REAL(clCreateKernel)(ARGUMENTS), 0);
}

word clCreateBuffer(PARAMETERS) {
    const int is_full = !controls.allocates_late && controls.bytes + c > controls.room;
    FAIL_INTO(e, (live(a), failure(__func__)) ?: is_full ? ALLOCATION_FAILURE : 0);
    const word buffer = keep(REAL(clCreateBuffer)(ARGUMENTS), c);
    if (buffer && !controls.allocates_late) allocate(buffer);
    return buffer;
}

static struct program { void *text; size_t len; word handle; int is_built; } programs[64];

/* The entry for a source or a binary. It has no handle if it is new. */
static struct program *program_of(const void *text, size_t len) {
    struct program *program = programs;
    while (program->text && (program->len != len || memcmp(program->text, text, len))) program++;
    require(program < programs + 63, "there are too many programs");
    if (!program->text) *program = (struct program){memcpy(malloc(len), text, len), len};
    return program;
}

word clCreateProgramWithSource(PARAMETERS) {
    FAIL_INTO(e, (live(a), failure(__func__)));
    struct program *program = program_of(*(void **)c, *(size_t *)d);
    return keep(program->handle = program->handle ?: REAL(clCreateProgramWithSource)(ARGUMENTS), 0);
}

word clCreateProgramWithBinary(PARAMETERS) {
    FAIL_INTO(g, (live(a), failure(__func__)));
    struct program *program = program_of(*(void **)e, *(size_t *)d);
    return keep(program->handle = program->handle ?: REAL(clCreateProgramWithBinary)(ARGUMENTS), 0);
}

int clBuildProgram(PARAMETERS) {
    struct program *program = programs;
    for (live(a); program->handle != a;) program++;
    const int status = failure(__func__) ?: program->is_built ? 0 : (int)REAL(clBuildProgram)(ARGUMENTS);
    program->is_built |= !status;
    return status;
}

// Records faults and prints for the host. src/kernel/emit/record.rs reads them, and defines the
// bounds of the two areas. Only 32-bit atomics are used, since every device has those.

// The header, as 32-bit cells.
enum {
    ACC_BEST_LAUNCH,    // the precedence of the earliest launch that faulted
    ACC_BEST_ITERATION, // the complement of its lowest faulting iteration
    ACC_FAULT_WORDS,
    ACC_PRINT_WORDS,
    ACC_DROPPED_LOW,
    ACC_DROPPED_HIGH
};

#define ACC_CELL(cell) ((volatile global uint *)records + (cell))

// What a record says ahead of its operands.
typedef struct {
    ulong launch;
    ulong ticket; // the program in the high half, the launch's precedence in the low
    ulong iteration;
    uint message;
    uint words;
} acc_head;

// Returns where the operands go, or 0 if the area is full.
static global ulong *acc_append(global ulong *records, uint used, uint start, uint end, acc_head head) {
    const uint room = end - start, size = 4 + head.words;
    // Without this first look the count would go on growing, and wrap.
    if (atomic_or(ACC_CELL(used), 0u) >= room) return 0;
    const uint at = atomic_add(ACC_CELL(used), size);
    if (at >= room) return 0;
    global ulong *record = records + start + at;
    if (size > room - at) {
        record[0] = 0;
        return 0;
    }
    record[0] = head.launch;
    record[1] = head.iteration;
    record[2] = head.ticket >> 32 << 32 | head.message;
    record[3] = head.words;
    return record + 4;
}

// Only a fault that is the earliest so far is recorded, so a million faulting lanes leave a few
// records, and the host picks the earliest of those.
static global ulong *acc_fault(global ulong *records, acc_head head) {
    const uint precedence = (uint)head.ticket;
    if (atomic_max(ACC_CELL(ACC_BEST_LAUNCH), precedence) > precedence) return 0;
    const uint earliness = ~(uint)min(head.iteration, 0xfffffffeUL);
    if (atomic_max(ACC_CELL(ACC_BEST_ITERATION), earliness) >= earliness) return 0;
    return acc_append(records, ACC_FAULT_WORDS, ACC_FAULTS_START, ACC_FAULTS_END, head);
}

static global ulong *acc_print(global ulong *records, acc_head head) {
    global ulong *operands = acc_append(records, ACC_PRINT_WORDS, ACC_PRINTS_START, ACC_PRINTS_END, head);
    if (!operands && atomic_inc(ACC_CELL(ACC_DROPPED_LOW)) == UINT_MAX) {
        atomic_inc(ACC_CELL(ACC_DROPPED_HIGH));
    }
    return operands;
}

// Teams: the work-items that run one gang's code, or one worker's. A team's size is a power of two.
// One that is larger than ACC_WARP is a whole work-group. Every member must make each call here.

typedef struct {
    uint size;
    uint rank; // the position of this work-item in the team
    uint mask; // the team's lanes of this warp
    // For a team that is a work-group: a flag, then a word for each member.
    local ulong *room;
} acc_team;

static acc_team acc_team_of(uint size, local ulong *room) {
    const uint lane = ACC_LANE, rank = lane & (size - 1);
    const acc_team team = {size, rank, size < 32 ? ((1u << size) - 1) << ((lane - rank) & 31) : ~0u, room};
    return team;
}

#define ACC_FAULT_FLAG(team) ((volatile local uint *)(team).room)

// Orders the loads and stores of the members.
static void acc_sync(acc_team team) {
    if (team.size > ACC_WARP) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } else if (team.size > 1) {
#if ACC_WARP > 1
        asm volatile("bar.warp.sync %0;" : : "r"(team.mask) : "memory");
#endif
    }
}

// The word of the member whose rank is `rank ^ gap`. All give one gap, or all name one member.
static ulong acc_word_across(acc_team team, uint gap, ulong word, bool within_warp) {
#if ACC_WARP > 1
    if (within_warp) {
        uint low = (uint)word, high = (uint)(word >> 32);
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, %2;" : "+r"(low) : "r"(gap), "r"(team.mask));
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, %2;" : "+r"(high) : "r"(gap), "r"(team.mask));
        return (ulong)high << 32 | low;
    }
#endif
    team.room[1 + team.rank] = word;
    barrier(CLK_LOCAL_MEM_FENCE);
    word = team.room[1 + (team.rank ^ gap)];
    barrier(CLK_LOCAL_MEM_FENCE);
    return word;
}

// Swaps words between the members that are `gap` apart, a power of two below the team's size.
static ulong acc_swap(acc_team team, uint gap, ulong word) {
    return acc_word_across(team, gap, word, gap < ACC_WARP);
}

// The first member's word.
static ulong acc_broadcast(acc_team team, ulong word) {
    return team.size == 1 ? word : acc_word_across(team, team.rank, word, team.size <= ACC_WARP);
}

// Must come before the gang's first `acc_any_fault`.
static void acc_clear_faults(acc_team gang) {
    if (gang.size > ACC_WARP) {
        if (gang.rank == 0) *ACC_FAULT_FLAG(gang) = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Whether any member has faulted. A team that has does no more work, so the flag is never cleared.
static bool acc_any_fault(acc_team team, bool faulted) {
    uint votes = faulted;
    if (team.size > ACC_WARP) {
        if (faulted) atomic_or(ACC_FAULT_FLAG(team), 1u);
        barrier(CLK_LOCAL_MEM_FENCE);
        votes = *ACC_FAULT_FLAG(team);
        barrier(CLK_LOCAL_MEM_FENCE);
    } else {
#if ACC_WARP > 1
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, %1; }"
                     : "+r"(votes) : "r"(team.mask));
        votes &= team.mask;
#endif
    }
    return votes != 0;
}

// The least of the members' numbers.
static ulong acc_least(acc_team team, ulong number) {
    for (uint gap = 1; gap < team.size; gap *= 2) number = min(number, acc_swap(team, gap, number));
    return number;
}

// In place of a message's number, in a work-item that stops for another's fault.
#define ACC_NO_MESSAGE UINT_MAX

// For a group whose lanes go through a loop's body together: see src/kernel/emit/lockstep.rs.

// What a lane waits for, if it is not the end of some statement.
#define ACC_IDLE UINT_MAX
#define ACC_FAULTED (UINT_MAX - 1)

static void acc_clear_votes(local uint *votes) {
    if (ACC_LANE == 0) votes[0] = votes[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Whether any lane says yes. Ballots are numbered from 1, and take the two cells in turn, so that a
// lane can vote in the next while another still reads this one.
static bool acc_any_vote(local uint *votes, uint ballot, bool yes) {
    if (yes) votes[ballot & 1] = ballot;
    barrier(CLK_LOCAL_MEM_FENCE);
    return votes[ballot & 1] == ballot;
}

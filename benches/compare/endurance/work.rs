//! What a long run repeats, and the memory that the process has. The test suite does a shorter run.

use acc::Queue;

const LEN: usize = 8;

/// Its checks depend on the data, so it can fault.
fn count(counts: &mut [u64], steps: &[u64], at: &[usize], queue: Queue) -> acc::Result<()> {
    acc::parallel_loop!(async(queue), for (count, &at) in counts.iter_mut().zip(at) {
        *count += steps[at];
    })
}

/// The first half has no queue, and the rest take turns on two.
fn queue_of(turn: usize, turns: usize) -> Queue {
    if turn < turns / 2 { Queue::SYNC } else { Queue::from(turn % 2) }
}

/// Launches a loop that many times on present data, and waits only at the end.
pub fn launches(times: usize, mut watch: impl FnMut()) -> acc::Result<()> {
    let (steps, at, mut counts) = ([0, 1], [1; LEN], [0; LEN]);
    acc::data(|r| r.copyin(&steps).copyin(&at).copy(&mut counts)).run(|(steps, at, counts)| {
        (0..times).try_for_each(|turn| {
            count(counts, steps, at, queue_of(turn, times)).inspect(|()| watch())
        })
    })?;
    assert_eq!(counts, [times as u64; LEN]);
    Ok(())
}

/// Runs that many regions, each with a loop, an implicit copy, a download and a size of its own.
pub fn regions(times: usize, mut watch: impl FnMut()) -> acc::Result<()> {
    for turn in 0..times {
        let (at, mut counts) = (vec![1; LEN + turn % 100], vec![turn as u64; LEN]);
        acc::data(|r| r.copyin(&at).copy(&mut counts)).run(|(at, counts)| {
            let queue = queue_of(turn, times);
            count(counts, &[0, 1], at, queue)?;
            acc::update_self_async(&counts[..2], queue)?.wait(&mut counts[..2])
        })?;
        assert_eq!(counts, [turn as u64 + 1; LEN]);
        watch();
    }
    Ok(())
}

/// The bytes that the C library has handed out: to Rust, and to the driver.
pub fn heap_bytes() -> i64 {
    // SAFETY: it takes nothing, and locks what it reads.
    let info = unsafe { libc::mallinfo2() };
    (info.uordblks + info.hblkhd) as i64
}

//! Copies between ordinary and pinned memory about as fast as the bus takes it away.
//!
//! `memcpy` on one core has a fraction of that speed. See `design/queues.md` for what each step gains.

use crate::workers;
use crossbeam_deque::{Injector, Steal};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// A shorter copy is done before other threads wake, and is better left in the cache.
const WORTH_SHARING: usize = 1 << 20;
const PART: usize = 256 << 10;

/// How long a helper stays awake for the next copy. Waking them all takes as long as copying 4 MiB.
const LINGER: Duration = Duration::from_millis(1);

static PARTS: LazyLock<Injector<Part>> = LazyLock::new(Injector::new);
static HELPERS: AtomicUsize = AtomicUsize::new(0);

struct Part {
    to: *mut u8,
    from: *const u8,
    len: usize,
    /// How many parts of its copy are not done.
    left: Arc<AtomicUsize>,
}

// SAFETY: the caller of `copy` lends both ends until the part is done.
unsafe impl Send for Part {}

/// `to.copy_from_slice(from)`. The caller runs nothing but parts of copies meanwhile.
pub(super) fn copy(to: &mut [u8], from: &[u8]) {
    assert_eq!(to.len(), from.len());
    let Some(pool) = (to.len() >= WORTH_SHARING).then(workers::pool).flatten() else {
        return to.copy_from_slice(from);
    };
    let parts = to.len().div_ceil(PART);
    let left = Arc::new(AtomicUsize::new(parts));
    for (to, from) in to.chunks_mut(PART).zip(from.chunks(PART)) {
        let (len, left) = (to.len(), left.clone());
        PARTS.push(Part { to: to.as_mut_ptr(), from: from.as_ptr(), len, left });
    }
    // One of the pool's threads stays free for packing, and the caller takes its place.
    let wanted = pool.current_num_threads().min(parts) - 1;
    while HELPERS.fetch_update(Relaxed, Relaxed, |n| (n < wanted).then_some(n + 1)).is_ok() {
        pool.spawn(help);
    }
    while left.load(Acquire) > 0 {
        take_part_or_yield();
    }
}

fn help() {
    let mut last_part = Instant::now();
    while last_part.elapsed() < LINGER {
        if take_part_or_yield() {
            last_part = Instant::now();
        }
    }
    HELPERS.fetch_sub(1, Relaxed);
}

fn take_part_or_yield() -> bool {
    match PARTS.steal() {
        Steal::Success(Part { to, from, len, left }) => {
            // SAFETY: `copy` keeps both ends borrowed until `left` is 0, and this part is ours alone.
            unsafe { stream(to, from, len) };
            left.fetch_sub(1, Release);
            true
        }
        Steal::Retry => false,
        Steal::Empty => {
            std::thread::yield_now();
            false
        }
    }
}

/// # Safety
///
/// As for `copy_nonoverlapping`.
#[cfg(not(target_arch = "x86_64"))]
unsafe fn stream(to: *mut u8, from: *const u8, len: usize) {
    // SAFETY: the caller's.
    unsafe { to.copy_from_nonoverlapping(from, len) }
}

/// Copies with stores that do not read their line first, and with a prefetch that crosses pages as
/// the hardware's does not. It is assembly so that a debug build is as fast.
///
/// # Safety
///
/// As for `copy_nonoverlapping`.
#[cfg(target_arch = "x86_64")]
unsafe fn stream(to: *mut u8, from: *const u8, len: usize) {
    const LINE: usize = 64;
    let head = (to.addr().wrapping_neg() % LINE).min(len);
    let body = (len - head) / LINE * LINE;
    macro_rules! each_line {
        ($($step:literal),*) => {
            std::arch::asm!(
                "2:", $($step,)* "add rsi, 64", "add rdi, 64", "sub rdx, 64", "jnz 2b", "sfence",
                in("rdi") to.add(head), in("rsi") from.add(head), in("rdx") body,
                clobber_abi("sysv64"), options(nostack),
            )
        };
    }
    // SAFETY: the three parts make up the range. The body's stores are aligned, and fenced before
    // anyone can look. A prefetch may name any address.
    unsafe {
        to.copy_from_nonoverlapping(from, head);
        if body > 0 && is_x86_feature_detected!("avx512f") {
            // The upper 16 registers leave no state behind that would slow later SSE code.
            each_line!(
                "prefetcht1 [rsi + 4096]",
                "vmovdqu64 zmm16, [rsi]",
                "vmovntdq [rdi], zmm16"
            );
        } else if body > 0 {
            each_line!(
                "prefetcht1 [rsi + 8192]",
                "movups xmm0, [rsi]",
                "movups xmm1, [rsi + 16]",
                "movups xmm2, [rsi + 32]",
                "movups xmm3, [rsi + 48]",
                "movntps [rdi], xmm0",
                "movntps [rdi + 16], xmm1",
                "movntps [rdi + 32], xmm2",
                "movntps [rdi + 48], xmm3"
            );
        }
        to.add(head + body).copy_from_nonoverlapping(from.add(head + body), len - head - body);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_at_any_alignment_and_no_other_changes() {
        let from: Vec<u8> = (0..WORTH_SHARING + 300).map(|i| (i % 251) as u8).collect();
        for (start, extra) in [(0, 0), (1, 1), (63, 64), (17, 200)] {
            let (len, mut to) = (WORTH_SHARING + extra, vec![255; from.len()]);
            copy(&mut to[start..start + len], &from[3..3 + len]);
            assert!(to[start..start + len] == from[3..3 + len]);
            assert!(to[..start].iter().chain(&to[start + len..]).all(|&byte| byte == 255));
        }
    }
}

//! Compiles a loop's body again for wider vectors, and without its bounds checks.
//!
//! The body is inlined into each version. They compute the same bits: rustc neither contracts nor
//! reorders float operations, and [`lanes`](super::lanes) fixes the order of a reduction.

use super::Chunk;
use crate::kernel::unit::Unit;
use crate::launch::code::Code;
use std::any::TypeId;

/// A loop's code, which runs in the fastest version that the processor and the proof allow.
#[derive(Debug)]
pub struct Versions<F>(pub F);

impl<F: Fn(Option<&mut Chunk<'_>>, bool, &mut Option<Unit>)> Code for Versions<F> {
    fn key(&self) -> TypeId {
        self.0.key()
    }

    fn call(&self, chunk: Option<&mut Chunk<'_>>, unit: &mut Option<Unit>) {
        match chunk {
            // SAFETY: the processor has the features, and the proof shows that no check can fail.
            Some(chunk) if chunk.work.cannot_fault && can_run_wide() => unsafe {
                self.0.wide::<true>(chunk)
            },
            // SAFETY: the processor has the features.
            Some(chunk) if BASELINE_IS_NARROW && can_run_wide() => unsafe {
                self.0.wide::<false>(chunk)
            },
            _ => Code::call(&self.0, chunk, unit),
        }
    }
}

const BASELINE_IS_NARROW: bool = cfg!(all(target_arch = "x86_64", not(target_feature = "avx2")));

/// Whether this processor has what [`Wide::wide`] enables.
fn can_run_wide() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt")
        }
        _ => true,
    }
}

/// As a method of the closure, a version is compiled with the user's module, and can inline its routines.
trait Wide {
    /// # Safety
    /// [`can_run_wide`] holds, and if `PROVED`, no index is out of bounds.
    unsafe fn wide<const PROVED: bool>(&self, chunk: &mut Chunk<'_>);
}

impl<F: Fn(Option<&mut Chunk<'_>>, bool, &mut Option<Unit>)> Wide for F {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
    unsafe fn wide<const PROVED: bool>(&self, chunk: &mut Chunk<'_>) {
        self(Some(chunk), PROVED, &mut None);
    }
}

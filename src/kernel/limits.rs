//! The limits on a loop that are the same whatever driver runs it. `docs/limits.md` lists them.

use super::ir::{Home, Kernel, Stmt};
use crate::error::{Error, ErrorKind, Line, Result};

/// The most statements that a loop may have once every call in it is inlined.
pub(super) const MOST_STATEMENTS: u32 = 1_000_000;

/// The most copies of bounded routines. There is one for each way to share a depth among them.
pub(super) const MOST_PROCEDURES: usize = 4096;

/// The most blocks inside one another. Later passes recurse on them, on the caller's stack.
const DEEPEST: usize = 512;

/// The largest `const` or `static`. Each of its numbers takes 64 bytes for as long as the loop lives.
pub(crate) const MOST_CONSTANT_BYTES: usize = 64 << 20;

/// The most that one iteration's arrays may total. NVIDIA allows a lane 512 KiB in all, and a PoCL
/// work-item lives on a thread's stack, which may be 2 MiB.
const MOST_PRIVATE_BYTES: u64 = 256 << 10;

/// Half the stack of a rayon thread.
const MOST_PRIVATE_BYTES_ON_THE_HOST: u64 = 1 << 20;

const LARGE_STACK_BYTES: usize = 512 << 20;

/// Runs a step of compiling the loop at `line` whose stack depends on code that no limit has seen yet.
pub(crate) fn on_large_stack<T: Send>(line: Line, step: impl FnOnce() -> T + Send) -> Result<T> {
    let (span, thread) = (tracing::Span::current(), std::thread::Builder::new());
    std::thread::scope(|scope| {
        let thread = thread.stack_size(LARGE_STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || span.in_scope(step)).map_err(|cause| {
            let what = format!("no thread could be started to compile a loop: {cause}");
            Error::new(ErrorKind::OutOfMemory, what).at(line)
        })?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Refuses a kernel that nests too deep.
pub(super) fn check_depth(kernel: &Kernel) -> Result<()> {
    let depth = kernel.procedures.iter().chain([&kernel.body]).map(|block| depth(block)).max();
    let Some(depth) = depth.filter(|&depth| depth > DEEPEST) else { return Ok(()) };
    let what = format!(
        "this loop's branches and loops nest {depth} deep when its calls are inlined, \
         and the limit is {DEEPEST}"
    );
    let help = "write a long `else if` chain as a `match`, whose arms do not nest";
    Err(Error::new(ErrorKind::Unsupported, what).at(kernel.line).help(help))
}

fn depth(block: &[Stmt]) -> usize {
    let of = |stmt: &Stmt| match stmt {
        Stmt::If { then, otherwise, .. } => 1 + depth(then).max(depth(otherwise)),
        Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For { body, .. } | Stmt::Atomic(body) => {
            1 + depth(body)
        }
        _ => 0,
    };
    block.iter().map(of).max().unwrap_or(0)
}

/// The size of one iteration's arrays.
#[derive(Clone, Copy)]
pub(crate) struct PrivateBytes(u64);

impl PrivateBytes {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let sizes = kernel.arrays.iter().map(|array| match &array.home {
            Home::Private { extents } => {
                extents.iter().copied().fold(array.ty.bytes() as u64, u64::saturating_mul)
            }
            _ => 0,
        });
        Self(sizes.fold(0, u64::saturating_add))
    }

    /// Whether a thread of the user's, whose stack may be small, might have no room for them.
    pub(crate) fn is_large(self) -> bool {
        self.0 > 16 << 10
    }

    #[inline]
    pub(crate) fn check(self, is_host: bool) -> Result<()> {
        let (most, place) = match is_host {
            true => (MOST_PRIVATE_BYTES_ON_THE_HOST, "the host"),
            false => (MOST_PRIVATE_BYTES, "a device"),
        };
        if self.0 <= most {
            return Ok(());
        }
        let what = format!(
            "the local arrays of one iteration take {} bytes, and the limit on {place} is {most}",
            self.0
        );
        let help = "declare a `Vec` before the loop and name it in `private`, \
                    or give each iteration its own part of a slice";
        Err(Error::new(ErrorKind::Unsupported, what).help(help))
    }
}

//! The clauses of a construct that are fixed when it is compiled.
//!
//! They travel in the syntax tree. The macros' `nest/options.rs` writes only those that differ from
//! the default.

use super::Op;
use crate::error::Line;
use crate::kernel::passes::jam::Tiling;
use crate::kernel::syntax::Level;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    /// Any text.
    pub(crate) name: Option<String>,
    /// A float operation need not be exact: a device may fuse, reorder and approximate, and flush
    /// denormals. Its result is still some one value, and NaN and the infinities are still values.
    pub(crate) fast_math: bool,
    /// Whether the user says that the construct's iterations keep apart.
    pub(crate) independent: bool,
    /// How many of the innermost collapsed loops are tiled. Each launch gives the sizes.
    pub(crate) tiled: usize,
    /// The sizes that its nested loops ask for, in the order written. Lowering finds them.
    #[serde(skip)]
    pub(crate) requests: Vec<Request>,
    /// Set if the kernel's iterations are tiles of the user's. It is then only emitted, as it is.
    #[serde(skip)]
    pub(crate) jammed: Option<Tiling>,
}

/// The `n` of a nested loop's `gang(n)`, `worker(n)` or `vector(n)`.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) level: Level,
    /// An integer `Param`, or a constant `Copy`.
    pub(crate) size: Op,
    pub(crate) line: Line,
}

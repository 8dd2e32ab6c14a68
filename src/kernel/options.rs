//! The clauses of a construct that are fixed when it is compiled.
//!
//! They travel in the syntax tree. To add one, add a field here and a pair in the macros'
//! `nest/options.rs`, which writes only those that differ from the default.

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
}

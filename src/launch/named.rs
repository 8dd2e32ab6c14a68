//! The `name` clause, around the whole of a construct.

use crate::error::Result;
use tracing::span::EnteredSpan;

/// Puts a construct's name on what is traced while it lives, and on the construct's error.
#[derive(Debug)]
pub struct Named {
    name: &'static str,
    _span: EnteredSpan,
}

impl Named {
    /// Comes before the construct's first clause.
    pub fn enter(name: &'static str) -> Self {
        Self { name, _span: tracing::info_span!(target: "acc", "construct", name).entered() }
    }

    /// The construct's outcome.
    pub fn finish(self, result: Result<()>) -> Result<()> {
        result.map_err(|error| error.context(format_args!("in {:?}", self.name)))
    }
}

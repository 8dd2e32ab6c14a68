//! Makes a doctest of each Rust block of the manual. `tests/suite/manual.rs` looks for missing pages.

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("../docs/atomics.md")]
mod atomics {}

#[doc = include_str!("../docs/clauses.md")]
mod clauses {}

#[cfg(feature = "num-complex")]
#[doc = include_str!("../docs/complex.md")]
mod complex {}

#[doc = include_str!("../docs/constructs.md")]
mod constructs {}

#[doc = include_str!("../docs/data.md")]
mod data {}

#[doc = include_str!("../docs/deep-copy.md")]
mod deep_copy {}

#[doc = include_str!("../docs/devices.md")]
mod devices {}

#[doc = include_str!("../docs/directives.md")]
mod directives {}

#[doc = include_str!("../docs/glossary.md")]
mod glossary {}

#[doc = include_str!("../docs/interop.md")]
mod interop {}

#[doc = include_str!("../docs/language.md")]
mod language {}

#[doc = include_str!("../docs/levels.md")]
mod levels {}

#[doc = include_str!("../docs/limits.md")]
mod limits {}

#[doc = include_str!("../docs/loops.md")]
mod loops {}

#[doc = include_str!("../docs/ndarray.md")]
mod ndarray {}

#[doc = include_str!("../docs/openacc.md")]
mod openacc {}

#[doc = include_str!("../docs/performance.md")]
mod performance {}

#[doc = include_str!("../docs/profiling.md")]
mod profiling {}

#[doc = include_str!("../docs/queues.md")]
mod queues {}

#[doc = include_str!("../docs/reductions.md")]
mod reductions {}

#[doc = include_str!("../docs/testing.md")]
mod testing {}

#[doc = include_str!("../docs/tuning.md")]
mod tuning {}

#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}

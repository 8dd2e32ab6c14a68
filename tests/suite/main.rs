//! The integration tests, in one binary so that they link once.

mod atomics;
mod burner;
mod check;
mod complex;
mod constructs;
mod data;
mod deep_copy;
mod devices;
mod directives;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod failures;
mod hazards;
mod host;
mod interop;
mod jacobi;
mod language;
mod levels;
mod loops;
mod manual;
mod ndarray;
mod observe;
mod oracle;
mod private;
mod queues;
mod reductions;
#[path = "std/mod.rs"]
mod standard;
mod support;
mod teams;
mod tiles;
mod validation;
mod variants;

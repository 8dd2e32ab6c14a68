//! The host's tests, as `.ci/run` builds them: optimised, and without `debug_assertions`.

#![allow(unused, reason = "the rest of the suite uses the rest of its support")]

mod suite {
    mod host;
    pub mod oracle;
    pub mod support;
}

use suite::{oracle, support};

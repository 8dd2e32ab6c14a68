//! Nested `gang`, `worker` and `vector` loops. A routine that the host calls is plain sequential
//! Rust, so most tests put their loops in one and let that be the oracle.

mod reductions;

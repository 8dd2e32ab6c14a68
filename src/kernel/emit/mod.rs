//! Writes a kernel as OpenCL C 1.2.

pub(crate) mod record;

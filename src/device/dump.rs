//! Writes programs to the working directory, for `ACC_OPENCL_DUMP`.

use super::Device;
use crate::error::Line;
use crate::observe::tell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

/// Writes one form of the program for `source`, as `acc-jacobi-12-<hash>.<extension>`.
pub(super) fn write(device: &Device, line: Line, source: &str, extension: &str, contents: &[u8]) {
    let stem = Path::new(line.file).file_stem().unwrap_or_default().to_string_lossy();
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let stem: String = stem.chars().take(64).map(plain).collect();
    // One line has a program for each choice of types, layout and device.
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((device.name(), source)) as u32;
    let name = format!("acc-{stem}-{}-{hash:08x}.{extension}", line.line);
    match std::fs::write(&name, contents) {
        Ok(()) => tell(format_args!("{line}: wrote {name}")),
        Err(error) => tell(format_args!("{line}: could not write {name}: {error}")),
    }
}

//! Gets a program from the cache on disk or else from its source, and tells of it if asked to.

use super::compiler::Module;
use super::context::Context;
use super::discover::is_oclgrind;
use crate::device::cache::Entry;
use crate::device::settings::{Dump, SETTINGS, Verbose};
use crate::device::{Device, dump};
use crate::error::{Line, Result};
use std::cell::LazyCell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

impl Module {
    /// The program for `source`, which the user's `line` needs.
    pub(super) fn obtain(
        device: &Device,
        context: &Context,
        line: Line,
        source: &str,
        options: &str,
    ) -> Result<Self> {
        let started = Instant::now();
        if SETTINGS.dump >= Dump::Source {
            dump::write(device, line, source, "cl", source.as_bytes());
        }
        let entry = entry(device, source, options);
        let cached = entry.as_ref().and_then(Entry::read).and_then(|binary| {
            // SAFETY: this user stored it for the same device and driver, and it is undamaged.
            unsafe { Self::load(context, &binary, options) }.ok()
        });
        let is_cached = cached.is_some();
        let module = match cached {
            Some(module) => module,
            None => device.with_room(|| Self::build(context, source, options))?,
        };
        device.counters().compiles.fetch_add(u64::from(!is_cached), Relaxed);

        {
            let binary = LazyCell::new(|| module.binary());
            if let Some(entry) = entry.filter(|_| !is_cached)
                && let Some(binary) = &*binary
                && let Err(error) = entry.write(binary)
            {
                Verbose::Builds.tell(format_args!("{line}: not cached: {error}"));
            }
            if SETTINGS.dump >= Dump::Binary
                && let Some(binary) = &*binary
            {
                let (extension, contents) = as_file(binary);
                dump::write(device, line, source, extension, contents);
            }
        }
        let how = if is_cached { "loaded from the cache" } else { "built from source" };
        let elapsed = started.elapsed().as_secs_f64() * 1e3;
        Verbose::Builds.tell(format_args!("{line}: {how} in {elapsed:.1} ms for {device}"));
        Ok(module)
    }
}

/// `None` if the program must be built from source each time.
fn entry(device: &Device, source: &str, options: &str) -> Option<Entry> {
    let info = &device.0.info;
    // A header may change while the key stays the same, and Oclgrind's reports quote the source.
    let has_header = source.lines().any(|line| line.contains('#') && line.contains("include"));
    if has_header || options.contains("include") || is_oclgrind(info) {
        return None;
    }
    let (platform, vendor, name) = (&info.platform, &info.vendor, &info.name);
    let key = [platform, vendor, name, &info.version, &info.driver_version, options, source];
    Some(Entry::new(SETTINGS.cache_folder.as_ref()?, SETTINGS.cache_size, &key))
}

/// NVIDIA's binary is PTX, as a C string.
fn as_file(binary: &[u8]) -> (&'static str, &[u8]) {
    match str::from_utf8(binary) {
        Ok(text) if text.contains("\n.target ") => ("ptx", text.trim_end_matches('\0').as_bytes()),
        _ => ("bin", binary),
    }
}

//! Built programs, kept on disk from one run to the next.
//!
//! An entry is one file: a checksum of the rest, the whole key, and the binary. It appears by a
//! rename and never changes, so processes share a folder without locks.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, DefaultHasher, Hasher, RandomState};
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Only files with this extension are ever removed, so the folder may hold others.
const EXTENSION: &str = "acc-kernel";

/// The place of one program, which may or may not be there.
pub(super) struct Entry {
    folder: &'static Path,
    /// The most bytes that the folder's entries may total.
    capacity: u64,
    key: Vec<u8>,
}

impl Entry {
    /// `parts` are all that the binary depends on.
    pub(super) fn new(folder: &'static Path, capacity: u64, parts: &[&str]) -> Self {
        let mut key = Vec::new();
        for part in parts {
            key.extend(part.len().to_le_bytes());
            key.extend(part.as_bytes());
        }
        Self { folder, capacity, key }
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", hash(&self.key)))
    }

    /// The binary, if it is there, whole, and from this user.
    pub(super) fn read(&self) -> Option<Vec<u8>> {
        let mut file = options().read(true).open(self.path()).ok()?;
        file.metadata().ok().filter(|file| is_ours(file) && file.len() <= self.capacity)?;
        let mut contents = Vec::new();
        file.read_to_end(&mut contents).ok()?;
        let (checksum, rest) = contents.split_first_chunk()?;
        let binary =
            rest.strip_prefix(&*self.key).filter(|_| *checksum == hash(rest).to_le_bytes())?;
        // The time says when it was last of use.
        _ = file.set_modified(SystemTime::now());
        Some(binary.to_vec())
    }

    /// Stores the binary, and makes room for it.
    pub(super) fn write(&self, binary: &[u8]) -> io::Result<()> {
        let rest = [&self.key, binary].concat();
        let contents = [&hash(&rest).to_le_bytes(), &*rest].concat();
        if contents.len() as u64 > self.capacity {
            return Err(io::Error::other("it is larger than ACC_CACHE_SIZE"));
        }
        // A draft that a killed process leaves behind grows old, and goes as an entry does.
        let unique = RandomState::new().hash_one(std::process::id());
        let draft = self.folder.join(format!("draft-{unique:016x}.{EXTENSION}"));
        let stored = self.create(&draft).and_then(|mut file| {
            file.write_all(&contents)?;
            file.set_modified(SystemTime::now())?;
            fs::rename(&draft, self.path())
        });
        if stored.is_err() {
            _ = fs::remove_file(&draft);
        }
        let in_folder = |error| io::Error::other(format!("{}: {error}", self.folder.display()));
        stored.and_then(|()| self.trim()).map_err(in_folder)
    }

    fn create(&self, path: &Path) -> io::Result<File> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        builder.mode(0o700);
        builder.recursive(true).create(self.folder)?;
        options().write(true).create_new(true).open(path)
    }

    /// Removes the entries that have gone unused the longest, until the rest fit.
    fn trim(&self) -> io::Result<()> {
        let describe = |file: fs::DirEntry| {
            let path =
                Some(file.path()).filter(|path| path.extension() == Some(EXTENSION.as_ref()))?;
            let metadata = file.metadata().ok().filter(is_ours)?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut entries: Vec<_> =
            fs::read_dir(self.folder)?.flatten().filter_map(describe).collect();
        entries.sort();
        let mut total = 0;
        for (_, len, path) in entries.iter().rev() {
            total += len;
            if total > self.capacity {
                // Another process may have removed it first.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// It only names files and finds damage. If another release of Rust changes it, that costs a rebuild.
fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// For files that only this user may read, and that are neither links nor pipes to wait on.
fn options() -> OpenOptions {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

/// An entry is code that will be run, so no one else may have been able to write it.
fn is_ours(file: &Metadata) -> bool {
    #[cfg(unix)]
    // SAFETY: `geteuid` takes nothing and cannot fail.
    if file.uid() != unsafe { libc::geteuid() } || file.mode() & 0o022 != 0 {
        return false;
    }
    file.is_file()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_serves_only_its_own_key() {
        let folder = std::env::temp_dir().join(format!("acc-cache-test-{}", std::process::id()));
        let folder: &Path = Box::leak(folder.into_boxed_path());
        let entry = |parts: &[&str]| Entry::new(folder, 1000, parts);
        let ours = entry(&["driver 1", "source"]);
        ours.write(b"binary").unwrap();
        assert_eq!(ours.read().unwrap(), b"binary");
        for other in [entry(&["driver 2", "source"]), entry(&["driver 1s", "ource"])] {
            assert_eq!(other.read(), None);
            // As if the two had one hash.
            fs::copy(ours.path(), other.path()).unwrap();
            assert_eq!(other.read(), None);
        }
        fs::remove_dir_all(folder).unwrap();
    }
}

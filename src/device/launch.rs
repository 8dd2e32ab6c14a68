//! What a back end is told of one launch.

use super::Buffer;
use crate::kernel::analyse::Footprint;
use crate::kernel::interpret::Placed;
use crate::kernel::ir::{Arguments, CheckSet};
use crate::kernel::layout::Layout;
use crate::kernel::schedule::tile::Tile;

/// One run of a [`Program`](super::Program).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch<'a> {
    pub(crate) arguments: Arguments<'a>,
    /// One for each of the kernel's sequences; `None` if this launch touches none of its elements.
    pub(crate) sequences: &'a [Option<(&'a Buffer, &'a Layout)>],
    /// The elements that it touches, for each sequence. Without one, that may be any.
    pub(crate) footprints: &'a [Footprint],
    /// What a variant may omit at these arguments.
    pub(crate) proved: &'a CheckSet,
    /// Requests, of any size from 1.
    pub(crate) gangs: Option<u64>,
    pub(crate) workers: Option<u64>,
    pub(crate) vector_length: Option<u64>,
    /// If the kernel is tiled.
    pub(crate) tile: Option<Tile>,
    /// Launches of one program that have the same number are the same in all of the above. It is not 0.
    pub(crate) serial: Option<u64>,
}

impl<'a> Launch<'a> {
    /// Each of its buffers once, by address, and each sequence's position among them with its layout.
    pub(super) fn distinct_buffers(&self) -> (Vec<&'a Buffer>, Vec<Placed<'a>>) {
        let address = |buffer: &&Buffer| std::ptr::from_ref(*buffer);
        let mut buffers: Vec<_> = self.sequences.iter().flatten().map(|bound| bound.0).collect();
        buffers.sort_by_key(address);
        buffers.dedup_by_key(|buffer| address(buffer));
        let position = |buffer| buffers.partition_point(|other| address(other) < address(&buffer));
        let sequences = self
            .sequences
            .iter()
            .map(|bound| bound.map(|(buffer, layout)| (position(buffer), layout)));
        let sequences = sequences.collect();
        (buffers, sequences)
    }
}

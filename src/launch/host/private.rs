//! The copies that host threads have of a loop's private captures.
//!
//! A thread makes one deep copy and uses it for many iterations. Before each, it puts back the bytes
//! that must start afresh.

use crate::data::{DeepCopy, Duplicate, Raw};
use crate::launch::input::{Captured, Privacy};
use crate::launch::site::Site;
use parking_lot::Mutex;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

/// One capture of a `private` or `firstprivate` clause.
#[derive(Debug)]
struct Private {
    capture: usize,
    place: Raw,
    /// For each of its sequences, whether an iteration may find what the last one left.
    kept: Vec<bool>,
}

/// The private captures of one launch, and the copies that no chunk is using.
#[derive(Debug, Default)]
pub(in crate::launch) struct Privates {
    /// Those that take more than a [`Room`].
    list: Vec<Private>,
    /// The sequences of them all.
    sequences: Vec<Range<usize>>,
    idle: Mutex<Vec<Vec<Copied>>>,
}

// SAFETY: the originals are only read while the loop runs, and a copy has one user at a time.
// Lowering has shown that the loop uses them as plain data.
unsafe impl Sync for Privates {}

#[derive(Debug)]
pub(super) struct Copied {
    capture: usize,
    at: *mut u8,
    /// Where bytes are put back, and what they were at first.
    fresh: Vec<(*mut u8, Box<[MaybeUninit<u8>]>)>,
    _memory: Duplicate,
}

/// Room for a small value, whose alignment is no more than its size.
#[derive(Debug)]
#[repr(align(128))]
pub struct Room(#[expect(dead_code, reason = "it is used through a cast")] MaybeUninit<[u8; 128]>);

impl Room {
    /// Empty room.
    pub const NEW: Self = Self(MaybeUninit::uninit());
}

/// Whether a value's own bytes are a local variable of the loop, which can be in registers.
const fn is_small(bytes: usize) -> bool {
    bytes <= size_of::<Room>()
}

impl Privates {
    /// Notes a capture, whose parts include these of the kernel's sequences, if it is private.
    #[inline]
    pub(in crate::launch) fn note(
        &mut self,
        site: &Site,
        number: usize,
        capture: &Captured,
        sequences: Range<usize>,
    ) {
        let (Some(Privacy { first, copied }), place) = (capture.privacy, capture.place) else {
            return;
        };
        // The sequences of the scalars that a construct assigns come first.
        let staged = site.assigned.iter().filter(|scalar| scalar.position == 0).count();
        let sequences = sequences.start + staged..sequences.end + staged;
        self.sequences.push(sequences.clone());
        if copied && (place.repr.is_deep || !is_small(place.repr.size)) {
            let kept = site.scratch[sequences]
                .iter()
                .map(|scratch| scratch.is_some_and(|stored| !(first && stored)));
            self.list.push(Private { capture: number, place, kept: kept.collect() });
        }
    }

    pub(in crate::launch) fn has(&self, sequence: usize) -> bool {
        self.sequences.iter().any(|sequences| sequences.contains(&sequence))
    }

    pub(super) fn take(&self) -> Vec<Copied> {
        if self.list.is_empty() {
            return Vec::new();
        }
        let idle = self.idle.lock().pop();
        idle.unwrap_or_else(|| self.list.iter().map(Private::copy).collect())
    }

    pub(super) fn give_back(&self, copies: Vec<Copied>) {
        if !copies.is_empty() {
            self.idle.lock().push(copies);
        }
    }
}

impl Private {
    fn copy(&self) -> Copied {
        let mut memory = Duplicate::default();
        // SAFETY: the captures are live throughout the loop.
        let (at, sequences, enums) = unsafe {
            let copy = Raw { at: memory.of(self.place), ..self.place };
            (copy.at, copy.sequences(), copy.enums())
        };
        let kept = sequences.iter().zip(&self.kept).filter(|(_, kept)| **kept);
        let mut kept: Vec<_> = kept.map(|(piece, _)| piece.seq.addresses()).collect();
        // Another variant may have used the same bytes.
        kept.retain(|array| !enums.iter().any(|bytes| bytes.contains(&array.start)));
        kept.sort_by_key(|addresses| addresses.start);

        let mut fresh = Vec::new();
        let blocks = memory.blocks().skip(usize::from(is_small(self.place.repr.size)));
        for block in blocks {
            for addresses in without(block.start.addr()..block.end.addr(), &kept) {
                let start = block.start.with_addr(addresses.start);
                // SAFETY: the addresses are part of the block.
                let bytes = unsafe { std::slice::from_raw_parts(start.cast(), addresses.len()) };
                fresh.push((start, bytes.into()));
            }
        }
        Copied { capture: self.capture, at, fresh, _memory: memory }
    }
}

/// The parts of `whole` outside `holes`, which are in order.
fn without(mut whole: Range<usize>, holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    for hole in holes {
        if whole.contains(&hole.start) {
            parts.push(whole.start..hole.start);
            whole.start = hole.end;
        }
    }
    parts.push(whole);
    parts.retain(|part| !part.is_empty());
    parts
}

/// A thread's copy of one capture.
#[derive(Debug)]
pub struct Own<T> {
    at: *mut T,
    /// What a small value's own bytes start from.
    first: *const T,
    fresh: *const [(*mut u8, Box<[MaybeUninit<u8>]>)],
}

impl<T: DeepCopy> Own<T> {
    /// # Safety
    /// `original` is that capture, and the copies and the rooms outlive the result.
    #[inline]
    pub(super) unsafe fn new(
        copies: &[Copied],
        capture: usize,
        original: &T,
        rooms: [&mut Room; 2],
    ) -> Self {
        let copy = copies.iter().find(|copy| copy.capture == capture);
        let whole = copy.map_or(ptr::from_ref(original).cast_mut(), |copy| copy.at.cast());
        let [at, first] = match const { 0 < size_of::<T>() && is_small(size_of::<T>()) } {
            // SAFETY: a room is large enough and aligned.
            true => rooms.map(|room| unsafe {
                let room = ptr::from_mut(room).cast::<T>();
                room.copy_from_nonoverlapping(whole, 1);
                room
            }),
            false => [whole; 2],
        };
        Self { at, first, fresh: copy.map_or(&[][..], |copy| &*copy.fresh) }
    }

    /// The copy.
    #[inline]
    pub fn pointer(&self) -> *mut T {
        self.at
    }

    /// Readies the copy for an iteration.
    ///
    /// # Safety
    /// Nothing borrows the copy.
    #[inline]
    pub unsafe fn restart(&self) {
        // SAFETY: the caller's. Each range of bytes goes back to where it was read from.
        unsafe {
            if const { is_small(size_of::<T>()) } {
                self.first.copy_to_nonoverlapping(self.at, 1);
            }
            if const { T::__REPR.is_deep || !is_small(size_of::<T>()) } {
                for (at, bytes) in &*self.fresh {
                    bytes.as_ptr().copy_to_nonoverlapping(at.cast(), bytes.len());
                }
            }
        }
    }
}

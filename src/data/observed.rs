//! Tells the profile, the trace and the notifications which variable moves.

use super::describe::parts::{Part, Raw, Way};
use super::report::{Name, subject};
use super::{Need, Seq};
use crate::device::is_observed;
use crate::observe::{self, Command, Kind, Record, Step, What, intern};
use std::hash::{DefaultHasher, Hash, Hasher};

/// How many elements stand for each eighth of a sequence.
const SAMPLES: usize = 8;

fn about(variable: &str, label: &str) -> (Record, Option<Kind>) {
    (Record { variable: intern(variable), label: intern(label), ..observe::current() }, None)
}

impl Name {
    /// Puts the name on the transfers that follow. Where no macro saw it, its type stands in, with
    /// the position of its `clause`, or else the line that mapped it.
    #[inline]
    pub(super) fn moves(&self, clause: Option<usize>) -> Step {
        Step::when(is_observed(), || match (self.label, clause) {
            (Some(label), _) => about(&self.to_string(), label),
            (None, None) => about(&format!("{self} from {}", self.line), ""),
            (None, Some(clause)) if observe::current().what == What::Region => {
                about(&format!("{self} of clause {}", clause + 1), "")
            }
            (None, Some(_)) => about(&self.to_string(), ""),
        })
    }
}

impl Need<'_> {
    /// Puts the name on the transfers that follow.
    #[inline]
    pub(super) fn moves(&self) -> Step {
        Step::when(is_observed(), || about(&subject(self.name, ""), self.name))
    }

    /// As [`crossed`], for the part that the loop touches. Most of a sequence counts as all of it,
    /// since a stencil reads more of an array than the loop before it wrote.
    ///
    /// # Safety
    ///
    /// The sequence is live.
    pub(crate) unsafe fn crossed(&self, way: Command) {
        let _name = self.moves();
        let part = if self.touched.len() > self.seq.len() / 2 { self.seq } else { self.part() };
        // SAFETY: the caller's.
        unsafe { crossed(way, part, false) }
    }
}

/// Says that `seq` of the current variable has gone to the device or come back. The host says so
/// too, though it copies nothing, so that it gives the advice that a GPU would.
///
/// # Safety
///
/// `seq` is live, and borrowed.
#[inline]
pub(super) unsafe fn crossed(way: Command, seq: Seq, is_whole: bool) {
    if is_observed() && !seq.is_void() {
        let crossing = Record {
            kind: Kind::Crossed,
            command: way,
            identity: seq.start.addr() as u64,
            // SAFETY: the caller's.
            bytes: unsafe { rough_size(seq) },
            // SAFETY: the caller's.
            fingerprint: unsafe { fingerprint(seq) },
            is_whole,
            ..observe::current()
        };
        crossing.emit();
    }
}

fn element(seq: Seq, index: usize) -> Raw {
    Raw { at: seq.slice(index..index + 1).start, len: 1, repr: seq.element }
}

/// As if every element had heap members like the first's.
unsafe fn rough_size(seq: Seq) -> u64 {
    let mut each = seq.element.size as u64;
    if seq.element.is_deep && !seq.is_void() && !seq.start.is_null() {
        // SAFETY: the element is live, and so are its members.
        unsafe {
            let members = element(seq, 0).sequences();
            each +=
                members.iter().filter(|it| it.owner != 0).map(|it| rough_size(it.seq)).sum::<u64>();
        }
    }
    each.saturating_mul(seq.len as u64)
}

/// See [`Record::fingerprint`].
unsafe fn fingerprint(seq: Seq) -> u64 {
    let eighth = |part: usize| {
        let mut hasher = DefaultHasher::new();
        let range = seq.len * part / 8..(seq.len * (part + 1) / 8).max(seq.len * part / 8 + 1);
        // SAFETY: the caller's.
        unsafe { sample(seq.slice(range), SAMPLES, &mut hasher) };
        hasher.finish() as u8
    };
    u64::from_le_bytes(std::array::from_fn(eighth))
}

/// Hashes the values of up to `count` elements, and of a few elements of each of their members.
unsafe fn sample(seq: Seq, count: usize, hasher: &mut DefaultHasher) {
    if seq.is_void() || seq.start.is_null() {
        return;
    }
    for k in 0..count.min(seq.len) {
        // Even strides would keep to one column of a grid.
        let scattered = ((k + 1) as f64 * 0.618_033_988_749_895).fract() * seq.len as f64;
        let index = if seq.len <= count { k } else { (scattered as usize).min(seq.len - 1) };
        // SAFETY: the element is live, and so are its members.
        unsafe {
            element(seq, index).visit(Way::START, &mut |part| match part {
                Part::Scalar(value, _) => value.bits().hash(hasher),
                Part::Sequence(member, _) => sample(member, 2, hasher),
            });
        }
    }
}

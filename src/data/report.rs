//! The names of data, and the wording of errors about it.

use super::describe::parts::{Part, Piece, Raw, Way};
use super::describe::repr::Repr;
use super::present::{Conflict, Mapping, Table};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Line};
use std::fmt;

/// One sequence of a variable. It is spelt out only when there is something to say.
#[derive(Clone, Copy, Debug)]
pub(super) struct Name {
    /// The user's words, where a macro saw them. Otherwise the type stands in.
    pub(super) label: Option<&'static str>,
    pub(super) repr: &'static Repr,
    /// Which of the variable's sequences it is, if it is not the variable as a whole.
    pub(super) ordinal: Option<usize>,
    pub(super) line: Line,
}

impl Name {
    pub(super) fn new(label: Option<&'static str>, repr: &'static Repr, line: Line) -> Self {
        Self { label, repr, ordinal: None, line }
    }

    pub(super) fn sequence(self, ordinal: usize) -> Self {
        Self { ordinal: Some(ordinal), ..self }
    }

    /// Refuses the variable if an array of `ndarray` in it is not contiguous.
    ///
    /// # Safety
    ///
    /// `value` is live.
    #[inline]
    pub(super) unsafe fn check_contiguous(&self, value: Raw) -> Result<(), Error> {
        // SAFETY: the caller's.
        unsafe { value.check_contiguous() }
            .map_err(|refusal| refusal.about(&self.member(&refusal.path)).at(self.line))
    }

    /// The name of what `path` leads to from here.
    pub(super) fn member(&self, path: &str) -> String {
        let (mut own, mut next) = (String::new(), 0);
        // SAFETY: a null value is not read.
        unsafe {
            Raw { at: std::ptr::null_mut(), len: 0, repr: self.repr }.visit(
                Way::START,
                &mut |part| {
                    if let Part::Sequence(_, way) = part {
                        if self.ordinal == Some(next) {
                            own = way.path();
                        }
                        next += 1;
                    }
                },
            );
        }
        let variable = self.label.map_or_else(|| short((self.repr.name)()), str::to_owned);
        subject(&variable, &(own + path))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.member(""))
    }
}

/// How a message begins that is about `path` in `variable`.
pub(super) fn subject(variable: &str, path: &str) -> String {
    match path.trim_start_matches('.') {
        "" => format!("`{variable}`"),
        path => format!("member `{path}` of `{variable}`"),
    }
}

/// A type's name without its modules or the references around it.
pub(super) fn short(name: &str) -> String {
    let mut name = name;
    while let Some(target) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
        name = target;
    }
    let mut pieces: Vec<_> = name.split("::").collect();
    for piece in pieces.iter_mut().rev().skip(1) {
        *piece = piece.trim_end_matches(|c: char| c.is_alphanumeric() || "_{}".contains(c));
    }
    pieces.concat()
}

pub(super) fn not_present(subject: &str, device: &Device, help: &str) -> Error {
    Error::new(ErrorKind::NotPresent, format!("{subject} is not present on {device}")).help(help)
}

/// `error`, unless the piece is missing because it was reallocated.
pub(super) fn unless_reallocated(
    error: Error,
    device: &Device,
    piece: &Piece,
    name: &Name,
) -> Error {
    let is_missing = matches!(error.kind(), ErrorKind::NotPresent | ErrorKind::PartlyPresent);
    if is_missing && Table::of(device).had_other_contents(piece) {
        return reallocated(&name.member(""));
    }
    error
}

pub(super) fn behind_shared_reference(name: &Name) -> Error {
    let what = format!("{name} is behind a shared reference, so it cannot be updated");
    Error::new(ErrorKind::Unsupported, what)
        .at(name.line)
        .help("borrow the data itself with `&mut`")
}

pub(super) fn reallocated(subject: &str) -> Error {
    let what = format!("{subject} was reallocated or resized while it was mapped");
    Error::new(ErrorKind::Reallocated, what).help(
        "give it its size before it is mapped, and then change its elements in place; \
         a member that only the host uses can be marked `#[acc(skip)]`",
    )
}

pub(super) fn reallocated_in_element(subject: &str) -> Error {
    reallocated(subject).help(
        "give it its size before it is mapped, and then change its elements in place; \
         it may be swapped only with a member of an element of the same sequence",
    )
}

pub(super) fn conflict(subject: &str, device: &Device, conflict: Conflict) -> Error {
    let held = |mapping: &Mapping| format!("{}, mapped at {}", mapping.name, mapping.name.line);
    let (kind, what, help) = match conflict {
        Conflict::Partly(mapping) => (
            ErrorKind::PartlyPresent,
            format!("is only partly present on {device}: it overlaps {}", held(&mapping)),
            "map the whole range at once, or keep within the part that is mapped",
        ),
        Conflict::Apart(mapping) => (
            ErrorKind::PartlyPresent,
            format!("is present on {device} without its element, as part of {}", held(&mapping)),
            "map the sequence that has it instead, or use the member by itself",
        ),
        Conflict::Hidden(mapping) => (
            ErrorKind::Unsupported,
            format!("lies in an enum, a skipped field or several arrays of {}", held(&mapping)),
            "use the element that has it, or a sub-slice of those elements",
        ),
        Conflict::Stale(mapping) => {
            let what = format!(
                "{subject} is held on {} as {}, so its values on {device} may be stale",
                mapping.device,
                held(&mapping)
            );
            return Error::new(ErrorKind::Stale, what)
                .help("use it on the device that holds it, or end its region or `Resident` first");
        }
    };
    Error::new(kind, format!("{subject} {what}")).help(help)
}

pub(super) fn held_under_false_if(subject: &str, mapping: &Mapping) -> Error {
    let what = format!(
        "{subject} is held on {} since {}, so its values may be stale in a loop under `if(false)`",
        mapping.device, mapping.name.line
    );
    Error::new(ErrorKind::Stale, what).help("give its region the same condition, with `.when(..)`")
}

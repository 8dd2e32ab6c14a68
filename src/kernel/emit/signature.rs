//! What a generated kernel takes. It is collected while the kernel is written, so it has only what
//! the kernel uses.

use super::Target;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::cache::Field;
use crate::kernel::ir::ArrayId;

/// One 64-bit number that each launch supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    /// Bits `64 * part..` of a parameter.
    Param {
        param: usize,
        part: usize,
    },
    /// The trip count of one of the collapsed loops.
    Trips(usize),
    /// The product of this many of the outermost trip counts.
    OuterTrips(usize),
    /// `u64::MAX` over the trip count of one of the collapsed loops.
    Reciprocal(usize),
    /// `Grid::run`.
    Run,
    /// `Grid::run` if `Grid::spans`, and otherwise 0.
    Spans,
    /// `Grid::lead`.
    Lead,
    /// The size of a tile along this many loops out from the innermost.
    Tile(usize),
    /// The length of a sequence.
    Len(usize),
    /// `Layout::first` of a sequence.
    First(usize),
    /// The least index of a sequence that the launch touches.
    FirstTouched(usize),
    /// How many indices it touches, from that one on.
    Touched(usize),
    /// A number of one of the windows of `cache`.
    Window(usize, Field),
    /// The byte offset of a column.
    Column {
        sequence: usize,
        column: usize,
    },
    Axis {
        sequence: usize,
        axis: usize,
        field: AxisField,
    },
    /// `Placed::offset` of an array.
    ScratchOffset(ArrayId),
    /// `Placed::pitch` of an array.
    ScratchPitch(ArrayId),
    /// The launch's number, for its records.
    Launch,
    /// The program's number in the high half, and the launch's precedence in the low.
    Ticket,
}

/// A field of `AxisLayout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AxisField {
    Len,
    Pitch,
    Step,
    Starts,
    Lens,
}

/// One buffer that each launch supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pointer {
    /// Null if the launch touches none of its elements.
    Sequence(usize),
    /// The same buffer again, so that the compiler knows that this column overlaps no other.
    Column { sequence: usize, column: usize },
    /// `Source::tables`.
    Tables,
    /// Null if the launch has none, which only a reduction allows for.
    Log,
    /// A head (see `reduce`), and then room for every reduction's words, for each work-group.
    Partials,
    /// The arrays that `kernel::scratch` lays out.
    Scratch,
    /// Not a buffer: `team::Shape::local_bytes` of local memory.
    Local,
    /// Not a buffer: local memory for the windows of `cache`.
    Windows,
}

impl Pointer {
    pub(super) fn name(self) -> String {
        match self {
            Self::Sequence(sequence) => format!("s{sequence}"),
            Self::Column { sequence, column } => format!("s{sequence}_{column}"),
            Self::Tables => "tables".to_owned(),
            Self::Log => "records".to_owned(),
            Self::Scratch => "scratch".to_owned(),
            Self::Partials => "partials".to_owned(),
            Self::Windows => "windows".to_owned(),
            Self::Local => "shared".to_owned(),
        }
    }
}

/// A kernel's first argument is its words, and the rest are its pointers.
#[derive(Debug, Default)]
pub(crate) struct Signature {
    pub(crate) name: String,
    pub(crate) words: Vec<Word>,
    /// Whether the words come in a buffer, being too many to pass by value.
    pub(crate) words_in_buffer: bool,
    pub(crate) pointers: Vec<Pointer>,
    /// Whether it runs faster on [fewer lanes](crate::kernel::schedule::crowding).
    pub(crate) is_crowded: bool,
}

/// Where `item` is in `list`, which gains it if need be.
pub(super) fn position<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Signature {
    /// Vendors' profilers show the name. Its prefix keeps it from any of C's, and PoCL makes a file
    /// name of it, so it is short.
    pub(super) fn named(name: Option<&str>, variant: usize) -> Self {
        let legal = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let suffix = name.into_iter().flat_map(|name| ['_'].into_iter().chain(name.chars()));
        let suffix: String = suffix.map(legal).take(64).collect();
        Self { name: format!("acc_loop{variant}{suffix}"), ..Self::default() }
    }

    /// Decides how the words travel, once all are known.
    pub(super) fn fit(&mut self, target: &Target) -> Result<()> {
        let room = target.argument_bytes / 8;
        self.words_in_buffer = self.words.len() + self.pointers.len() > room;
        if self.pointers.len() < room {
            return Ok(());
        }
        let is_sequence = |pointer: &&Pointer| matches!(pointer, Pointer::Sequence(_));
        let used = self.pointers.iter().filter(is_sequence).count();
        let most = (room + used).saturating_sub(self.pointers.len() + 1);
        let what = format!("the loop uses {used} slices, and {} can pass it {most}", target.name);
        Err(Error::new(ErrorKind::Unsupported, what).help("split the loop, or merge some of them"))
    }
}

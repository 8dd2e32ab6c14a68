//! One kernel of a loop's program, and the arguments that its signature asks for at each launch.

use super::compiler::{Function, Module};
use super::driver::Mem;
use super::mem;
use super::scratch::Copies;
use crate::device::Launch;
use crate::device::backend::Ticket;
use crate::error::Result;
use crate::kernel::cache::Fit;
use crate::kernel::emit::{AxisField, Pointer, Signature, Word};
use crate::kernel::schedule::Grid;
use crate::kernel::team::Shape;

pub(super) struct Variant {
    pub(super) signature: Signature,
    pub(super) function: Function,
    pub(super) has_run: bool,
    /// The words of the last launch, which the kernel still has if `words_sent`.
    words: Vec<[u8; 8]>,
    words_sent: bool,
    words_buffer: Option<Mem>,
}

/// All that one launch's arguments come from.
pub(super) struct Supply<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) grid: &'a Grid,
    pub(super) fit: &'a Fit,
    pub(super) log: Option<Ticket<'a>>,
    pub(super) copies: Option<&'a Copies>,
    pub(super) partials: Option<&'a Mem>,
    pub(super) tables: Option<&'a Mem>,
    pub(super) teams: Option<&'a Shape>,
}

impl Variant {
    pub(super) fn new(
        signature: Signature,
        module: &Module,
        alloc: impl FnOnce(usize) -> Result<Mem>,
    ) -> Result<Self> {
        let function = module.function(&signature.name)?;
        let words = vec![[0; 8]; signature.words.len()];
        let words_buffer = signature.words_in_buffer.then(|| alloc(words.len() * 8)).transpose()?;
        Ok(Self { signature, function, has_run: false, words, words_sent: false, words_buffer })
    }

    pub(super) fn has_words_buffer(&self) -> bool {
        self.words_buffer.is_some()
    }

    /// Sets the first argument, if it has changed. `upload` fills a buffer, for words too many to pass.
    #[inline]
    pub(super) fn set_words(
        &mut self,
        supply: &Supply<'_>,
        upload: impl FnOnce(&Mem, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let Self { signature, function, words, words_sent, words_buffer, .. } = self;
        for (slot, &word) in words.iter_mut().zip(&signature.words) {
            let value = supply.value_of(word);
            if u64::from_le_bytes(*slot) != value {
                (*slot, *words_sent) = (value.to_le_bytes(), false);
            }
        }
        if !*words_sent {
            let bytes = words.as_flattened();
            match words_buffer {
                Some(buffer) => {
                    upload(buffer, bytes)?;
                    function.set_buffer(0, Some(buffer))?;
                }
                // SAFETY: without a buffer for them, the first argument is the words themselves.
                None => unsafe { function.set_value(0, bytes) }?,
            }
            *words_sent = true;
        }
        Ok(())
    }

    /// Sets all the other arguments.
    #[inline]
    pub(super) fn set_pointers(&mut self, supply: &Supply<'_>) -> Result<()> {
        let Supply { launch, grid, fit, log, copies, partials, tables, teams } = *supply;
        let function = &mut self.function;
        for (argument, &pointer) in (1..).zip(&self.signature.pointers) {
            let buffer = match pointer {
                Pointer::Sequence(sequence) | Pointer::Column { sequence, .. } => {
                    launch.sequences[sequence].map(|(buffer, _)| mem(buffer.memory()))
                }
                Pointer::Tables => tables,
                Pointer::Log => log.map(|log| mem(log.memory)),
                Pointer::Partials => partials,
                Pointer::Windows => {
                    function.set_local(argument, (fit.bytes * grid.lanes[2]).max(8))?;
                    continue;
                }
                Pointer::Scratch => copies.map(|copies| mem(copies.buffer.memory())),
                Pointer::Local => {
                    let teams = teams.expect("only teams take local memory");
                    function.set_local(argument, teams.local_bytes(grid))?;
                    continue;
                }
            };
            function.set_buffer(argument, buffer)?;
        }
        Ok(())
    }
}

impl Supply<'_> {
    #[inline]
    fn value_of(&self, word: Word) -> u64 {
        let Self { launch, grid, fit, log, copies, .. } = *self;
        let arguments = launch.arguments;
        let layout = |sequence: usize| launch.sequences[sequence].map(|(_, layout)| layout);
        match word {
            Word::Param { param, part } => (arguments.params[param].bits() >> (64 * part)) as u64,
            Word::Trips(level) => arguments.trips[level],
            Word::OuterTrips(levels) => arguments.trips[..levels].iter().product(),
            Word::Reciprocal(level) => u64::MAX / arguments.trips[level],
            Word::Run => grid.run,
            Word::Spans => u64::from(grid.spans) * grid.run,
            Word::Lead => grid.lead,
            Word::Tile(dimension) => launch.tile.map_or(1, |tile| tile.sizes[dimension]),
            Word::Len(sequence) => arguments.lens[sequence],
            Word::FirstTouched(sequence) => launch.footprints[sequence].touched.start,
            Word::Touched(sequence) => {
                let touched = &launch.footprints[sequence].touched;
                layout(sequence).map_or(0, |_| touched.end.saturating_sub(touched.start))
            }
            Word::Window(window, field) => fit.word(window, field),
            Word::First(sequence) => layout(sequence).map_or(0, |layout| layout.first),
            Word::Column { sequence, column } => layout(sequence).map_or(0, |l| l.columns[column]),
            Word::Axis { sequence, axis, field } => layout(sequence).map_or(0, |layout| {
                let axis = &layout.axes[axis];
                match field {
                    AxisField::Len => axis.len,
                    AxisField::Pitch => axis.pitch,
                    AxisField::Step => axis.step,
                    AxisField::Starts => axis.starts,
                    AxisField::Lens => axis.lens,
                }
            }),
            Word::ScratchOffset(array) => copies.map_or(0, |copies| copies.of(array).offset),
            Word::ScratchPitch(array) => copies.map_or(0, |copies| copies.of(array).pitch),
            Word::Launch => log.map_or(0, |log| log.launch),
            Word::Ticket => {
                log.map_or(0, |log| u64::from(log.program) << 32 | u64::from(log.precedence))
            }
        }
    }
}

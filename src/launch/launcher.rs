//! One compute construct, from its clauses to its result.

use super::array_reduction::ArrayReduction;
use super::code::Code;
use super::gather::Given;
use super::input::Captured;
use super::order::Attempt;
use super::reduction::Reduction;
use super::space::Extent;
use crate::data::{Clause, DeepCopy, Holds};
use crate::device::{Device, Queue, Stream, current_device};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::lower::Sharing;
use crate::kernel::schedule::tile;
use std::cell::Cell;
use std::fmt::{self, Display};
use std::mem::ManuallyDrop;
use std::panic::Location;

/// Takes a construct's steps in order. After an error it skips the rest, and `finish` returns that.
pub struct Launcher {
    pub(super) device: Device,
    /// False under `if(false)`.
    pub(super) offload: bool,
    pub(super) line: Line,
    pub(super) gangs: Option<u64>,
    pub(super) workers: Option<u64>,
    pub(super) vector_length: Option<u64>,
    pub(super) tile: tile::Request,
    pub(super) require_present: bool,
    /// Whether it is a part of `kernels!`, which on the host holds no data for its parts.
    pub(super) is_inner: bool,
    stream: Stream,
    /// How many clauses were entered and are not left yet.
    entered: usize,
    /// Those that the next `run` reduces into, until each is delivered.
    arrays: ManuallyDrop<Cell<Vec<ArrayReduction>>>,
    /// Without a destructor, the user's function needs no clean-up code at each call in the construct.
    result: ManuallyDrop<Result<()>>,
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Launcher({})", self.line)
    }
}

impl Launcher {
    /// Starts a construct on the current device or, under `if(false)`, on the host.
    #[track_caller]
    pub fn new(offload: bool) -> Self {
        let line = Location::caller().into();
        let (device, result) = match offload.then(current_device) {
            Some(Ok(device)) => (device, Ok(())),
            Some(Err(error)) => (Device::host(), Err(error.at(line))),
            None => (Device::host(), Ok(())),
        };
        Self {
            device,
            offload,
            line,
            gangs: None,
            workers: None,
            vector_length: None,
            tile: [None; _],
            require_present: false,
            is_inner: false,
            stream: Stream::MAIN,
            entered: 0,
            arrays: ManuallyDrop::default(),
            result: ManuallyDrop::new(result),
        }
    }

    /// `num_gangs`.
    pub fn gangs(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.gangs = self.size("num_gangs", count);
    }

    /// `num_workers`.
    pub fn workers(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.workers = self.size("num_workers", count);
    }

    /// `vector_length`.
    pub fn vector_length(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.vector_length = self.size("vector_length", count);
    }

    /// One size of `tile`, by its position there.
    pub fn tile(&mut self, position: usize, count: impl TryInto<u64> + Display + Copy) {
        let size = self.size("tile", count);
        self.tile.iter_mut().skip(position).take(1).for_each(|slot| *slot = size);
    }

    fn size(&mut self, clause: &str, count: impl TryInto<u64> + Display + Copy) -> Option<u64> {
        let size = count.try_into().ok().filter(|&size| size > 0);
        if size.is_none() && self.result.is_ok() {
            let error = Error::new(ErrorKind::Config, format!("`{clause}` is {count}"));
            *self.result = Err(error.at(self.line).help("give 1 or more, or leave the clause out"));
        }
        size
    }

    /// `default(present)`.
    pub fn require_present(&mut self) {
        self.require_present = self.offload;
    }

    /// `async(queue)`, and `wait` for these queues, where `None` stands for all.
    pub fn queues(&mut self, queue: Queue, awaited: &[Option<Queue>]) {
        match self.device.after(awaited, queue) {
            Ok(stream) => self.stream = stream,
            Err(error) if self.result.is_ok() => *self.result = Err(error.at(self.line)),
            Err(_) => {}
        }
    }

    /// Starts the construct's data clauses.
    pub fn holds(&self) -> Holds {
        Holds::new(&self.device, self.line).on(self.stream)
    }

    /// Enters one variable of a data clause. Under `if(false)` the clauses do nothing.
    pub fn enter<T: DeepCopy + ?Sized>(
        &mut self,
        holds: &mut Holds,
        clause: Clause,
        name: &'static str,
        value: &T,
    ) {
        if self.offload && self.result.is_ok() {
            *self.result = holds.enter(clause, name, value);
            self.entered += usize::from(self.result.is_ok());
        }
    }

    /// Leaves the next variable, which may be copied back.
    pub fn exit<T: DeepCopy + ?Sized>(&mut self, holds: &mut Holds, value: &mut T) {
        if self.next_exit(holds) {
            holds.exit(value);
        }
    }

    /// Leaves the next variable, which is not copied back.
    pub fn exit_shared(&mut self, holds: &mut Holds) {
        if self.next_exit(holds) {
            holds.exit_shared();
        }
    }

    /// Whether the next variable was entered.
    fn next_exit(&mut self, holds: &mut Holds) -> bool {
        if self.result.is_err() {
            holds.loop_failed();
        }
        self.entered.checked_sub(1).inspect(|&left| self.entered = left).is_some()
    }

    /// Adds an array that the loop reduces into.
    pub fn reduce(&mut self, array: ArrayReduction) {
        self.arrays.get_mut().push(array);
    }

    /// After the loop, gives the first of those that are left its result.
    pub fn deliver<C: DeepCopy + ?Sized>(&mut self, array: &mut C) {
        self.arrays.get_mut().remove(0).deliver(array);
    }

    /// The loop's outcome.
    pub fn finish(self) -> Result<()> {
        drop(ManuallyDrop::into_inner(self.arrays));
        ManuallyDrop::into_inner(self.result)
    }

    /// Runs the loop.
    ///
    /// # Safety
    /// The arguments are what `parallel_loop!` made of one loop, and that loop passes the borrow
    /// checker at this point of the program.
    pub unsafe fn run(
        &mut self,
        code: &dyn Code,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
    ) {
        let attempt = &mut Attempt::new(Sharing::Outer(heads.len()));
        // SAFETY: the caller's.
        self.unless_failed(|this| unsafe {
            this.try_run(code, heads, captures, reductions, attempt)
        });
    }

    pub(super) fn has_failed(&self) -> bool {
        self.result.is_err()
    }

    /// One for a part of this construct, whose data is seen to already.
    pub(super) fn inner(&self, line: Line) -> Self {
        let (device, result, arrays) =
            (self.device.clone(), self.result.clone(), ManuallyDrop::default());
        Self {
            device,
            line,
            require_present: false,
            is_inner: true,
            entered: 0,
            arrays,
            result,
            ..*self
        }
    }

    pub(super) fn unless_failed(&mut self, step: impl FnOnce(&Self) -> Result<()>) {
        if self.result.is_ok() {
            let _stream = self.stream.enter();
            *self.result = step(self).map_err(|error| error.at(self.line));
        }
    }

    /// # Safety
    /// As for `run`.
    pub(super) unsafe fn try_run(
        &self,
        code: &dyn Code,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
        attempt: &mut Attempt<'_>,
    ) -> Result<()> {
        // Here they are dropped if the loop panics.
        let mut arrays = self.arrays.take();
        let sharing = attempt.sharing;
        let mut given = Given { code, heads, captures, reductions, arrays: &mut arrays, sharing };
        // SAFETY: the caller's.
        let result = unsafe { self.launch(&mut given, attempt) };
        self.arrays.set(arrays);
        result
    }
}

//! Copies between the host and a device while the data stays mapped.

use super::audit::Scrutiny;
use super::describe::parts::{Piece, Raw};
use super::describe::pointer::Ownership;
use super::observed::crossed;
use super::present::{self, Conflict, Intent, Key, Mapping};
use super::report::{self, Name};
use super::store::{Columns, Picked, Placement, Plan};
use super::{DeepCopy, Seq};
use crate::device::{Device, Prefetched, Queue, current_device};
use crate::error::{Line, Result};
use crate::kernel::types::Policy;
use crate::observe::{Command, Step, What};
use smallvec::{SmallVec, smallvec};
use std::panic::Location;
use std::ptr;
use std::sync::Arc;

/// Copies `value` from the current device to the host. It may be a mapped variable, or a sub-slice,
/// an element or a member of one. Fields in it that are marked `copyin` or `create` stay as they are.
///
/// ```
/// let mut u = acc::enter_data_create(vec![0; 100])?;
/// acc::parallel_loop!(for i in 0..100 { u[i] = i * i; })?;
/// acc::update_self(&mut u[..4])?;
/// assert_eq!(u[..4], [0, 1, 4, 9]);
/// # acc::Result::Ok(())
/// ```
///
/// # Errors
///
/// `NotPresent` or `PartlyPresent` unless all of it is mapped, `Stale` if another device holds it,
/// and `Reallocated` if a member of it was.
///
/// # Panics
///
/// With the fault of a loop that nothing has waited for yet.
#[track_caller]
pub fn update_self<T: DeepCopy + ?Sized>(value: &mut T) -> Result<()> {
    // SAFETY: the value is exclusively borrowed.
    unsafe { Update::new(Direction::ToHost)?.value(Raw::new(ptr::from_mut(value)), true) }
}

/// Copies `value` from the host to the current device. It takes what [`update_self`] takes, and
/// has the same errors. Fields in it that are marked `create` stay as they are.
///
/// ```
/// let mut u = acc::enter_data_copyin(vec![0; 4])?;
/// u[0] = 7;
/// acc::update_device(&u[..1])?;
/// assert_eq!(u.exit_copyout()?, [7, 0, 0, 0]);
/// # acc::Result::Ok(())
/// ```
#[track_caller]
pub fn update_device<T: DeepCopy + ?Sized>(value: &T) -> Result<()> {
    // SAFETY: the value is borrowed.
    unsafe { Update::new(Direction::ToDevice)?.value(Raw::new(value), true) }
}

/// As [`update_device`], on a queue. It sends the values that `value` has now, and does not wait:
/// the host may change `value` as soon as it returns.
///
/// ```
/// let mut u = acc::enter_data_create(vec![0.0; 100])?;
/// u.fill(1.0);
/// acc::update_device_async(&u[..50], 1)?;
/// acc::update_device_async(&u[50..], 2)?;
/// assert_eq!(u.exit_copyout()?, [1.0; 100]);
/// # Ok::<(), acc::Error>(())
/// ```
#[track_caller]
pub fn update_device_async<T: DeepCopy + ?Sized>(value: &T, queue: impl Into<Queue>) -> Result<()> {
    let update = Update::new(Direction::ToDevice)?;
    let _stream = update.device.stream(queue.into()).enter();
    // SAFETY: the value is borrowed.
    unsafe { update.value(Raw::new(value), true) }
}

/// As [`update_self`], but data that is absent is skipped.
///
/// ```
/// let mut u = vec![1, 2, 3];
/// assert!(acc::update_self(&mut u).is_err());
/// assert!(acc::update_self_if_present(&mut u).is_ok());
/// ```
#[track_caller]
pub fn update_self_if_present<T: DeepCopy + ?Sized>(value: &mut T) -> Result<()> {
    // SAFETY: the value is exclusively borrowed.
    unsafe { Update::new(Direction::ToHost)?.value(Raw::new(ptr::from_mut(value)), false) }
}

/// As [`update_device`], but data that is absent is skipped.
///
/// ```
/// let u = vec![1, 2, 3];
/// assert!(acc::update_device(&u).is_err());
/// assert!(acc::update_device_if_present(&u).is_ok());
/// ```
#[track_caller]
pub fn update_device_if_present<T: DeepCopy + ?Sized>(value: &T) -> Result<()> {
    // SAFETY: the value is borrowed.
    unsafe { Update::new(Direction::ToDevice)?.value(Raw::new(value), false) }
}

/// As [`update_self`] of one member of every element, whatever that field's policy. If `member`
/// gives the same whole field each time, the number of transfers does not depend on the length.
///
/// ```
/// #[derive(Clone, acc::DeepCopy)]
/// struct Cell { y: Vec<f64>, history: Vec<f64> }
///
/// let cell = Cell { y: vec![0.0; 3], history: vec![0.0; 90] };
/// let mut cells = acc::enter_data_copyin(vec![cell; 100])?;
/// acc::parallel_loop!(for i in 0..100 { cells[i].y[0] = i as f64; })?;
/// acc::update_self_member(&mut cells, |cell| &mut cell.y)?;
/// assert_eq!(cells[99].y[0], 99.0);
/// # acc::Result::Ok(())
/// ```
#[track_caller]
pub fn update_self_member<T: DeepCopy, M: DeepCopy + ?Sized>(
    elements: &mut [T],
    member: impl Fn(&mut T) -> &mut M,
) -> Result<()> {
    // SAFETY: the elements are exclusively borrowed, and each is lent to one call at a time.
    unsafe {
        Update::new(Direction::ToHost)?.member(Raw::new(ptr::from_mut(elements)), |element| {
            Raw::new(ptr::from_mut(member(&mut *element.cast())))
        })
    }
}

/// As [`update_self_member`], from the host to the device.
///
/// ```
/// let mut cells = acc::enter_data_copyin(vec![(0.0, vec![0_u8; 40]); 100])?;
/// cells.iter_mut().for_each(|cell| cell.0 = 300.0);
/// acc::update_device_member(&cells, |cell| &cell.0)?;
/// assert_eq!(cells.exit_copyout()?[99].0, 300.0);
/// # acc::Result::Ok(())
/// ```
#[track_caller]
pub fn update_device_member<T: DeepCopy, M: DeepCopy + ?Sized>(
    elements: &[T],
    member: impl Fn(&T) -> &M,
) -> Result<()> {
    // SAFETY: the elements are borrowed.
    unsafe {
        Update::new(Direction::ToDevice)?
            .member(Raw::new(elements), |element| Raw::new(member(&*element.cast())))
    }
}

/// Whether all of `value` is on the current device. That is always so for empty data, and for
/// scalars outside any slice, which travel with each launch.
///
/// ```
/// let a = vec![0_u8; 10];
/// let _region = acc::data_region(|r| r.copyin(&a[..5]))?;
/// assert!(acc::is_present(&a[1..3]));
/// assert!(!acc::is_present(&a));
/// # Ok::<(), acc::Error>(())
/// ```
pub fn is_present<T: DeepCopy + ?Sized>(value: &T) -> bool {
    let Ok(device) = current_device() else { return false };
    let value = Raw::new(value);
    let is_found = |piece: &Piece| {
        piece.seq.is_void()
            || matches!(present::find(&device, piece.seq, Intent::Require), Ok(Some(_)))
    };
    // SAFETY: the value is borrowed.
    unsafe { value.check_contiguous().is_ok() && pieces(&device, value).0.iter().all(is_found) }
}

/// The sequences of a value. One that lies in a mapped element has its scalars on the device too,
/// so it is a single piece, and the flag is set.
unsafe fn pieces(device: &Device, value: Raw) -> (SmallVec<[Piece; 4]>, bool) {
    // SAFETY: the caller's.
    let (pieces, (seq, ownership)) = unsafe { (value.sequences(), value.target()) };
    let is_sequence = pieces.first().is_some_and(|piece| Key::of(piece.seq) == Key::of(seq));
    let is_in_element = || {
        let found = present::find(device, seq, Intent::Require);
        matches!(found, Ok(Some(_)) | Err(Conflict::Hidden(_) | Conflict::Stale(_)))
    };
    if is_sequence || seq.is_void() || !is_in_element() {
        return (pieces, false);
    }
    let is_shared = ownership == Ownership::Shared;
    (smallvec![Piece { seq, policy: Policy::Copy, is_shared, owner: 0 }], true)
}

/// Sequences that are to move, each with its mapping.
type Moving = SmallVec<[(Seq, Arc<Mapping>); 4]>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    ToHost,
    ToDevice,
}

pub(super) struct Update {
    pub(super) device: Device,
    direction: Direction,
    pub(super) line: Line,
    _call: Step,
}

impl Update {
    #[track_caller]
    pub(super) fn new(direction: Direction) -> Result<Self> {
        let line = Line::from(Location::caller());
        let device = current_device().map_err(|error| error.at(line))?;
        Ok(Self { _call: device.call(What::Update, line), device, direction, line })
    }

    /// # Safety
    ///
    /// `value` is live, and exclusively borrowed if it is to be written.
    unsafe fn value(&self, value: Raw, must_be_present: bool) -> Result<()> {
        // SAFETY: the caller's.
        let found = unsafe { self.find_all(value, must_be_present) }?;
        self.look(found.iter().map(|(_, mapping)| mapping))?;
        let is_fetched_whole = |(seq, mapping): &&(Seq, Arc<Mapping>)| {
            self.direction == Direction::ToHost && found.len() > 1 && mapping.key == Key::of(*seq)
        };
        let whole = found.iter().filter(is_fetched_whole).map(|(_, mapping)| mapping.placement());
        let early = &Placement::read_together(whole).map_err(|error| error.at(self.line))?;
        // SAFETY: the caller's.
        found
            .iter()
            .try_for_each(|(seq, mapping)| unsafe { self.transfer(early, *seq, mapping, None) })
    }

    /// The sequences of `value` that move. All are found before any moves, so that absent data
    /// changes nothing.
    ///
    /// # Safety
    ///
    /// `value` is live.
    pub(super) unsafe fn find_all(&self, value: Raw, must_be_present: bool) -> Result<Moving> {
        let name = Name::new(None, value.repr, self.line);
        // SAFETY: the caller's.
        let (pieces, is_whole) =
            unsafe { name.check_contiguous(value).map(|()| pieces(&self.device, value)) }?;
        let is_to_host = self.direction == Direction::ToHost;
        if is_to_host && !pieces.is_empty() && pieces.iter().all(|piece| piece.is_shared) {
            return Err(report::behind_shared_reference(&name));
        }
        let mut found = SmallVec::<[_; 4]>::new();
        for (ordinal, piece) in pieces.iter().enumerate() {
            let moves = match self.direction {
                Direction::ToHost => piece.policy == Policy::Copy && !piece.is_shared,
                Direction::ToDevice => piece.policy != Policy::Create,
            };
            if moves {
                let name = if is_whole { name } else { name.sequence(ordinal) };
                found.extend(
                    self.find(piece, &name, must_be_present)?.map(|mapping| (piece.seq, mapping)),
                );
            }
        }
        Ok(found)
    }

    /// # Safety
    ///
    /// As for `value`. `member` gives something that is borrowed as its element is.
    unsafe fn member(&self, elements: Raw, member: impl Fn(*mut u8) -> Raw) -> Result<()> {
        // SAFETY: the caller's.
        unsafe {
            let piece = elements.sequences()[0];
            let (seq, name) = (piece.seq, Name::new(None, elements.repr, self.line));
            name.check_contiguous(elements)?;
            let Some(mapping) = self.find(&piece, &name, true)? else { return Ok(()) };
            let mut each = (0..seq.len).map(|index| seq.start.add(index * seq.element.size));
            let mut picked = Picked::new(Plan::of(seq.element));
            each.clone().for_each(|element| picked.narrow(element, member(element).target().0));
            let Some(columns) = picked.columns(self.columns()) else {
                return each.try_for_each(|element| self.value(member(element), true));
            };
            self.look([&mapping].into_iter())?;
            self.transfer(&Prefetched::default(), seq, &mapping, Some(columns))
        }
    }

    fn find(
        &self,
        piece: &Piece,
        name: &Name,
        must_be_present: bool,
    ) -> Result<Option<Arc<Mapping>>> {
        if piece.seq.is_void() {
            return Ok(None);
        }
        let intent =
            if self.direction == Direction::ToHost { Intent::Require } else { Intent::Write };
        let error = match present::find(&self.device, piece.seq, intent) {
            Ok(Some(hit)) => return Ok(Some(hit.mapping)),
            Ok(None) if !must_be_present => return Ok(None),
            Ok(None) => {
                let help = "add it to an enclosing data region, or skip absent data with \
                            `update_self_if_present` or `update_device_if_present`";
                report::not_present(&name.member(""), &self.device, help)
            }
            Err(conflict) => report::conflict(&name.member(""), &self.device, conflict),
        };
        Err(report::unless_reallocated(error, &self.device, piece, name).at(self.line))
    }

    /// Raises a fault before the host sees what the loop left.
    fn look<'a>(&self, mappings: impl Iterator<Item = &'a Arc<Mapping>>) -> Result<()> {
        if self.direction == Direction::ToDevice || std::thread::panicking() {
            return Ok(());
        }
        let placements: SmallVec<[_; 4]> = mappings.map(|mapping| mapping.placement()).collect();
        let buffers: SmallVec<[_; 4]> = placements.iter().filter_map(|p| p.buffer()).collect();
        match self.device.look(&buffers).map_err(|error| error.at(self.line))? {
            Some(fault) => fault.raise(),
            None => Ok(()),
        }
    }

    fn columns(&self) -> fn(&Plan) -> Columns {
        match self.direction {
            Direction::ToHost => Columns::outward,
            Direction::ToDevice => Columns::inward,
        }
    }

    unsafe fn transfer(
        &self,
        early: &Prefetched,
        seq: Seq,
        mapping: &Arc<Mapping>,
        columns: Option<Columns>,
    ) -> Result<()> {
        let (device, line) = (&self.device, self.line);
        let _span = tracing::debug_span!(target: "acc", "update", %device, %line).entered();
        let _name = mapping.name.moves(None);
        let is_whole = columns.is_none() && mapping.key == Key::of(seq);
        // SAFETY: the caller's.
        let result = unsafe {
            mapping.synchronised(seq).and_then(|hit| {
                let columns = columns.unwrap_or_else(|| self.columns()(hit.view.plan));
                if self.direction == Direction::ToHost {
                    return hit.download(early, seq, &columns, Scrutiny::Full, line);
                }
                mapping.note_write(seq, false);
                hit.upload(seq, &columns, line)
            })
        };
        result.map_err(|error| error.at(line))?;
        let way = match self.direction {
            Direction::ToHost => Command::Download,
            Direction::ToDevice => Command::Upload,
        };
        // SAFETY: the caller's.
        unsafe { crossed(way, seq, is_whole) };
        Ok(())
    }
}

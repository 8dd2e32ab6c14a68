//! Downloads that are started in one place and delivered in another.

use super::audit::{self, Scrutiny};
use super::describe::parts::Raw;
use super::describe::pointer::Ownership;
use super::observed::crossed;
use super::present::{Key, Mapping};
use super::report::{self, Name};
use super::store::{Columns, Placement, View};
use super::update::{Direction, Update};
use super::{DeepCopy, Seq};
use crate::device::{Device, Download, Queue};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::types::Policy;
use crate::observe::Command;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

/// Starts to copy `value` from the current device, on a queue. It takes what
/// [`update_self`](crate::update_self) takes and has the same errors, but keeps no borrow: the
/// values travel to memory of the runtime's own, and [`Pending::wait`] delivers them.
///
/// ```
/// let mut u = acc::enter_data_create(vec![0; 100])?;
/// acc::parallel_loop!(async(1), for i in 0..100 { u[i] = i; })?;
/// let pending = acc::update_self_async(&u[90..], 1)?;
/// // The host is free here.
/// pending.wait(&mut u[90..])?;
/// assert_eq!(u[99], 99);
/// # acc::Result::Ok(())
/// ```
#[track_caller]
pub fn update_self_async<T: DeepCopy + ?Sized>(
    value: &T,
    queue: impl Into<Queue>,
) -> Result<Pending> {
    let update = Update::new(Direction::ToHost)?;
    let _stream = update.device.stream(queue.into()).enter();
    // SAFETY: the value is borrowed, and is only read.
    unsafe { Pending::start(update, Raw::new(value).pointee()) }
}

/// A download on its way. See [`update_self_async`].
///
/// It may be sent to another thread, and may outlive the region of its data. Dropping it throws
/// the values away without waiting.
#[must_use = "the host's data stays as it is until `wait` is called"]
pub struct Pending {
    device: Device,
    line: Line,
    parts: Vec<Part>,
}

// A panic consumes it, so nothing is left half done.
impl std::panic::UnwindSafe for Pending {}

/// One sequence. It has no pointer to the host's memory.
struct Part {
    key: Key,
    /// How the device had it when the download began.
    placement: Placement,
    view: View,
    /// `None` on the host.
    download: Option<Download>,
}

impl Pending {
    /// # Safety
    ///
    /// `value` is live.
    unsafe fn start(update: Update, value: Raw) -> Result<Self> {
        let start = |(seq, mapping): (Seq, Arc<Mapping>)| {
            let _name = mapping.name.moves(None);
            // SAFETY: the caller's.
            let hit = unsafe {
                crossed(Command::Download, seq, mapping.key == Key::of(seq));
                mapping.synchronised(seq)
            }?;
            // SAFETY: the caller's.
            unsafe { hit.audit(seq, &Columns::outward(hit.view.plan), Scrutiny::Full) }?;
            let ranges = || hit.placement.ranges(&hit.view, seq, &Columns::outward(hit.view.plan));
            let download = hit.placement.buffer().map(|buffer| buffer.start_download(&ranges()));
            let (placement, download) = (hit.placement.outline(), download.transpose()?);
            Ok(Part { key: Key::of(seq), placement, view: hit.view, download })
        };
        // SAFETY: the caller's.
        let found = unsafe { update.find_all(value, true) }?;
        let parts = found.into_iter().map(start).collect::<Result<_>>();
        let Update { device, line, .. } = update;
        Ok(Self { device, line, parts: parts.map_err(|error| error.at(line))? })
    }

    /// Waits for the download, and stores it in `value`, which is what it was started for. Those
    /// are the device's values at that point of the queue, whatever has run since.
    ///
    /// ```
    /// let mut u = acc::enter_data_copyin(vec![1; 8])?;
    /// acc::parallel_loop!(async(1), for x in u.iter_mut() { *x += 1; })?;
    /// acc::update_self_async(&u, 1)?.wait(&mut u)?;
    /// assert_eq!(u[..], [2; 8]);
    /// # acc::Result::Ok(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Config` if `value` is other data, or more or less of it, and `Reallocated` if a member of
    /// one of its elements was replaced meanwhile. Then nothing is stored.
    ///
    /// # Panics
    ///
    /// With the fault of a loop that the values came from, or that this download followed on its
    /// queue.
    #[track_caller]
    pub fn wait<T: DeepCopy + ?Sized>(mut self, value: &mut T) -> Result<()> {
        let value = Raw::new(std::ptr::from_mut(value));
        let name = Name::new(None, value.repr, Location::caller().into());
        // SAFETY: the value is exclusively borrowed.
        unsafe { self.deliver(value, &name) }.map_err(|error| error.at(name.line))
    }

    /// # Safety
    ///
    /// `value` is live and exclusively borrowed.
    unsafe fn deliver(&mut self, value: Raw, name: &Name) -> Result<()> {
        // SAFETY: the caller's.
        let targets = unsafe { self.targets(value, name) }?;
        for download in self.parts.iter_mut().filter_map(|part| part.download.as_mut()) {
            if let Some(fault) = download.look(&self.device)? {
                fault.raise();
            }
        }
        for (Part { placement, view, download, .. }, seq) in self.parts.iter_mut().zip(targets) {
            let Some(download) = download else { continue };
            let columns = Columns::outward(view.plan);
            // SAFETY: `seq` is exclusively borrowed, and has the key that `view` was found for.
            unsafe {
                let receive =
                    || placement.receive(view, seq, &columns, |_, bytes| download.take(bytes));
                audit::deliver(&self.device, seq, &columns, name.line, receive)?;
            }
        }
        Ok(())
    }

    /// The sequence of `value` that each part is for. Fields may have been swapped, and then the
    /// values go where their allocation went.
    ///
    /// # Safety
    ///
    /// `value` is live.
    unsafe fn targets(&self, value: Raw, name: &Name) -> Result<Vec<Seq>> {
        // SAFETY: the caller's.
        let ((whole, ownership), pieces) = unsafe { (value.target(), value.sequences()) };
        if ownership == Ownership::Shared && !whole.is_void() {
            return Err(report::behind_shared_reference(name));
        }
        let mut offered: Vec<_> = match &self.parts[..] {
            // A mapped element, or a field of one, travels whole.
            [part] if part.key == Key::of(whole) => vec![whole],
            _ => (pieces.iter())
                .filter(|piece| {
                    piece.policy == Policy::Copy && !piece.is_shared && !piece.seq.is_void()
                })
                .map(|piece| piece.seq)
                .collect(),
        };
        let mut targets = Vec::new();
        for Part { key, placement, view, .. } in &self.parts {
            let position = offered.iter().position(|&seq| Key::of(seq) == *key);
            let seq = offered.swap_remove(position.ok_or_else(|| self.other_data(name))?);
            // SAFETY: the caller's. `seq` has the key that `view` was found for.
            if !unsafe { placement.is_in_step(view, seq) } {
                let what = format!(
                    "a member of {name} was swapped or reallocated since its download began at {}",
                    self.line
                );
                return Err(
                    Error::new(ErrorKind::Reallocated, what).help("deliver the download first")
                );
            }
            targets.push(seq);
        }
        if offered.is_empty() { Ok(targets) } else { Err(self.other_data(name)) }
    }

    fn other_data(&self, name: &Name) -> Error {
        let what = format!("this {name} is not the data whose download began at {}", self.line);
        Error::new(ErrorKind::Config, what)
            .help("give `wait` the same variable or sub-slice as `update_self_async`")
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({} from {})", self.line, self.device)
    }
}

//! The profile, the trace and the notifications. See `design/observe.md`.
//!
//! The runtime describes what it does in [`Record`]s. They are `tracing` events of a dispatcher
//! that is never anyone's default, and each output is a layer of its subscriber.

mod columns;
mod notify;
mod profile;
mod record;
mod step;
mod trace;

pub(crate) use columns::columns;
pub(crate) use record::{Command, Kind, Record, What, intern};
pub(crate) use step::{Step, current};

use crate::error::Result;
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Event};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The outputs that were asked for.
pub(crate) struct Wanted {
    pub(crate) profile: bool,
    pub(crate) trace: Option<PathBuf>,
    pub(crate) notify: bool,
    /// This process's place in its job.
    pub(crate) rank: Option<usize>,
}

trait Output: Send + 'static {
    fn take(&mut self, record: &Record);

    /// No record follows.
    fn end(self: Box<Self>) {}
}

/// It is empty after the end, which other threads may outlive.
struct OutputLayer(Mutex<Option<Box<dyn Output>>>);

impl Layer<NoSubscriber> for OutputLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, NoSubscriber>) {
        let (record, mut output) = (Record::of(event), self.0.lock());
        match record.kind {
            Kind::End => output.take().into_iter().for_each(Output::end),
            _ => output.iter_mut().for_each(|output| output.take(&record)),
        }
    }
}

static DISPATCH: OnceLock<Dispatch> = OnceLock::new();

/// Opens the outputs. It is called once.
pub(crate) fn start(wanted: &Wanted) -> Result<()> {
    let mut outputs = Vec::<Box<dyn Output>>::new();
    if let Some(path) = &wanted.trace {
        outputs.push(Box::new(trace::Trace::create(path, wanted.rank)?));
    }
    if wanted.notify {
        outputs.push(Box::new(notify::Notify));
    }
    if wanted.profile {
        outputs.push(Box::new(profile::Profile::new(wanted.rank)));
    }
    let layers: Vec<_> = outputs.into_iter().map(|it| OutputLayer(Mutex::new(Some(it)))).collect();
    // `tracing` enables its macros up to the highest level of any dispatcher. Ours bypass the macros.
    let subscriber = NoSubscriber::new().with(layers).with(LevelFilter::OFF);
    DISPATCH.get_or_init(|| Dispatch::new(subscriber));
    Ok(())
}

impl Record {
    pub(crate) fn emit(&self) {
        if let Some(dispatch) = DISPATCH.get() {
            self.send(dispatch);
        }
    }
}

/// Prints the profile and closes the trace.
pub(crate) fn finish() {
    Record { kind: Kind::End, ..Record::BLANK }.emit();
}

/// The host's clock, in nanoseconds from its first reading.
pub(crate) fn now() -> u64 {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST.elapsed().as_nanos() as u64
}

/// Writes the line in one piece, since the ranks of a job share standard error. It cannot panic.
pub(crate) fn tell(what: impl std::fmt::Display) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), format!("acc: {what}\n").as_bytes());
}

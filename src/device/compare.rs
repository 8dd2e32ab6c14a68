//! `ACC_COMPARE`: runs a launch on the host too, from a copy of the device's data.

use super::{Buffer, Device, Fault, Launch, Stream, check};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::interpret::{Code, Image, Likeness, Mark, Sides, Stop, Sums};
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::scalar::Value;
use crate::observe::tell;

pub(super) struct Comparison {
    kernel: &'static Kernel,
    likeness: Likeness,
    /// With every check, so that it relies on no proof.
    code: Code<'static>,
}

impl Comparison {
    /// `None` if the kernel's results are its own each time.
    pub(super) fn of(kernel: &'static Kernel) -> Option<Self> {
        let likeness = Likeness::of(kernel);
        if likeness == Likeness::Any {
            let line = kernel.line;
            tell(format_args!(
                "the loop at {line} is not compared: its results depend on the order of its atomics"
            ));
            return None;
        }
        Some(Self { kernel, likeness, code: Code::new(kernel, &CheckSet::default()) })
    }

    /// Calls `run`, which makes the launch, and compares what it leaves.
    pub(super) fn around(
        &self,
        device: &Device,
        launch: &Launch<'_>,
        totals: &mut [Value],
        run: impl FnOnce(&mut [Value]) -> Result<Option<Fault>>,
    ) -> Result<Option<Fault>> {
        let (buffers, sequences) = launch.distinct_buffers();
        let copy = || buffers.iter().map(|buffer| image_of(buffer)).collect::<Result<Vec<_>>>();
        let mut expected = copy()?;
        let outcome = self.code.run(launch.arguments, &mut expected, &sequences, Sums::Accurate);
        match outcome.stop {
            None => {}
            // The device meets the same fault, and what it writes then is unspecified.
            Some(Stop::Fault(_)) => return run(totals),
            Some(stop) => return Err(check::report(self.kernel, stop, |_, _| None)),
        }
        if let Some(fault) = run(totals)? {
            return Ok(Some(fault));
        }

        let (kernel, likeness) = (self.kernel, self.likeness);
        let sides =
            Sides { kernel, likeness, images: [&expected, &copy()?], sequences: &sequences };
        let stored = sides.first_difference(|sequence| launch.footprints[sequence].touched.clone());
        let reduced = || {
            outcome
                .first_other_total(totals)
                .map(|values| ("a reduction's total".to_owned(), values))
        };
        let Some((subject, [expected, actual])) =
            stored.map(|(element, values)| (element.name(kernel), values)).or_else(reduced)
        else {
            return Ok(None);
        };
        let help = match (likeness, expected.ty().is_float()) {
            (Likeness::Exact, false) => {
                "the driver or acc has a bug: please report it with this loop"
            }
            _ => "unless the loop magnifies rounding errors, the driver or acc has a bug",
        };
        let what = format!(
            "after this loop, {subject} is {actual:?} on {device} and {expected:?} on the host"
        );
        Err(Error::new(ErrorKind::Driver, what).help(help))
    }
}

/// It waits for the whole device, and counts as no transfer.
fn image_of(buffer: &Buffer) -> Result<Image> {
    let (device, mut bytes) = (buffer.device(), vec![0; buffer.len()]);
    device.finish()?;
    device
        .with_room(|| device.backend().read(Stream::current(), buffer.memory(), 0, &mut bytes))?;
    Ok(Image::new(bytes, Mark::Good))
}

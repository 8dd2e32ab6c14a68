//! A launch on the check device.

use super::{lock, report};
use crate::device::backend::{Executable, Memory, Ticket};
use crate::device::{Launch, Stream};
use crate::error::Result;
use crate::kernel::emit::record::{self, Area};
use crate::kernel::interpret::{Code, Mark, Said, Stop, Sums};
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::scalar::Value;
use std::mem::take;

pub(super) struct Interpreted {
    kernel: &'static Kernel,
    variants: Vec<Code<'static>>,
}

impl Interpreted {
    pub(super) fn new(kernel: &'static Kernel, omitted: &[&CheckSet]) -> Self {
        Self {
            kernel,
            variants: omitted.iter().map(|omitted| Code::new(kernel, omitted)).collect(),
        }
    }
}

impl Executable for Interpreted {
    fn launch(
        &self,
        _: Stream,
        variant: usize,
        launch: &Launch<'_>,
        log: Option<Ticket<'_>>,
        totals: &mut [Value],
    ) -> Result<()> {
        // They come in the order of their addresses, so two launches cannot wait for each other.
        let (buffers, sequences) = launch.distinct_buffers();
        let mut shadows: Vec<_> = buffers.iter().map(|buffer| lock(buffer.memory())).collect();
        let mut images: Vec<_> = shadows.iter_mut().map(|shadow| take(&mut shadow.image)).collect();
        let outcome =
            self.variants[variant].run(launch.arguments, &mut images, &sequences, Sums::InOrder);
        shadows.iter_mut().zip(images).for_each(|(shadow, image)| shadow.image = image);
        for (sequence, bound) in self.kernel.sequences.iter().zip(&sequences) {
            bound.iter().for_each(|&(image, _)| shadows[image].alias = Some(&sequence.name));
        }
        totals.copy_from_slice(&outcome.totals);

        let (mut fault, mut result) = (None, Ok(()));
        match outcome.stop {
            None => {}
            Some(Stop::Fault(said)) => {
                // What it wrote is unspecified, and the panic is the report.
                shadows.iter_mut().for_each(|shadow| shadow.image.marks.fill(Mark::Good));
                fault = Some(said);
            }
            Some(stop) => {
                let exchanged =
                    |sequence: usize, offset| shadows[sequences[sequence]?.0].exchanged(offset);
                result = Err(report(self.kernel, stop, exchanged));
            }
        }
        shadows.iter_mut().for_each(|shadow| shadow.is_excused |= result.is_err());
        drop(shadows);

        let prints = outcome.prints.iter().map(|said| (Area::Prints, said));
        for (area, said) in prints.chain(fault.iter().map(|said| (Area::Faults, said))) {
            write_record(log.expect("a variant that can fault or print has a log"), area, said);
        }
        result
    }
}

fn write_record(ticket: Ticket<'_>, area: Area, said: &Said) {
    let (Ticket { launch, program, .. }, memory): (_, &Memory) = (ticket, ticket.memory);
    let operands = &record::words(&said.operands);
    let record = record::Record {
        launch,
        iteration: said.iteration,
        program,
        message: said.message.0,
        operands,
    };
    record.append(lock(memory).image.bytes.as_chunks_mut().0, area);
}

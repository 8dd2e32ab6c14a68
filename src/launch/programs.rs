//! The programs that a loop has built, and the choice of one for a device and a layout.

use super::site::Site;
use crate::device::{Device, Program};
use crate::error::Result;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::{AxisLayout, Form};
use crate::kernel::scalar::Value;
use crate::kernel::schedule::strides::{Strides, Units};
use parking_lot::Mutex;
use std::sync::OnceLock;

/// How many of a loop's programs may have their layout's numbers built in. Later ones take any.
const CLOSE_BUILDS: usize = 3;

pub(super) struct Programs {
    strides: Strides,
    /// A list that only grows, so finding one takes no lock.
    first: OnceLock<Box<Built>>,
    /// Held while building, so that threads that arrive together build once.
    building: Mutex<()>,
}

struct Built {
    device: usize,
    forms: Vec<Vec<Form>>,
    units: Units,
    program: Program,
    next: OnceLock<Box<Built>>,
}

impl Programs {
    pub(super) fn of(kernel: &Kernel) -> Self {
        Self { strides: Strides::of(kernel), first: OnceLock::new(), building: Mutex::new(()) }
    }
}

impl Site {
    /// The program for a device, and for the axes that `layout(sequence, axis)` gives.
    /// `None` says that the launch does not touch the sequence, so any form will do.
    pub(super) fn program(
        &'static self,
        device: &Device,
        (proved, params): (&CheckSet, &[Value]),
        layout: impl Fn(usize, usize) -> Option<AxisLayout>,
    ) -> Result<&'static Program> {
        let programs = &self.programs;
        let units = programs.strides.units(params);
        let suits = |built: &&Built| {
            let agrees = |(sequence, forms): (usize, &Vec<Form>)| {
                forms.iter().enumerate().all(|(axis, &form)| {
                    layout(sequence, axis).is_none_or(|axis| axis.has_form(form))
                })
            };
            (built.device, built.units) == (device.index(), units)
                && built.forms.iter().enumerate().all(agrees)
        };
        let all = || std::iter::successors(programs.first.get(), |built| built.next.get());
        let find = || all().map(|built| &**built).find(suits).map(|built| &built.program);
        if let Some(program) = find() {
            return Ok(program);
        }
        let _building = programs.building.lock();
        if let Some(program) = find() {
            return Ok(program);
        }
        let built = all().filter(|b| b.device == device.index()).count();
        let form =
            |axis: AxisLayout| if built < CLOSE_BUILDS { axis.closest_form() } else { axis.form };
        let forms: Vec<Vec<_>> = (self.kernel.sequences.iter().enumerate())
            .map(|(position, sequence)| {
                (0..sequence.shape.axes.len())
                    .map(|axis| layout(position, axis).map(form).unwrap_or_default())
                    .collect()
            })
            .collect();
        let special = programs.strides.specialise(&self.kernel, units);
        let kernel = special.map_or(&self.kernel, |kernel| Box::leak(Box::new(kernel)));
        let program = device.build(kernel, &forms, proved)?;
        let new = Built { device: device.index(), forms, units, program, next: OnceLock::new() };
        // Only the holder of `building` adds one, so the end is still empty.
        let end = all().last().map_or(&programs.first, |last| &last.next);
        Ok(&end.get_or_init(|| Box::new(new)).program)
    }
}

//! Writes a kernel as OpenCL C 1.2.
//!
//! Every name in the source is made from a number, but for the letters and digits of a `name` clause.

mod address;
mod aliasing;
mod atomic;
mod body;
mod digits;
mod entry;
mod fast_math;
mod frame;
mod inlining;
mod jammed;
mod lanes;
mod lockstep;
mod narrow;
mod needs;
mod nest;
pub(crate) mod record;
pub(crate) mod reduce;
mod runs;
mod scalar;
mod scratch;
mod signature;
mod spread;
mod stage;
mod sweep;
mod tables;
mod team;
mod tiles;
mod unrolling;
mod variant;

pub(crate) use atomic::Atomics;
pub(crate) use scratch::gather_name;
pub(crate) use signature::{AxisField, Pointer, Signature, Word};

use super::cache::Plan;
use super::ir::{CheckSet, Kernel};
use super::layout::Form;
use super::schedule::Schedule;
use super::schedule::order::Order;
use super::scratch::Scratch;
use super::team::{Shape, Support, Teams};
use crate::error::Result;

/// Adds a line to a `String`.
macro_rules! line_to {
    ($text:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $text.push_str(&line);
        $text.push('\n');
    }};
}
use line_to;

/// What the source must know of a device.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// For errors.
    pub(crate) name: String,
    pub(crate) schedule: Schedule,
    pub(crate) has_f64: bool,
    /// Whether `f32` has denormals, infinities, NaN and rounding to nearest.
    pub(crate) has_ieee_f32: bool,
    /// Whether `f32` division and square root can be correctly rounded.
    pub(crate) has_exact_f32_division: bool,
    pub(crate) atomics: Atomics,
    /// The most that a kernel's arguments may total.
    pub(crate) argument_bytes: usize,
    /// Oclgrind cannot run all that its own optimiser produces.
    pub(crate) optimise: bool,
    pub(crate) teams: Support,
}

/// An OpenCL program.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) text: String,
    pub(crate) options: String,
    /// One kernel for each variant that was asked for.
    pub(crate) variants: Vec<Signature>,
    /// The contents of [`Pointer::Tables`].
    pub(crate) tables: Vec<u8>,
    /// How the grid's dimensions lie along the loops.
    pub(crate) order: Order,
    /// What chooses the grid in place of the schedule, if teams share inner loops.
    pub(crate) teams: Option<Shape>,
    /// What `cache` keeps in local memory.
    pub(crate) staging: Option<Plan>,
    /// The arrays in [`Pointer::Scratch`].
    pub(crate) scratch: Vec<Scratch>,
}

/// What all the functions of one variant share.
struct Context<'a> {
    /// As the variant runs it.
    kernel: &'a Kernel,
    /// As it was lowered. This decides whatever the grid depends on, which all variants share.
    original: &'a Kernel,
    forms: &'a [Vec<Form>],
    target: &'a Target,
    tables: &'a tables::Tables,
    /// For each variable, the function that keeps it.
    homes: Vec<frame::VarHome>,
    order: &'a Order,
    teams: Option<Teams>,
    staging: Option<Plan>,
    scratch: Vec<Scratch>,
}

/// Writes one variant of `kernel` for each set in `omitted`, without the checks in that set.
pub(crate) fn emit(
    kernel: &Kernel,
    forms: &[Vec<Form>],
    omitted: &[&CheckSet],
    target: &Target,
) -> Result<Source> {
    let needs = needs::Needs::of(kernel);
    needs.check(target)?;
    let (tables, homes) = (tables::Tables::of(kernel), frame::homes(kernel));
    let teams =
        (target.schedule == Schedule::Lanes).then(|| Teams::of(kernel, target.teams)).flatten();
    let staging = Plan::of(kernel, target.schedule, teams.as_ref());
    let scratch = Scratch::all(kernel, teams.as_ref());
    // A team's lanes lie along an inner loop, and a window along the user's innermost.
    let order = match teams.is_some() || staging.is_some() {
        true => Order::written(kernel),
        false => Order::of(kernel, forms),
    };
    let context = Context {
        order: &order,
        scratch,
        staging,
        kernel,
        original: kernel,
        forms,
        target,
        tables: &tables,
        homes,
        teams,
    };

    let mut text = needs.library(target);
    if kernel.options.fast_math {
        text += fast_math::LIBRARY;
    }
    text.extend(context.teams.as_ref().map(team::library));
    text += atomic::extensions(kernel, target)?;
    text.extend(context.staging.as_ref().map(|_| include_str!("../../../kernels/lockstep.cl")));
    text += &context.tables.declarations;
    text += &reduce::definitions(&context);
    text += &scratch::definitions(&context);
    let variants = variant::write_all(&context, omitted, &mut text)?;

    // Warnings would go to the user's terminal, about code that is not theirs.
    let mut options = String::from("-cl-std=CL1.2 -w");
    if kernel.options.fast_math {
        options += fast_math::options(target);
    } else if target.has_exact_f32_division {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    if !target.optimise {
        options += " -cl-opt-disable";
    }
    let Context { teams, staging, scratch, .. } = context;
    let teams = teams.map(|teams| teams.shape);
    Ok(Source { text, options, variants, tables: tables.buffer, order, teams, staging, scratch })
}

//! Whether a construct's iterations run at once or in order, and who decides.

use super::code::Code;
use super::input::Captured;
use super::launcher::Launcher;
use super::reduction::Reduction;
use super::site::Site;
use super::space::Extent;
use crate::data::Need;
use crate::device::remark;
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::analyse::Proof;
use crate::kernel::lower::Sharing;
use crate::observe::Kind;

/// The functions that the macros take, by their names alone, to update a reduction.
const FOLDS: [&str; 6] = ["max", "min", "mul_add", "wrapping_add", "wrapping_sub", "wrapping_mul"];

/// How a construct other than a plain parallel loop runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// A block, once.
    Serial,
    /// A loop, in order.
    Seq,
    /// As many of the outer loops in parallel as the proof allows, and the rest in order.
    Auto,
    /// As `Auto`, but nothing runs if not even the outermost loop can be parallel. It says how many
    /// of the reductions, which come last, nobody asked for.
    IfParallel(usize),
    /// As `Serial`, but on the host if it needs no data of the device's.
    Between,
}

/// Sees a launch that is proved and has not begun, and says what becomes of it.
type Review<'a> = &'a mut dyn FnMut(&Planned<'_>) -> Result<Verdict>;

/// One try at a launch.
pub(super) struct Attempt<'a> {
    pub(super) sharing: Sharing,
    pub(super) review: Option<Review<'a>>,
    /// Whether it got as far as its data, so that no other attempt may follow.
    pub(super) has_begun: bool,
}

pub(super) struct Planned<'a> {
    pub(super) site: &'static Site,
    pub(super) proof: &'a Proof,
    /// Those of the user's data.
    pub(super) needs: &'a [Need<'static>],
    /// Whether a scalar that it reads has a newer value on the device, or one that it assigns a copy.
    pub(super) has_mapped_scalars: bool,
}

#[derive(PartialEq)]
pub(super) enum Verdict {
    Run,
    RunOnHost,
    Skip,
}

impl Attempt<'_> {
    pub(super) fn new(sharing: Sharing) -> Self {
        Self { sharing, review: None, has_begun: false }
    }
}

impl Launcher {
    /// As [`run`](Self::run), in this order. It gives the number of iterations that ran in parallel.
    ///
    /// # Safety
    /// As for `run`.
    pub unsafe fn run_as(
        &mut self,
        order: Order,
        code: &dyn Code,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
    ) -> Option<u128> {
        let mut width = None;
        self.unless_failed(|launcher| {
            let found = if let Order::IfParallel(found) = order { found } else { 0 };
            let rounding = reductions.iter().rev().take(found).find_map(Reduction::rounding);
            let mut attempt = |attempt: &mut Attempt<'_>| {
                // SAFETY: the caller's.
                unsafe { launcher.try_run(code, heads, captures, reductions, attempt) }
            };
            match order {
                Order::Serial => return attempt(&mut Attempt::new(Sharing::Once)),
                Order::Seq => return attempt(&mut Attempt::new(Sharing::Outer(0))),
                Order::Between => {
                    let mut review = |planned: &Planned<'_>| Ok(planned.place_between());
                    let review = Some(&mut review as _);
                    return attempt(&mut Attempt { review, ..Attempt::new(Sharing::Once) });
                }
                Order::Auto | Order::IfParallel(_) => {}
            }
            let mut reason = None;
            for loops in (1..=heads.len()).rev() {
                let mut review = |planned: &Planned<'_>| planned.check_exact(found, rounding);
                let review = Some(&mut review as _);
                let mut this = Attempt { review, ..Attempt::new(Sharing::Outer(loops)) };
                match attempt(&mut this) {
                    Err(error) if !this.has_begun && is_about_order(&error) => reason = Some(error),
                    Err(error) => return Err(error),
                    Ok(()) => {
                        let counts = heads[..loops].iter().map(|head| head.count());
                        width = Some(counts.fold(1, u128::saturating_mul));
                        say_parallel(launcher.line, loops, reason.as_ref());
                        return Ok(());
                    }
                }
            }
            say_sequential(launcher.line, &reason.as_ref().map(first_line).unwrap_or_default());
            if order == Order::Auto {
                attempt(&mut Attempt::new(Sharing::Outer(0)))
            } else {
                Ok(())
            }
        });
        width
    }
}

/// Whether the same code might run in order. If not, that attempt gives the error again.
fn is_about_order(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::MayRace | ErrorKind::Unsupported)
}

fn first_line(error: &Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

fn say_parallel(line: Line, loops: usize, no_deeper: Option<&Error>) {
    tracing::debug!(target: "acc", %line, loops, no_deeper = no_deeper.map(first_line), "runs in parallel");
}

/// Says why a loop that might have been parallel is not.
#[track_caller]
pub fn in_sequence(line: u32, reason: &str) {
    say_sequential(Line { line, ..std::panic::Location::caller().into() }, reason);
}

pub(super) fn say_sequential(line: Line, reason: &str) {
    remark(Kind::InSequence, line, || reason);
    tracing::debug!(target: "acc", %line, reason, "runs in sequence");
}

impl Planned<'_> {
    fn place_between(&self) -> Verdict {
        let is_idle = self.needs.iter().all(|need| need.touched.is_empty() && !need.written);
        if is_idle && !self.has_mapped_scalars && !(self.site.prints || self.site.asks_device) {
            Verdict::RunOnHost
        } else {
            Verdict::Run
        }
    }

    /// Refuses to reorder output, or reductions that nobody asked for if the result might then differ.
    fn check_exact(&self, found: usize, rounding: Option<&str>) -> Result<Verdict> {
        let Site { kernel, undecided, called, .. } = self.site;
        let refuse = |what| Err(Error::new(ErrorKind::MayRace, what));
        if let Some(name) = rounding.filter(|_| !kernel.options.fast_math) {
            return refuse(format!(
                "`{name}` is a float, whose rounding depends on the order: `fast_math` or a `reduction` clause allows another"
            ));
        }
        if self.site.prints && !kernel.options.independent {
            return refuse("it prints".into());
        }
        if let Some(call) = called.iter().find(|call| found > 0 && FOLDS.contains(&&*call.name)) {
            return refuse(format!(
                "`{}` is a routine, which may mean anything: a `reduction` clause says that it is the usual one",
                call.name
            ));
        }
        if found > 0 && !undecided.is_subset(&self.proof.proved) {
            return refuse(
                "an operand of `&&` or `||` may panic where, in sequence, it is skipped".into(),
            );
        }
        Ok(Verdict::Run)
    }
}

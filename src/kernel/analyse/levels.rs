//! The race proof for spread loops: two trips of one, in the same trip of everything around it.

use super::affine::{Affine, Symbol};
use super::race::{self, Use};
use super::region::{Extent, Region};
use super::values::Values;
use crate::error::{Error, Line};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{ArrayId, Binary, Kernel, Manner, Spread};
use crate::kernel::scalar::Scalar;
use std::collections::BTreeMap;

/// What is true of the spread loops of one launch.
#[derive(Default)]
pub(super) struct Verdict {
    /// The first race that the user must hear of.
    pub(super) race: Option<Error>,
    /// The loops that have such races.
    pub(super) racing: Vec<Line>,
    /// The loops that may race, and may run in sequence instead.
    pub(super) in_sequence: Vec<Line>,
    /// The columns on which trips keep apart only by the word of an `independent`.
    pub(super) trusted: Vec<ArrayId>,
}

#[derive(Default)]
pub(super) struct Levels {
    /// The spread loops around the current statement, outermost first.
    open: Vec<Open>,
    pub(super) verdict: Verdict,
}

struct Open {
    line: Line,
    /// Its first symbol. Older ones, and functions of them, are the same in all its trips.
    since: Symbol,
    /// The symbols in at least one of which two trips differ. There are none if it has one trip.
    workers: Vec<Symbol>,
    /// How many times the first of `workers` is still to be split into two digits.
    splits: usize,
    /// For each array that its trips share and store to.
    uses: BTreeMap<ArrayId, Vec<Use>>,
}

impl Levels {
    /// Starts a loop whose trips `trip` tells apart, and whose body has these effects.
    pub(super) fn open(
        &mut self,
        kernel: &Kernel,
        spread: &Spread,
        effects: &Effects,
        trip: Option<Symbol>,
    ) {
        let is_shared = |array: &&ArrayId| {
            let is_column = kernel.is_column(**array);
            trip.is_some() && (is_column || spread.shared.contains(array))
        };
        self.open.push(Open {
            line: spread.line,
            since: trip.unwrap_or(Symbol(0)),
            workers: Vec::from_iter(trip),
            splits: spread.collapsed - 1,
            uses: effects.stores.iter().filter(is_shared).map(|&id| (id, Vec::new())).collect(),
        });
    }

    /// Hears of a division. A collapsed loop starts by dividing its count into positions, and those
    /// tell its trips apart as well as the count does, even where the divisor is not a constant.
    pub(super) fn division(&mut self, values: &mut Values, a: &Affine, b: &Affine, ty: Scalar) {
        let Some(open) = self.open.last_mut().filter(|open| open.splits > 0) else { return };
        if open.workers.first().is_none_or(|&count| *a != count.into())
            || !b.symbols().all(|symbol| values.is_fixed_before(symbol, open.since))
            || open.uses.values().any(|uses| !uses.is_empty())
        {
            return;
        }
        let digits = [Binary::Div, Binary::Rem].map(|op| values.binary(op, a, b, ty));
        let symbol = |digit: &Affine| digit.symbols().next().filter(|&s| *digit == s.into());
        if let [Some(high), Some(low)] = digits.each_ref().map(symbol) {
            open.workers.splice(..1, [high, low]);
            open.splits -= 1;
        }
    }

    /// Records a load or a store. Axes past `extents` are taken whole.
    pub(super) fn element(
        &mut self,
        values: &Values,
        array: ArrayId,
        extents: &[Extent],
        (exclusive, manner): (bool, Manner),
        line: Line,
    ) {
        for open in &mut self.open {
            if let Some(uses) = open.uses.get_mut(&array) {
                let region = Region::new(values, &open.workers, open.since, extents);
                uses.push(Use { region, exclusive, manner, line });
            }
        }
    }

    /// Records a call of a procedure, whose indices are not known.
    pub(super) fn call(&mut self, values: &Values, kernel: &Kernel, procedure: usize) {
        let Some(line) = self.open.last().map(|open| open.line) else { return };
        let effects = Effects::of(&kernel.procedures[procedure], kernel);
        for (arrays, stores) in [(effects.loads, false), (effects.stores, true)] {
            for array in arrays {
                self.element(values, array, &[], (stores, Manner::Plain), line);
            }
        }
    }

    pub(super) fn close(&mut self, kernel: &Kernel, spread: &Spread) {
        let (open, verdict) = (self.open.pop().expect("the loop was opened"), &mut self.verdict);
        for (&array, uses) in &open.uses {
            let Some(conflict) = race::find(uses.iter(), open.workers.len(), &[Manner::Atomic])
            else {
                continue;
            };
            let shared = spread.shared.iter().position(|&shared| shared == array);
            if spread.independent && shared.is_none() {
                verdict.trusted.push(array);
            } else if spread.independent || spread.optional {
                // A private array may hold references, which a wrong word must not tear.
                return verdict.in_sequence.push(spread.line);
            } else {
                let name = match shared.map(|position| &spread.names[position]) {
                    None => race::column_name(kernel, array),
                    Some(Some(name)) => format!("`{name}`"),
                    Some(None) => "an array that is declared outside the loop".into(),
                };
                let within = format_args!("in the nested loop at {}", spread.line);
                verdict.racing.push(spread.line);
                verdict.race.get_or_insert(conflict.error(&name).context(within));
            }
        }
    }
}

//! What the totals say about the program. Each rule asks for evidence that a sound program lacks.

use super::reuse::{Variable, Ways};
use super::table::size;
use super::{Key, Remarks, Row, Sheet};
use crate::observe::record::place;
use crate::observe::{Kind, Record, What};

/// Something that happens this often is taken to be in a time loop.
const OFTEN: u64 = 20;
/// Less data than this is as cheap to send as a loop's scalars.
const SMALL: u64 = 256;
/// A launch with this many operations would gain from more threads.
const MUCH_WORK: u64 = 10_000;
/// So would a line that took this many nanoseconds.
const LONG: u64 = 10_000_000;

pub(super) fn is_tiny(launch: &Record) -> bool {
    (1..100).contains(&launch.iterations) && launch.work < MUCH_WORK && !launch.has_loops
}

/// In the order of the source.
pub(super) fn on(sheet: &Sheet, is_host: bool, remarks: &Remarks) -> Vec<String> {
    let program = Program::of(sheet);
    let mut all = Vec::new();
    for (key, row) in &sheet.rows {
        let mut found = match key.what {
            What::Loop => vec![program.copies(row), program.tiny_launches(row)],
            What::Region | What::EnterData => vec![program.reentry(key, row)],
            What::Update => row.variables.iter().map(|it| program.updates(row, it)).collect(),
            What::Build => vec![builds(row)],
            _ => Vec::new(),
        };
        if key.what == What::Loop && (row.most_work >= MUCH_WORK || row.totals.device_time >= LONG)
        {
            let remarks = remarks.get(&(key.file, key.line)).into_iter().flatten();
            let remarks = remarks.filter(|&&(kind, _)| is_host || kind != Kind::OneThread);
            found.extend(remarks.map(|&(kind, reason)| Some(lost_parallelism(kind, reason))));
        }
        let place = place(key.file, key.line);
        all.extend(found.into_iter().flatten().map(|advice| format!("{place}: {advice}")));
    }
    all
}

/// What the rules need to know of a device's other lines.
struct Program {
    launches: u64,
    tiny_launches: u64,
    /// The launches of the line that has most.
    steps: u64,
    /// The bytes of the new data that keeps arriving.
    input: u64,
    largest_array: u64,
}

impl Program {
    fn of(sheet: &Sheet) -> Self {
        let rows = || sheet.rows.values();
        let variables = || rows().flat_map(|row| &row.variables);
        Self {
            launches: rows().map(|row| row.totals.launches).sum(),
            tiny_launches: rows().map(|row| row.tiny_launches).sum(),
            steps: rows().map(|row| row.totals.launches).max().unwrap_or(0),
            input: variables().filter(|it| it.fresh >= OFTEN).map(|it| it.input).sum(),
            largest_array: variables().map(|it| it.size).max().unwrap_or(0),
        }
    }

    /// A program that keeps feeding the device has to keep taking its results.
    fn is_refetched(&self, variable: &Variable) -> bool {
        variable.refetched >= OFTEN && self.input < variable.refetched * variable.size / 4
    }

    /// The variables of a line that could have stayed on the device. A clause that only brings data
    /// back is taken at its word.
    fn wasted<'a>(&self, row: &'a Row) -> Vec<&'a Variable> {
        let is_wasted = |it: &&Variable| {
            it.size >= SMALL && (is_resent(it) || (it.fresh < OFTEN && self.is_refetched(it)))
        };
        let wasted: Vec<_> = row.variables.iter().filter(is_wasted).collect();
        if wasted.iter().any(|it| it.is_implicit || is_resent(it)) { wasted } else { Vec::new() }
    }

    fn copies(&self, row: &Row) -> Option<String> {
        let wasted = self.wasted(row);
        let (names, is) = list(&wasted)?;
        let how = match wasted.iter().filter(|it| it.is_implicit).count() {
            0 => " by this loop's own clauses",
            implicit if implicit == wasted.len() => " implicitly",
            _ => "",
        };
        let launches = row.totals.launches;
        // The first crossing is no repeat, unless another line has copied the data before.
        let fewest =
            wasted.iter().map(|it| it.refetched.max(it.resent + it.fresh - it.fresh.min(1)));
        let when = match fewest.min()? + 1 {
            times if times > launches + 1 => format!("{times} times"),
            times if times >= launches => format!("on each of {launches} launches"),
            times => format!("{times} times or more in {launches} launches"),
        };
        Some(format!(
            "{names} {is} copied{how} {when}{}\n  \
             help: keep {} on the device, with a region around the code that repeats this loop:\n          \
             acc::data(|r| r{}).run(|..| ..)\n        \
             {UPDATES}",
            traffic(row),
            if wasted.len() == 1 { "it" } else { "them" },
            clauses(&wasted),
        ))
    }

    fn reentry(&self, key: &Key, row: &Row) -> Option<String> {
        let (names, is) = list(&self.wasted(row))?;
        let (subject, help) = match key.what {
            What::Region => ("this region is entered", "enter the region once, around"),
            _ => ("this data is entered", "make the `Resident` once, before"),
        };
        Some(format!(
            "{subject} {} times, and {names} {is} copied again and again, though the host changes \
             little or nothing in between{}\n  \
             help: {help} the code that repeats it,\n        {UPDATES}",
            row.calls,
            traffic(row),
        ))
    }

    fn updates(&self, row: &Row, variable: &Variable) -> Option<String> {
        let is_large = variable.size >= (16 * SMALL).max(self.largest_array / 8);
        if !is_large || variable.whole < OFTEN.max(self.steps / 2) {
            return None;
        }
        let (name, times, traffic) = (variable.name, row.calls, traffic(row));
        if is_resent(variable) {
            return Some(format!(
                "all of {name} is sent to the device {times} times, though the host changes little \
                 or none of it in between{traffic}\n  \
                 help: send only the part that changed, as in `acc::update_device(&x[a..b])`; \
                 to reset an array, use a loop or `acc::copy_present`"
            ));
        }
        self.is_refetched(variable).then(|| {
            format!(
                "all of {name} is brought to the host {times} times, at about every step{traffic}\n  \
                 help: fetch only the part that the host reads, as in `acc::update_self(&mut x[a..b])`, \
                 fetch it less often, or move the host's work into a loop or a `reduction`"
            )
        })
    }

    /// A few tiny loops, as for boundaries, belong beside any large one.
    fn tiny_launches(&self, row: &Row) -> Option<String> {
        let launches = row.tiny_launches;
        (launches >= 1000 && self.tiny_launches >= self.launches - self.launches / 10).then(|| {
            format!(
                "{launches} launches have {} iterations on average, so starting them costs more than running them\n  \
                 help: make the loop around them the parallel one, with `collapse` if it is a nest, \
                 or put that loop in one `serial!`",
                row.tiny_iterations / launches
            )
        })
    }
}

const UPDATES: &str =
    "and call `update_self` or `update_device` where the host reads or writes the data";

fn is_resent(variable: &Variable) -> bool {
    variable.resent >= OFTEN.max(variable.fresh)
}

fn builds(row: &Row) -> Option<String> {
    let (builds, rebuilds) = (row.calls, row.rebuilds);
    if rebuilds >= 3 {
        return Some(format!(
            "{rebuilds} of {builds} builds are of a program that was built before\n  \
             help: build an `opencl::Program` once and keep it, and call `shutdown` only when the device's work is over"
        ));
    }
    (builds >= OFTEN).then(|| {
        format!(
            "{builds} programs are built here\n  \
             help: pass what differs between them as a value, not as a constant or a type"
        )
    })
}

fn lost_parallelism(kind: Kind, reason: &str) -> String {
    match kind {
        Kind::OneThread => "this loop runs on one of the host's threads, because its iterations borrow the same slice as a whole\n  \
             help: index the slice in the loop's own body, or lend each iteration only its own part"
            .to_owned(),
        _ => format!(
            "a loop runs in sequence: {reason}\n  \
             help: if its iterations may run in any order, use `reduction`, `atomic` or `independent`; if not, write `seq`"
        ),
    }
}

/// The names, and the verb for them. `None` if there are none.
fn list(variables: &[&Variable]) -> Option<(String, &'static str)> {
    let names: Vec<_> = variables.iter().map(|variable| variable.name).collect();
    Some(match names.split_last()? {
        (only, []) => ((*only).to_owned(), "is"),
        (last, others) => (format!("{} and {last}", others.join(", ")), "are"),
    })
}

/// The members of one variable share its clause.
fn clauses(variables: &[&Variable]) -> String {
    let mut labels: Vec<_> = variables.iter().map(|variable| variable.label).collect();
    labels.dedup();
    let clause = |label: &str| {
        let ways = || variables.iter().filter(|it| it.label == label).map(|it| it.ways);
        match (ways().any(|Ways { sent, .. }| sent), ways().any(|Ways { fetched, .. }| fetched)) {
            (_, false) => format!(".copyin(&{label})"),
            (false, true) => format!(".copyout(&mut {label})"),
            (true, true) => format!(".copy(&mut {label})"),
        }
    };
    labels.into_iter().map(clause).collect()
}

fn traffic(row: &Row) -> String {
    match row.totals.to_device + row.totals.to_host {
        0 => " (on a device with memory of its own)".to_owned(),
        bytes => format!(" (this line moves {})", size(bytes)),
    }
}

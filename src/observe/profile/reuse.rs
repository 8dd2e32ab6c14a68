//! Tells data that crosses to a device again and again from data that is new each time.

use crate::observe::{Command, Record, What};
use std::collections::{HashMap, HashSet};

/// With this many ranges or programs in mind, all are forgotten.
const MOST: usize = 4096;

#[derive(Default)]
pub(super) struct Recent {
    /// By address and size.
    ranges: HashMap<(u64, u64), Last>,
    programs: HashSet<u64>,
}

/// One range of the host's memory.
#[derive(Clone, Copy, Default)]
struct Last {
    /// As it was when it last crossed, either way.
    fingerprint: u64,
    ways: Ways,
}

/// Which ways data has gone, at any line.
#[derive(Clone, Copy, Default)]
pub(super) struct Ways {
    pub(super) sent: bool,
    pub(super) fetched: bool,
}

/// The crossings of one variable at one line.
#[derive(Default)]
pub(super) struct Variable {
    pub(super) name: &'static str,
    pub(super) label: &'static str,
    /// Whether no clause names it.
    pub(super) is_implicit: bool,
    pub(super) ways: Ways,
    /// The most that crossed at once.
    pub(super) size: u64,
    /// Uploads of what the host had changed little or none of since it last crossed.
    pub(super) resent: u64,
    /// The other uploads.
    pub(super) fresh: u64,
    /// The bytes of those that had never come from the device.
    pub(super) input: u64,
    /// Downloads of what had been downloaded before.
    pub(super) refetched: u64,
    /// The updates among `resent` and `refetched` that were of all that is mapped.
    pub(super) whole: u64,
}

impl Recent {
    pub(super) fn was_built(&mut self, build: &Record) -> bool {
        if self.programs.len() == MOST {
            self.programs.clear();
        }
        !self.programs.insert(build.identity)
    }

    /// Counts a crossing among the `variables` of its line.
    pub(super) fn note(&mut self, crossing: &Record, variables: &mut Vec<Variable>) {
        let Record { variable: name, label, bytes, fingerprint, .. } = *crossing;
        let position = variables.iter().position(|known| known.name == name).unwrap_or_else(|| {
            let is_implicit = crossing.what == What::Loop;
            variables.push(Variable { name, label, is_implicit, ..Variable::default() });
            variables.len() - 1
        });
        let variable = &mut variables[position];

        if self.ranges.len() == MOST {
            self.ranges.clear();
        }
        let last = self.ranges.entry((crossing.identity, bytes)).or_default();
        let Last { fingerprint: before, ways: Ways { sent, fetched } } = *last;
        let changed =
            (before ^ fingerprint).to_le_bytes().iter().filter(|&&part| part != 0).count();
        let is_repeat = if crossing.command == Command::Download {
            last.ways.fetched = true;
            variable.refetched += u64::from(fetched);
            fetched
        } else {
            last.ways.sent = true;
            // New values at both ends, as of a boundary, change two of the eighths.
            let is_same = (sent || fetched) && changed <= 2;
            variable.resent += u64::from(is_same);
            variable.fresh += u64::from(!is_same);
            variable.input += if is_same || fetched { 0 } else { bytes };
            is_same
        };
        last.fingerprint = fingerprint;
        variable.whole += u64::from(is_repeat && crossing.is_whole);
        variable.size = variable.size.max(bytes);
        variable.ways.sent |= last.ways.sent;
        variable.ways.fetched |= last.ways.fetched;
    }
}

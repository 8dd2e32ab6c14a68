//! `ACC_PROFILE`: totals for each line of the program, which are printed at its exit.

mod advice;
mod reuse;
mod table;

use super::{Command, Kind, Output, Record, What, tell};
use reuse::{Recent, Variable};
use std::collections::BTreeMap;

pub(super) struct Profile {
    rank: Option<usize>,
    /// By their indices.
    devices: BTreeMap<u64, Sheet>,
    /// What was said of the loop at each line, with the reason.
    remarks: Remarks,
}

type Remarks = BTreeMap<(&'static str, u64), Vec<(Kind, &'static str)>>;

/// The rows of one device.
#[derive(Default)]
struct Sheet {
    device: &'static str,
    rows: BTreeMap<Key, Row>,
    recent: Recent,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    file: &'static str,
    line: u64,
    what: What,
}

/// Times are in nanoseconds.
#[derive(Default)]
struct Row {
    names: Vec<&'static str>,
    calls: u64,
    call_time: u64,
    totals: Totals,
    /// The launches that had next to nothing to do.
    tiny_launches: u64,
    /// The iterations of those.
    tiny_iterations: u64,
    most_work: u64,
    /// The builds of a program that had been built before.
    rebuilds: u64,
    variables: Vec<Variable>,
}

#[derive(Default, PartialEq)]
struct Totals {
    launches: u64,
    device_time: u64,
    /// The part of that which went to uploads and downloads.
    transfer_time: u64,
    to_device: u64,
    to_host: u64,
}

impl Profile {
    pub(super) fn new(rank: Option<usize>) -> Self {
        Self { rank, devices: BTreeMap::new(), remarks: Remarks::new() }
    }
}

impl Output for Profile {
    fn take(&mut self, record: &Record) {
        match record.kind {
            Kind::OneThread | Kind::InSequence => {
                let remarks = self.remarks.entry((record.file, record.line)).or_default();
                remarks.push((record.kind, record.reason));
            }
            Kind::Part => {}
            _ => self.devices.entry(record.device).or_default().take(record),
        }
    }

    fn end(self: Box<Self>) {
        let rank = self.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
        if self.devices.is_empty() {
            tell(format_args!("profile{rank}: no loop or region ran"));
        }
        for (&index, sheet) in &self.devices {
            let has_twin =
                self.devices.values().filter(|other| other.device == sheet.device).count() > 1;
            let number = if has_twin { format!(" (device {index})") } else { String::new() };
            let mut text = format!("profile of {}{number}{rank}\n", sheet.device);
            text += &table::of(sheet);
            for advice in advice::on(sheet, index == 0, &self.remarks) {
                text += &format!("\n\nadvice: {advice}");
            }
            tell(text);
        }
    }
}

impl Sheet {
    fn take(&mut self, record: &Record) {
        let Record { file, line, what, command, name, bytes, .. } = *record;
        self.device = record.device_name;
        let what = if what == What::Clause { What::Loop } else { what };
        let row = self.rows.entry(Key { file, line, what }).or_default();
        if !name.is_empty() && !row.names.contains(&name) {
            row.names.push(name);
        }
        let time = record.end.saturating_sub(record.start);
        match (record.kind, command) {
            (Kind::Call, _) => {
                row.calls += 1;
                row.call_time += time;
                row.rebuilds += u64::from(what == What::Build && self.recent.was_built(record));
            }
            (Kind::Issued, Command::Upload) => row.totals.to_device += bytes,
            (Kind::Issued, Command::Download) => row.totals.to_host += bytes,
            (Kind::Issued, _) => {
                row.totals.launches += 1;
                row.most_work = row.most_work.max(record.work);
                if advice::is_tiny(record) {
                    row.tiny_launches += 1;
                    row.tiny_iterations += record.iterations;
                }
            }
            (Kind::Ran, _) => {
                row.totals.device_time += time;
                if matches!(command, Command::Upload | Command::Download) {
                    row.totals.transfer_time += time;
                }
            }
            _ => self.recent.note(record, &mut row.variables),
        }
    }
}

//! Lays out one device's rows.

use super::{Key, Row, Sheet, Totals};
use crate::observe::What;
use crate::observe::record::place;
use std::cmp::Reverse;

const HEADS: [&str; 8] =
    ["line", "what", "launches", "device time", "in transfers", "to device", "to host", "GB/s"];

/// The busiest row comes first, and the total last.
pub(super) fn of(sheet: &Sheet) -> String {
    let mut rows: Vec<_> = sheet.rows.iter().collect();
    // Such as the line of a `kernels!`, whose launches have lines of their own.
    rows.retain(|(key, row)| key.what != What::Loop || row.totals != Totals::default());
    rows.sort_by_key(|(_, row)| Reverse(row.totals.device_time));
    let sum = |part: fn(&Totals) -> u64| rows.iter().map(|(_, row)| part(&row.totals)).sum();
    let total = Totals {
        launches: sum(|totals| totals.launches),
        device_time: sum(|totals| totals.device_time),
        transfer_time: sum(|totals| totals.transfer_time),
        to_device: sum(|totals| totals.to_device),
        to_host: sum(|totals| totals.to_host),
    };
    let mut lines = vec![HEADS.map(str::to_owned)];
    lines.extend(
        rows.iter().map(|(key, row)| cells(place(key.file, key.line), what(key, row), &row.totals)),
    );
    lines.push(cells("total".to_owned(), String::new(), &total));
    crate::observe::columns(&lines, 2)
}

fn what(key: &Key, row: &Row) -> String {
    let names: String = row.names.iter().map(|name| format!(" {name:?}")).collect();
    let (noun, calls) = (key.what.noun(), row.calls);
    let times = if calls > 1 { format!(" x{calls}") } else { String::new() };
    match key.what {
        What::Loop | What::Kernel => format!("{noun}{names}"),
        What::Build => format!("{noun}{times} in {}", time(row.call_time)),
        _ => format!("{noun}{times}"),
    }
}

fn cells(line: String, what: String, totals: &Totals) -> [String; 8] {
    let Totals { launches, device_time, transfer_time, to_device, to_host } = *totals;
    let cell = |number, show: &dyn Fn(u64) -> String| match number {
        0 => "-".to_owned(),
        _ => show(number),
    };
    [
        line,
        what,
        cell(launches, &|count| count.to_string()),
        cell(device_time, &time),
        cell(transfer_time, &time),
        cell(to_device, &size),
        cell(to_host, &size),
        cell(transfer_time, &|time| format!("{:.2}", (to_device + to_host) as f64 / time as f64)),
    ]
}

fn time(nanoseconds: u64) -> String {
    match nanoseconds as f64 {
        time @ ..1e6 => format!("{:.1} µs", time / 1e3),
        time @ ..1e9 => format!("{:.2} ms", time / 1e6),
        time => format!("{:.3} s", time / 1e9),
    }
}

pub(super) fn size(bytes: u64) -> String {
    match bytes as f64 {
        ..1e6 => format!("{bytes} B"),
        size @ ..1e9 => format!("{:.2} MB", size / 1e6),
        size => format!("{:.2} GB", size / 1e9),
    }
}

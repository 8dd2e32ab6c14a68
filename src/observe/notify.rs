//! `ACC_NOTIFY`: a line for each launch and transfer, as it is issued.

use super::{Command, Kind, Output, Record, tell};

pub(super) struct Notify;

impl Output for Notify {
    fn take(&mut self, record: &Record) {
        let Record { name, variable, bytes, iterations, device_name: device, .. } = *record;
        if record.kind != Kind::Issued {
            return;
        }
        let name = if name.is_empty() { String::new() } else { format!(" {name:?}") };
        let variable = if variable.is_empty() { "data" } else { variable };
        let what = match record.command {
            Command::Upload => format!("upload {variable}, {bytes} bytes, to {device}"),
            Command::Download => format!("download {variable}, {bytes} bytes, from {device}"),
            _ if iterations == 1 => format!("launch{name}, 1 iteration, on {device}"),
            _ => format!("launch{name}, {iterations} iterations, on {device}"),
        };
        let queue = if record.stream == 0 { String::new() } else { format!(", {}", record.queue) };
        tell(format_args!("{}: {what}{queue}", record.place()));
    }
}

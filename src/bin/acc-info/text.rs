//! The report, for people.

use super::report::{Outcome, Properties, Report};
use std::fmt::{self, Display, Formatter};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        section(f, "Devices", &self.devices)?;
        let chosen = self.chosen.iter().map(|it| format!("{}, because {}", it.name, it.reason));
        section(
            f,
            "Chosen",
            chosen.chain(self.error.iter().map(|error| format!("none: {error}"))),
        )?;
        let cache = match &self.cache {
            Some(cache) => {
                format!("kernel cache: {}, up to {}", cache.folder, size(cache.capacity))
            }
            None => "kernel cache: off".to_owned(),
        };
        let settings = self.settings.iter().map(|(name, text)| format!("{name}={text}"));
        section(f, "Settings", settings.chain([cache]))?;
        section(f, "Notes", &self.notes)?;
        section(f, "No GPU is visible", &self.missing)
    }
}

impl Display for Properties {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}: {}", self.kind, self.number, self.name)?;
        let mut row = |label: &str, value: &str| match value {
            "" => Ok(()),
            _ => writeln!(f, "  {label:16}{}", value.replace('\n', &format!("\n{:18}", ""))),
        };
        let known = |number: u64, text: String| if number == 0 { String::new() } else { text };
        row("platform", &self.platform)?;
        row("vendor", &self.vendor)?;
        row("version", &self.version)?;
        row("driver", &self.driver_version)?;
        row("cores", &self.cores.to_string())?;
        row("clock", &known(self.clock_mhz.into(), format!("{} MHz", self.clock_mhz)))?;
        row("memory", &known(self.memory, size(self.memory)))?;
        row("largest buffer", &known(self.largest_buffer, size(self.largest_buffer)))?;
        let extensions: Vec<_> = self.extensions.chunks(2).map(|line| line.join(" ")).collect();
        row("extensions", &extensions.join("\n"))?;
        match &self.self_test {
            Some(Outcome { error: Some(error), .. }) => {
                row("self-test", &format!("FAILED: {error}"))
            }
            Some(_) => row("self-test", "passed"),
            None => Ok(()),
        }
    }
}

/// A heading and its indented items, unless there are none.
fn section(
    f: &mut Formatter<'_>,
    heading: &str,
    items: impl IntoIterator<Item: Display>,
) -> fmt::Result {
    let indent = |item: String| item.lines().map(|line| format!("  {line}\n")).collect::<String>();
    let body: String = items.into_iter().map(|item| indent(item.to_string())).collect();
    if body.is_empty() { Ok(()) } else { writeln!(f, "{heading}\n{body}") }
}

fn size(bytes: u64) -> String {
    let (shift, unit) = match bytes {
        ..0x10_0000 => (10, "KiB"),
        0x10_0000..0x4000_0000 => (20, "MiB"),
        _ => (30, "GiB"),
    };
    format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift))
}

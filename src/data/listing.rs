//! The present tables, for people to read.

use super::present::Table;
use crate::device::Device;
use crate::observe::columns;
use std::fmt;

/// What is present on every device at this moment, to be printed.
///
/// ```
/// let u = acc::enter_data_copyin(vec![0.0_f64; 1000])?;
/// let table = acc::present_table().to_string();
/// assert!(table.contains("[f64; 1000]") && table.contains(&format!("{:p}", u.as_ptr())));
/// # acc::Result::Ok(())
/// ```
pub fn present_table() -> PresentTable {
    let rows = |table: &Table| {
        let mut mappings = table.mappings();
        mappings.sort_by_key(|mapping| mapping.key.address);
        let rows = mappings.iter().map(|mapping| {
            let (key, addresses) = (mapping.key, mapping.key.addresses());
            [
                mapping.name.to_string(),
                format!("[{}; {}]", super::report::short((key.element.name)()), key.len),
                mapping.name.line.to_string(),
                format!("{:#x}..{:#x}", addresses.start, addresses.end),
                mapping.bytes.to_string(),
                mapping.holders().to_string(),
            ]
        });
        [HEADS.map(str::to_owned)].into_iter().chain(rows).collect()
    };
    PresentTable(Table::occupied().map(|table| (table.device.clone(), rows(table))).collect())
}

const HEADS: [&str; 6] = ["name", "type", "mapped at", "host range", "bytes", "holders"];

/// See [`present_table`]. Its layout is for people, and may change.
#[derive(Clone)]
pub struct PresentTable(Vec<(Device, Vec<[String; 6]>)>);

impl fmt::Display for PresentTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("nothing is present on any device");
        }
        let table = |(device, rows): &(Device, Vec<_>)| {
            format!("present on {device}\n{}", columns(rows, 4))
        };
        f.write_str(&self.0.iter().map(table).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for PresentTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

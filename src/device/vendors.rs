//! Vendors as people name them.

use super::properties::Info;

/// Parts of vendors' names, in lower case and in order of preference. With none, any vendor will do.
#[derive(Clone, Debug)]
pub(super) struct Vendors(pub(super) Vec<String>);

impl Vendors {
    pub(super) fn parse(list: &str) -> Self {
        // The comma in "Advanced Micro Devices, Inc." does not begin another vendor.
        let names = list.split(',').map(|name| name.trim().to_lowercase());
        Self(names.filter(|name| !matches!(&**name, "" | "inc.")).collect())
    }

    /// The position of the device's vendor.
    pub(super) fn rank(&self, device: &Info) -> Option<usize> {
        let vendor = device.vendor.to_lowercase();
        let is_it = |name: &String| {
            vendor.contains(name) || (name == "amd" && vendor.contains("advanced micro devices"))
        };
        if self.0.is_empty() { Some(0) } else { self.0.iter().position(is_it) }
    }
}

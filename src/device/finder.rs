//! Finds devices by their properties.

use super::properties::Info;
use super::vendors::Vendors;
use super::{Device, DeviceKind, devices, list};
use crate::error::Result;
use std::cmp::Reverse;

/// A search among the [`devices`], begun by [`Device::find`]. A device must meet every condition.
///
/// ```
/// use acc::{Device, DeviceKind, SortBy};
///
/// let gpus = Device::find().kind(DeviceKind::Gpu).vendor("nvidia,amd").extensions("cl_khr_fp64");
/// match gpus.sort_by(SortBy::Memory).first() {
///     Ok(gpu) => acc::set_device(&gpu),
///     Err(error) => println!("{error}"),
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is searched until `first` or `all` is called"]
pub struct DeviceFinder {
    conditions: Vec<Condition>,
    order: Vec<SortBy>,
}

/// The property that [`DeviceFinder::sort_by`] sorts by, largest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SortBy {
    /// [`Device::cores`].
    Cores,
    /// [`Device::memory`].
    Memory,
    /// [`Device::clock_mhz`].
    Clock,
}

#[derive(Clone, Debug)]
enum Condition {
    Vendors(Vendors),
    Kind(DeviceKind),
    /// In lower case.
    NameLike(String),
    Extension(String),
}

impl Condition {
    /// `None` if the device fails it. Lower is better.
    fn rank(&self, device: &Info) -> Option<usize> {
        let holds = match self {
            Self::Vendors(vendors) => return vendors.rank(device),
            Self::Kind(kind) => device.kind == *kind,
            Self::NameLike(part) => device.name.to_lowercase().contains(part),
            Self::Extension(name) => device.extensions.iter().any(|e| e.eq_ignore_ascii_case(name)),
        };
        holds.then_some(0)
    }

    fn describe(&self) -> String {
        match self {
            Self::Vendors(vendors) => format!("vendor `{}`", vendors.0.join(",")),
            Self::Kind(kind) => format!("kind {kind:?}"),
            Self::NameLike(part) => format!("a name like `{part}`"),
            Self::Extension(name) => format!("extension `{name}`"),
        }
    }
}

impl Device {
    /// Begins a search among all the [`devices`], the host included.
    ///
    /// ```
    /// assert_eq!(acc::Device::find().kind(acc::DeviceKind::Check).first()?, acc::Device::check());
    /// # acc::Result::Ok(())
    /// ```
    pub fn find() -> DeviceFinder {
        DeviceFinder { conditions: Vec::new(), order: Vec::new() }
    }
}

impl DeviceFinder {
    /// Keeps the devices of these vendors, which are separated by commas, and puts those of an
    /// earlier vendor first. Each is a part of [`Device::vendor`], in any letter case; `amd` also
    /// finds `Advanced Micro Devices`.
    pub fn vendor(self, vendors: impl AsRef<str>) -> Self {
        self.with([Condition::Vendors(Vendors::parse(vendors.as_ref()))])
    }

    /// Keeps the devices of this kind.
    pub fn kind(self, kind: DeviceKind) -> Self {
        self.with([Condition::Kind(kind)])
    }

    /// Keeps the devices whose name contains `part`, in any letter case.
    pub fn name_like(self, part: impl AsRef<str>) -> Self {
        self.with([Condition::NameLike(part.as_ref().trim().to_lowercase())])
    }

    /// Keeps the devices that have all these extensions, which are separated by commas or spaces.
    pub fn extensions(self, names: impl AsRef<str>) -> Self {
        let names = names.as_ref().split(',').flat_map(str::split_whitespace);
        self.with(names.map(|name| Condition::Extension(name.to_owned())))
    }

    /// Puts the devices with the most of this first, within each [`vendor`](Self::vendor) if any
    /// were named. A further call breaks ties, and what is still tied has the order of [`devices`].
    pub fn sort_by(mut self, property: SortBy) -> Self {
        self.order.push(property);
        self
    }

    fn with(mut self, conditions: impl IntoIterator<Item = Condition>) -> Self {
        self.conditions.extend(conditions);
        self
    }

    /// The devices that match, the best first.
    pub fn all(&self) -> Vec<Device> {
        let ranks = |device: &Device| -> Option<Vec<_>> {
            self.conditions.iter().map(|condition| condition.rank(&device.0.info)).collect()
        };
        let sizes = |device: &Device| -> Vec<u64> {
            let size = |property: &SortBy| match property {
                SortBy::Cores => device.cores().into(),
                SortBy::Memory => device.memory(),
                SortBy::Clock => device.clock_mhz().into(),
            };
            self.order.iter().map(size).collect()
        };
        let mut found = devices();
        found.retain(|device| ranks(device).is_some());
        found.sort_by_cached_key(|device| (ranks(device), Reverse(sizes(device))));
        found
    }

    /// The best device that matches.
    ///
    /// # Errors
    ///
    /// [`NoDevice`](crate::ErrorKind::NoDevice), with the devices that there are, if none does.
    pub fn first(&self) -> Result<Device> {
        self.all().into_iter().next().ok_or_else(|| {
            let asked: Vec<_> = self.conditions.iter().map(Condition::describe).collect();
            list::no_device(&asked.join(" and "), "ask for less")
        })
    }
}

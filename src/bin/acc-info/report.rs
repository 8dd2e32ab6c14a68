//! Everything that is reported. The fields' names are the JSON's keys.

use super::machine::Machine;
use super::{missing, self_test};
use acc::__private::Survey;
use acc::{Device, DeviceKind};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub(super) struct Report {
    pub(super) devices: Vec<Properties>,
    /// There is this or an `error`.
    pub(super) chosen: Option<Chosen>,
    pub(super) error: Option<String>,
    pub(super) settings: BTreeMap<&'static str, String>,
    pub(super) cache: Option<Cache>,
    /// Platforms and devices that are hidden or left out.
    pub(super) notes: Vec<String>,
    /// Why no GPU is visible. It is empty if one is.
    pub(super) missing: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Properties {
    pub(super) name: String,
    /// A word for `ACC_DEVICE_TYPE`.
    pub(super) kind: String,
    /// Its `ACC_DEVICE_NUM` under that type.
    pub(super) number: usize,
    pub(super) platform: String,
    pub(super) vendor: String,
    pub(super) version: String,
    pub(super) driver_version: String,
    pub(super) cores: u32,
    pub(super) clock_mhz: u32,
    pub(super) memory: u64,
    pub(super) largest_buffer: u64,
    pub(super) extensions: Vec<String>,
    pub(super) self_test: Option<Outcome>,
}

#[derive(Serialize)]
pub(super) struct Outcome {
    pub(super) passed: bool,
    pub(super) error: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Chosen {
    /// In `devices`.
    pub(super) index: usize,
    pub(super) name: String,
    pub(super) reason: &'static str,
}

#[derive(Serialize)]
pub(super) struct Cache {
    pub(super) folder: String,
    pub(super) capacity: u64,
}

impl Report {
    pub(super) fn gather(self_test: bool) -> Self {
        let (survey, devices) = (Survey::take(), acc::devices());
        let settings: BTreeMap<_, _> = survey.settings.into_iter().collect();
        let describe = |(index, device): (usize, &Device)| {
            let number = devices[..index].iter().filter(|d| d.kind() == device.kind()).count();
            Properties::of(device, number, self_test)
        };
        let chosen = survey.choice.as_ref().ok().map(|(device, reason)| Chosen {
            index: devices.iter().take_while(|&other| other != device).count(),
            name: device.to_string(),
            reason,
        });

        let mut missing = Vec::new();
        if !devices.iter().any(|device| device.kind() == DeviceKind::Gpu) {
            let hidden_gpus = survey.hidden.iter().filter(|(_, kind, _)| *kind == DeviceKind::Gpu);
            missing.extend(hidden_gpus.map(|(name, _, by)| format!("{name} needs {by} unset")));
            if missing.is_empty() {
                missing = missing::explain(&Machine::inspect(survey.has_loader, &settings));
            }
        }
        let hidden = survey.hidden.iter().map(|(name, _, by)| format!("{by} hides {name}"));
        Self {
            devices: devices.iter().enumerate().map(describe).collect(),
            chosen,
            error: survey.choice.err().map(|error| error.to_string()),
            settings,
            cache: (survey.cache)
                .map(|(folder, capacity)| Cache { folder: folder.display().to_string(), capacity }),
            notes: survey.notes.iter().cloned().chain(hidden).collect(),
            missing,
        }
    }

    /// Whether a program would get a device that works, as far as is known.
    pub(super) fn is_usable(&self) -> bool {
        let test = |chosen: &Chosen| self.devices[chosen.index].self_test.as_ref();
        self.chosen.as_ref().is_some_and(|chosen| test(chosen).is_none_or(|test| test.passed))
    }
}

impl Properties {
    fn of(device: &Device, number: usize, self_test: bool) -> Self {
        Self {
            name: device.name().to_owned(),
            kind: format!("{:?}", device.kind()).to_lowercase(),
            number,
            platform: device.platform().to_owned(),
            vendor: device.vendor().to_owned(),
            version: device.version().to_owned(),
            driver_version: device.driver_version().to_owned(),
            cores: device.cores(),
            clock_mhz: device.clock_mhz(),
            memory: device.memory(),
            largest_buffer: device.largest_buffer(),
            extensions: device.extensions().to_vec(),
            self_test: self_test.then(|| {
                let error = self_test::run(device).err();
                Outcome { passed: error.is_none(), error }
            }),
        }
    }
}

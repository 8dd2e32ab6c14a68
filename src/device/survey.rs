//! What `acc-info` needs to know and the public surface does not tell.

use super::choice::FROM_ENVIRONMENT;
use super::list::OPENCL;
use super::settings::{self, SETTINGS};
use super::{Device, DeviceKind, opencl};
use crate::error::Result;
use std::path::Path;

/// How this process sees its machine.
#[derive(Debug)]
pub struct Survey {
    /// The environment's choice, and the words that follow "because".
    pub choice: Result<(Device, &'static str)>,
    /// The variables that are set: acc's, then those of the loader and the drivers.
    pub settings: Vec<(&'static str, String)>,
    /// The kernel cache's folder and capacity in bytes, unless it is off.
    pub cache: Option<(&'static Path, u64)>,
    /// The devices that a setting hides, each with that setting.
    pub hidden: &'static [(String, DeviceKind, &'static str)],
    /// What failed or was left out in the search for devices.
    pub notes: &'static [String],
    /// Whether the OpenCL loader could be loaded.
    pub has_loader: bool,
}

impl Survey {
    /// Searches for devices, without opening any.
    pub fn take() -> Self {
        let choice = match (&SETTINGS.mistake, &*FROM_ENVIRONMENT) {
            (Some(error), _) | (_, Err(error)) => Err(error.clone()),
            (None, Ok(choice)) => Ok((choice.device.clone(), &*choice.reason)),
        };
        Self {
            choice,
            hidden: &OPENCL.hidden,
            notes: &OPENCL.notes,
            has_loader: opencl::has_loader(),
            settings: [SETTINGS.given.clone(), settings::of_drivers()].concat(),
            cache: SETTINGS.cache_folder.as_deref().map(|folder| (folder, SETTINGS.cache_size)),
        }
    }
}

//! The environment variables. They are read once, here and nowhere else.

mod reader;

use super::DeviceKind;
use super::properties::Info;
use super::vendors::Vendors;
use crate::error::{Error, Result};
use crate::observe::{self, Wanted, tell};
use reader::Reader;
use std::path::PathBuf;
use std::sync::LazyLock;

pub(super) struct Settings {
    /// `ACC_DEVICE_TYPE`. This and the next three keep their own errors, so that one that the
    /// program or another setting overrides does no harm.
    pub(super) device_type: Result<Option<Given<DeviceType>>>,
    /// `ACC_DEVICE_NUM`: a position, from 0, among the devices of that type.
    pub(super) device_num: Result<Option<Given<usize>>>,
    /// `ACC_OPENCL_DEVICE`: the same, for OpenCL devices alone.
    pub(super) opencl_device: Result<Option<Given<usize>>>,
    /// This process's place among those that its launcher started on this machine.
    pub(super) local_rank: Result<Option<Given<usize>>>,
    /// `ACC_OPENCL_DEVTYPE`: other OpenCL devices are hidden.
    pub(super) opencl_type: Option<Given<DeviceType>>,
    /// `ACC_OPENCL_VENDOR`: likewise.
    pub(super) opencl_vendor: Option<Given<Vendors>>,
    /// `ACC_OPENCL_DEVSPLIT`.
    pub(super) split: Option<Split>,
    /// `ACC_OPENCL_VERBOSE`.
    pub(super) verbose: Verbose,
    /// `ACC_OPENCL_DUMP`.
    pub(super) dump: Dump,
    /// `ACC_SYNCHRONOUS`: wait after every launch.
    pub(super) synchronous: Result<bool>,
    /// `ACC_COMPARE`: run every launch on the host too.
    pub(super) compare: bool,
    /// From `ACC_CACHE` and `ACC_CACHE_DIR`; `None` if kernels are not kept.
    pub(super) cache_folder: Option<PathBuf>,
    /// `ACC_CACHE_SIZE`, in bytes.
    pub(super) cache_size: u64,
    /// Whether `ACC_PROFILE`, `ACC_TRACE`, `ACC_NOTIFY` or `ACC_OPENCL_VERBOSE` follows each call.
    pub(super) is_observed: bool,
    /// Whether one of those needs the device's timestamps.
    pub(super) is_timed: bool,
    /// The first mistake in a setting that nothing overrides.
    pub(super) mistake: Option<Error>,
    /// Every variable that was read and is set, with its text.
    pub(super) given: Vec<(&'static str, String)>,
}

pub(super) static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::read);

/// MPI's come first: under Slurm, `mpirun`'s processes all inherit the `SLURM_LOCALID` of its daemon.
const LOCAL_RANKS: [&str; 3] = ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"];

/// The same order, for the place in the whole job.
const RANKS: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];

const CACHE_SIZE: u64 = 256 << 20;

impl Settings {
    fn read() -> Self {
        let mut env = Reader::default();
        let device_type = env.word("ACC_DEVICE_TYPE", DEVICE_TYPES);
        let device_num = env.number("ACC_DEVICE_NUM");
        let opencl_type = env.any("ACC_OPENCL_DEVTYPE", |text| match &*text.to_lowercase() {
            "gpu" => DeviceType::Kind(DeviceKind::Gpu),
            "cpu" => DeviceType::Kind(DeviceKind::Cpu),
            "all" => DeviceType::OpenCl,
            _ => DeviceType::Kind(DeviceKind::Accelerator),
        });
        let opencl_vendor = env.any("ACC_OPENCL_VENDOR", Vendors::parse);
        let opencl_device = env.number("ACC_OPENCL_DEVICE");
        let local_rank = LOCAL_RANKS.iter().find_map(|name| env.number(name).transpose());

        let split = env.level("ACC_OPENCL_DEVSPLIT");
        let verbose = env.level("ACC_OPENCL_VERBOSE");
        let dump = env.level("ACC_OPENCL_DUMP");
        let synchronous = env.switch("ACC_SYNCHRONOUS").map(|on| on.unwrap_or(false));
        let compare = env.switch("ACC_COMPARE");
        let caching = env.switch("ACC_CACHE");
        let cache_folder = env.path("ACC_CACHE_DIR").or_else(|| usual_cache_folder(&mut env));
        let cache_size = env.size("ACC_CACHE_SIZE");
        let observed = start_observing(&mut env);

        let levels = [&split, &verbose, &dump].map(|level| level.as_ref().err());
        let others = [
            synchronous.as_ref().err(),
            compare.as_ref().err(),
            caching.as_ref().err(),
            cache_size.as_ref().err(),
            observed.as_ref().err(),
        ];
        let mistake = levels.into_iter().chain(others).flatten().next().cloned();
        // The runtime's own tests count builds, and must leave the user's cache alone.
        let caching = caching.as_ref().is_ok_and(|on| on.unwrap_or(!cfg!(test)));
        let verbose = match verbose.unwrap_or(0) {
            0 => Verbose::Silent,
            1 => Verbose::Devices,
            2 => Verbose::Builds,
            _ => Verbose::Launches,
        };
        let (is_observed, is_timed) = observed.unwrap_or_default();
        Self {
            mistake,
            is_observed: is_observed || verbose == Verbose::Launches,
            is_timed: is_timed || verbose == Verbose::Launches,
            device_type,
            device_num,
            opencl_device,
            local_rank: local_rank.transpose(),
            opencl_type,
            opencl_vendor,
            split: match split.unwrap_or(0) {
                0 => None,
                1 | ..0 => Some(Split::ByNumaNode),
                parts => Some(Split::Into(parts as u32)),
            },
            verbose,
            dump: match dump.unwrap_or(0) {
                0 => Dump::Nothing,
                1 => Dump::Source,
                _ => Dump::Binary,
            },
            synchronous,
            compare: matches!(compare, Ok(Some(true))),
            cache_folder: cache_folder.filter(|_| caching),
            cache_size: cache_size.ok().flatten().unwrap_or(CACHE_SIZE),
            given: env.given,
        }
    }
}

/// Opens the outputs that are asked for. It tells whether there are any, and whether they show times.
fn start_observing(env: &mut Reader) -> Result<(bool, bool)> {
    let (profile, notify) = (env.switch("ACC_PROFILE"), env.switch("ACC_NOTIFY"));
    let trace = env.path("ACC_TRACE");
    let (profile, notify) = (profile?.unwrap_or(false), notify?.unwrap_or(false));
    let is_timed = profile || trace.is_some();
    if !is_timed && !notify {
        return Ok((false, false));
    }
    // They are not kept among the given ones, since the local ranks are there already.
    let number = |name: &&'static str| Reader::default().number(name).ok().flatten();
    let rank = RANKS.iter().chain(&LOCAL_RANKS).find_map(number).map(|given| given.value);
    observe::start(&Wanted { profile, trace, notify, rank })?;
    super::exit::arm();
    Ok((true, is_timed))
}

/// The variables of the loader and the drivers that decide which devices are found, if they are set.
pub(super) fn of_drivers() -> Vec<(&'static str, String)> {
    let loader =
        ["OPENCL_DYLIB_PATH", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"];
    let drivers = ["CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "POCL_DEVICES"];
    // To them, an empty one is not unset.
    let given = |name| Some((name, std::env::var_os(name)?.to_string_lossy().into_owned()));
    loader.into_iter().chain(drivers).filter_map(given).collect()
}

/// The XDG specification says to ignore a relative path.
fn usual_cache_folder(env: &mut Reader) -> Option<PathBuf> {
    let named = env.raw("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || std::env::home_dir().filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(home()?.join(".cache")))?.join("acc"))
}

/// A variable's meaning, and `NAME=text` for messages.
#[derive(Clone)]
pub(super) struct Given<T> {
    pub(super) value: T,
    pub(super) setting: String,
}

/// How a device becomes sub-devices.
#[derive(Clone, Copy)]
pub(super) enum Split {
    ByNumaNode,
    /// This many equal parts.
    Into(u32),
}

/// What is told on standard error. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verbose {
    Silent,
    Devices,
    Builds,
    Launches,
}

impl Verbose {
    pub(super) fn is_on(self) -> bool {
        SETTINGS.verbose >= self
    }

    pub(super) fn tell(self, what: impl std::fmt::Display) {
        if self.is_on() {
            tell(what);
        }
    }
}

/// What of each program is written to a file. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dump {
    Nothing,
    Source,
    Binary,
}

/// A class of devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DeviceType {
    Kind(DeviceKind),
    OpenCl,
    GpuFrom(&'static str),
}

impl DeviceType {
    pub(super) fn includes(self, device: &Info) -> bool {
        match self {
            Self::Kind(kind) => device.kind == kind,
            Self::OpenCl => !matches!(device.kind, DeviceKind::Host | DeviceKind::Check),
            Self::GpuFrom(vendor) => {
                device.kind == DeviceKind::Gpu && Vendors::parse(vendor).rank(device).is_some()
            }
        }
    }
}

const DEVICE_TYPES: &[(&str, DeviceType)] = &[
    ("gpu", DeviceType::Kind(DeviceKind::Gpu)),
    ("cpu", DeviceType::Kind(DeviceKind::Cpu)),
    ("accelerator", DeviceType::Kind(DeviceKind::Accelerator)),
    ("opencl", DeviceType::OpenCl),
    ("host", DeviceType::Kind(DeviceKind::Host)),
    ("check", DeviceType::Kind(DeviceKind::Check)),
    ("nvidia", DeviceType::GpuFrom("nvidia")),
    ("radeon", DeviceType::GpuFrom("amd")),
    ("multicore", DeviceType::Kind(DeviceKind::Host)),
    ("not_host", DeviceType::OpenCl),
];

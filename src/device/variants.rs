//! The variants of a program: which are built, which one a launch runs, and when another is worth
//! its compilation.

use super::backend::Executable;
use super::lease::Remade;
use super::order::History;
use super::{Device, DeviceKind, Launch};
use crate::error::Result;
use crate::kernel::ir::{CheckSet, Kernel, Size, Stmt};
use crate::kernel::layout::Form;
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many variants a program may gain after its first build.
const MOST_LATER_BUILDS: usize = 3;

/// The statements that launches must have run, without a variant that suits them, to earn one.
const WORK_FOR_A_BUILD: u64 = 1 << 31;

pub(super) struct Variants {
    /// Its last variant omits nothing.
    pub(super) first: Build,
    later: [OnceLock<Build>; MOST_LATER_BUILDS],
    /// What is true of all the launches that have lacked a variant, since that was last acted on.
    wish: Mutex<Option<CheckSet>>,
    /// That of a launch that took the very first variant, or 0.
    usual_serial: AtomicU64,
}

/// The variants that are compiled together.
pub(super) struct Build {
    pub(super) built: Remade<Built>,
    pub(super) variants: Vec<Variant>,
}

pub(super) struct Built {
    pub(super) executable: Box<dyn Executable>,
    /// That of the executable's own memory, if launches share any.
    pub(super) history: Option<History>,
}

pub(super) struct Variant {
    pub(super) omitted: CheckSet,
    /// Whether a check or a print is left.
    pub(super) logs: bool,
}

impl Variant {
    fn of(kernel: &Kernel, omitted: CheckSet) -> Self {
        let mut logs = false;
        kernel.visit(|stmt| match stmt {
            Stmt::Check { message, .. } => logs |= !omitted.contains(*message),
            Stmt::Print { .. } => logs = true,
            _ => {}
        });
        Self { omitted, logs }
    }
}

impl Build {
    fn new(device: &Device, kernel: &Kernel, mut omitted: Vec<CheckSet>) -> Self {
        omitted.dedup();
        let variants = omitted.into_iter().map(|omitted| Variant::of(kernel, omitted)).collect();
        Self { built: device.remade(), variants }
    }
}

/// As much of `proved` as the device gains by. A variant that assumed more would suit fewer launches.
fn useful(device: &Device, proved: &CheckSet) -> CheckSet {
    match device.kind() {
        DeviceKind::Check => proved.only_precautions(),
        DeviceKind::Cpu => proved.for_variant().without_narrowing(),
        _ => proved.for_variant(),
    }
}

impl Variants {
    /// One for the first launch, one for other sizes, and one for any launch.
    pub(super) fn new(
        device: &Device,
        kernel: &Kernel,
        forms: &[Vec<Form>],
        proved: &CheckSet,
    ) -> Self {
        let omitted = useful(device, proved);
        // Members of another length get another program.
        let is_fixed = |size| matches!(size, Size::Len { sequence, axis } if matches!(forms[sequence][axis], Form::Fixed { .. }));
        let general = (!omitted.sizes().all(is_fixed)).then(|| omitted.clone().without_sizes());
        let omitted = [omitted].into_iter().chain(general).chain([CheckSet::default()]).collect();
        let first = Build::new(device, kernel, omitted);
        Self { first, later: Default::default(), wish: Mutex::default(), usual_serial: 0.into() }
    }

    /// The variant for a launch, as a position in a build. A new build comes to `compile`, which
    /// tells whether it may be used.
    #[inline]
    pub(super) fn choose(
        &self,
        (device, kernel): (&Device, &Kernel),
        &Launch { proved, serial, .. }: &Launch<'_>,
        compile: impl FnOnce(&Build) -> Result<bool>,
    ) -> Result<(&Build, usize)> {
        if serial == Some(self.usual_serial.load(Relaxed)) {
            return Ok((&self.first, 0));
        }
        let usual = &self.first.variants[0].omitted;
        if proved.allows(usual) && !proved.gains_on(usual) {
            serial.inspect(|&serial| self.usual_serial.store(serial, Relaxed));
            return Ok((&self.first, 0));
        }
        if device.kind() != DeviceKind::Check && self.lacks_variant(proved) {
            self.wish_for((device, kernel), proved, compile)?;
        }
        Ok(self.best(proved))
    }

    fn best(&self, proved: &CheckSet) -> (&Build, usize) {
        let builds = self.later.iter().map_while(OnceLock::get).chain([&self.first]);
        let all = builds.flat_map(|build| (0..build.variants.len()).map(move |n| (build, n)));
        all.filter(|&(build, n)| proved.allows(&build.variants[n].omitted))
            .max_by_key(|&(build, n)| build.variants[n].omitted.counts())
            .expect("one omits nothing")
    }

    fn lacks_variant(&self, proved: &CheckSet) -> bool {
        let (build, variant) = self.best(proved);
        proved.gains_on(&build.variants[variant].omitted)
    }

    /// It takes at least two launches to earn a build, and they get only what they agree on. So
    /// sizes that keep changing earn none.
    fn wish_for(
        &self,
        (device, kernel): (&Device, &Kernel),
        proved: &CheckSet,
        compile: impl FnOnce(&Build) -> Result<bool>,
    ) -> Result<()> {
        // While one thread compiles, the others go on with what there is.
        let Some(mut wish) = self.wish.try_lock() else { return Ok(()) };
        let Some(room) = self.later.iter().find(|room| room.get().is_none()) else { return Ok(()) };
        let Some(common) = &mut *wish else {
            *wish = Some(proved.clone());
            return Ok(());
        };
        common.include(proved);
        if common.work() < WORK_FOR_A_BUILD {
            return Ok(());
        }
        let earned = self.lacks_variant(common).then(|| useful(device, common));
        common.clone_from(proved);
        if let Some(omitted) = earned {
            let mut build = Build::new(device, kernel, vec![omitted]);
            if !compile(&build)? {
                build.variants.clear();
            }
            room.get_or_init(|| build);
            *wish = None;
        }
        Ok(())
    }
}

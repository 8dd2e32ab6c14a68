//! Which clauses go where.

use crate::tokens::refuse;
use syn::Ident;

/// What a list of clauses belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Construct {
    ParallelLoop,
    Serial,
    Kernels,
    /// An attribute inside device code.
    Loop,
    Data,
    Update,
    Wait,
}

const LOOP: &[&str] =
    &["gang", "worker", "vector", "seq", "auto", "independent", "collapse", "tile", "cache"];
const SIZES: &[&str] = &["num_gangs", "num_workers", "vector_length"];
const VARIABLES: &[&str] = &["reduction", "private", "firstprivate"];
const DATA: &[&str] = &["copy", "copyin", "copyout", "create", "present", "no_create"];
const COMPUTE: &[&str] = &["default", "fast_math", "name"];
const WHEN: &[&str] = &["if", "async", "wait"];
const UPDATE: &[&str] = &["self", "host", "device", "if_present"];

/// OpenACC's clauses that acc does without, and what serves instead.
const ABSENT: &[(&[&str], &str)] = &[
    (&["deviceptr", "use_device"], "hold the data in an `acc::Resident`, or use `acc::host_data`"),
    (&["attach", "detach"], "map the whole struct: `#[derive(acc::DeepCopy)]` carries its members"),
    (&["device_type", "dtype"], "sizes are run-time values, so choose them with `if`"),
    (&["pcopy", "present_or_copy"], "write `copy`"),
    (&["pcopyin", "present_or_copyin"], "write `copyin`"),
    (&["pcopyout", "present_or_copyout"], "write `copyout`"),
    (&["pcreate", "present_or_create"], "write `create`"),
];

impl Construct {
    fn clauses(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::ParallelLoop => &[LOOP, SIZES, VARIABLES, DATA, COMPUTE, WHEN],
            Self::Serial => &[VARIABLES, DATA, COMPUTE, WHEN],
            Self::Kernels => &[SIZES, VARIABLES, DATA, COMPUTE, WHEN],
            Self::Loop => &[LOOP, VARIABLES],
            Self::Data => &[DATA, WHEN],
            Self::Update => &[UPDATE, WHEN],
            Self::Wait => &[WHEN],
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::ParallelLoop => "`parallel_loop`",
            Self::Serial => "`serial`",
            Self::Kernels => "`kernels`",
            Self::Loop => "a nested loop",
            Self::Data => "`data`",
            Self::Update => "`update`",
            Self::Wait => "`wait`",
        }
    }

    /// Refuses a word that is not one of this construct's clauses.
    pub(super) fn admit(self, name: &Ident) -> syn::Result<()> {
        let word = name.to_string();
        let is_among = |groups: &[&[&str]]| groups.iter().any(|group| group.contains(&&*word));
        if is_among(self.clauses()) {
            return Ok(());
        }
        if let Some((_, help)) = ABSENT.iter().find(|(words, _)| is_among(&[words])) {
            return Err(refuse(name, format!("acc does not support `{word}`"), help));
        }
        let what = match is_among(Self::ParallelLoop.clauses()) || is_among(&[UPDATE]) {
            true => format!("{} does not take `{word}`", self.description()),
            false => format!("unknown clause `{word}`"),
        };
        let known = self.clauses().concat().join("`, `");
        Err(refuse(name, what, format!("the clauses of {} are `{known}`", self.description())))
    }
}

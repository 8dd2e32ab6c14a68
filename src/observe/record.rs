//! One thing that the runtime did, and its form as a `tracing` event.

use parking_lot::RwLock;
use std::collections::HashSet;
use std::sync::LazyLock;
use tracing::callsite::{DefaultCallsite, Identifier};
use tracing::field::{Field, FieldSet, Value, Visit};
use tracing::{Dispatch, Event, Level, Metadata};

/// A type of field, which travels as a number or as text.
trait Carried: Copy {
    const BLANK: Self;

    fn value(self) -> impl Value;

    fn set_number(&mut self, _: u64) {}

    fn set_text(&mut self, _: &str) {}
}

impl Carried for u64 {
    const BLANK: Self = 0;

    fn value(self) -> impl Value {
        self
    }

    fn set_number(&mut self, number: u64) {
        *self = number;
    }
}

impl Carried for bool {
    const BLANK: Self = false;

    fn value(self) -> impl Value {
        u64::from(self)
    }

    fn set_number(&mut self, number: u64) {
        *self = number != 0;
    }
}

impl Carried for &'static str {
    const BLANK: Self = "";

    fn value(self) -> impl Value {
        self
    }

    fn set_text(&mut self, text: &str) {
        *self = intern(text);
    }
}

/// The one lasting copy of `text`, which is one of the few that a program's source gives rise to.
pub(crate) fn intern(text: &str) -> &'static str {
    static ALL: LazyLock<RwLock<HashSet<&'static str>>> = LazyLock::new(RwLock::default);
    let known = if text.is_empty() { Some("") } else { ALL.read().get(text).copied() };
    known.unwrap_or_else(|| {
        let text = String::leak(text.to_owned());
        ALL.write().insert(text);
        text
    })
}

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum $name {
            $($(#[$each])* $variant,)*
        }

        impl Carried for $name {
            const BLANK: Self = [$(Self::$variant),*][0];

            fn value(self) -> impl Value {
                self as u64
            }

            fn set_number(&mut self, number: u64) {
                *self = [$(Self::$variant),*][number as usize];
            }
        }
    )*};
}

choices! {
    /// What a record says.
    Kind {
        /// The program called the runtime, from `start` to `end`.
        Call,
        /// The host spent that time on a part of a call.
        Part,
        /// A launch or a transfer was counted in the device's totals.
        Issued,
        /// A command took that time, on `queue` if the device's clock says so, else on `thread`.
        Ran,
        /// A variable went to the device or came back, or would have if that had its own memory.
        Crossed,
        /// A loop ran on one of the host's threads.
        OneThread,
        /// A loop that might have been parallel was not, for the `reason`.
        InSequence,
        /// The process is exiting.
        End,
    }

    /// What the program has at the record's line.
    What {
        /// The runtime's own work.
        Other,
        Loop,
        /// A data clause of a loop.
        Clause,
        /// A launch of a hand-written kernel.
        Kernel,
        Region,
        EnterData,
        ExitData,
        Update,
        Copy,
        Build,
    }

    /// What a device was told to do.
    Command {
        None,
        Launch,
        Upload,
        Download,
        Fill,
        Copy,
    }
}

impl What {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::Loop | Self::Clause => "loop",
            Self::Kernel => "kernel",
            Self::Region => "region",
            Self::EnterData => "enter data",
            Self::ExitData => "exit data",
            Self::Update => "update",
            Self::Copy => "copy",
            Self::Build => "build",
        }
    }
}

impl Command {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Launch => "launch",
            Self::Upload => "upload",
            Self::Download => "download",
            Self::Fill => "fill",
            Self::Copy => "copy",
        }
    }
}

macro_rules! record {
    ($($(#[$doc:meta])* $field:ident: $ty:ty,)*) => {
        /// A field that does not apply is 0 or empty.
        #[derive(Clone, Copy, Debug)]
        pub(crate) struct Record {
            $($(#[$doc])* pub(crate) $field: $ty,)*
        }

        const FIELDS: &[&str] = &[$(stringify!($field)),*];

        impl Record {
            pub(crate) const BLANK: Self = Self { $($field: Carried::BLANK,)* };

            /// Goes round `tracing`'s macros, which the program may have compiled out.
            pub(super) fn send(&self, dispatch: &Dispatch) {
                let (fields, values) = (METADATA.fields(), [$(&self.$field.value() as &dyn Value),*]);
                let names: [Field; FIELDS.len()] = {
                    let mut names = fields.iter();
                    std::array::from_fn(|_| names.next().expect("each field has a name"))
                };
                let pairs: [_; FIELDS.len()] = std::array::from_fn(|k| (&names[k], Some(values[k])));
                dispatch.event(&Event::new_child_of(None, &METADATA, &fields.value_set(&pairs)));
            }
        }

        #[allow(non_camel_case_types, reason = "each variant is the field of that name")]
        enum Position {
            $($field,)*
        }

        impl Visit for Record {
            fn record_u64(&mut self, field: &Field, number: u64) {
                match field.index() {
                    $(at if at == Position::$field as usize => self.$field.set_number(number),)*
                    _ => {}
                }
            }

            fn record_str(&mut self, field: &Field, text: &str) {
                match field.index() {
                    $(at if at == Position::$field as usize => self.$field.set_text(text),)*
                    _ => {}
                }
            }

            fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
        }
    };
}

record! {
    kind: Kind,
    what: What,
    command: Command,
    file: &'static str,
    line: u64,
    /// That of a loop or a kernel.
    name: &'static str,
    /// Its index.
    device: u64,
    device_name: &'static str,
    stream: u64,
    /// The name of the stream.
    queue: &'static str,
    /// Threads are numbered from 1, as they first call the runtime.
    thread: u64,
    /// By the host's clock.
    start: u64,
    end: u64,
    /// As a message names it.
    variable: &'static str,
    /// The variable as a clause would name it, if a macro saw it.
    label: &'static str,
    bytes: u64,
    /// Tells one range of the host's memory from another, or one program from another.
    identity: u64,
    /// Each byte is a hash of a sample from one eighth of the variable.
    fingerprint: u64,
    /// Whether an update is of all that is mapped.
    is_whole: bool,
    iterations: u64,
    /// Roughly the operations of a launch.
    work: u64,
    /// Whether the body has loops, which `work` can only guess at.
    has_loops: bool,
    reason: &'static str,
}

static CALLSITE: DefaultCallsite = DefaultCallsite::new(&METADATA);

static METADATA: Metadata<'static> = Metadata::new(
    "record",
    "acc",
    Level::INFO,
    None,
    None,
    None,
    FieldSet::new(FIELDS, Identifier(&CALLSITE)),
    tracing::metadata::Kind::EVENT,
);

impl Record {
    pub(super) fn of(event: &Event<'_>) -> Self {
        let mut record = Self::BLANK;
        event.record(&mut record);
        record
    }

    /// Such as `src/main.rs:7`.
    pub(crate) fn place(&self) -> String {
        place(self.file, self.line)
    }
}

pub(super) fn place(file: &str, line: u64) -> String {
    if file.is_empty() { "no line".to_owned() } else { format!("{file}:{line}") }
}

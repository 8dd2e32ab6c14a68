//! What generated code and `acc-info` name. None of it is a stable interface.

pub use crate::data::directive::{Directive, Split, fetch, or_panic, queued, send};
pub use crate::data::{Clause, Ending, derive};
pub use crate::device::Survey;
pub use crate::kernel::builtins::{Float, outline, traits};
pub use crate::kernel::overload::{Implements, Method, NoInstance, Overload, Registration};
pub use crate::kernel::shadow;
pub use crate::kernel::types::Adt;
pub use crate::kernel::unit::{Fact, Operator, Routine, TypeInfo, Unit};
pub use crate::kernel::witness::{
    Call, Describe, Exclusive, MaybeStd, NotRoutine, Outline, Shared, Slot, Takes, Try, dead, raise,
};
pub use crate::launch::array_reduction::ArrayReduction;
pub use crate::launch::code::describe;
pub use crate::launch::constant::Probe;
pub use crate::launch::host::Chunk;
pub use crate::launch::host::atomic;
pub use crate::launch::host::depth::Depth;
pub use crate::launch::host::elements::{Indexable, Measured, at};
pub use crate::launch::host::hoist::{Scratch, hoist};
pub use crate::launch::host::lanes::{Lanes, strips};
pub use crate::launch::host::partial::Reducing;
pub use crate::launch::host::private::Room;
pub use crate::launch::host::proved::{AsItIs, Indexed};
pub use crate::launch::host::relaxed::{Relaxed, Swapped};
pub use crate::launch::host::total::Total;
pub use crate::launch::host::versions::Versions;
pub use crate::launch::input::{Captured, Input, Reborrow};
pub use crate::launch::kernels::{Kernels, blank, can_keep_last, can_wait, detach};
pub use crate::launch::launcher::Launcher;
pub use crate::launch::named::Named;
pub use crate::launch::order::{Order, in_sequence};
pub use crate::launch::reduction::Reduction;
pub use crate::launch::returned::knowing;
pub use crate::launch::space::{Extent, Space, has_fixed_shape, pieces, space};
pub use inventory;

/// Traits among which method lookup chooses by what is known of a type.
pub mod probes {
    pub use crate::kernel::overload::{Known as _, Unknown as _};
    pub use crate::launch::constant::{Bare as _, Unit as _, Variable as _, Whole as _};
    pub use crate::launch::returned::{Defaults as _, Unanswered as _};
}

/// The twins of built-in methods, for a witness to import.
pub mod twins {
    #[cfg(feature = "num-complex")]
    pub use crate::complex::twins::Methods as _;
    pub use crate::kernel::builtins::twins::*;
    pub use crate::launch::constant::Get as _;
}

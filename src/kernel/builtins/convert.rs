//! `From`, `Into`, `TryFrom` and `TryInto`.

use super::enums::outline;
use super::option::some;
use super::result::{err, ok};
use super::wrapped::Wrapped;
use super::{Builtin, Receiver};
use crate::kernel::complex::part_of;
use crate::kernel::ir::{Binary, Compare, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::overload::Overload;
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::types::{Adt, TAG};
use crate::kernel::unit::{Code, TypeInfo};
use crate::kernel::witness::{Describe, Outline};
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::convert;
use std::fmt::Debug;

#[acc_offload_macros::builtins(impl<S, T: convert::From<S>> T)]
trait From<S>: Sized {
    #[types(S, Self)]
    fn from(value: S) -> Self {
        let [from, to] = (callee.types)();
        cx.convert(value, from, to)
    }
}

#[acc_offload_macros::builtins(impl<S: convert::Into<T>, T> S)]
trait Into<T>: Sized {
    #[as_written]
    #[types(Self, T)]
    fn into(self) -> T {
        let [from, to] = (callee.types)();
        cx.convert(this, from, to)
    }
}

#[acc_offload_macros::builtins(impl<S, T: convert::TryFrom<S>> T)]
trait TryFrom<S>: convert::TryFrom<S> {
    #[types(S, Self)]
    fn try_from(value: S) -> Result<Self, Self::Error> {
        let [from, to] = (callee.types)();
        cx.try_convert(value, from, to)
    }
}

#[acc_offload_macros::builtins(impl<S: convert::TryInto<T>, T> S)]
trait TryInto<T>: convert::TryInto<T> {
    #[as_written]
    #[types(Self, T)]
    fn try_into(self) -> Result<T, Self::Error> {
        let [from, to] = (callee.types)();
        cx.try_convert(this, from, to)
    }
}

/// The device code of a function that is `as`, from its argument to its result.
#[derive(Debug)]
pub struct Cast;

#[diagnostic::do_not_recommend]
impl Describe for Cast {
    fn code() -> Code {
        Code::Builtin(&Builtin {
            receiver: Receiver::Value,
            lower: |cx, callee, args| {
                cx.scalar(&args[0]).map(|x| cx.cast(x, callee.number()).into())
            },
        })
    }
}

/// One of the standard library's opaque errors, as an enum of the examples that differ. Each
/// variant is named by the host's `Debug` text, which changes between versions of Rust.
fn error_outline<E: Debug, T: Debug>(examples: &[Result<T, E>]) -> Adt {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock();
    let mut variants = Vec::new();
    for error in examples.iter().filter_map(|example| example.as_ref().err()) {
        let text = format!("{error:?}");
        let name = names.get(&*text).copied().unwrap_or_else(|| text.leak());
        names.insert(name);
        variants.push((name, None, &[][..]));
    }
    variants.dedup();
    outline::<E>("std::TryFromError", true, &variants)
}

/// The length of an array type, behind any references.
pub(super) fn array_len(ty: TypeInfo) -> Option<u64> {
    let name = ty.name.trim_start_matches('&').trim_start_matches("mut ");
    name.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("; ")?.1.parse().ok()
}

impl Lowering {
    /// `To::from(value)`.
    pub(crate) fn convert(&mut self, value: Node, from: TypeInfo, to: TypeInfo) -> Lowered {
        if from.id == to.id {
            return Ok(value);
        }
        // The orphan rule leaves these pairs of types to the standard library.
        if let (Some(_), Some(target)) = (from.scalar(), to.scalar()) {
            return self.scalar(&value).map(|value| self.exact_cast(value, target).into());
        }
        if let (Some(_), true) = (part_of(to.id), self.peel(&value).1.is_scalar()) {
            return self.scalar(&value).map(|re| Node::complex_from(to, re));
        }
        if to.name == format!("{}<{}>", TypeInfo::of::<Option<()>>().path(), from.name) {
            return Ok(some(value));
        }
        if let (Some(tuple), true) =
            (value.as_record(), from.name.starts_with('(') && to.name.starts_with('['))
        {
            return self.array_of(tuple.fields.clone());
        }
        if let (Some(len), true) = (array_len(from), from.depth() == 0 && to.name.starts_with('('))
        {
            let field = |k: u64| {
                self.element(&Place::of(&value), k.into()).and_then(|element| self.load(&element))
            };
            return (0..len).map(field).collect::<Lowered<_>>().map(Node::tuple);
        }
        let routine = Overload::named("from")
            .filter(|overload| overload.this.0 == 0 && overload.this.1.id == to.id)
            .filter_map(|overload| overload.routine())
            .find(|routine| routine().params[0].id == from.id);
        match routine {
            Some(routine) => self.call_routine(routine, vec![value]),
            None => Err(self.refuse(
                format!("the conversion from `{}` to `{}` is not a routine", from.name, to.name),
                "put `#[acc::routine]` on the `From` impl",
            )),
        }
    }

    /// `To::try_from(value)`.
    fn try_convert(&mut self, value: Node, from: TypeInfo, to: TypeInfo) -> Lowered {
        if let (Some(_), Some(target)) = (from.scalar(), to.scalar()) {
            return self.scalar(&value).map(|value| self.try_cast(value, target));
        }
        let is_slice = from.depth() == 1 && from.name.ends_with(']') && array_len(from).is_none();
        let Some(wanted) = array_len(to).filter(|_| is_slice) else {
            return Err(self.refuse(
                format!(
                    "device code cannot try the conversion from `{}` to `{}`",
                    from.name, to.name
                ),
                "write the conversion as a routine that returns a `Result`",
            ));
        };
        let slice = self.target(&value)?;
        let fits = self.len(&slice).map(|len| self.compare(Compare::Eq, len, wanted.into()))?;
        let array = |cx: &mut Self| {
            let array = cx.subarray(&slice, wanted)?;
            if to.depth() == 0 { cx.load(&array) } else { cx.refer(&array) }.map(ok)
        };
        let error = error_outline(&[<[u8; 1]>::try_from(&[][..])]);
        self.branch(fits, array, |_| Ok(err(Node::one_of(error, 0_u32.into(), vec![Vec::new()]))))
    }

    fn try_cast(&mut self, value: Operand, to: Scalar) -> Node {
        let from = self.type_of(value);
        let (cast, error) = match (from, to) {
            (Scalar::U32, Scalar::Char) => {
                (self.character(value), error_outline(&[char::try_from(u32::MAX)]))
            }
            (Scalar::Char, _) if to.is_int() => {
                let code = self.cast(value, Scalar::U32);
                (self.narrowed(code, to), error_outline(&[u8::try_from(char::MAX)]))
            }
            _ => (
                self.narrowed(value, to),
                error_outline(&[u8::try_from(i32::MAX), u8::try_from(i32::MIN)]),
            ),
        };
        let kinds = error.variants.len();
        let kind = if kinds > 1 { self.is_negative(value) } else { false.into() };
        let error = Node::one_of(error, self.cast(kind, TAG), vec![Vec::new(); kinds]);
        let fails = self.unary(Unary::Not, cast.fits);
        let variants = vec![vec![cast.value.into()], vec![error]];
        Node::one_of(Result::<(), ()>::outline(), self.cast(fails, TAG), variants)
    }

    /// `value as to`. Only a cast from one integer to another, or to `bool`, may not fit.
    fn narrowed(&mut self, value: Operand, to: Scalar) -> Wrapped {
        let (from, mut fits) = (self.type_of(value), true.into());
        if from.is_int() && (to.is_int() || to == Scalar::Bool) {
            let (least, greatest) =
                (to.min().as_i128(), if to.is_int() { to.max().bits() } else { 1 });
            if least > from.min().as_i128() {
                fits = self.compare(Compare::Ge, value, self.int_like(value, least));
            }
            if greatest < from.max().bits() {
                let small =
                    self.compare(Compare::Le, value, Value::from_bits(from, greatest).into());
                fits = self.binary(Binary::And, fits, small);
            }
        }
        Wrapped { value: self.exact_cast(value, to), fits }
    }

    /// The IR's cast, extended to and from `bool`.
    fn exact_cast(&mut self, value: Operand, to: Scalar) -> Operand {
        match self.type_of(value) {
            from if from != to && to == Scalar::Bool => {
                self.compare(Compare::Ne, value, self.int_like(value, 0))
            }
            Scalar::Bool if to.is_float() => {
                let bit = self.cast(value, Scalar::U8);
                self.cast(bit, to)
            }
            _ => self.cast(value, to),
        }
    }
}

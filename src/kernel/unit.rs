//! A loop or a routine as the macros hand it over: its syntax, and what rustc knew about it.

use super::builtins::Builtin;
use super::ir::message::Raise;
use super::scalar::{Primitive, Scalar, Value};
use super::shown::Shown;
use super::types::{Adt, Ty};
use std::any::TypeId;
use std::sync::Arc;

/// One body of device code, for one choice of its generic arguments.
#[derive(Clone, Debug)]
pub struct Unit {
    pub(crate) syntax: &'static str,
    pub(crate) file: &'static str,
    /// Whether arithmetic overflow panics.
    pub(crate) checked: bool,
    pub(crate) raise: Raise,
    pub(crate) facts: Vec<Fact>,
}

impl Unit {
    /// Joins the parts. Each of `facts` is asked for here, so that user code stays small.
    pub fn new(
        syntax: &'static str,
        file: &'static str,
        checked: bool,
        raise: Raise,
        facts: &[fn() -> Fact],
    ) -> Self {
        Self { syntax, file, checked, raise, facts: facts.iter().map(|fact| fact()).collect() }
    }
}

/// A function marked `#[acc::routine]`.
#[derive(Debug)]
pub struct Routine {
    /// The type of the function item itself.
    pub item: TypeInfo,
    /// `Self`, in an impl or a trait.
    pub owner: Option<TypeInfo>,
    /// The parameters' types, the receiver first.
    pub params: Vec<TypeInfo>,
    /// The result's type.
    pub returns: TypeInfo,
    /// The most calls of it that may be in progress at once.
    pub max_depth: Option<u32>,
    /// Its code, or why it has none.
    pub body: Result<Unit, &'static str>,
}

/// What rustc knew at one place in a unit.
#[derive(Clone, Debug)]
pub enum Fact {
    /// The type of a literal or a cast.
    Type(TypeInfo),
    /// The length of an array.
    Len(u64),
    /// The type that a struct or variant expression builds, and whether it has a destructor.
    Adt(Arc<Adt>, bool),
    /// The value of an item.
    Constant(Constant),
    /// A `Declare`: the type of its value, and the runtime's handle to it.
    Declared(Ty, Declared),
    /// A unit variant of a type that says no more about itself.
    Variant(Arc<Adt>, usize),
    /// An item of a type that no device can hold.
    Opaque(TypeInfo),
    /// An item with this many bytes of tables, which are too many to be read.
    Oversized(usize),
    /// A name that looked like an item's and is a variable's.
    Variable,
    /// The function that a call reaches.
    Call(Callee),
    /// What an operator means here.
    Operator(Operator),
    /// The error types on the two sides of a `?`.
    Conversion(TypeInfo, TypeInfo),
    /// Formats the arguments of a `panic!` or `print!`.
    Format(fn(&[Shown]) -> String),
}

/// What the runtime needs to supply a `Declare`'s value. The compiler only tells one from another.
pub(crate) type Declared = &'static (dyn std::any::Any + Send + Sync);

/// A constant, in the order of `DeepCopy`'s parts.
#[derive(Clone, Debug)]
pub struct Constant {
    pub(crate) ty: Ty,
    pub(crate) scalars: Vec<Value>,
    /// Each sequence's length and columns.
    pub(crate) tables: Vec<(u64, Vec<Vec<Value>>)>,
}

/// The function at one call.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    pub(crate) code: Code,
    pub(crate) returns: TypeInfo,
    /// Whether it takes `&mut self`.
    pub(crate) mutates: bool,
    /// The function item that the user's path names, where a twin could stand for some other function.
    pub(crate) item: Option<TypeInfo>,
    /// The types that a built-in asks about.
    pub(crate) types: fn() -> [TypeInfo; 2],
    pub(crate) result: Returned,
}

/// What is known of a call's result. Each part is absent unless the call asked for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Returned {
    pub(crate) ty: Option<fn() -> Ty>,
    /// Computes it on the host: the type's default, or the value of a function of no arguments.
    pub(crate) evaluate: Option<fn() -> Option<Constant>>,
}

/// Where the device code of a function comes from.
#[derive(Clone, Copy, Debug)]
pub enum Code {
    /// A routine, described on demand because routines may recur.
    Routine(fn() -> Routine),
    /// A method of the standard library.
    Builtin(&'static Builtin),
    /// A free function that is no routine, and may be one of the standard library's.
    Std,
}

/// The meaning of an operator.
#[derive(Clone, Copy, Debug)]
pub enum Operator {
    /// Both operands are numbers.
    Primitive,
    /// A routine implements it.
    Routine(fn() -> Routine),
    /// The operands' values will tell.
    Open,
}

/// What can be known of any type at all, with no bound on it.
#[derive(Clone, Copy, Debug)]
pub struct TypeInfo {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
}

impl TypeInfo {
    /// Describes `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self { id: typeid::of::<T>(), name: std::any::type_name::<T>() }
    }

    pub(crate) fn scalar(self) -> Option<Scalar> {
        macro_rules! find {
            ($($ty:ty)*) => { [$((TypeId::of::<$ty>(), <$ty>::SCALAR)),*] };
        }
        let scalars = find!(f64 usize f32 i32 u32 i64 u64 isize u8 i8 u16 i16 u128 i128 bool char);
        scalars.into_iter().find_map(|(id, scalar)| (id == self.id).then_some(scalar))
    }

    /// How many references the type starts with.
    pub(crate) fn depth(self) -> usize {
        let behind = |name: &&'static str| {
            let rest = name.strip_prefix('&')?;
            Some(rest.strip_prefix("mut ").unwrap_or(rest))
        };
        std::iter::successors(Some(self.name), behind).count() - 1
    }

    /// Whether this function item is, or implements a method of a trait of, a crate that has built-ins.
    pub(crate) fn is_library_function(self) -> bool {
        let mut depth = 0;
        let mut is_outermost_as = |&(at, c): &(usize, char)| {
            depth += i32::from(c == '<') - i32::from(c == '>' && !self.name[..at].ends_with('-'));
            depth == 1 && self.name[at..].starts_with(" as ")
        };
        let qualified =
            self.name.starts_with('<').then(|| self.name.char_indices().find(&mut is_outermost_as));
        let path = qualified.flatten().map_or(self.name, |(at, _)| &self.name[at + " as ".len()..]);
        ["core::", "std::", "alloc::", "acc::", "num_complex::", "num_traits::"]
            .iter()
            .any(|root| path.starts_with(root))
    }

    /// The name without generic arguments at its end.
    pub(crate) fn path(self) -> &'static str {
        match self.name.find('<') {
            Some(open) if open > 0 && self.name.ends_with('>') => &self.name[..open],
            _ => self.name,
        }
    }
}

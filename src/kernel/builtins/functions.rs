//! Free functions of the standard library, which have no twins and are known by their paths.

use super::option::some;
use super::result::{err, ok};
use super::{Builtin, Lower, Receiver};
use crate::kernel::ir::{Binary, Op};
use crate::kernel::lower::{Kind, Lowered, Lowering, Node, Place};
use crate::kernel::scalar::Scalar;
use crate::kernel::unit::{Callee, Code, Returned, TypeInfo};
use std::{cmp, convert, hint, mem};

/// Whether the caller runs on a device other than the host, as OpenACC's `acc_on_device`.
///
/// A loop is proved free of races for both answers, so one that is refused is refused everywhere.
///
/// ```
/// assert!(!acc::on_device());
///
/// let mut offloaded = [false; 4];
/// acc::parallel_loop!(for i in 0..4 { offloaded[i] = acc::on_device(); })?;
/// assert_eq!(offloaded[0], acc::current_device()?.kind() != acc::DeviceKind::Host);
/// # Ok::<(), acc::Error>(())
/// ```
#[inline]
pub fn on_device() -> bool {
    false
}

/// How to lower a call of `item`. The macros list the same names, so as to let them through.
pub(crate) fn std_function(item: TypeInfo) -> Option<Lower> {
    let functions: [(_, Lower); _] = [
        (path_of(mem::swap::<()>), |cx, callee, args| {
            let (a, b) = (cx.movable(callee, &args[0])?, cx.movable(callee, &args[1])?);
            let first = cx.load(&a)?;
            let second = cx.exchange(&b, first)?;
            cx.store(&a, second).map(|()| Node::unit())
        }),
        (path_of(mem::replace::<()>), |cx, callee, args| {
            let place = cx.movable(callee, &args[0])?;
            let value = cx.coerce(args[1].clone(), callee.returns.depth())?;
            cx.exchange(&place, value)
        }),
        (path_of(mem::take::<()>), |cx, callee, args| {
            let (place, value) = (cx.movable(callee, &args[0])?, cx.default_result(callee)?);
            cx.exchange(&place, value)
        }),
        // Device code can make no value that has a destructor.
        (path_of(drop::<()>), |_, _, _| Ok(Node::unit())),
        (path_of(size_of::<()>), hosts_value),
        (path_of(align_of::<()>), hosts_value),
        (path_of(cmp::min::<()>), |cx, callee, args| {
            cx.lesser_or_greater(Binary::Min, callee, args)
        }),
        (path_of(cmp::max::<()>), |cx, callee, args| {
            cx.lesser_or_greater(Binary::Max, callee, args)
        }),
        (path_of(convert::identity::<()>), identity),
        (path_of(hint::black_box::<()>), identity),
        (path_of(on_device), |cx, _, _| Ok(cx.compute(Scalar::Bool, Op::OnDevice).into())),
    ];
    functions
        .into_iter()
        .chain(super::iter::functions())
        .find_map(|(path, lower)| (path == item.path()).then_some(lower))
}

pub(super) fn path_of<F>(_: F) -> &'static str {
    TypeInfo::of::<F>().path()
}

fn identity(cx: &mut Lowering, callee: &Callee, mut args: Vec<Node>) -> Lowered {
    cx.coerce(args.remove(0), callee.returns.depth())
}

fn hosts_value(cx: &mut Lowering, callee: &Callee, _: Vec<Node>) -> Lowered {
    match callee.result.evaluate.and_then(|evaluate| evaluate()) {
        Some(value) => Ok(cx.constant(&value)),
        None => Err(cx.refuse("this function has been renamed", "call it by its own name")),
    }
}

/// `Some`, `Ok` or `Err` as a function value, if that is what `item` is.
pub(crate) fn constructor(item: TypeInfo) -> Option<Node> {
    const fn builtin(lower: Lower) -> Builtin {
        Builtin { receiver: Receiver::AsWritten, lower }
    }
    static BUILTINS: [Builtin; 3] = [
        builtin(|_, _, mut args| Ok(some(args.remove(0)))),
        builtin(|_, _, mut args| Ok(ok(args.remove(0)))),
        builtin(|_, _, mut args| Ok(err(args.remove(0)))),
    ];
    fn ends<F>(_: F) -> Option<(&'static str, &'static str)> {
        ends_of(TypeInfo::of::<F>())
    }
    fn ends_of(item: TypeInfo) -> Option<(&'static str, &'static str)> {
        Some((item.name.split_once('<')?.0, item.name.rsplit_once('>')?.1))
    }
    let known = [ends(Some::<()>), ends(Ok::<(), ()>), ends(Err::<(), ()>)];
    let position = known.iter().position(|ends| ends.is_some() && *ends == ends_of(item))?;
    let callee = Callee {
        code: Code::Builtin(&BUILTINS[position]),
        returns: TypeInfo::of::<()>(),
        mutates: false,
        item: Some(item),
        types: || [TypeInfo::of::<()>(); 2],
        result: Returned::default(),
    };
    Some(Node::record(Kind::Function(callee), Vec::new()))
}

impl Lowering {
    /// `mem::replace(&mut place, value)`.
    pub(super) fn exchange(&mut self, place: &Place, value: Node) -> Lowered {
        let old = self.load(place)?;
        self.store(place, value).map(|()| old)
    }

    /// Refuses to make or move a value of the named type if it owns heap memory.
    pub(super) fn refuse_heap(&self, name: &str) -> Lowered<()> {
        if name.starts_with("alloc::") {
            return Err(self.refuse(
                format!("device code cannot make, move or replace a `{name}`"),
                "copy the elements instead, with `copy_from_slice` or `swap_with_slice`",
            ));
        }
        Ok(())
    }

    /// The `T` behind the `&mut T` that a function of `mem` is given. `T` may be a reference too.
    fn movable(&mut self, callee: &Callee, reference: &Node) -> Lowered<Place> {
        let item = callee.item.expect("a free function has an item");
        let name = item.name[item.path().len()..].trim_start_matches('<');
        let moved = TypeInfo { name: name.strip_suffix('>').unwrap_or(name), ..item };
        self.refuse_heap(moved.name)?;
        let reference = self.coerce(reference.clone(), moved.depth() + 1)?;
        if self.peel(&reference).0 != moved.depth() + 1 {
            return Err(self.refuse(
                "device code cannot repoint a reference from outside the loop",
                "borrow it again inside the loop, and move that",
            ));
        }
        self.deref(&Place::of(&reference))
    }
}

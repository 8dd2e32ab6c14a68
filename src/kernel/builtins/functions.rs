//! Free functions of the standard library, which have no twins and are known by their paths.

use super::Lower;
use crate::kernel::lower::Node;
use crate::kernel::unit::TypeInfo;

/// How to lower a call of `item`. The macros list the same names, so as to let them through.
pub(crate) fn std_function(item: TypeInfo) -> Option<Lower> {
    fn path_of<F>(_: F) -> &'static str {
        TypeInfo::of::<F>().path()
    }
    let functions: [(_, Lower); _] = [(path_of(std::mem::swap::<()>), |cx, _, args| {
        let (a, b) = (cx.target(&args[0])?, cx.target(&args[1])?);
        let (first, second) = (cx.load(&a)?, cx.load(&b)?);
        cx.store(&a, second)?;
        cx.store(&b, first).map(|()| Node::unit())
    })];
    functions.into_iter().find_map(|(path, lower)| (path == item.path()).then_some(lower))
}

//! Closures, and what they take from the variables around them.

use super::Translator;
use super::control::coerced;
use super::pattern::{declared_depth, depth};
use crate::json::{Json, array, node, object};
use crate::nest::places::{Usage, each_use, is_indexed, root};
use crate::tokens::{plain_name, refuse, unparenthesised};
use quote::quote;
use std::collections::BTreeMap;
use syn::{Expr, ExprClosure, ReturnType};

/// A witness's closure captures the slots inside it, and those name the closures further in. So each
/// level makes rustc's type checking five times slower, and ten levels take gigabytes.
const DEEPEST: usize = 8;

/// What a closure's body does to one variable.
#[derive(Default)]
struct Uses {
    /// It assigns the variable itself, or borrows that mutably.
    replaces: bool,
    /// It does either to any part.
    writes: bool,
    /// It uses a part that is no element, and so may move that.
    may_move: bool,
}

impl Translator<'_> {
    pub(super) fn closure(&mut self, closure: &mut ExprClosure) -> syn::Result<Json> {
        if self.closures == DEEPEST {
            let what = format!("closures in device code may nest {DEEPEST} deep");
            return Err(refuse(closure.or1_token, what, "move the inner ones into a routine"));
        }
        let (outer_locals, first_mention, first_call) =
            (self.bound, self.mentions.len(), self.receivers.len());
        let uses = self.uses(&mut closure.body);
        let outer =
            (std::mem::take(&mut self.targets), std::mem::replace(&mut self.may_return, true));
        let params = closure
            .inputs
            .iter()
            .map(|param| Ok(array(&[&self.pattern(param)?, &declared_depth(param)])));
        let params = params.collect::<syn::Result<Vec<_>>>()?;
        let returns = if let ReturnType::Type(_, ty) = &closure.output { depth(ty) } else { 0 };
        self.closures += 1;
        let body = coerced(self.expr(&mut closure.body)?, returns);
        self.closures -= 1;
        (self.targets, self.may_return) = outer;

        let mut moved: Vec<_> = self.mentions[first_mention..]
            .iter()
            .copied()
            .filter(|&local| local < outer_locals)
            .collect();
        moved.retain(|_| closure.capture.is_some());
        moved.sort_unstable();
        moved.dedup();
        let changing = uses.iter().filter(|&(local, uses)| {
            closure.capture.is_none() && *local < outer_locals && !uses.replaces
        });
        let changing = changing.filter_map(|(local, uses)| {
            let is_assigned = *self.names.changed.get(local)?;
            let calls = self.receivers[first_call..].iter().filter(|call| call.0 == *local);
            let calls = (is_assigned && uses.may_move && !uses.writes)
                .then(|| calls.map(|call| call.1).collect::<Vec<_>>());
            Some(array(&[local, &calls]))
        });
        let changing: Vec<_> = changing.collect();
        // A closure is borrow-checked on its own.
        let inner = &closure.body;
        *closure.body = Expr::Verbatim(quote!({ __acc::dead(); #inner }));
        Ok(
            node!(Closure: object(&[("params", &params), ("body", &body), ("moved", &moved), ("changing", &changing)])),
        )
    }

    /// The variable that a place is part of.
    pub(super) fn root_local(&self, place: &Expr) -> Option<usize> {
        self.names.local(plain_name(root(place))?)
    }

    fn uses(&self, body: &mut Expr) -> BTreeMap<usize, Uses> {
        let mut all = BTreeMap::<_, Uses>::new();
        each_use(body, &mut |place, usage| {
            let Some(local) = self.root_local(place) else { return };
            let (uses, writes) =
                (all.entry(local).or_default(), matches!(usage, Usage::Assign | Usage::BorrowMut));
            uses.replaces |= writes && plain_name(unparenthesised(place)).is_some();
            uses.writes |= writes;
            uses.may_move |= !is_indexed(place);
        });
        all
    }
}

//! The jumps that leave a block.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Label, Lifetime};

/// Calls `visit` on each `break`, `continue`, `return` and `?` whose target is outside `block`.
pub(crate) fn each_leaving(block: &mut Block, visit: &mut dyn FnMut(&mut Expr)) {
    Jumps { inside: Vec::new(), visit }.visit_block_mut(block);
}

/// The first jump that leaves `block` and for which `wanted` holds.
pub(crate) fn find_leaving(block: &Block, wanted: impl Fn(&Expr) -> bool) -> Option<Expr> {
    let mut found = None;
    each_leaving(&mut block.clone(), &mut |jump| {
        if found.is_none() && wanted(jump) {
            found = Some(jump.clone());
        }
    });
    found
}

/// Whether `jump`, which leaves the body of a loop with this label, only ends one trip of it.
pub(crate) fn continues(jump: &Expr, label: &Option<Label>) -> bool {
    let is_own = |name: &Lifetime| label.as_ref().is_some_and(|label| label.name == *name);
    matches!(jump, Expr::Continue(next) if next.label.as_ref().is_none_or(is_own))
}

struct Jumps<'a> {
    /// The loops and labelled blocks around this point: label, and whether it is a loop.
    inside: Vec<(Option<Lifetime>, bool)>,
    visit: &'a mut dyn FnMut(&mut Expr),
}

impl Jumps<'_> {
    fn within(&mut self, label: &Option<Label>, is_loop: bool, visit: impl FnOnce(&mut Self)) {
        self.inside.push((label.as_ref().map(|label| label.name.clone()), is_loop));
        visit(self);
        self.inside.pop();
    }

    fn leaves(&self, label: &Option<Lifetime>) -> bool {
        let is_target =
            |(name, is_loop): &(_, bool)| if label.is_some() { name == label } else { *is_loop };
        !self.inside.iter().any(is_target)
    }
}

impl VisitMut for Jumps<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Closure(_) => return,
            Expr::ForLoop(each) => {
                self.visit_expr_mut(&mut each.expr);
                self.within(&each.label, true, |this| this.visit_block_mut(&mut each.body));
            }
            Expr::While(each) => self.within(&each.label, true, |this| {
                this.visit_expr_mut(&mut each.cond);
                this.visit_block_mut(&mut each.body);
            }),
            Expr::Loop(each) => {
                self.within(&each.label, true, |this| this.visit_block_mut(&mut each.body));
            }
            Expr::Block(each) => {
                self.within(&each.label, false, |this| this.visit_block_mut(&mut each.block));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        let leaves = match expr {
            Expr::Break(leave) => self.leaves(&leave.label),
            Expr::Continue(next) => self.leaves(&next.label),
            _ => matches!(expr, Expr::Return(_) | Expr::Try(_)),
        };
        if leaves {
            (self.visit)(expr);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

//! Recognises the field that a closure picks from each element.

use super::plan::{Node, Plan, Reach};
use super::transfer::Columns;
use crate::data::Seq;
use crate::data::describe::parts::Raw;

/// The fields that a closure has given for every element so far.
pub(in crate::data) struct Picked {
    plan: &'static Plan,
    /// Each with the boxes between it and its element.
    candidates: Vec<(&'static Node, Vec<usize>)>,
}

impl Picked {
    pub(in crate::data) fn new(plan: &'static Plan) -> Self {
        let is_box = |&level: &usize| matches!(plan.levels[level].reach, Reach::Boxed(_));
        let candidates = (plan.nodes.iter())
            .map(|node| (node, plan.lineage(node.level).split_off(1)))
            .filter(|(_, boxes)| boxes.iter().all(is_box));
        Self { plan, candidates: candidates.collect() }
    }

    /// Keeps the fields of `element` whose target is `picked`, which is only a key.
    ///
    /// # Safety
    ///
    /// `element` is live, and of the plan's type.
    pub(in crate::data) unsafe fn narrow(&mut self, element: *mut u8, picked: Seq) {
        let levels = &self.plan.levels;
        self.candidates.retain(|(node, boxes)| {
            // SAFETY: each step starts from a live unit of its own level.
            let target = unsafe {
                let present = |at: *mut u8| (!at.is_null()).then_some(at);
                (boxes.iter().try_fold(element, |unit, &level| present(levels[level].live(unit).0)))
                    .and_then(|unit| present(node.route.follow(unit)))
                    .map(|at| Raw { at, len: 1, repr: node.repr }.target().0)
            };
            target.is_some_and(|seq| {
                (seq.start, seq.len) == (picked.start, picked.len) && seq.element.is(picked.element)
            })
        });
    }

    /// The field's columns that `moving` chooses from the plan of its own type, so that only the
    /// policies inside it count. `None` if no one field was given throughout.
    pub(in crate::data) fn columns(&self, moving: fn(&Plan) -> Columns) -> Option<Columns> {
        let (node, _) = self.candidates.first()?;
        let field = Plan::of(node.repr);
        let chosen = moving(field);
        Some(Columns::choose(self.plan, |index, _| {
            let own = index.checked_sub(node.first_column);
            own.is_some_and(|own| own < field.columns.len() && chosen.has(own))
        }))
    }
}

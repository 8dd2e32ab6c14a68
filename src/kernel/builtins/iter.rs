//! Iterators, as plain loops.

use crate::kernel::lower::{Kind, Lowered, Lowering, Node};

impl Lowering {
    /// `for item in items { body }`. `body` may be lowered several times.
    pub(crate) fn iterate(
        &mut self,
        items: Node,
        body: &mut dyn FnMut(&mut Self, Node) -> Lowered<()>,
    ) -> Lowered<()> {
        match items.formed()?.as_record().map(|record| (&record.kind, &record.fields[..])) {
            Some((Kind::Std("Range"), [start, end])) => {
                let (start, end) = (self.scalar(start)?, self.scalar(end)?);
                self.count(start, end, |cx, k| body(cx, k.into()))
            }
            _ => Err(self.unexpected("an iterator", &items)),
        }
    }
}

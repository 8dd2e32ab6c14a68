//! `From` and `Into`.

use crate::kernel::lower::{Lowered, Lowering, Node};
use crate::kernel::overload::Overload;
use crate::kernel::unit::TypeInfo;

impl Lowering {
    /// `To::from(value)`.
    pub(crate) fn convert(&mut self, value: Node, from: TypeInfo, to: TypeInfo) -> Lowered {
        if from.id == to.id {
            return Ok(value);
        }
        // Between two numbers only the standard library can implement it, and always as `as` does.
        if let (Some(_), Some(ty)) = (from.scalar(), to.scalar()) {
            let value = self.scalar(&value)?;
            let value = if ty.is_float()
                && !self.type_of(value).is_int()
                && !self.type_of(value).is_float()
            {
                self.cast(value, crate::kernel::scalar::Scalar::U8)
            } else {
                value
            };
            return Ok(self.cast(value, ty).into());
        }
        let mut overloads = Overload::named("from")
            .filter(|overload| overload.this.0 == 0 && overload.this.1.id == to.id);
        let routine =
            overloads.find(|overload| (overload.other.0, overload.other.1.id) == (0, from.id));
        match routine.and_then(|overload| overload.routine()) {
            Some(routine) => self.call_routine(routine, vec![value]),
            None => Err(self.refuse(
                format!("the conversion from `{}` to `{}` is not a routine", from.name, to.name),
                "put `#[acc::routine]` on the `From` impl",
            )),
        }
    }
}

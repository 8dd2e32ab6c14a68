//! Nested `worker` and `vector` loops, whose trips change only their own element and a reduction.

use super::Generator;
use super::Typing::Own;
use super::scope::{Access, Origin};
use super::types::{Ty, USIZE};

impl Generator {
    /// The loop, after the variables that it fills. Its attribute has a line to itself.
    pub(super) fn spread_loop(&mut self) -> String {
        let (levels, levels_left) = match self.scope.levels_left {
            2 => self.pick(&[("worker(2)", 1), ("worker(2), vector(4)", 0), ("vector(4)", 0)]),
            _ => ("vector(4)", 0),
        };
        // As in `reduction`, no order of the updates can change the result.
        let (op, ty, start, update) = self.pick(&[
            ("+", Ty::Int("i64"), "7", "@ += # as i32 as i64;"),
            ("*", Ty::Int("u32"), "3", "@ = @.wrapping_mul(# as u32 | 1);"),
            ("^", Ty::Int("u128"), "5", "@ ^= # as u128;"),
            ("&", Ty::Int("u8"), "0xfe", "@ &= # as u8 | 0x0f;"),
            ("min", Ty::Int("i16"), "90", "@ = @.min(# as i16);"),
            ("max", Ty::Float("f32"), "-2.5", "@ = @.max(# as f32 + 0.0);"),
            ("||", Ty::Bool, "false", "@ |= # as u8 > 100;"),
        ]);
        let (array, total, k) = (self.name("w"), self.name("t"), self.name("k"));
        let (element, len) = (self.ty(1), self.pick(&[3, 6]));
        let first = self.operand(&element, Own);
        let end = if self.rng.bool() { len.to_string() } else { self.any_as(&USIZE) + " % 4" };
        let order = self.pick(&["", "", ".rev()", ".step_by(2)"]);

        let body = self.scoped(|this| {
            let may_reduce = this.scope.may_reduce;
            (0..this.scope.variables.len()).for_each(|root| this.restrict(root, Access::Read));
            this.forbid_jumps();
            (this.scope.may_reduce, this.scope.levels_left) = (may_reduce, levels_left);
            this.declare(k.clone(), &USIZE, Access::Read, Origin::Local);
            this.declare(format!("{array}[{k}]"), &element, Access::Write, Origin::Borrowed);
            this.fuel = 3;
            let inner = if levels_left > 0 { this.spread_loop() } else { this.statement() };
            this.fuel = 2;
            let (skip, store) = (this.halved(Self::condition), this.assignment());
            let skip =
                if this.one_in(3) { format!("if {skip} {{ continue; }}") } else { "".into() };
            let number = this.number();
            let term = this.frozen(|this| this.expr(&number, Own));
            format!("{inner} {store} {skip} {}", update.replace('@', &total).replace('#', &term))
        });
        let declarations =
            format!("let mut {array} = [{first}; {len}]; let mut {total}: {ty} = {start};");
        let attribute = format!("#[acc({levels}, reduction({op}: {total}))]");
        self.declare(array, &Ty::Array(element.into(), len), Access::Write, Origin::Local);
        self.declare(total, &ty, Access::Write, Origin::Local);
        format!("{declarations}\n{attribute}\nfor {k} in (0..{end}){order} {{ {body} }}")
    }
}

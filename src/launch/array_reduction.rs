//! Reductions into arrays: the values before the loop, the seeds, and the result.

use super::host::elements::{Container, Position};
use super::numbers::Numbers;
use super::reduction::check_overflow;
use crate::data::{DeepCopy, Held, Parts, Raw, Seq};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::ir::Binary;
use crate::kernel::lower::{Reduced, ReducedArray};
use crate::kernel::scalar::{Scalar, Value};
use std::ops::Range;

/// One array, `Vec` or slice of a `reduction` clause.
#[derive(Debug)]
pub struct ArrayReduction {
    /// All its elements, as a key.
    whole: Seq,
    /// Those that the clause names.
    pub(super) part: Range<usize>,
    /// `None` unless the elements are numbers that the operator works on, or arrays of them.
    described: Option<ReducedArray>,
    pub(super) name: &'static str,
    /// The line of its update.
    pub(super) line: u32,
    /// The part's value, unless it has none or the device has it.
    value: Option<Numbers>,
    is_result: bool,
    /// A [`Held`] is not kept, since the launch may have to follow a swap in the same mapping.
    is_held: bool,
    /// What each worker starts from, and after the loop their total: the numbers, then any shadows.
    pub(super) totals: Vec<Numbers>,
}

// SAFETY: the addresses in it are only keys.
unsafe impl Sync for ArrayReduction {}

impl ArrayReduction {
    /// `part` is the range in the clause, if that has one. `op` is spelt as there.
    #[track_caller]
    pub fn new<C: Container + DeepCopy + ?Sized, P: Position<u8, Output = [u8]>>(
        part: Option<P>,
        array: &C,
        op: &str,
        name: &'static str,
        checked: bool,
        line: u32,
    ) -> Self {
        // SAFETY: the array is borrowed.
        let whole = unsafe { Raw::new(array).target().0 };
        let is_part = part.is_some();
        let part = match part {
            Some(part) => {
                let start = std::ptr::slice_from_raw_parts_mut(std::ptr::null_mut(), whole.len);
                // SAFETY: it is a range, and is checked.
                let part = unsafe { part.of(start, false) };
                part.addr()..part.addr() + part.len()
            }
            None => 0..whole.len,
        };
        let op = Binary::of_reduction(op);
        let (number, inner) = whole.element.nested_arrays();
        let is_complex = number.complex_part().is_some();
        let each = number.flat().and_then(|(ty, _)| Reduced::new(ty, is_complex, op, checked));
        let described = each.map(|each| ReducedArray {
            name,
            each,
            len: C::__REPR.fixed_len().filter(|_| !is_part).map(|len| len as u64),
            inner,
            is_part,
        });
        let value = described.as_ref().map(|array| {
            let (part, ty) = (whole.slice(part.clone()), array.each.ty);
            // SAFETY: the borrowed elements are scalars of that type, with nothing between them.
            unsafe { Numbers::read(ty, part.start, part.addresses().len() / ty.bytes()) }
        });
        Self {
            whole,
            part,
            described,
            name,
            line,
            value,
            is_result: false,
            is_held: false,
            totals: Vec::new(),
        }
    }

    /// Gives the array its new value, unless that is on a device.
    pub(super) fn deliver<C: DeepCopy + ?Sized>(mut self, array: &mut C) {
        let Some(value) = self.value.as_mut().filter(|_| self.is_result) else { return };
        // SAFETY: the array is borrowed.
        let whole = unsafe { Raw::new(std::ptr::from_mut(array)).target().0 };
        assert!(whole.element.is(self.whole.element), "it is the array that was read");
        // SAFETY: the part is exclusively borrowed, and has the type and the size of the value.
        unsafe {
            value
                .start()
                .copy_to_nonoverlapping(whole.slice(self.part.clone()).start, value.bytes())
        };
    }

    pub(super) fn describe(&self) -> Result<ReducedArray> {
        self.described.clone().ok_or_else(|| {
            let what = format!(
                "`{}` has elements that this reduction's operator does not work on",
                self.name
            );
            let help = "reduce into an array or a `Vec` of numbers, or of arrays of them \
                        (complex numbers take only `+`); or update other data under `#[acc(atomic)]`";
            Error::new(ErrorKind::Unsupported, what).help(help)
        })
    }

    /// The number of elements of the whole array.
    pub(super) fn len(&self) -> usize {
        self.whole.len
    }

    pub(super) fn op(&self) -> Binary {
        self.described().each.op
    }

    fn described(&self) -> &ReducedArray {
        self.described.as_ref().expect("`describe` accepted it")
    }

    fn find(&self, device: &Device, offload: bool) -> Result<Option<Held>> {
        Held::find(device, self.whole.slice(self.part.clone()), self.name, offload)
    }

    /// Takes the value from the device if it is present, and supplies what [`ReducedArray`] says.
    pub(super) fn start(
        &mut self,
        device: &Device,
        offload: bool,
        parts: &mut Parts,
    ) -> Result<()> {
        let (Reduced { ty, op, shadowed, .. }, is_small) =
            (self.described().each, self.described().is_small());
        let held = self.find(device, offload)?;
        self.is_held = held.is_some();
        let value = self.value.as_mut().expect("`describe` accepted it");
        if let Some(held) = held {
            // SAFETY: the value was read from that part.
            unsafe { held.load(value.start()) }?;
        }
        let neutrals = |ty| Numbers::repeat(Value::neutral(ty, op), value.len());
        self.totals = vec![if op.counts_repeats() { neutrals(ty) } else { value.clone() }];
        self.totals.extend(shadowed.then(|| neutrals(Scalar::F64)));
        if is_small {
            parts.params.extend(self.totals[0].values());
        } else {
            let words = [self.whole.len, self.part.start, self.part.len()];
            parts.params.extend(words.map(|word| Value::from(word as u64)));
            parts.sequences.extend(self.totals.iter_mut().map(Numbers::as_seq));
        }
        Ok(())
    }

    /// Takes the totals of a small array from those of the kernel's variables. The host has none.
    pub(super) fn take_variables(&mut self, variables: &mut impl Iterator<Item = Value>) {
        if self.described().is_small() {
            self.totals.iter_mut().for_each(|totals| totals.set(variables));
        }
    }

    /// Folds the loop's totals into the value. `Err` is the panic of an overflow.
    pub(super) fn finish(&mut self) -> Result<(), &'static str> {
        let (op, before) = (self.op(), self.value.take().expect("`start` left it"));
        let mut after = before.clone();
        after.combine(op, &self.totals[0]);
        if let Some(shadows) = self.totals.get(1) {
            let mut each = before.values().zip(after.values()).zip(shadows.values());
            each.try_for_each(|((before, after), shadow)| {
                check_overflow(op, before, after, shadow)
            })?;
        }
        (self.value, self.is_result) = (Some(after), true);
        Ok(())
    }

    /// Leaves the result on the device, if the array is present there.
    pub(super) fn store(&mut self, device: &Device) -> Result<()> {
        if self.is_held
            && let Some(held) = self.find(device, true)?
            && let Some(mut value) = self.value.take()
            // SAFETY: the value was read from that part.
            && !unsafe { held.store(value.start()) }?
        {
            self.value = Some(value);
        }
        Ok(())
    }
}

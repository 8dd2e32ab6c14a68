//! The shapes of a loop's `ndarray` arrays, which travel with each launch and so are never stale.

use super::gather::Given;
use super::site::Site;
use crate::data::{INLINE_SEQUENCES, NdArray, Parts, Refusal, Seq, Walk};
use crate::error::Result;
use crate::kernel::arrangement::{Arrangement, origin};
use crate::kernel::scalar::Scalar;
use smallvec::SmallVec;

/// The memory of the tables of shapes, which is mapped for one launch alone.
#[derive(Default)]
pub(super) struct Shapes(Vec<Vec<u64>>);

/// The arrays that one place in a type stands for.
#[derive(Clone, Default)]
struct Family {
    /// `None` until one is found.
    arrangement: Option<Arrangement>,
    /// That of the first.
    shape: SmallVec<[usize; 6]>,
    /// Covers the indices that lead to them.
    extents: SmallVec<[usize; 2]>,
}

impl Family {
    #[inline]
    fn add(&mut self, array: &NdArray<'_>) -> Result<(), Refusal> {
        use Arrangement::{Alike, Mixed, Ordered};
        self.arrangement =
            Some(match self.arrangement {
                None => {
                    self.shape.extend_from_slice(array.shape);
                    self.extents.resize(array.indices.len(), 0);
                    Alike(array.order()?)
                }
                Some(known @ (Alike(order) | Ordered(order)))
                    if order.suits(array.shape, array.strides) =>
                {
                    if self.shape.iter().eq(array.shape) { known } else { Ordered(order) }
                }
                Some(_) => array.order().map(|_| Mixed)?,
            });
        for (extent, index) in self.extents.iter_mut().zip(array.indices) {
            *extent = (index + 1).max(*extent);
        }
        Ok(())
    }

    fn arrangement(&self) -> Arrangement {
        self.arrangement.unwrap_or(Arrangement::USUAL)
    }

    /// Empty if the arrays need none.
    fn blank_table(&self) -> Vec<u64> {
        match self.arrangement() {
            Arrangement::Alike(_) => Vec::new(),
            other => {
                vec![0; other.width(self.shape.len()) * self.extents.iter().product::<usize>()]
            }
        }
    }

    fn fill_row(&self, table: &mut [u64], array: &NdArray<'_>) {
        let NdArray { indices, shape, strides, .. } = *array;
        let row = indices.iter().zip(&self.extents).fold(0, |row, (k, extent)| row * extent + k);
        let origin = if shape.contains(&0) { 0 } else { origin(shape, strides) };
        let strides = strides.iter().map(|stride| stride.cast_unsigned());
        let numbers = shape.iter().copied().chain(strides).chain([origin]);
        let width = self.arrangement().width(shape.len());
        for (slot, number) in table[row * width..][..width].iter_mut().zip(numbers) {
            *slot = number as u64;
        }
    }
}

impl Shapes {
    /// Appends the shapes to `parts`, and gives the loop as it is lowered for these arrays.
    ///
    /// # Safety
    /// The captures are live, and `site` was lowered for them and the heads.
    #[inline(never)]
    pub(super) unsafe fn supply(
        &mut self,
        site: &'static Site,
        given: &Given<'_>,
        parts: &mut Parts,
    ) -> Result<&'static Site> {
        let mut families = SmallVec::<[Family; INLINE_SEQUENCES]>::new();
        families.resize(site.ndarrays.len(), Family::default());
        // SAFETY: the caller's.
        unsafe { walk(site, given, true, |array| families[array.number].add(array)) }?;

        if families.iter().any(|family| !matches!(family.arrangement(), Arrangement::Alike(_))) {
            self.0 = families.iter().map(Family::blank_table).collect();
            let fill = |array: &NdArray<'_>| {
                if let table @ [_, ..] = &mut self.0[array.number][..] {
                    families[array.number].fill_row(table, array);
                }
                Ok(())
            };
            // SAFETY: the caller's.
            unsafe { walk(site, given, false, fill) }?;
        }
        for (number, (family, known)) in families.iter_mut().zip(&site.ndarrays).enumerate() {
            family.shape.resize(known.rank, 0);
            let numbers = match family.arrangement() {
                Arrangement::Alike(_) => &family.shape[..],
                _ => {
                    let table = &mut self.0[number];
                    let start = table.as_mut_ptr().cast();
                    parts.sequences.push(Seq::of_scalars(Scalar::U64, start, table.len()));
                    &family.extents[1..]
                }
            };
            numbers.iter().for_each(|&number| parts.params.push(number.into()));
        }
        site.arranged(families.iter().map(Family::arrangement), &|| given.nest(site.kernel.line))
    }
}

/// If it `may_skip`, it leaves out some arrays that are like others in the same sequence.
///
/// # Safety
/// As for [`Shapes::supply`].
unsafe fn walk(
    site: &Site,
    Given { heads, captures, .. }: &Given<'_>,
    may_skip: bool,
    visit: impl FnMut(&NdArray<'_>) -> Result<(), Refusal>,
) -> Result<()> {
    let (mut walk, mut of_heads) = (Walk::new(may_skip, visit), Parts::default());
    heads.iter().for_each(|head| head.parts(&mut of_heads));
    // SAFETY: the caller's. A head borrows its slices.
    unsafe {
        (of_heads.sequences.iter().try_for_each(|&seq| walk.elements(seq)))
            .and_then(|()| captures.iter().try_for_each(|capture| walk.value(capture.place)))
            .map_err(|refusal| refusal.about(&format!("`{}`", site.ndarrays[refusal.number].name)))
    }
}

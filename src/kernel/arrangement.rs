//! How the elements of an `ndarray` array lie in its memory, as far as a kernel is specialised on it.

/// `Ix6`.
const MOST_AXES: usize = 6;

/// The way through an array's axes that visits its memory from the lowest address, with no gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Order {
    /// From the longest stride to the stride of 1.
    axes: [u8; MOST_AXES],
    /// A bit for each axis whose stride is negative.
    reversed: u8,
}

impl Order {
    pub(crate) const ROW_MAJOR: Self = Self { axes: [0, 1, 2, 3, 4, 5], reversed: 0 };

    /// `None` unless the array is contiguous.
    #[inline]
    pub(crate) fn of(shape: &[usize], strides: &[isize]) -> Option<Self> {
        match Self::ROW_MAJOR.suits(shape, strides) {
            true => Some(Self::ROW_MAJOR),
            false => Self::unusual(shape, strides),
        }
    }

    fn unusual(shape: &[usize], strides: &[isize]) -> Option<Self> {
        let mut order = Self::ROW_MAJOR;
        order.axes[..shape.len()].reverse();
        // Sorting could find another for an array with an axis of length 1, and cost a build.
        if order.suits(shape, strides) {
            return Some(order);
        }
        order.axes[..shape.len()]
            .sort_by_key(|&axis| std::cmp::Reverse(strides[usize::from(axis)].unsigned_abs()));
        for axis in (0..shape.len()).filter(|&axis| strides[axis] < 0) {
            order.reversed |= 1 << axis;
        }
        order.suits(shape, strides).then_some(order)
    }

    /// Whether it finds each element of such an array.
    #[inline]
    pub(crate) fn suits(self, shape: &[usize], strides: &[isize]) -> bool {
        let mut step = 1;
        let is_dense = |(axis, is_reversed): (usize, bool)| {
            let wanted = if is_reversed { -step } else { step };
            // ndarray keeps the product within an `isize`.
            step *= shape[axis] as isize;
            shape[axis] == 1 || strides[axis] == wanted
        };
        self.axes(shape.len()).rev().all(is_dense) || shape.contains(&0)
    }

    /// Each axis from the slowest on, and whether it runs backwards.
    #[inline]
    pub(crate) fn axes(self, rank: usize) -> impl DoubleEndedIterator<Item = (usize, bool)> {
        (0..rank).map(move |k| (self.axes[k].into(), self.reversed >> self.axes[k] & 1 == 1))
    }
}

/// How many elements lie below element 0 of an array that is not empty.
#[inline]
pub(crate) fn origin(shape: &[usize], strides: &[isize]) -> usize {
    let below = |(&len, &stride): (&usize, &isize)| (len - 1) * stride.min(0).unsigned_abs();
    shape.iter().zip(strides).map(below).sum()
}

/// What the arrays that one place in a type stands for, such as `blocks[..].u`, have in common.
///
/// Unless they are alike, a launch supplies a table with a row for each, by its indices in the
/// sequences above it, and as params the extents of all but the first of those indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// The order, and the shape, which a launch supplies as params.
    Alike(Order),
    /// The order. A row of the table is a shape.
    Ordered(Order),
    /// Nothing. A row of the table is a shape, the strides, and the [`origin`].
    Mixed,
}

impl Arrangement {
    pub(crate) const USUAL: Self = Self::Alike(Order::ROW_MAJOR);

    /// The numbers in a row of the table.
    pub(crate) fn width(self, rank: usize) -> usize {
        if self == Self::Mixed { 2 * rank + 1 } else { rank }
    }
}

//! Parallel loops, routines and the derive.
#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    rust_2018_idioms,
    unused_qualifications,
    unused_results
)]
#![deny(
    trivial_casts,
    trivial_numeric_casts,
    unreachable_pub,
    let_underscore_drop,
    unused_lifetimes
)]

/// A number.
#[derive(Clone, Copy, Debug, acc::DeepCopy)]
pub struct Wrapped<T>(T);

#[acc::routine]
impl<T: std::ops::Add<Output = T>> std::ops::Add for Wrapped<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Wrapped(self.0 + other.0)
    }
}

/// Has a size.
#[acc::routine]
pub trait Size {
    /// The size.
    fn size(&self) -> f64;
}

#[acc::routine]
impl Size for Wrapped<f64> {
    fn size(&self) -> f64 {
        self.0.abs()
    }
}

/// Counts down.
#[acc::routine(max_depth = 4)]
pub fn depth(n: usize) -> usize {
    if n == 0 { 0 } else { 1 + depth(n - 1) }
}

pub(crate) fn run() -> acc::Result<()> {
    let (mut a, mut sum) = (vec![Wrapped(1.0); 4], 0.0);
    acc::with_device(&acc::Device::host(), || {
        acc::parallel_loop!(copy(a[..4]), reduction(+: sum), for i in 0..a.len() {
            a[i] = a[i] + Wrapped(depth(i) as f64);
            assert!(a[i].size() > 0.0 && a.len() == 4, "at {i}");
            sum += a[i].size();
        })
    })?;
    let erased: &dyn Size = &a[3];
    assert_eq!((sum, erased.size()), (10.0, 4.0));
    Ok(())
}

/// Has every directive, and each way out of a region.
#[acc::directives]
pub fn directed(a: &mut [f64], text: &str) -> Result<f64, std::num::ParseFloatError> {
    let mut sum = 0.0;
    #[acc(data, copy(a[1..]), if(a.len() > 1))]
    loop {
        #[acc(parallel_loop, reduction(+: sum))]
        for i in 1..a.len() {
            sum += a[i];
        }
        #[acc(update, self(a[1..]), if(sum > 0.0))]
        #[acc(wait)]
        if sum > text.parse()? {
            return Ok(a[1]);
        }
    }
}

/// No crate that acc links gives the numbers a second `PartialEq`, which would make these ambiguous.
pub fn inferred(a: &[f64], b: &[u32]) {
    assert_eq!(a[0], a.iter().sum());
    assert_eq!(b[0], b.iter().product());
    assert_eq!(b.len(), "2".parse().unwrap());
    assert_eq!(b.to_vec(), []);
}

#![allow(unused)]

#[acc::routine]
fn forever(n: u32) -> u32 {
    forever(n)
}

#[acc::routine]
fn erased(f: &dyn Fn(f64) -> f64) -> f64 {
    f(1.0)
}

#[acc::routine(max_deep = 3)]
fn misspelt() {}

fn main() -> acc::Result<()> {
    let (mut a, mut last) = (vec![0.0; 4], 0);
    acc::parallel_loop!(for i in 0..4 { last = i })?;
    acc::parallel_loop!(for i in 0..4 { if a[i] > 0.0 { break } })?;
    acc::parallel_loop!(for i in 0..4 { if a[i] > 0.0 { return Ok(()) } })?;
    acc::parallel_loop!(for i in 0..4 { let v = vec![1.0; i]; a[i] = v[0] })?;
    acc::parallel_loop!(for i in 0..4 { a[i] = *Box::new(1.0) })?;
    acc::parallel_loop!(for i in 0..4 { unsafe { *a.get_unchecked_mut(i) = 1.0 } })?;
    acc::parallel_loop!(for i in 0..4 { dbg!(i); })?;
    acc::parallel_loop!(for i in 0..4 { #[cfg(any())] { a[i] = 1.0 } })?;
    acc::parallel_loop!(for i in (0..4).filter(|i| i % 2 == 0) { a[i] = 1.0 })?;
    acc::parallel_loop!(reduction(+: last), for i in 0..4 { (0..i).for_each(move |k| last += k) })?;
    acc::parallel_loop!(for i in 0..4 { let old = move || a[i]; a[i] = 1.0; a[i] += old() })?;
    Ok(())
}

struct Row(Vec<f64>);

#[acc::routine]
impl Row {
    fn new(n: usize) -> Self {
        Self(vec![0.0; n])
    }
}

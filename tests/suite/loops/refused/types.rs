use std::cell::Cell;
use std::collections::HashSet;

struct Plain(f64);

fn helper(x: f64) -> f64 {
    x
}

impl Plain {
    fn method(x: f64) -> f64 {
        x
    }
}

fn main() -> acc::Result<()> {
    let (mut a, cells, set) = (vec![0.0; 4], vec![Cell::new(1.0); 4], HashSet::from([1_usize]));
    let shared = std::sync::Arc::new(vec![1.0; 4]);
    acc::parallel_loop!(for i in 0..4 { a[i] = helper(1.0) })?;
    acc::parallel_loop!(for i in 0..4 { a[i] = Plain::method(1.0) })?;
    acc::parallel_loop!(for i in 0..4 { a[i] = Plain(1.0).0 })?;
    acc::parallel_loop!(for i in 0..4 { let _cell = &cells[i]; })?;
    acc::parallel_loop!(for i in 0..4 { a[i] = shared[i] })?;
    acc::parallel_loop!(for i in &set { a[*i] = 1.0 })?;
    Ok(())
}

//! Uses the library under its own name, with no features.

fn main() -> acc::Result<()> {
    let x: Vec<_> = (0..1000).map(f64::from).collect();
    let (mut y, mut sum, mut offloaded) = (vec![1.0; 1000], 0.0, true);
    acc::parallel_loop!(reduction(+: sum), reduction(&&: offloaded), for i in 0..x.len() {
        y[i] += 2.0 * x[i];
        sum += y[i];
        offloaded &= acc::on_device();
    })?;
    assert_eq!((y[999], sum), (1999.0, 1e6));
    println!("{:?}, offloaded: {offloaded}", acc::current_device()?.kind());
    Ok(())
}

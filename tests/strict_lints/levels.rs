//! Nested loops.
#![deny(warnings)]

#[acc::routine(vector)]
fn scaled(x: &mut [f64], lanes: usize) {
    let mut factor = 2.0;
    let mut term;
    #[acc(vector(lanes), firstprivate(factor), private(term))]
    for value in x {
        factor += 1.0;
        term = factor * *value;
        *value = term;
    }
}

pub(crate) fn run() -> acc::Result<()> {
    let (mut x, lanes) = (vec![1.0; 8], 4);
    acc::parallel_loop!(
        gang,
        for row in x.chunks_mut(4) {
            scaled(row, 2);
            let (mut sum, workers) = (0.0, 2);
            #[acc(worker(workers), vector(lanes), reduction(+: sum))]
            for k in 0..4 {
                sum += row[k];
            }
            row[0] = sum;
        }
    )?;
    assert_eq!(x[..2], [12.0, 3.0]);
    Ok(())
}

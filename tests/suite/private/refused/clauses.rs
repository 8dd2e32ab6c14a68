fn main() -> acc::Result<()> {
    let (mut a, mut tmp, mut hist, mut k) = (vec![0; 4], vec![0; 4], [0; 4], 0);
    let mut pairs = [(0, 0); 4];
    acc::parallel_loop!(private(tmp), copy(tmp[..2]), for i in 0..4 { tmp[0] = i })?;
    acc::parallel_loop!(reduction(+: hist), firstprivate(hist), for i in 0..4 { hist[i] += 1 })?;
    acc::parallel_loop!(private(tmp), firstprivate(tmp), for i in 0..4 { tmp[0] = i })?;
    acc::parallel_loop!(private(tmp[0]), for i in 0..4 { tmp[0] = i })?;
    acc::parallel_loop!(private(k), for i in 0..4 { a[i] = (move || { k += 1; k })() })?;
    acc::parallel_loop!(reduction(+: hist), for i in 0..4 { hist[i] = hist[3 - i] + 1 })?;
    acc::parallel_loop!(reduction(+: hist), for i in 0..4 { hist[0] += 1; a[i] = hist[1] })?;
    acc::parallel_loop!(reduction(+: hist[0]), for i in 0..4 { hist[0] += hist[i] })?;
    acc::parallel_loop!(reduction(+: hist[k]), private(k), for i in 0..4 { k = i; hist[k] += 1 })?;
    acc::parallel_loop!(reduction(+: hist[k.min(3)]), for _ in 0..4 { hist[k.min(3)] += 1 })?;
    acc::parallel_loop!(reduction(+: pairs), for i in 0..4 { pairs[i].0 += 1 })?;
    acc::parallel_loop!(reduction(+: hist[..2]), reduction(max: hist[3]), for _ in 0..4 {})?;
    (a[0], tmp[0], hist[0], pairs[0].0) = (1, 2, 3, 4);
    k += 1;
    println!("{a:?} {tmp:?} {hist:?} {pairs:?} {k}");
    Ok(())
}

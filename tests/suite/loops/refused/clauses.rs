fn main() -> acc::Result<()> {
    let (mut a, b, mut sum) = (vec![0.0; 16], vec![0.0; 16], 0.0);
    acc::parallel_loop!(gangs, for i in 0..4 { a[i] = 1.0 })?;
    acc::parallel_loop!(vector(32), vector_length(64), for i in 0..4 { a[i] = 1.0 })?;
    acc::parallel_loop!(default(none), default(present), for i in 0..4 { a[i] = 1.0 })?;
    acc::parallel_loop!(default(none), copy(a), for i in 0..4 { a[i] = b[i] })?;
    acc::parallel_loop!(reduction(-: sum), for i in 0..4 { sum -= b[i] })?;
    acc::parallel_loop!(reduction(+: sum), reduction(max: sum), for i in 0..4 { sum += b[i] })?;
    acc::parallel_loop!(reduction(+: sum), for i in 0..4 { sum += b[i]; a[i] = sum })?;
    acc::parallel_loop!(reduction(max: sum), for i in 0..4 { sum += b[i] })?;
    acc::parallel_loop!(collapse(0), for i in 0..4 { a[i] = 1.0 })?;
    acc::parallel_loop!(collapse(2), for j in 0..4 { let k = j * 4; for i in 0..4 { a[k + i] = 1.0 } })?;
    acc::parallel_loop!(collapse(2), for j in 0..4 { for i in 0..j { a[j * 4 + i] = 1.0 } })?;
    acc::parallel_loop!(copy(a) for i in 0..4 { a[i] = 1.0 })?;
    acc::parallel_loop!(while sum < 1.0 {})?;
    a[0] = sum + b[0];
    sum = a[0];
    println!("{sum}");
    Ok(())
}

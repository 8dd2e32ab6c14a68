fn leaving(a: &mut [i32]) -> Option<()> {
    acc::serial!({ if a[0] < 0 { return None; } }).ok()?;
    acc::kernels!({ a[0] = a[1].checked_add(1)?; }).ok()?;
    for _ in 0..2 {
        acc::kernels!({ if a[0] < 0 { continue; } }).ok()?;
    }
    Some(())
}

fn main() {
    let (mut a, mut sum, fixed) = ([0; 4], 0, 0);
    leaving(&mut a);
    let _ = acc::serial!(copy(a));
    let _ = acc::serial!(num_gangs(2), { a[0] = 1; });
    let _ = acc::kernels!(default(none), { for i in 0..4 { a[i] = 1; } });
    let _ = acc::kernels!({ #[acc(reduction(+: sum))] for i in 0..4 { sum += 1; a[i] = sum; } });
    let _ = acc::kernels!({ #[acc(independent)] for i in 0..4 { if a[i] == 0 { break; } } });
    let _ = acc::kernels!({ #[acc(collapse(2))] for i in 0..4 { a[i] = fixed; } });
}

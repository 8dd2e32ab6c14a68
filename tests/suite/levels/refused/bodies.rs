#[acc::routine(vector)]
fn returns(x: &[i32]) -> bool {
    #[acc(vector)]
    for &v in x { if v > 0 { return true } }
    false
}

#[acc::routine(vector)]
fn tries(x: &mut [Option<i32>]) -> Option<()> {
    #[acc(vector)]
    for v in x { *v = Some((*v)? + 1) }
    Some(())
}

fn main() {
    let (mut y, mut total) = ([0; 4], 0);
    let _ = acc::parallel_loop!(for _ in 0..4 { #[acc(vector)] for k in 0..4 { if k == 2 { break } } });
    let _ = acc::parallel_loop!('rows: for _ in 0..4 { #[acc(vector)] for k in 0..4 { if k == 2 { continue 'rows } } });
    let _ = acc::parallel_loop!(for i in 0..4 {
        let mut sum = 0;
        #[acc(vector)]
        for k in 0..4 { sum += k }
        y[i] = sum;
    });
    let _ = acc::parallel_loop!(for i in 0..4 {
        let mut sum = 0;
        #[acc(worker)]
        for _ in 0..4 { #[acc(vector, reduction(+: sum))] for k in 0..4 { sum += k } }
        y[i] = sum;
    });
    let _ = acc::parallel_loop!(for _ in 0..1 {
        let mut sum = 0;
        #[acc(vector, reduction(+: sum))]
        for k in 0..4 { sum += 1; y[k] = sum }
    });
    let _ = acc::parallel_loop!(for _ in 0..1 {
        let mut sum = 0;
        #[acc(vector, reduction(+: sum))]
        for k in 0..4 { (move || sum += k)() }
    });
    let _ = acc::parallel_loop!(reduction(+: total), for _ in 0..4 {
        #[acc(vector, reduction(max: total))]
        for k in 0..4 { total = total.max(k) }
    });
    let _ = acc::parallel_loop!(for _ in 0..4 { #[acc(vector, reduction(+: total))] for k in 0..4 { total += k } });
    let _ = acc::parallel_loop!(for _ in 0..1 { #[acc(vector, private(y[0]))] for k in 0..4 { y[0] = k } });
    let _ = (returns(&[]), tries(&mut []), &mut y, &mut total);
}

fn main() {
    let (mut x, mut y, mut sum) = ([0; 4], [0; 4], 0);
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic)] { x[0] += 1; y[0] += i; } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic)] { x[0] = 2 * x[0] + i; } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic)] { y[i] = x[0]; x[1] += 1; } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic)] { y[i] = x[0]; x[0] += y[1]; } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic)] { x[i] = x[0]; x[0] += 1; } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic)] { if i > x[0] { x[0] = 1; } } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic, read)] { x[0] += i; } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic, seq_cst)] { x[0] += i; } });
    _ = acc::parallel_loop!(for i in 0..4 { #[acc(atomic)] for k in 0..i { x[k] += 1; } });
    _ = acc::parallel_loop!(reduction(+: sum), for i in 0..4 { #[acc(atomic)] { sum += i; } });
}

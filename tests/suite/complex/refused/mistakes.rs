use num_complex::Complex64;

fn main() {
    let (mut z, mut sum) = (vec![Complex64::I; 4], Complex64::ZERO);
    let _ = acc::parallel_loop!(for i in 0..4 { z[i] = z[i].acosh(); });
    let _ = acc::parallel_loop!(reduction(+: sum), for i in 0..4 {
        sum += z[i];
        sum.re += 1.0;
    });
}

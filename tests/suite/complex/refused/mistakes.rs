use num_complex::Complex64;

trait Length {
    fn l2(self) -> Self;
}

impl Length for Complex64 {
    fn l2(self) -> Self {
        self.norm().into()
    }
}

fn main() {
    let (mut z, mut sum) = (vec![Complex64::I; 4], Complex64::ZERO);
    let _ = acc::parallel_loop!(for i in 0..4 { z[i] = z[i].l2(); });
    let _ = acc::parallel_loop!(reduction(+: sum), for i in 0..4 {
        sum += z[i];
        sum.re += 1.0;
    });
}

//! Uses each macro under another name for the library, and both features.
#![forbid(unsafe_code)]
#![deny(warnings)]

use ndarray::Array2;
use num_complex::Complex64;

#[derive(Clone, Copy, gpu::DeepCopy)]
struct Turn(Complex64);

#[gpu::routine]
impl std::ops::Mul<Complex64> for Turn {
    type Output = Complex64;

    fn mul(self, z: Complex64) -> Complex64 {
        self.0.conj() * z
    }
}

#[gpu::routine(max_depth = 4)]
fn factorial(n: usize) -> f64 {
    if n == 0 { 1.0 } else { n as f64 * factorial(n - 1) }
}

#[gpu::directives]
fn rotate(field: &mut Array2<Complex64>, turn: Turn) -> gpu::Result<(Complex64, bool)> {
    let (mut sum, mut offloaded) = (Complex64::ZERO, false);
    #[acc(data, copy(field))]
    {
        #[acc(parallel_loop, async(1), name("rotate"), reduction(+: sum))]
        for j in 0..4 {
            #[acc(vector, reduction(+: sum))]
            for i in 0..3 {
                field[[j, i]] = turn * field[[j, i]] * factorial(j);
                sum += field[[j, i]];
            }
        }
        #[acc(update, self(field))]
        gpu::serial!({ offloaded = gpu::on_device() })?;
    }
    Ok((sum, offloaded))
}

fn main() -> gpu::Result<()> {
    let mut field = Array2::from_elem((4, 3), Complex64::new(1.0, 2.0));
    let (sum, offloaded) = rotate(&mut field, Turn(Complex64::I))?;
    let mut squares = [0; 8];
    gpu::kernels!({
        for i in 0..8 {
            squares[i] = i * i;
        }
    })?;
    let turned = Complex64::new(2.0, -1.0);
    assert_eq!((field[[3, 2]], sum, squares[7]), (6.0 * turned, 30.0 * turned, 49));
    println!("{:?}, offloaded: {offloaded}", gpu::current_device()?.kind());
    Ok(())
}

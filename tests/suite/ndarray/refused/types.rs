use ndarray::{ArcArray2, ArrayD};

#[acc::routine]
trait Wide {
    fn ncols(&self) -> usize;
}

#[acc::routine]
impl Wide for Vec<usize> {
    fn ncols(&self) -> usize {
        self[0]
    }
}

fn dynamic(a: ArrayD<f64>) {
    let _ = acc::update_device(&a);
}

fn copy_on_write(a: ArcArray2<f64>) {
    let _ = acc::update_device(&a);
}

fn changing(mut a: Vec<usize>) {
    let _ = acc::parallel_loop!(collapse(2), for j in 0..2 { for i in 0..a.ncols() { a[2 * j + i] = 1; } });
}

fn main() {}

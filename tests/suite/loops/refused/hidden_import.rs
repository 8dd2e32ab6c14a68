mod library {
    #[acc::routine]
    pub fn flux(x: f64) -> f64 {
        x
    }
}

#[allow(unused_imports)]
use library::*;

fn flux(x: f64) -> f64 {
    -x
}

fn main() -> acc::Result<()> {
    let mut out = [0.0; 2];
    acc::parallel_loop!(for i in 0..2 { out[i] = flux(1.0) })
}

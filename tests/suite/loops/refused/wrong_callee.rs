#![allow(non_upper_case_globals, non_snake_case)]

mod by_reference {
    trait Length {
        fn len(&self) -> usize;
    }

    impl Length for [f64; 2] {
        fn len(&self) -> usize {
            99
        }
    }

    pub fn run(out: &mut [usize], v: [f64; 2]) -> acc::Result<()> {
        acc::parallel_loop!(for i in 0..2 { out[i] = v.len() })
    }
}

mod by_value {
    trait Length {
        fn len(self) -> f64;
    }

    impl Length for [f64; 2] {
        fn len(self) -> f64 {
            self[0].hypot(self[1])
        }
    }

    pub fn run(out: &mut [u8], v: [f64; 2]) -> acc::Result<()> {
        acc::parallel_loop!(for i in 0..2 { out[i] = v.len() as u8 })
    }
}

#[derive(acc::DeepCopy)]
struct Energy(f64);

fn Kinetic(v: f64) -> Energy {
    Energy(0.5 * v * v)
}

const limit: usize = 1;

fn main() -> acc::Result<()> {
    let mut out = [0.0; 2];
    acc::parallel_loop!(for i in 0..2 { out[i] = Kinetic(1.0).0 })?;
    acc::parallel_loop!(for i in 0..2 { out[i] = match i { limit => 1.0, _ => 2.0 } })?;
    by_reference::run(&mut [0; 2], out).and(by_value::run(&mut [0; 2], out))
}

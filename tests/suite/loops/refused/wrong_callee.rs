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

mod inherent {
    #[derive(Clone, PartialEq, acc::DeepCopy)]
    struct Close(f64);

    impl Close {
        fn eq(&self, other: &Self) -> bool {
            (self.0 - other.0).abs() < 0.5
        }
    }

    #[derive(acc::DeepCopy)]
    struct Tile<T>(T);

    impl Tile<f64> {
        fn area(&self) -> f64 {
            self.0 * self.0
        }
    }

    #[acc::routine]
    trait Area {
        fn area(&self) -> f64;
    }

    #[acc::routine]
    impl<T> Area for Tile<T> {
        fn area(&self) -> f64 {
            1.0
        }
    }

    fn run(out: &mut [(bool, f64)], close: Close, tile: Tile<f64>) -> acc::Result<()> {
        acc::parallel_loop!(for i in 0..2 { out[i] = (close.eq(&Close(1.0)), tile.area()) })
    }
}

mod another_receiver {
    #[derive(Clone, Copy, acc::DeepCopy)]
    struct Side(f64);

    #[acc::routine]
    impl Side {
        fn borrows(&self) {}
        fn changes(&mut self) {}
        fn takes(self) {}
    }

    trait Earlier: Sized {
        fn borrows(self) {}
        fn changes(&self) {}
        fn takes(&self) {}
    }

    impl Earlier for Side {}

    fn run(sides: &mut [Side]) -> acc::Result<()> {
        acc::parallel_loop!(for side in sides.iter_mut() { side.borrows() })?;
        acc::parallel_loop!(for i in 0..2 { sides[i].changes() })?;
        acc::parallel_loop!(for side in sides.iter() { side.takes() })
    }
}

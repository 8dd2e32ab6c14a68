//! `serial!` and `kernels!`.
#![deny(warnings, unused)]

#[derive(acc::DeepCopy)]
struct Clock {
    t: f32,
}

#[acc::routine]
impl Clock {
    fn tick(&mut self) {
        self.t += 1.0;
    }

    fn now(&self) -> f32 {
        self.t
    }
}

fn in_a_shared_closure(run: impl Fn() -> acc::Result<f32>) -> acc::Result<f32> {
    run()
}

pub(crate) fn run() -> acc::Result<()> {
    acc::set_device(&acc::Device::host());
    let fixed = Clock { t: 2.0 };
    let time = in_a_shared_closure(|| {
        let (mut clock, mut a) = (Clock { t: 0.0 }, [0.0; 3]);
        acc::serial!({ clock.tick() })?;
        acc::kernels!({
            let mut x;
            let scale = 0.5;
            for _ in 0..2 {
                clock.tick();
                for i in 0..3 {
                    x = fixed.now() * scale;
                    a[i] += x * clock.now();
                }
            }
        })?;
        let mut cube = [0; 8];
        acc::kernels!({
            for k in 0..2 {
                for j in 0..2 {
                    for i in 0..2 {
                        cube[k * 4 + j * 2 + i] += 1;
                    }
                }
            }
        })?;
        Ok(a[2])
    })?;
    assert_eq!(time, 5.0);
    Ok(())
}

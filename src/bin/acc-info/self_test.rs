//! Copies data both ways, builds and runs a loop with a reduction, and compares with plain Rust.

use acc::Device;

const LEN: u32 = 1000;

/// It has no `f64`, which a working device may lack.
#[acc::routine]
fn work(x: u32) -> u32 {
    (x as f32 * 0.1 + 1.5).to_bits().wrapping_mul(2_654_435_761).rotate_left(x)
}

/// Says what went wrong, if anything.
pub(super) fn run(device: &Device) -> Result<(), String> {
    let input: Vec<u32> = (0..LEN).collect();
    let outcome = std::panic::catch_unwind(|| acc::with_device(device, || compute(&input)));
    let (output, total) = outcome.map_err(|_| "it panicked")?.map_err(|error| error.to_string())?;

    let expected: Vec<_> = input.iter().map(|&x| work(x)).collect();
    if let Some(i) = (0..expected.len()).find(|&i| output[i] != expected[i]) {
        return Err(format!("element {i} is {}, and should be {}", output[i], expected[i]));
    }
    match expected.iter().map(|&y| u64::from(y)).sum::<u64>() {
        expected if expected == total => Ok(()),
        expected => Err(format!("a reduction gave {total}, and should give {expected}")),
    }
}

fn compute(input: &[u32]) -> acc::Result<(Vec<u32>, u64)> {
    let (mut output, mut total) = (vec![0; input.len()], 0_u64);
    acc::data(|r| r.copyin(input).copyout(&mut output)).run(|(input, output)| {
        acc::parallel_loop!(reduction(+: total), for i in 0..input.len() {
            output[i] = work(input[i]);
            total += u64::from(output[i]);
        })
    })?;
    Ok((output, total))
}

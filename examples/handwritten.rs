//! A hand-written OpenCL C kernel between two ordinary loops, on data that stays on the device.
//!
//! `ACC_DEVICE_TYPE=opencl cargo run --release --example handwritten`

const GROUP: [usize; 2] = [16, 8];

/// Draws a grid of bright points and smooths it. Gives the image and its brightest pixel.
pub fn smoothed(width: usize, height: usize) -> acc::Result<(Vec<f32>, f32)> {
    let program = acc::opencl::Program::build(include_str!("../kernels/smooth.cl"))?;
    let smooth = program.kernel("smooth")?;
    let weights = [1.0_f32, 2.0, 1.0, 2.0, 4.0, 2.0, 1.0, 2.0, 1.0].map(|weight| weight / 16.0);
    let (mut sharp, mut soft) = (vec![0.0_f32; width * height], vec![0.0_f32; width * height]);
    let mut brightest = 0.0_f32;

    acc::data(|r| r.copyin(&weights).create(&mut sharp).copyout(&mut soft)).run(
        |(weights, sharp, soft)| {
            acc::parallel_loop!(
                collapse(2),
                for y in 0..height {
                    for x in 0..width {
                        sharp[y * width + x] = if x % 4 == 2 && y % 4 == 2 { 16.0 } else { 0.0 };
                    }
                }
            )?;
            let call = smooth
                .call([width.next_multiple_of(GROUP[0]), height.next_multiple_of(GROUP[1])])
                .local_size(GROUP)
                .value(width as i32)
                .value(height as i32)
                .constant(weights)
                .reads(sharp)
                .writes(soft)
                .local::<f32>((GROUP[0] + 2) * (GROUP[1] + 2));
            // SAFETY: these are the kernel's arguments, each as long as it expects.
            unsafe { call.launch() }?;
            acc::parallel_loop!(reduction(max: brightest), for &pixel in soft.iter() {
                brightest = brightest.max(pixel);
            })
        },
    )?;
    Ok((soft, brightest))
}

fn main() -> acc::Result<()> {
    let (width, height) = (1000, 600);
    let (image, brightest) = smoothed(width, height)?;
    println!(
        "{width} x {height} pixels on {}; the brightest is {brightest}",
        acc::current_device()?
    );
    image.chunks(width).take(5).for_each(|row| println!("{:?}", &row[..9]));
    Ok(())
}

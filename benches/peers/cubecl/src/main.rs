//! The triad, the stencil and the launch in CubeCL, on its CUDA back end.
//!
//! `cubecl <elements> <points on a side> <launches>` speaks the protocol of `../peer.h`.

mod kernels;

use cubecl::bytes::Bytes;
use cubecl::cuda::{CudaDevice, CudaRuntime};
use cubecl::prelude::*;
use cubecl::server::Handle;
use std::error::Error;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The units of a cube, and the elements of the launch's arrays.
const UNITS: usize = 256;

/// Numbers on the GPU.
struct Numbers {
    handle: Handle,
    len: usize,
}

impl Numbers {
    fn new(client: &ComputeClient<CudaRuntime>, len: usize, value: fn(usize) -> usize) -> Self {
        let values: Vec<_> = (0..len).map(|i| value(i) as f64).collect();
        Self { handle: client.create(Bytes::from_elems(values)), len }
    }

    fn argument(&self) -> ArrayArg<CudaRuntime> {
        // SAFETY: the handle holds `len` numbers.
        unsafe { ArrayArg::from_raw_parts(self.handle.clone(), self.len) }
    }
}

struct Peer {
    client: ComputeClient<CudaRuntime>,
    /// The first array of each is the one that is written.
    triad: [Numbers; 3],
    stencil: [Numbers; 2],
    launch: [Numbers; 2],
    side: usize,
    launches: usize,
}

impl Peer {
    fn new(elements: usize, side: usize, launches: usize) -> Self {
        let client = CudaRuntime::client(&CudaDevice::default());
        let numbers = |len, value| Numbers::new(&client, len, value);
        let triad = [|_| 0, |i| 3 * (1 + i % 251), |i| 4 * (1 + i % 251)];
        let triad = triad.map(|value| numbers(elements, value));
        let stencil = [|_| 0, |k| (k % 251) * (k % 13)].map(|value| numbers(side * side, value));
        let launch = [|_| 0, |i| i].map(|value| numbers(UNITS, value));
        Self { client, triad, stencil, launch, side, launches }
    }

    fn run(&self, work: &str) -> Result<()> {
        match work {
            "triad" => self.triad(),
            "stencil" => self.stencil(),
            _ => (0..self.launches).for_each(|_| self.launch()),
        }
        Ok(cubecl::future::block_on(self.client.sync())?)
    }

    fn triad(&self) {
        let len = self.triad[0].len;
        let widths = self.client.io_optimized_vector_sizes(size_of::<f64>());
        let width = widths.filter(|&width| len.is_multiple_of(width)).max().unwrap_or(1);
        let cubes = CubeCount::new_1d((len / width).div_ceil(UNITS) as u32);
        let ([a, b, c], units) = (self.triad.each_ref().map(Numbers::argument), units(UNITS, 1));
        // SAFETY: the arrays have one length, and the kernel stays below it.
        unsafe { kernels::triad::launch_unchecked(&self.client, cubes, units, width, a, b, c) }
    }

    fn stencil(&self) {
        let (side, [across, down]) = (self.side, [64, 4]);
        let cubes = CubeCount::new_2d(side.div_ceil(across) as u32, side.div_ceil(down) as u32);
        let [next, grid] = self.stencil.each_ref().map(Numbers::argument);
        let units = units(across, down);
        // SAFETY: both grids are square, and the kernel takes only their inner points.
        unsafe { kernels::stencil::launch_unchecked(&self.client, cubes, units, next, grid, side) }
    }

    fn launch(&self) {
        let ([y, x], cubes) = (self.launch.each_ref().map(Numbers::argument), CubeCount::new_1d(1));
        // SAFETY: the arrays have one length, and the kernel stays below it.
        unsafe { kernels::twice::launch_unchecked(&self.client, cubes, units(UNITS, 1), y, x) }
    }

    /// The same function as in `benches/compare/table.rs`.
    fn digest(&self, work: &str) -> Result<u64> {
        let written = match work {
            "triad" => &self.triad[0],
            "stencil" => &self.stencil[0],
            _ => &self.launch[0],
        };
        let bytes = self.client.read_one(written.handle.clone())?;
        let bits = f64::from_bytes(&bytes)[..written.len].iter().map(|number| number.to_bits());
        let terms = bits.zip(0_u64..).map(|(bits, i)| (bits ^ bits >> 32).wrapping_mul(2 * i + 1));
        Ok(terms.fold(0, u64::wrapping_add))
    }
}

fn units(across: usize, down: usize) -> CubeDim {
    CubeDim::new_2d(across as u32, down as u32)
}

fn main() -> Result<()> {
    let sizes = std::env::args().skip(1).map(|size| size.parse());
    let [elements, side, launches] = sizes.collect::<std::result::Result<Vec<_>, _>>()?[..] else {
        return Err("usage: cubecl <elements> <points on a side> <launches>".into());
    };
    let peer = Peer::new(elements, side, launches);
    println!("ready");
    for line in std::io::stdin().lines() {
        match line?.split_once(' ').ok_or("a request names its work")? {
            ("time", work) => {
                peer.run(work)?;
                let start = Instant::now();
                peer.run(work)?;
                println!("{:.9}", start.elapsed().as_secs_f64());
            }
            (_, work) => println!("{}", peer.digest(work)?),
        }
    }
    Ok(())
}

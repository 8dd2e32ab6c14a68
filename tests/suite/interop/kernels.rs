//! Hand-written OpenCL C.

#[path = "../../../examples/handwritten.rs"]
#[allow(dead_code)]
mod example;

use super::on_opencl;
use crate::queues::{resident, step};
use acc::ErrorKind;
use acc::opencl::Program;

const SOURCE: &str = "
kernel void add(global ulong *y, global const ulong *x, uchar small, uint2 pair) {
    y[get_global_id(0)] += x ? x[get_global_id(0)] : small + pair.y * SCALE;
}

// Each work-group of a three-dimensional launch reverses its own elements.
kernel void reverse(global ulong *x, local ulong *group, constant ulong *bonus) {
    const size_t at = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * 2 + get_global_id(0);
    const size_t lane = get_local_id(1) * 2 + get_local_id(0);
    group[lane] = x[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[at] = group[3 - lane] + bonus[get_group_id(2)];
}";

fn program() -> Program {
    Program::build_with_options(SOURCE, "-DSCALE=100").unwrap()
}

#[test]
fn a_kernel_gets_sub_slices_and_scalars_between_two_loops() {
    on_opencl(|| {
        let add = program().kernel("add").unwrap();
        let add = |y: &mut [u64], x: &[u64], queue: acc::Queue| {
            let pair = [1_u32, 2].map(u32::to_ne_bytes);
            let call =
                add.call([y.len()]).writes(y).reads(x).value(3_u8).bytes(pair.as_flattened());
            // SAFETY: `x` is empty, or as long as `y`.
            unsafe { call.on_queue(queue).launch() }.unwrap()
        };
        let (mut y, x) = (resident(0, 8), acc::enter_data_copyin([10, 20, 30, 40]).unwrap());
        step(&mut y, 1, 1);
        add(&mut y[..2], &x[1..3], 2.into());
        add(&mut y[1..3], &x[..2], acc::Queue::SYNC);
        let (front, back) = y.split_at_mut(5);
        add(&mut back[..2], &front[1..3], 3.into());
        add(&mut back[1..], &[], 4.into());
        add(&mut [], &[], 4.into());
        step(&mut y, 0, 5);
        assert_eq!(y.exit_copyout().unwrap(), [21, 41, 21, 1, 1, 42, 225, 204].map(|y| 3 * y));
    });
}

#[test]
fn a_kernel_has_three_dimensions_and_local_and_constant_memory() {
    on_opencl(|| {
        let reverse = program().kernel("reverse").unwrap();
        let mut x = acc::enter_data_copyin((0..16).collect::<Vec<u64>>()).unwrap();
        // More than constant memory holds, of which the kernel gets the start.
        let bonus =
            acc::enter_data_copyin((1..=20_000).map(|i| 100 * i).collect::<Vec<u64>>()).unwrap();
        let call = reverse.call([2, 4, 2]).local_size([2, 2, 1]);
        // SAFETY: there is an element for each work-item, a slot for each lane, and a bonus for each plane.
        unsafe { call.writes(&mut x).local::<u64>(4).constant(&bonus[..2]).launch() }.unwrap();
        let expected: Vec<_> = (0..16).map(|i| (i ^ 3) + 100 * (1 + i / 8)).collect();
        assert_eq!(x.exit_copyout().unwrap(), expected);
    });
}

#[test]
fn a_kernel_outlives_a_shutdown() {
    crate::support::isolated(&[], || {
        on_opencl(|| {
            let add = program().kernel("add").unwrap();
            acc::current_device().unwrap().shutdown().unwrap();
            let (mut y, x) = (resident(1_u64, 2), resident(2_u64, 2));
            // SAFETY: there is an element of each for each work-item.
            unsafe { add.call([2]).writes(&mut y).reads(&x).value(0_u8).value(0_u64).launch() }
                .unwrap();
            assert_eq!(y.exit_copyout().unwrap(), [3; 2]);
        })
    });
}

#[test]
fn mistakes_are_errors_that_say_what_is_wrong() {
    #[track_caller]
    fn assert_says<T: std::fmt::Debug>(result: acc::Result<T>, kind: ErrorKind, words: &str) {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(
            error.to_string().contains(words) && error.to_string().contains(file!()),
            "{error}"
        );
    }
    on_opencl(|| {
        let wrong = Program::build("kernel void k(global int *x) { x[0] = misspelt_name; }");
        assert_says(wrong, ErrorKind::Driver, "misspelt_name");
        assert_says(Program::build("\0"), ErrorKind::Config, "NUL");
        let program = program();
        assert_says(program.kernel("ad"), ErrorKind::Config, "\"add\"");

        let (add, mut y, absent) = (program.kernel("add").unwrap(), resident(0_u64, 4), [0_u64; 4]);
        // SAFETY: each of these is refused before it runs.
        unsafe {
            assert_says(
                add.call([4]).writes(&mut y).launch(),
                ErrorKind::Config,
                "takes 4 arguments",
            );
            assert_says(
                add.call([4]).local_size([3]).launch(),
                ErrorKind::Config,
                "does not divide",
            );
            assert_says(
                add.call([4]).local_size([0]).launch(),
                ErrorKind::Config,
                "does not divide",
            );
            assert_says(add.call([4]).reads(&absent).launch(), ErrorKind::NotPresent, "`add`");
        }
    });
}

#[test]
fn the_example_spreads_each_point_by_the_weights() {
    on_opencl(|| {
        let (image, brightest) = example::smoothed(20, 12).unwrap();
        let spread = |at: usize| [0.0, 1.0, 2.0, 1.0][at % 4];
        let expected: Vec<f32> = (0..240).map(|k| spread(k % 20) * spread(k / 20)).collect();
        assert_eq!((image, brightest), (expected, 4.0));
    });
}

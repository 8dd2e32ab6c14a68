//! What the tests share.

use acc::{Device, DeviceKind, ErrorKind};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::{Arc, Mutex};

/// Names the call of [`isolated`] that a child process was started for.
const CHILD: &str = "ACC_TEST_CHILD";

/// Turns the kernel cache off before `main`, however the tests were started: they count builds, and
/// must leave the user's cache alone. The cache's own tests turn it on in a child.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
static NO_CACHE: extern "C" fn() = {
    extern "C" fn turn_off() {
        if !in_child() {
            // SAFETY: there is no other thread yet.
            unsafe { std::env::set_var("ACC_CACHE", "0") }
        }
    }
    turn_off
};

/// Whether this process was started by [`isolated`].
pub fn in_child() -> bool {
    is_set(CHILD)
}

fn is_set(name: &str) -> bool {
    std::env::var(name).is_ok_and(|value| !value.trim().is_empty())
}

/// The devices to test: all of them, or only the one that `ACC_DEVICE_TYPE` names.
pub fn test_devices() -> Vec<Device> {
    if is_set("ACC_TEST_REQUIRE_OPENCL") {
        let found = acc::devices().iter().any(is_opencl);
        assert!(found, "ACC_TEST_REQUIRE_OPENCL is set, and there is no OpenCL device");
    }
    if is_set("ACC_DEVICE_TYPE") { vec![acc::current_device().unwrap()] } else { acc::devices() }
}

/// The first device under test: an OpenCL one, unless there is none.
pub fn first_device() -> Device {
    test_devices().remove(0)
}

/// That, and another that always exists.
pub fn two_devices() -> [Device; 2] {
    let first = first_device();
    let other = if first == Device::check() { Device::host() } else { Device::check() };
    [first, other]
}

/// Whether the current device is the host.
pub fn is_host() -> bool {
    acc::current_device().unwrap().kind() == DeviceKind::Host
}

/// Whether the current device is a GPU, if only a simulated one.
pub fn is_gpu() -> bool {
    acc::current_device().unwrap().kind() == DeviceKind::Gpu
}

/// Whether the current device is Oclgrind, whose race detector spends time and memory on every
/// allocated byte at every launch.
pub fn is_oclgrind() -> bool {
    acc::current_device().unwrap().name().contains("Oclgrind")
}

pub fn is_opencl(device: &Device) -> bool {
    matches!(device.kind(), DeviceKind::Gpu | DeviceKind::Cpu | DeviceKind::Accelerator)
}

/// Whether a device has memory of its own, and builds its loops.
pub fn has_memory(device: &Device) -> bool {
    device.kind() != DeviceKind::Host
}

/// Whether a device interprets its loops. It is slow, and reports races.
pub fn is_simulated(device: &Device) -> bool {
    device.kind() == DeviceKind::Check || device.name().contains("Oclgrind")
}

/// Runs `test` with each of [`test_devices`] as the current device.
pub fn on_each_device(mut test: impl FnMut()) {
    for device in test_devices() {
        println!("on {device}");
        acc::with_device(&device, &mut test);
    }
}

/// As [`on_each_device`], for a test that makes a mistake on purpose, to see what a device does with
/// it. The check device must report it instead, as an error that the test unwraps.
pub fn with_a_mistake(kind: ErrorKind, mut test: impl FnMut()) {
    on_each_device(|| match acc::current_device().unwrap().kind() {
        DeviceKind::Check => {
            let panic = catch_unwind(AssertUnwindSafe(&mut test)).expect_err("it is reported");
            let message = panic.downcast::<String>().unwrap();
            assert!(message.contains(&format!("`Err` value: {kind:?}: ")), "{message}");
        }
        _ => test(),
    });
}

/// Runs `test` in a process of its own, with these environment variables added.
///
/// The child runs the calling `#[test]` from its start, and skips its other calls of `isolated`
/// (those with other variables or on other lines). The parent gets what the child printed, as
/// `(stdout, stderr)`; the child ends when `test` returns.
#[track_caller]
pub fn isolated(variables: &[(&str, &str)], test: impl FnOnce()) -> (String, String) {
    let call = format!("{} {variables:?}", std::panic::Location::caller());
    let finished = format!("finished {call}\n");
    if let Ok(wanted) = std::env::var(CHILD) {
        if wanted == call {
            test();
            print!("{finished}");
            std::process::exit(0);
        }
        return Default::default();
    }

    // The environment is not fit to inherit while another test is loading OpenCL.
    acc::devices();
    let thread = std::thread::current();
    let name = thread.name().expect("the test harness names a test's thread after it");
    let output = Command::new(std::env::current_exe().unwrap())
        .args([name, "--exact", "--nocapture", "--include-ignored"])
        .env(CHILD, &call)
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(
        output.status.success() && stdout.contains(&finished),
        "with {variables:?}, {}:\n{stdout}\n{stderr}",
        output.status
    );
    (stdout.replace(&finished, ""), stderr)
}

/// A folder for one test. It is empty at the test's start, and its children find it as it is.
pub fn folder(name: &str) -> String {
    let folder = format!("{}/suite/{name}", env!("CARGO_TARGET_TMPDIR"));
    if !in_child() {
        _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
    }
    folder
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in: {text}");
    }
}

/// All that is traced on this thread while `run` runs, the sources of kernels included.
pub fn traced(run: impl FnOnce()) -> String {
    #[derive(Clone, Default)]
    struct Text(Arc<Mutex<Vec<u8>>>);

    impl Write for Text {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    // While only one subscriber exists, `tracing` lets any thread without it switch an event off.
    let _other = tracing::Dispatch::new(tracing_subscriber::registry());
    let text = Text::default();
    let writer = text.clone();
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    tracing::subscriber::with_default(subscriber.with_writer(move || writer.clone()).finish(), run);
    String::from_utf8(text.0.lock().unwrap().clone()).unwrap()
}

//! `ACC_TRACE`.

use super::{ADD_LINE, ADD_NAME, add, has_queues, is_parent, use_first_device};
use crate::support::{assert_has, folder, isolated};
use acc::{ErrorKind, Queue};
use serde_json::Value;

fn events(path: &str) -> Vec<Value> {
    let trace: Value = serde_json::from_str(&std::fs::read_to_string(path).expect(path)).unwrap();
    trace["traceEvents"].as_array().unwrap().clone()
}

/// In nanoseconds.
fn times(slice: &Value) -> [i64; 2] {
    let [start, time] =
        ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap() * 1e3).round() as i64);
    [start, start + time]
}

fn launch_on_host() {
    acc::with_device(&acc::Device::host(), || add(&mut [0.0], &[1.0], Queue::SYNC));
}

#[test]
fn each_queue_has_a_track_in_step_with_the_hosts() {
    let path = format!("{}/a \"b\" %s.json", folder("queues"));
    if is_parent() {
        std::fs::write(&path, "longer than the trace ".repeat(10_000)).unwrap();
    }
    isolated(&[("ACC_TRACE", &path)], || {
        use_first_device();
        let (x, mut y) = (vec![1.0; 400], vec![0.0; 400]);
        let mut region = acc::data_region(|r| r.copyin(&x).copy(&mut y)).unwrap();
        let (x, y) = region.vars();
        for (y, queue) in y.chunks_mut(100).zip([1, 200, 1, 200]) {
            acc::update_device_async(y, queue).unwrap();
            add(y, &x[..100], queue);
        }
    });
    let events = events(&path);
    let track = |slice: &Value| {
        let names = |it: &&Value| it["name"] == "thread_name" && it["tid"] == slice["tid"];
        events.iter().find(names).unwrap()["args"]["name"].as_str().unwrap()
    };
    let slices = |category: &str| {
        let mut slices: Vec<_> = events.iter().filter(|event| event["cat"] == category).collect();
        slices.sort_by_key(|slice| times(slice));
        slices
    };

    let all: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
    for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        let ([a_start, a_end], [b_start, b_end]) = (times(a), times(b));
        let straddles = a_start < b_start && b_start < a_end && a_end < b_end;
        assert!(!(a["tid"] == b["tid"] && straddles), "Perfetto needs these to nest: {a} {b}");
    }

    let (launches, host) = (slices("launch"), slices("host"));
    let calls: Vec<_> = host.iter().filter(|slice| slice["name"] == ADD_NAME).collect();
    assert_eq!((launches.len(), calls.len()), (4, 4));
    let end =
        host.iter().find(|it| it["name"].as_str().unwrap().starts_with("end of region")).unwrap();
    for (launch, call) in launches.iter().zip(calls) {
        assert!(launch["name"] == ADD_NAME && launch["args"]["iterations"] == 100, "{launch}");
        assert_has(launch["args"]["line"].as_str().unwrap(), &[ADD_LINE]);
        assert_eq!(track(call), "host thread 1");
        assert!(
            times(call)[0] <= times(launch)[0] && times(launch)[0] <= times(end)[1],
            "{launch}"
        );
    }
    let count =
        |slices: &[&Value], name| slices.iter().filter(|it| track(it).ends_with(name)).count();
    if has_queues() {
        assert_eq!([": queue 1", ": queue 200"].map(|name| count(&launches, name)), [2, 2]);
        let uploads = slices("upload");
        assert_eq!(
            [": main queue", ": queue 1", ": queue 200"].map(|it| count(&uploads, it)),
            [2; 3]
        );
        assert_eq!(slices("download")[0]["args"]["bytes"], 3200);
    } else {
        assert_eq!(count(&launches, "host thread 1"), 4);
    }
}

#[test]
fn the_file_is_whole_while_it_grows() {
    let path = format!("{}/trace.json", folder("growing"));
    isolated(&[("ACC_TRACE", &path)], || {
        (0..1000).for_each(|_| launch_on_host());
        assert!(events(&path).len() > 1000);
    });
    assert_eq!(events(&path).iter().filter(|event| event["cat"] == "launch").count(), 1000);
}

#[test]
fn ranks_and_other_processes_keep_their_own_files() {
    let folder = folder("ranks");
    let path = format!("{folder}/trace.json");
    let ranks = [("OMPI_COMM_WORLD_RANK", "0"), ("PMI_RANK", "11"), ("SLURM_PROCID", "2")];
    for rank in ranks {
        isolated(&[("ACC_TRACE", &path), ("SLURM_LOCALID", "0"), rank], launch_on_host);
    }
    let held = is_parent().then(|| {
        std::fs::write(&path, "ours").unwrap();
        std::fs::File::open(&path).inspect(|file| file.lock().unwrap()).unwrap()
    });
    let (_, stderr) = isolated(&[("ACC_TRACE", &path)], launch_on_host);
    drop(held);
    for (_, rank) in ranks {
        let events = events(&format!("{folder}/trace.{rank}.json"));
        assert_eq!(events[0]["args"]["name"], format!("acc, rank {rank}"));
    }
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "ours");
    assert!(events(stderr.trim().split_once("ours is ").unwrap().1).len() > 2);
}

#[test]
fn a_path_that_cannot_be_written_is_an_error() {
    let folder = folder("unwritable");
    for path in [format!("{folder}/missing/trace.json"), folder] {
        isolated(&[("ACC_TRACE", &path)], || {
            let error = acc::enter_data_copyin(vec![1]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Config);
            assert_has(&error.to_string(), &["ACC_TRACE", &path]);
        });
    }
}

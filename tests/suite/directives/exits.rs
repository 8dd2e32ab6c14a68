//! Every way out of a `data` directive copies back and unmaps.

use crate::oracle::outcome;
use crate::support::on_each_device;

fn increment(a: &mut [i32]) {
    acc::parallel_loop!(
        default(present),
        for x in a.iter_mut() {
            *x += 1;
        }
    )
    .unwrap();
}

macro_rules! bail {
    ($error:expr) => {
        return Err($error.into())
    };
}

macro_rules! ensure {
    ($condition:expr, $error:expr) => {
        if !$condition {
            bail!($error);
        }
    };
}

macro_rules! give_up {
    () => {
        bail!("given up")
    };
}

#[acc::directives]
fn leave(a: &mut [i32], b: &mut [i32], how: &str) -> Result<i32, Box<dyn std::error::Error>> {
    let mut result = 0;
    'outer: for _ in 0..1 {
        #[acc(data, copy(a))]
        for _ in 0..1 {
            result = 'block: {
                #[acc(data, copy(b))]
                {
                    increment(a);
                    increment(b);
                    // Neither of these is a way out, and the names that they hide are still copied back.
                    let (a, b) = (|| -> Option<i32> { Some("7".parse::<i32>().ok()? + 1) }, [1, 2]);
                    for x in b {
                        if x == 1 {
                            continue;
                        }
                        break;
                    }
                    match how {
                        "return" => return Ok(a().unwrap()),
                        "break" => break 'outer,
                        "continue" => continue 'outer,
                        "block" => break 'block 3,
                        "?" => how.parse::<i32>()?.abs(),
                        "? in a macro" => format!("{}", how.parse::<i32>()?).len() as i32,
                        "bail" => bail!("bailed"),
                        "hidden" => give_up!(),
                        _ => {
                            ensure!(how != "ensure", "not ensured");
                            4
                        }
                    }
                }
            };
        }
    }
    Ok(result)
}

#[test]
fn every_jump_ends_the_regions_that_it_leaves() {
    const DIGIT: Result<i32, &str> = Err("invalid digit found in string");
    let ways = [
        ("return", Ok(8)),
        ("break", Ok(0)),
        ("continue", Ok(0)),
        ("block", Ok(3)),
        ("?", DIGIT),
        ("? in a macro", DIGIT),
        ("bail", Err("bailed")),
        ("ensure", Err("not ensured")),
        ("the end", Ok(4)),
    ];
    on_each_device(|| {
        for (how, expected) in ways {
            let (mut a, mut b) = (vec![1, 2], vec![10]);
            let result = leave(&mut a, &mut b, how).map_err(|error| error.to_string());
            assert_eq!(result, expected.map_err(str::to_owned), "{how}");
            assert!(!acc::is_present(&a) && !acc::is_present(&b), "{how}");
            assert_eq!((a, b), (vec![2, 3], vec![11]), "{how}");
        }
    });
}

#[test]
fn a_jump_that_a_macro_hides_is_a_panic_and_not_a_lost_result() {
    on_each_device(|| {
        let (mut a, mut b) = (vec![1, 2], vec![10]);
        let message = outcome(|| leave(&mut a, &mut b, "hidden").is_ok()).unwrap_err();
        assert!(message.contains("nothing was copied back"), "{message}");
        assert!(!acc::is_present(&a) && !acc::is_present(&b));
    });
}

#[acc::directives]
fn until(limit: i32) -> Option<(bool, Vec<i32>)> {
    let mut a = vec![0; 3];
    #[acc(data, copy(a))]
    loop {
        increment(&mut a);
        #[acc(update, self(a[..1]))]
        let first = a.get(..1)?;
        if first[0] == limit {
            return Some((acc::is_present(&a), a));
        }
    }
}

#[test]
fn a_variable_can_be_returned_from_inside_its_region() {
    on_each_device(|| assert_eq!(until(3), Some((true, vec![3; 3]))));
}

#[test]
#[acc::directives]
fn a_panic_only_unmaps_and_a_fault_comes_at_the_end() {
    on_each_device(|| {
        let (mut a, shift) = (vec![0; 4], 1);
        let fault = outcome(|| {
            #[acc(data, copy(a))]
            #[acc(parallel_loop)]
            for i in 0..4 {
                a[i + shift] = 1;
            }
        });
        assert_eq!(fault.unwrap_err(), "index out of bounds: the len is 4 but the index is 4");
        let panic = outcome::<()>(|| {
            #[acc(data, copy(a))]
            {
                increment(&mut a);
                panic!("stop");
            }
        });
        assert_eq!(panic.unwrap_err(), "stop");
        assert!(!acc::is_present(&a));
    });
}

#[test]
#[acc::directives]
fn a_panic_at_the_end_names_the_line_of_the_directive() {
    let line = line!() + 4;
    let (_, stderr) = crate::support::isolated(&[("ACC_DEVICE_TYPE", "host")], || {
        let mut log = vec![0];
        let grown = outcome(|| {
            #[acc(data, copy(log))]
            log.push(1);
        });
        grown.unwrap_err();
    });
    assert!(stderr.contains(&format!("panicked at {}:{line}:", file!())), "{stderr}");
}

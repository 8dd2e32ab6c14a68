//! Functions of the user's that have the names by which `kernels!` goes.

use super::{expect, same};
use std::ops::Index;

#[derive(acc::DeepCopy)]
struct Stack {
    top: Vec<usize>,
    items: Vec<i32>,
}

#[acc::routine]
impl Stack {
    fn len(&self) -> usize {
        self.top[0]
    }

    fn grow(&mut self) {
        self.top[0] += 2;
    }
}

#[acc::routine]
impl Index<usize> for Stack {
    type Output = i32;

    fn index(&self, depth: usize) -> &i32 {
        &self.items[self.top[0] - 1 - depth]
    }
}

#[derive(acc::DeepCopy)]
struct Field(Vec<i32>);

#[acc::routine]
impl Field {
    fn len(&self) -> usize {
        self.0.len()
    }
}

fn stack() -> Stack {
    Stack { top: vec![1], items: (1..9).collect() }
}

#[test]
fn a_head_or_a_borrow_sees_the_devices_elements() {
    let decided = same!(kernels { let (mut s, mut sum) = (stack(), 0); } sum, [] {
        s.top[0] = 5;
        for i in 0..s.len() {
            sum += s.items[i];
        }
    });
    expect(&decided, &["reads the device's data"]);

    let decided = same!(kernels { let (mut s, mut f) = (stack(), Field(vec![0; 4])); } f.0, [] {
        for i in 0..f.len() {
            f.0[i] = s[0];
        }
        for _ in 0..3 {
            s.grow();
            let last = &s[0];
            for i in 0..4 {
                f.0[i] += *last;
            }
        }
    });
    expect(&decided, &["1", "`s", "reads the device's data"]);
}

/// The larger in size.
#[acc::routine]
fn max(a: i32, b: i32) -> i32 {
    if b.abs() > a.abs() { b } else { a }
}

#[acc::routine]
fn next(count: &mut i32) -> i32 {
    *count += 1;
    *count
}

#[test]
#[allow(clippy::redundant_closure_call)]
fn what_only_looks_like_a_maximum_is_no_reduction() {
    let decided = same!(kernels {
        let (mut a, mut m) = ((0..40).map(|i| 9 - i).collect::<Vec<i32>>(), (0, 0, 0));
    } (m, a), [] {
        for i in 0..40 {
            m.0 = max(m.0, a[i]);
        }
        for i in 0..40 {
            let min = |a: i32, b: i32| a + b;
            m.1 = min(m.1, a[i]);
        }
        for i in 0..40 {
            if next(&mut a[i]) > m.2 {
                m.2 = next(&mut a[i]);
            }
        }
    });
    expect(&decided, &["`max` is a routine", "`m.1`", "an effect of its own"]);
}

#[test]
fn a_declared_maximum_of_something_with_an_effect_is_refused() {
    let mut m = 0;
    let result = acc::parallel_loop!(reduction(max: m), for i in 0..4 {
        let mut count = i;
        if next(&mut count) > m {
            m = next(&mut count);
        }
    });
    assert!(result.unwrap_err().to_string().contains("an effect of its own"));
}

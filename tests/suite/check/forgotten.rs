//! A guard that never ends its region.

use super::planted;
use crate::support::isolated;
use acc::{ErrorKind, data_region, parallel_loop};

#[test]
fn a_forgotten_guard_is_found_out() {
    let (_, told) = isolated(&[], || {
        planted(ErrorKind::Stale, &["`a[0]`", "@data_region"], |is_fixed| {
            let (a, mut sum) = (vec![1; 3].leak(), 0);
            let region = data_region(|r| r.copyin(&*a))?;
            if is_fixed {
                drop(region)
            } else {
                std::mem::forget(region)
            }
            data_region(|r| r.copy(&mut sum))?.end()?;
            a[0] = 2;
            parallel_loop!(reduction(+: sum), for i in 0..3 { sum += a[i]; })?;
            assert_eq!(sum, 4);
            Ok(())
        });
    });
    assert_eq!(told.matches("never ended").count(), 1, "{told}");
    assert!(told.contains("forgotten.rs:12 never ended"), "{told}");
}

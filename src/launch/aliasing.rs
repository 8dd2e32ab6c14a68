//! Refuses a launch whose variables turn out to be the same data, which a user's `Deref` can hide.

use super::launcher::Launcher;
use crate::data::{DeepCopy, Raw};
use crate::error::{Error, ErrorKind};

impl Launcher {
    /// Refuses the loop if its other variable has a part of the one that it reduces into.
    #[inline]
    pub fn keep_apart<A: DeepCopy + ?Sized, B: DeepCopy + ?Sized>(
        &mut self,
        names: &[&str; 2],
        reduced: &A,
        other: &B,
    ) {
        // SAFETY: both are borrowed.
        if unsafe { Raw::new(other).reaches(Raw::new(reduced)) } {
            self.refuse_twins(names);
        }
    }

    #[cold]
    fn refuse_twins(&mut self, [reduced, other]: &[&str; 2]) {
        let what = format!("the reduction variable `{reduced}` and `{other}` are the same data");
        let help = format!("use it only as `{reduced}`, and not through a `Deref` too");
        self.take(Err(Error::new(ErrorKind::Unsupported, what).help(help)));
    }
}

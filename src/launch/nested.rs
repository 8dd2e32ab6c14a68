//! What a construct's nested loops ask of its launch.

use crate::error::{Error, ErrorKind, Result};
use crate::kernel::ir::{Kernel, Op};
use crate::kernel::scalar::Value;

/// The numbers of gangs, of workers and of lanes: the construct's own, or else its nested loops'.
#[inline(always)]
pub(super) fn sizes(
    mut sizes: [Option<u64>; 3],
    kernel: &Kernel,
    params: &[Value],
) -> Result<[Option<u64>; 3]> {
    for request in &kernel.options.requests {
        let value = match request.size {
            Op::Param(param) => params[param],
            Op::Copy(operand) if let Some(value) = operand.constant() => value,
            _ => continue,
        };
        let Some(size) = u64::try_from(value.as_i128()).ok().filter(|&size| size > 0) else {
            let what = format!("the size in `{}(..)` is {}", request.level, value.as_i128());
            let error = Error::new(ErrorKind::Config, what).at(request.line);
            return Err(error.help("give 1 or more, or leave the size out"));
        };
        sizes[request.level as usize].get_or_insert(size);
    }
    Ok(sizes)
}

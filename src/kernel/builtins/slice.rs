//! The methods of slices, which arrays and `Vec`s have too.

#[acc_offload_macros::builtins(impl<T> [T])]
trait Slice<T> {
    #[length]
    fn len(&self) -> usize {
        let slice = cx.target(&this)?;
        Ok(cx.len(&slice)?.into())
    }
}

#[acc::routine]
fn on(x: u32, f: impl Fn(u32) -> u32) -> u32 {
    f(x)
}

#[acc::routine]
fn nine(x: u32) -> u32 {
    on(x, |x| on(x, |x| on(x, |x| on(x, |x| on(x, |x| on(x, |x| on(x, |x| on(x, |x| on(x, |x| x)))))))))
}

fn main() {
    nine(0);
}

#[acc::directives]
fn main() {
    let mut a = vec![0; 4];
    #[acc(parallel)]
    for i in 0..4 { a[i] = 1 }
    #[acc(vector)]
    for i in 0..4 { a[i] = 1 }
    #[acc(parallel_loop)]
    while a[0] < 1 {}
    #[acc(data)]
    {}
    #[acc(data, copy(a), collapse(2))]
    {}
    #[acc(data, create(zero: a))]
    {}
    #[acc(data, deviceptr(a))]
    {}
    #[acc(serial)]
    let _first = a[0];
    #[acc(data, copy(a))]
    #[acc(parallel_loop)]
    for i in 0..4 { if a[i] > 0 { return } }
    #[acc(parallel_loop)]
    a.iter_mut().for_each(|x| *x = 1);
}

fn main() {
    let (a, mut b) = ([1; 4], [0; 4]);
    let _ = acc::parallel_loop!(tile(2, 2), for i in 0..4 { b[i] = a[i]; });
    let _ = acc::parallel_loop!(tile(), for i in 0..4 { b[i] = a[i]; });

    let _ = acc::parallel_loop!(for i in 0..4 { #[acc(vector, cache(a))] { b[i] = a[i]; } });
    let _ = acc::parallel_loop!(name(step), for i in 0..4 { b[i] = a[i]; });
}

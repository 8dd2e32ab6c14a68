#[acc::routine]
fn sequential(x: &mut [f64]) {
    #[acc(vector)]
    for k in 0..4 { x[k] = 0.0 }
}

#[acc::routine(vector)]
fn too_inner(x: &mut [f64]) {
    #[acc(worker)]
    for k in 0..4 { x[k] = 0.0 }
}

#[acc::routine(gang, vector)]
fn two_levels() {}

fn main() {
    let mut x = [[0.0; 4]; 4];
    let _ = acc::parallel_loop!(gang, for _ in 0..1 {
        #[acc(vector)]
        for j in 0..4 { #[acc(worker)] for k in 0..4 { x[j][k] = 1.0 } }
    });
    let _ = acc::parallel_loop!(gang, vector, for j in 0..4 { #[acc(vector)] for k in 0..4 { x[j][k] = 1.0 } });
    let _ = acc::parallel_loop!(gang, for j in 0..4 { #[acc(gang)] for k in 0..4 { x[j][k] = 1.0 } });
    let _ = acc::parallel_loop!(#[acc(gang)] for j in 0..4 { x[j][0] = 1.0 });
    let _ = acc::parallel_loop!(for j in 0..4 { #[acc(vector)] while x[j][0] < 1.0 { x[j][0] += 1.0 } });
    let _ = acc::parallel_loop!(for j in 0..4 { #[acc(vector, copy(x))] for k in 0..4 { x[j][k] = 1.0 } });
    let _ = acc::parallel_loop!(for _ in 0..1 {
        #[acc(vector, collapse(2))]
        for j in 0..4 { x[j][0] = 0.0; for k in 0..4 { x[j][k] = 1.0 } }
    });
    let _ = acc::parallel_loop!(for _ in 0..1 {
        #[acc(vector, collapse(2))]
        for j in 0..4 { for k in 0..j { x[j][k] = 1.0 } }
    });
    sequential(&mut x[0]);
    too_inner(&mut x[0]);
    two_levels();
}

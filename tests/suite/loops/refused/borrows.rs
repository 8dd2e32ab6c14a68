fn main() -> acc::Result<()> {
    let (frozen, mut shared) = (vec![0.0; 4], vec![0.0; 4]);
    let alias = &shared;
    acc::parallel_loop!(for i in 0..4 { shared[i] = alias[3 - i] })?;
    let view = &frozen[..];
    acc::parallel_loop!(for i in 0..4 { view[i] = 1.0 })
}

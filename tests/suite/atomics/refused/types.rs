fn main() {
    let (mut bytes, mut letters) = ([0_u8; 4], ['a'; 4]);
    _ = acc::parallel_loop!(for _ in 0..4 { #[acc(atomic)] { bytes[0] += 1; } });
    _ = acc::parallel_loop!(for _ in 0..4 { #[acc(atomic)] { letters[0] = 'b'; } });
}

#[derive(acc::DeepCopy)]
struct Named {
    mass: f64,
    label: String,
}

#[derive(acc::DeepCopy)]
enum Tree {
    Leaf(f64),
    Branch { children: Vec<Tree> },
}

#[derive(acc::DeepCopy)]
struct Policies {
    #[acc(copyout)]
    unknown: Vec<f64>,
    #[acc(copyin, skip)]
    both: Vec<f64>,
}

#[derive(acc::DeepCopy)]
#[acc(copyin)]
struct Misplaced(Vec<f64>);

#[derive(acc::DeepCopy)]
#[repr(C, packed)]
struct Packed(u8, f64);

#[derive(acc::DeepCopy)]
union Bits {
    int: u32,
    float: f32,
}

fn main() {}

//! The syntax tree of a loop or a routine, which the macros write as a JSON string.
//!
//! One string literal costs rustc next to nothing, where the same tree as constant data would be
//! type-checked node by node. Names and labels are resolved and macros expanded; whatever depends
//! on types is a [`Slot`].

use super::ir::options::Options;
use dashmap::DashMap;
use serde::Deserialize;
use std::sync::LazyLock;

/// A position in the unit's facts.
pub(crate) type Slot = usize;
/// One binding. No two in a unit share a number, whatever their names.
pub(crate) type Local = usize;
/// One loop or labelled block. In a parallel loop, 0 is the iteration itself.
pub(crate) type Target = usize;

#[derive(Debug, Deserialize)]
pub(crate) struct Syntax {
    /// A routine's parameters, or the pattern of each collapsed loop.
    pub(crate) params: Vec<Pat>,
    pub(crate) body: Expr,
    pub(crate) locals: usize,
    #[serde(default)]
    pub(crate) captures: Vec<Capture>,
    /// How the user wrote each range or slice in the loop heads.
    #[serde(default)]
    pub(crate) sources: Vec<String>,
    /// The innermost level that a construct names.
    #[serde(default)]
    pub(crate) level: Option<Level>,
    #[serde(default)]
    pub(crate) options: Options,
}

/// A place outside a parallel loop that its body uses.
#[derive(Debug, Deserialize)]
pub(crate) struct Capture {
    pub(crate) name: String,
    /// Whether the host code indexes it through raw pointers, and so borrows single elements only.
    pub(crate) raw: bool,
    /// Paths to fields of it that are reduction variables.
    pub(crate) reduced: Vec<Vec<String>>,
    /// Paths to fields of it that are private.
    #[serde(default)]
    pub(crate) private: Vec<Vec<String>>,
    /// Paths to fields of it that a collapsed head reads, which the body must not change.
    #[serde(default)]
    pub(crate) fixed: Vec<Vec<String>>,
}

impl Syntax {
    pub(crate) fn parse(text: &'static str) -> &'static Self {
        static PARSED: LazyLock<DashMap<&'static str, &'static Syntax>> =
            LazyLock::new(DashMap::new);
        *PARSED.entry(text).or_insert_with(|| {
            let syntax: Self = json5::from_str(text).expect("acc and its macros have one version");
            Box::leak(Box::new(syntax))
        })
    }
}

/// An expression, after the line that a panic in it would name.
#[derive(Debug, Deserialize)]
pub(crate) struct Expr(pub(crate) u32, pub(crate) Box<ExprKind>);

#[derive(Debug, Deserialize)]
pub(crate) enum ExprKind {
    Number(Number, Type),
    Bool(bool),
    Char(char),
    Text(String),
    Local(Local),
    Capture(usize),
    /// A constant, a static or a unit variant, unless it turns out to be this capture.
    Item(Slot, Option<usize>),
    /// A function used as a value.
    Function(Slot),
    Accumulator(Total),
    /// One term or factor of a `+` or `*` reduction.
    Accumulate(Total, BinOp, Expr),
    /// The length of the array that a reduction is into.
    ReducedLen(usize),
    /// An update that names its element more than once.
    SameElement(Expr),
    /// Starts a new private copy of a capture, and whether it is `firstprivate`.
    Restart(usize, bool),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Expr, Slot),
    /// A struct or a variant: its type, its name, its fields and any `..base`.
    Construct(Slot, String, Vec<(String, Expr)>, Option<Expr>),
    /// The ends, and whether it is `..=`.
    Range(Option<Expr>, Option<Expr>, bool),
    Field(Expr, String),
    /// The slots, if any, are those of `index` and `index_mut`.
    Index(Expr, Expr, Option<[Slot; 2]>),
    Deref(Expr),
    Borrow(bool, Expr),
    Neg(Expr, Option<Slot>),
    Not(Expr, Option<Slot>),
    Binary(BinOp, Expr, Expr, Option<Slot>),
    And(Expr, Expr),
    Or(Expr, Expr),
    Assign(Expr, Expr),
    Compound(BinOp, Expr, Expr, Option<Slot>),
    /// A place; the operand of a write or an update; and for an update, a closure from the old value
    /// and the operand to the new. An update's value is the pair of the old and the new.
    Atomic(Expr, Option<Expr>, Option<Expr>),
    /// A place that the host can load and store atomically, if it is a number.
    Relaxed(Expr),
    /// The receiver of `swap`, whose two elements the host treats likewise.
    Swapped(Expr),
    Cast(Expr, Type),
    /// A value that is given a type with this many leading `&`.
    Coerce(Expr, usize),
    /// A borrow that is given the type in the slot.
    CoerceTo(Expr, Slot),
    Block(Vec<Stmt>, Option<Expr>),
    Labelled(Target, Expr),
    If(Expr, Expr, Option<Expr>),
    /// A `let` in a condition.
    Let(Pat, Expr),
    Match(Expr, Vec<Arm>),
    Loop(Target, Expr),
    While(Target, Expr, Expr),
    For(Target, Pat, Expr, Expr),
    /// A `for` loop whose trips may run at once.
    Nested(Nested),
    Break(Target, Option<Expr>),
    Continue(Target),
    Return(Option<Expr>),
    Try(Expr, Slot),
    Closure(Closure),
    Call(Slot, Vec<Expr>),
    Method(Slot, Expr, Vec<Expr>),
    /// A call of a closure, or of a function that a variable holds.
    Invoke(Expr, Vec<Expr>),
    Cache(Vec<Cached>),
    Panic(Format),
    /// Whether it goes to standard error.
    Print(Format, bool),
}

/// A level of parallelism. An outer one is less than an inner one.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Gang,
    Worker,
    Vector,
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["gang", "worker", "vector"][*self as usize])
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Nested {
    /// Outermost first.
    pub(crate) levels: Vec<Level>,
    /// Whether it is `auto`.
    pub(crate) optional: bool,
    pub(crate) independent: bool,
    /// The numbers of gangs, of workers and of lanes that it asks for.
    pub(crate) sizes: [Option<Expr>; 3],
    /// The pattern and the items of each collapsed loop.
    pub(crate) heads: Vec<(Pat, Expr)>,
    /// The innermost of those loops.
    pub(crate) target: Target,
    pub(crate) body: Expr,
    /// The number by which the body knows the first of `reductions`. Lower ones are outer loops'.
    pub(crate) first_total: usize,
    pub(crate) reductions: Vec<NestedReduction>,
    /// The variables from outside it that it mentions, with their names.
    pub(crate) outer: Vec<(Local, String)>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct NestedReduction {
    pub(crate) name: String,
    pub(crate) variable: Expr,
    /// How many indices its updates have.
    pub(crate) depth: usize,
    /// As the clause spells it.
    pub(crate) op: String,
    /// Whether some update does not panic on overflow.
    pub(crate) wraps: bool,
    /// That of its first update.
    pub(crate) line: u32,
}

/// One place in a `cache` clause: as it was written, the variable that it starts from, and the rest.
#[derive(Debug, Deserialize)]
pub(crate) struct Cached(pub(crate) String, pub(crate) Expr, pub(crate) Vec<Step>);

#[derive(Debug, Deserialize)]
pub(crate) enum Step {
    /// An index or a range. The next step applies to each element that it names.
    Index(Expr),
    Field(String),
}
/// A worker's copy of a reduction variable, or of the element at these indices.
#[derive(Debug, Deserialize)]
pub(crate) struct Total(pub(crate) usize, pub(crate) Vec<Expr>);

/// A number literal in decimal, with its sign.
#[derive(Debug, Deserialize)]
pub(crate) struct Number(pub(crate) String);

/// The type of a number.
#[derive(Debug, Deserialize)]
pub(crate) enum Type {
    /// A literal's suffix.
    Suffix(String),
    Inferred(Slot),
    /// An integer literal directly under a cast to this type.
    IntegerCastTo(Slot),
    /// A float literal directly under a cast to this type.
    FloatCastTo(Slot),
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub(crate) enum BinOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Debug, Deserialize)]
pub(crate) enum Stmt {
    /// A pattern, a value and an `else`.
    Let(Pat, Expr, Option<Expr>),
    /// Variables that get their values later.
    Declare(Vec<Local>),
    Expr(Expr),
}

/// A pattern, a guard and a body.
#[derive(Debug, Deserialize)]
pub(crate) struct Arm(pub(crate) Pat, pub(crate) Option<Expr>, pub(crate) Expr);

#[derive(Debug, Deserialize)]
pub(crate) struct Closure {
    /// Each with the number of leading `&` in its declared type.
    pub(crate) params: Vec<(Pat, usize)>,
    pub(crate) body: Expr,
    /// The variables that a `move` closure takes.
    pub(crate) moved: Vec<Local>,
    /// The variables that any other closure uses, and that may get a new value while it lives.
    /// One that it may consume, and does not plainly write, comes with the methods called on it.
    pub(crate) changing: Vec<(Local, Option<Vec<Slot>>)>,
}

/// The formatter, and its arguments with whether each is shown with `Debug` alone.
#[derive(Debug, Deserialize)]
pub(crate) struct Format(pub(crate) Slot, pub(crate) Vec<(Expr, bool)>);

#[derive(Clone, Debug, Deserialize)]
pub(crate) enum Pat {
    Wild,
    Bind(Local, Binding, Option<Box<Pat>>),
    Equal(Bound),
    /// The ends, and whether it is `..=`.
    Range(Option<Bound>, Option<Bound>, bool),
    Ref(Box<Pat>),
    /// A tuple, or a named tuple struct or variant: the fields before any `..`, and those after.
    Tuple(Option<String>, Vec<Pat>, Vec<Pat>),
    Struct(String, Vec<(String, Pat)>),
    /// A name that must be a unit variant's, or a unit struct's.
    Unit(String),
    /// The elements before any `..`, the `..` with its binding, and the elements after.
    Slice(Vec<Pat>, Option<Box<Pat>>, Vec<Pat>),
    Or(Vec<Pat>),
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub(crate) enum Binding {
    Plain,
    Mut,
    Ref,
    RefMut,
}

/// A value in a pattern. A literal takes the type of what it is compared with.
#[derive(Clone, Debug, Deserialize)]
pub(crate) enum Bound {
    Literal(String),
    Item(Slot),
}

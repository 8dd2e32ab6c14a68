//! The clauses of a compute construct.

use super::places::Place;
use crate::tokens::refuse;
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, LitInt, Token};

const KNOWN: &str = "`gang`, `vector`, `num_gangs`, `vector_length`, `collapse`, `reduction`, `copy`, `copyin`, `copyout`, \
                     `create`, `present`, `no_create`, `default` and `if`";

/// OpenACC's clauses that acc does not have.
const ABSENT: [&str; 14] = [
    "worker",
    "num_workers",
    "seq",
    "auto",
    "independent",
    "tile",
    "cache",
    "private",
    "firstprivate",
    "async",
    "wait",
    "fast_math",
    "name",
    "deviceptr",
];

#[derive(Default)]
pub(super) struct Clauses {
    /// The clauses that may appear once, as they did.
    seen: Vec<String>,
    pub(super) gangs: Option<Expr>,
    pub(super) vector_length: Option<Expr>,
    pub(super) collapse: Option<(usize, LitInt)>,
    pub(super) condition: Option<Expr>,
    pub(super) default: Option<Default>,
    pub(super) data: Vec<Data>,
    pub(super) reductions: Vec<Reduction>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Default {
    Present,
    None,
}

/// One variable of a data clause.
pub(super) struct Data {
    /// The variant of `acc`'s `Clause`.
    pub(super) clause: &'static str,
    pub(super) value: Expr,
}

impl Data {
    pub(super) fn copies_back(&self) -> bool {
        matches!(self.clause, "Copy" | "CopyOut")
    }
}

/// One variable of a `reduction` clause.
pub(super) struct Reduction {
    /// As OpenACC spells it.
    pub(super) op: String,
    pub(super) value: Expr,
    pub(super) place: Place,
}

pub(super) fn starts_clause(input: ParseStream<'_>) -> bool {
    let is_loop = input.peek(Token![for])
        || input.peek(Token![while])
        || input.peek(Token![loop])
        || input.peek(Token![let]);
    input.peek(Ident::peek_any) && !is_loop
}

impl Clauses {
    pub(super) fn parse_one(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let name = Ident::parse_any(input)?;
        let arguments = if input.peek(syn::token::Paren) {
            let inner;
            syn::parenthesized!(inner in input);
            Some(inner.parse::<TokenStream>()?)
        } else {
            None
        };
        let word = name.to_string();
        let needed = |example: &str| {
            let given = arguments.clone().filter(|arguments| !arguments.is_empty());
            given.ok_or_else(|| {
                refuse(
                    &name,
                    format!("`{word}` needs an argument"),
                    format!("write `{word}({example})`"),
                )
            })
        };
        let data = [
            ("copy", "Copy"),
            ("copyin", "CopyIn"),
            ("copyout", "CopyOut"),
            ("create", "Create"),
            ("present", "Present"),
            ("no_create", "NoCreate"),
        ];
        if let Some(&(_, clause)) = data.iter().find(|(spelling, _)| word == *spelling) {
            for value in variables(needed("a, b[lo..hi]")?)? {
                self.data.push(Data { clause, value });
            }
            return Ok(());
        }
        match word.as_str() {
            "reduction" => return self.reduction(needed("+: sum")?),
            "gang" if arguments.is_some() => {
                return Err(refuse(
                    &name,
                    "`gang` takes no argument",
                    "write `gang, num_gangs(n)`",
                ));
            }
            "gang" => {}
            "vector" if arguments.is_none() => {}
            "vector" | "vector_length" => {
                if self.vector_length.replace(syn::parse2(needed("128")?)?).is_some() {
                    return Err(refuse(
                        &name,
                        "the vector length is given twice",
                        "keep one of `vector(n)` and `vector_length(n)`",
                    ));
                }
            }
            "num_gangs" => self.gangs = Some(syn::parse2(needed("1024")?)?),
            "if" => self.condition = Some(syn::parse2(needed("n > 1000")?)?),
            "collapse" => {
                let tokens = needed("2")?;
                let literal = syn::parse2::<LitInt>(tokens.clone()).ok();
                let depth = literal
                    .as_ref()
                    .and_then(|depth| depth.base10_parse().ok())
                    .filter(|&depth| depth > 0);
                let wrong = || {
                    refuse(
                        tokens,
                        "`collapse` needs a literal number of loops, 1 or more",
                        "write `collapse(2)`",
                    )
                };
                self.collapse = Some(depth.zip(literal).ok_or_else(wrong)?);
            }
            "default" => {
                let tokens = needed("present")?;
                self.default = Some(match tokens.to_string().as_str() {
                    "present" => Default::Present,
                    "none" => Default::None,
                    _ => {
                        return Err(refuse(
                            tokens,
                            "unknown default",
                            "write `default(present)` or `default(none)`",
                        ));
                    }
                });
            }
            _ if ABSENT.contains(&&*word) => {
                return Err(refuse(
                    &name,
                    format!("acc does not support `{word}`"),
                    format!("the clauses are {KNOWN}"),
                ));
            }
            _ => {
                return Err(refuse(
                    &name,
                    format!("unknown clause `{word}`"),
                    format!("the clauses are {KNOWN}"),
                ));
            }
        }
        if self.seen.contains(&word) {
            return Err(refuse(&name, format!("`{word}` is given twice"), "keep one"));
        }
        self.seen.push(word);
        Ok(())
    }

    fn reduction(&mut self, tokens: TokenStream) -> syn::Result<()> {
        const OPS: [&str; 9] = ["+", "*", "max", "min", "&", "|", "^", "&&", "||"];
        let mut rest = tokens.clone().into_iter();
        let op: TokenStream = rest
            .by_ref()
            .take_while(|token| !matches!(token, TokenTree::Punct(p) if p.as_char() == ':'))
            .collect();
        let (spelling, rest) = (op.to_string().replace(' ', ""), rest.collect::<TokenStream>());
        if rest.is_empty() {
            return Err(refuse(
                tokens,
                "a reduction needs an operator and a variable",
                "write `reduction(+: sum)`",
            ));
        }
        if !OPS.contains(&&*spelling) {
            let help = format!("the operators are `{}`; subtract under `+`", OPS.join("` `"));
            return Err(refuse(
                if op.is_empty() { tokens } else { op },
                format!("unknown reduction operator `{spelling}`"),
                help,
            ));
        }
        for value in variables(rest)? {
            let help = "reduce into a variable, and store that after the loop";
            let place = Place::of(&value)
                .ok_or_else(|| refuse(&value, "a reduction needs a variable or a field", help))?;
            if self.reductions.iter().any(|other| other.place.overlaps(&place)) {
                return Err(refuse(&value, format!("`{place}` is in two reductions"), "keep one"));
            }
            self.reductions.push(Reduction { op: spelling.clone(), value, place });
        }
        Ok(())
    }
}

/// A list of places. A `&` or `&mut` before one says nothing more, and is dropped.
fn variables(tokens: TokenStream) -> syn::Result<Vec<Expr>> {
    let values = (|input: ParseStream<'_>| {
        Punctuated::<Expr, Token![,]>::parse_terminated_with(input, Expr::parse)
    })
    .parse2(tokens)?;
    let place = |mut value: Expr| {
        crate::body::ungroup(&mut value);
        let value = if let Expr::Reference(borrow) = value { *borrow.expr } else { value };
        match super::places::root(&value) {
            Expr::Path(_) => Ok(value),
            _ => Err(refuse(
                &value,
                "a clause needs a variable, a field or a sub-slice",
                "bind this with `let` first",
            )),
        }
    };
    values.into_iter().map(place).collect()
}

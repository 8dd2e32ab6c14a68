//! From tokens to [`Clauses`].

use super::lists::{expressions, one, sizes, variables};
use super::{Clauses, Construct, Data, Default, Level, Mode, Update};
use crate::tokens::refuse;
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, LitInt, Token};

const DATA: [(&str, &str); 6] = [
    ("copy", "Copy"),
    ("copyin", "CopyIn"),
    ("copyout", "CopyOut"),
    ("create", "Create"),
    ("present", "Present"),
    ("no_create", "NoCreate"),
];

/// One clause as written.
struct Written {
    name: Ident,
    arguments: Option<TokenStream>,
}

impl Written {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let name = Ident::parse_any(input)?;
        let arguments = if input.peek(syn::token::Paren) {
            let inner;
            syn::parenthesized!(inner in input);
            Some(inner.parse()?)
        } else {
            None
        };
        Ok(Self { name, arguments })
    }

    fn needed(&self, example: &str) -> syn::Result<TokenStream> {
        let Self { name, arguments } = self;
        arguments.clone().filter(|arguments| !arguments.is_empty()).ok_or_else(|| {
            refuse(
                name,
                format!("`{name}` needs an argument"),
                format!("write `{name}({example})`"),
            )
        })
    }

    fn bare(&self) -> syn::Result<()> {
        let Self { name, arguments } = self;
        arguments.as_ref().map_or(Ok(()), |_| {
            Err(refuse(name, format!("`{name}` takes no argument"), format!("write `{name}`")))
        })
    }
}

impl Clauses {
    /// A whole list.
    pub(crate) fn parse(tokens: TokenStream, construct: Construct) -> syn::Result<Self> {
        let all = |input: ParseStream<'_>| {
            let clauses = Self::parse_leading(input, construct)?;
            match input.is_empty() {
                true => Ok(clauses),
                false => Err(input.error("expected a clause")),
            }
        };
        all.parse2(tokens)
    }

    /// The clauses ahead of a macro's code, each with its comma.
    pub(crate) fn parse_leading(input: ParseStream<'_>, construct: Construct) -> syn::Result<Self> {
        let mut clauses = Self::default();
        while starts_clause(input) {
            let clause = Written::parse(input)?;
            construct.admit(&clause.name)?;
            clauses.add(&clause)?;
            clauses.words.push(clause.name);
            if !input.is_empty() {
                input.parse::<Token![,]>().map_err(|error| {
                    syn::Error::new(
                        error.span(),
                        "expected `,`\nhelp: put a comma after each clause",
                    )
                })?;
            }
        }
        clauses.levels.sort();
        clauses.check_seq()?;
        clauses.check_privates()?;
        Ok(clauses)
    }

    fn add(&mut self, clause: &Written) -> syn::Result<()> {
        let word = clause.name.to_string();
        let places = || variables(clause.needed("a, b[lo..hi]")?);
        if let Some(&(_, clause)) = DATA.iter().find(|(spelling, _)| word == *spelling) {
            self.data.extend(places()?.into_iter().map(|value| Data { clause, value }));
            return Ok(());
        }
        match word.as_str() {
            "reduction" => self.reduction(clause.needed("+: sum")?)?,
            "private" => self.private.extend(variables(clause.needed("scratch")?)?),
            "firstprivate" => self.firstprivate.extend(variables(clause.needed("scratch")?)?),
            "cache" => self.cache.extend(places()?),
            "self" | "host" | "device" => {
                let to_device = word == "device";
                self.updates.extend(places()?.into_iter().map(|value| Update { to_device, value }));
            }
            _ if self.word(&word).is_some() => {
                return Err(refuse(&clause.name, format!("`{word}` is given twice"), "keep one"));
            }
            _ => self.add_single(&word, clause)?,
        }
        Ok(())
    }

    /// A clause that may appear once.
    fn add_single(&mut self, word: &str, clause: &Written) -> syn::Result<()> {
        match word {
            "gang" => self.level(Level::Gang, clause)?,
            "worker" => self.level(Level::Worker, clause)?,
            "vector" => self.level(Level::Vector, clause)?,
            "num_gangs" => self.size(Level::Gang, clause)?,
            "num_workers" => self.size(Level::Worker, clause)?,
            "vector_length" => self.size(Level::Vector, clause)?,
            "seq" => self.mode(Mode::Seq, clause)?,
            "auto" => self.mode(Mode::Auto, clause)?,
            "independent" => self.mode(Mode::Independent, clause)?,
            "collapse" => self.deepen(depth(clause.needed("2")?)?),
            "tile" => {
                self.tile = sizes(clause.needed("32, 8")?)?;
                let depth = self.tile.len();
                self.deepen((depth, syn::LitInt::new(&depth.to_string(), clause.name.span())));
            }
            "default" => self.default = Some(default(clause.needed("present")?)?),
            "if" => self.condition = Some(one(clause.needed("n > 1000")?)?),
            "async" if clause.arguments.is_none() => self.queue = Some(None),
            "async" => self.queue = Some(Some(one(clause.needed("1")?)?)),
            "wait" => {
                self.waits_first = self.queue.is_none();
                self.wait = Some(match clause.arguments {
                    None => Vec::new(),
                    Some(_) => expressions(clause.needed("1, 2")?)?,
                });
            }
            "fast_math" => self.fast_math = clause.bare().map(|()| true)?,
            "if_present" => self.if_present = clause.bare().map(|()| true)?,
            "name" => {
                let tokens = clause.needed("\"jacobi\"")?;
                self.name = Some(syn::parse2(tokens.clone()).map_err(|_| {
                    refuse(tokens, "`name` needs a string literal", "write `name(\"jacobi\")`")
                })?);
            }
            _ => unreachable!("the construct has admitted `{word}`"),
        }
        Ok(())
    }

    /// `tile` collapses a loop for each size, unless `collapse` joins more.
    fn deepen(&mut self, depth: (usize, syn::LitInt)) {
        self.collapse = self.collapse.take().filter(|known| known.0 > depth.0).or(Some(depth));
    }

    fn level(&mut self, level: Level, clause: &Written) -> syn::Result<()> {
        self.levels.push(level);
        clause.arguments.as_ref().map_or(Ok(()), |_| self.size(level, clause))
    }

    fn size(&mut self, level: Level, clause: &Written) -> syn::Result<()> {
        let (size, what, short, long): (&mut Option<Expr>, _, _, _) = match level {
            Level::Gang => (&mut self.gangs, "number of gangs", "gang", "num_gangs"),
            Level::Worker => (&mut self.workers, "number of workers", "worker", "num_workers"),
            Level::Vector => (&mut self.vector_length, "vector length", "vector", "vector_length"),
        };
        if size.replace(one(clause.needed("128")?)?).is_some() {
            let help = format!("keep one of `{short}(n)` and `{long}(n)`");
            return Err(refuse(&clause.name, format!("the {what} is given twice"), help));
        }
        Ok(())
    }

    fn mode(&mut self, mode: Mode, clause: &Written) -> syn::Result<()> {
        if self.mode.replace(mode).is_some() {
            let what = "`seq`, `auto` and `independent` exclude each other";
            return Err(refuse(&clause.name, what, "keep one"));
        }
        clause.bare()
    }

    fn check_seq(&self) -> syn::Result<()> {
        let level = ["gang", "worker", "vector"].into_iter().find_map(|level| self.word(level));
        match level.filter(|_| self.mode == Some(Mode::Seq)) {
            Some(level) => {
                Err(refuse(level, format!("a `seq` loop cannot be a `{level}` loop"), "keep one"))
            }
            None => Ok(()),
        }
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
        variables(rest)?.iter().try_for_each(|value| self.add_reduction(&spelling, value))
    }
}

fn starts_clause(input: ParseStream<'_>) -> bool {
    let is_code = input.peek(Token![for])
        || input.peek(Token![while])
        || input.peek(Token![loop])
        || input.peek(Token![let]);
    input.peek(Ident::peek_any) && !is_code
}

fn depth(tokens: TokenStream) -> syn::Result<(usize, LitInt)> {
    let literal = syn::parse2::<LitInt>(tokens.clone()).ok();
    let depth = literal.as_ref().and_then(|depth| depth.base10_parse().ok());
    depth.filter(|&depth| depth > 0).zip(literal).ok_or_else(|| {
        refuse(
            tokens,
            "`collapse` needs a literal number of loops, 1 or more",
            "write `collapse(2)`",
        )
    })
}

fn default(tokens: TokenStream) -> syn::Result<Default> {
    match tokens.to_string().as_str() {
        "present" => Ok(Default::Present),
        "none" => Ok(Default::None),
        _ => Err(refuse(tokens, "unknown default", "write `default(present)` or `default(none)`")),
    }
}

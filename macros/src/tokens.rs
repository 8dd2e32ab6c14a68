//! Small questions about tokens, and small pieces of generated code, that every macro needs.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, Error, Expr, Ident, Member, Path, ReturnType, Signature, Stmt};

/// An error that says what is wrong with these tokens, and what to write instead.
pub(crate) fn refuse(tokens: impl ToTokens, what: impl AsRef<str>, help: impl AsRef<str>) -> Error {
    Error::new_spanned(tokens, format!("{}\nhelp: {}", what.as_ref(), help.as_ref()))
}

/// Keeps the first error of a pass, whose visitor methods cannot return one.
#[derive(Default)]
pub(crate) struct FirstError(Option<Error>);

impl FirstError {
    pub(crate) fn note(&mut self, error: Error) {
        self.0.get_or_insert(error);
    }

    pub(crate) fn finish(self) -> syn::Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

/// A span that errors show at the user's tokens, and whose variables the user cannot name.
pub(crate) fn generated(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

/// Whether any of the tokens is the word.
pub(crate) fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => false,
    })
}

/// One of a numbered family of generated variables.
pub(crate) fn numbered(family: &str, number: usize) -> Ident {
    Ident::new(&format!("__acc_{family}{number}"), Span::mixed_site())
}

/// The number of an expression that [`numbered`] made.
pub(crate) fn number_of(family: &str, expr: &Expr) -> Option<usize> {
    plain_name(expr)?.to_string().strip_prefix("__acc_")?.strip_prefix(family)?.parse().ok()
}

pub(crate) fn block_expr(block: Block) -> Expr {
    Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })
}

pub(crate) fn variable(ident: Ident) -> Expr {
    Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path: ident.into() })
}

/// The identifier, if that is all the expression is.
pub(crate) fn plain_name(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

pub(crate) fn last_name(path: &Path) -> String {
    path.segments.last().map_or_else(String::new, |segment| segment.ident.unraw().to_string())
}

pub(crate) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// Whether `name` is one of the words in `names`.
pub(crate) fn is_among(name: impl ToString, names: &str) -> bool {
    let name = name.to_string();
    names.split_whitespace().any(|known| known == name)
}

pub(crate) fn result_type(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => quote!(#ty),
    }
}

/// The value of a block that has nothing else.
pub(crate) fn only_value(block: &mut Block) -> Option<&mut Expr> {
    if let [Stmt::Expr(value, None)] = &mut block.stmts[..] { Some(value) } else { None }
}

pub(crate) fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

pub(crate) fn unparenthesised(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(paren) = expr {
        expr = &paren.expr;
    }
    expr
}

/// The span of the token that a panic in `expr` would name.
pub(crate) fn anchor(expr: &Expr) -> Span {
    match expr {
        Expr::MethodCall(call) => call.method.span(),
        _ => start(expr),
    }
}

/// The span of the first token. `Spanned` would print the whole expression to find it.
fn start(expr: &Expr) -> Span {
    match expr {
        Expr::Assign(e) => start(&e.left),
        Expr::Binary(e) => start(&e.left),
        Expr::Block(e) => e.block.brace_token.span.open(),
        Expr::Call(e) => start(&e.func),
        Expr::Cast(e) => start(&e.expr),
        Expr::Closure(e) => e.or1_token.span,
        Expr::Field(e) => start(&e.base),
        Expr::ForLoop(e) => e.for_token.span,
        Expr::If(e) => e.if_token.span,
        Expr::Index(e) => start(&e.expr),
        Expr::Lit(e) => e.lit.span(),
        Expr::Loop(e) => e.loop_token.span,
        Expr::Match(e) => e.match_token.span,
        Expr::MethodCall(e) => start(&e.receiver),
        Expr::Paren(e) => e.paren_token.span.open(),
        Expr::Path(e) if e.qself.is_none() => e.path.segments[0].ident.span(),
        Expr::Reference(e) => e.and_token.span,
        Expr::Try(e) => start(&e.expr),
        Expr::Unary(e) => e.op.span(),
        Expr::While(e) => e.while_token.span,
        _ => expr.span(),
    }
}

/// The tokens as a person would write them, for a name in a message.
pub(crate) fn text(tokens: &impl ToTokens) -> String {
    let spaced =
        tokens.to_token_stream().to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    let tight = [
        (" .", "."),
        (". ", "."),
        ("..= ", "..="),
        (" [", "["),
        (" (", "("),
        ("& ", "&"),
        (" :: ", "::"),
    ];
    tight.iter().fold(spaced, |text, (loose, tight)| text.replace(loose, tight))
}

/// Brings the library's support code into scope as `__acc`.
pub(crate) fn import() -> TokenStream {
    let krate = crate::krate();
    quote!(use #krate::__private as __acc;)
}

/// Keeps lints off generated code. The user's own copy of the same code still gets them.
pub(crate) fn quiet() -> TokenStream {
    quote! {
        #[allow(
            warnings, unused, nonstandard_style, unreachable_code, dangerous_implicit_autorefs,
            arithmetic_overflow, unconditional_panic, overflowing_literals,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}

/// The name of a function's twin. rustc's "no method named .." then reads as advice.
pub(crate) fn twin(name: &Ident) -> Ident {
    Ident::new(&format!("{}_as_acc_routine", name.unraw()), generated(name.span()))
}

/// The number that stands for a standard trait's method in `acc`'s `Implements`: its FNV-1a hash.
pub(crate) fn method_code(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The attributes that stand before an expression. syn gives them to an operator's left side.
pub(crate) fn attributes(expr: &mut Expr) -> Option<&mut Vec<syn::Attribute>> {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                Expr::Assign(assign) => attributes(&mut assign.left),
                Expr::Binary(binary) => attributes(&mut binary.left),
                Expr::Cast(cast) => attributes(&mut cast.expr),
                $(Expr::$variant(inner) => Some(&mut inner.attrs),)*
                _ => None,
            }
        };
    }
    of!(Array Async Await Block Break Call Closure Const Continue Field ForLoop Group If Index Lit
        Loop Macro Match MethodCall Paren Path Range Reference Repeat Return Struct Try Tuple Unary
        Unsafe While)
}

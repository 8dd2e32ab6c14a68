//! `panic!` and `print!`, with every argument made explicit and positional.

use crate::tokens::{plain_name, refuse, variable};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, ExprLit, Ident, Lit, LitStr, Token};

/// One use of a formatting macro. Between passes it travels as a call, so that they visit its
/// arguments like any others.
pub(crate) struct Output {
    pub(super) name: String,
    span: Span,
    /// A format string whose placeholders, widths and precisions all name positions.
    pub(super) format: String,
    pub(super) args: Vec<Expr>,
}

const MARKER: &str = "__acc_output_";

impl Output {
    /// Reads a macro's arguments, and puts the plain text `before` in front.
    pub(super) fn parse(
        name: &str,
        span: Span,
        before: &str,
        tokens: TokenStream,
    ) -> syn::Result<Self> {
        let mut args = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens)?.into_iter();
        let format = before.replace('{', "{{").replace('}', "}}");
        let mut output = Self { name: name.to_owned(), span, format, args: Vec::new() };
        let Some(mut first) = args.next() else { return Ok(output) };
        super::ungroup(&mut first);
        let Expr::Lit(ExprLit { lit: Lit::Str(template), .. }) = first else {
            return Err(refuse(
                first,
                "the format must be a string literal in device code",
                "write the text out",
            ));
        };
        let mut names = Vec::new();
        for arg in args {
            let (name, value) = match arg {
                Expr::Assign(named) => {
                    (plain_name(&named.left).map(Ident::to_string), *named.right)
                }
                value => (None, value),
            };
            names.push(name);
            output.args.push(value);
        }
        output.number(&template, names);
        Ok(output)
    }

    /// Appends `template` with its arguments numbered. rustc reports any mistake in the user's copy.
    fn number(&mut self, template: &LitStr, mut names: Vec<Option<String>>) {
        let mut next = 0..;
        let mut position = |args: &mut Vec<Expr>, name: &str| match name.parse() {
            Ok(position) => position,
            _ if name.is_empty() => next.next().unwrap_or(0),
            _ => {
                names.iter().position(|known| known.as_deref() == Some(name)).unwrap_or_else(|| {
                    let mut ident = syn::parse_str(name)
                        .unwrap_or_else(|_| Ident::new("self", template.span()));
                    ident.set_span(template.span());
                    names.push(Some(name.to_owned()));
                    args.push(variable(ident));
                    args.len() - 1
                })
            }
        };
        let text = template.value();
        let mut rest = text.as_str();
        while let Some((plain, after)) = rest.split_once('{') {
            self.format += plain;
            if let Some(after) = after.strip_prefix('{') {
                (self.format, rest) = (format!("{}{{{{", self.format), after);
                continue;
            }
            let (inside, after) = after.split_once('}').unwrap_or((after, ""));
            let (name, spec) = inside.split_once(':').unwrap_or((inside, ""));
            // The fill may be any character at all.
            let fill = spec
                .char_indices()
                .nth(1)
                .filter(|(_, c)| "<^>".contains(*c))
                .map_or(0, |(at, _)| at);
            let mut numbered = spec[..fill].to_owned();
            for piece in spec[fill..].replace(".*", ".$").split_inclusive('$') {
                let Some(piece) = piece.strip_suffix('$') else {
                    numbered += piece;
                    continue;
                };
                let flags = piece.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
                let flags =
                    flags + usize::from(piece[flags..].starts_with('0') && piece.len() > flags + 1);
                numbered +=
                    &format!("{}{}$", &piece[..flags], position(&mut self.args, &piece[flags..]));
            }
            self.format += &format!("{{{}:{numbered}}}", position(&mut self.args, name.trim()));
            rest = after;
        }
        self.format += rest;
    }

    /// Appends plain text, and a value shown with `Debug`.
    pub(super) fn append(&mut self, text: &str, value: Expr) {
        self.format += &format!("{text}{{{}:?}}", self.args.len());
        self.args.push(value);
    }

    /// Each placeholder's position and specification.
    fn placeholders(&self) -> Vec<(String, String)> {
        let text = self.format.replace("{{", "");
        let insides =
            text.split('{').skip(1).filter_map(|piece| piece.split_once('}')?.0.split_once(':'));
        insides.map(|(position, spec)| (position.to_owned(), spec.to_owned())).collect()
    }

    /// Whether the argument is only ever shown with `Debug`.
    pub(super) fn is_debug(&self, position: usize) -> bool {
        self.placeholders()
            .iter()
            .all(|(at, spec)| *at != position.to_string() || spec.trim_end().ends_with('?'))
    }

    /// The same format, of a slice of values that came back from a device.
    pub(super) fn formatter(&self) -> TokenStream {
        // A width or precision must be a real `usize`.
        let (mut format, mut args) = (self.format.clone(), Vec::new());
        let placeholders = self.placeholders();
        for position in 0..self.args.len() {
            let mut counts = placeholders.iter().flat_map(|(_, spec)| {
                spec.split_inclusive('$').filter_map(|piece| piece.strip_suffix('$'))
            });
            let is_count = counts.any(|piece| {
                piece.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|n| n.parse().ok())
                    == Some(position)
            });
            args.push(if is_count {
                quote!(args[#position].count())
            } else {
                quote!(args[#position])
            });
        }
        if self.name.ends_with("ln") {
            format.push('\n');
        }
        quote!(|| __acc::Fact::Format(|args| ::std::format!(#format #(, #args)*)))
    }

    pub(super) fn into_marker(self) -> Expr {
        let format = Expr::Lit(ExprLit {
            attrs: Vec::new(),
            lit: LitStr::new(&self.format, self.span).into(),
        });
        Expr::Call(ExprCall {
            attrs: Vec::new(),
            func: Box::new(variable(Ident::new(&format!("{MARKER}{}", self.name), self.span))),
            paren_token: syn::token::Paren(self.span),
            args: [format].into_iter().chain(self.args).collect(),
        })
    }

    pub(crate) fn from_marker(expr: &Expr) -> Option<Self> {
        let Expr::Call(call) = expr else { return None };
        let marker = plain_name(&call.func)?;
        let name = marker.to_string().strip_prefix(MARKER)?.to_owned();
        let Expr::Lit(ExprLit { lit: Lit::Str(format), .. }) = call.args.first()? else {
            return None;
        };
        Some(Self {
            name,
            span: marker.span(),
            format: format.value(),
            args: call.args.iter().skip(1).cloned().collect(),
        })
    }

    /// The real macro, at the user's line.
    pub(crate) fn to_macro(&self) -> Expr {
        let (name, format, args) = (
            Ident::new(&self.name, self.span),
            LitStr::new(&self.format, Span::call_site()),
            &self.args,
        );
        Expr::Verbatim(quote_spanned!(self.span=> ::std::#name!(#format #(, #args)*)))
    }
}

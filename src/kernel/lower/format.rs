//! `panic!` and `print!`: their arguments go to the host as scalars, and are put together there.

use super::{Kind, Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::message::Wording;
use crate::kernel::ir::{Compare, Operand, Stmt};
use crate::kernel::scalar::Value;
use crate::kernel::shown::Shown;
use crate::kernel::syntax::Format;
use crate::kernel::types::Variant;
use crate::kernel::unit::Fact;

/// The most elements of one array or slice that a message shows.
const LONGEST_LIST: u64 = 32;

/// How to rebuild an argument from a message's operands, named by their positions.
pub(crate) enum Template {
    Scalar(usize),
    Text(&'static str),
    Tuple(Vec<Template>),
    Variant(Variant, Vec<Template>),
    /// A tag, and the variant for each value of it that can occur.
    Enum(usize, Vec<(u32, Template)>),
    /// A length, and the first elements.
    List(usize, Vec<Template>),
}

impl Template {
    pub(crate) fn fill(&self, operands: &[Value]) -> Shown {
        let all = |parts: &[Self]| parts.iter().map(|part| part.fill(operands)).collect::<Vec<_>>();
        match self {
            Self::Scalar(position) => Shown::Scalar(operands[*position]),
            Self::Text(text) => Shown::Text(text),
            Self::Tuple(fields) => Shown::Tuple("", all(fields)),
            Self::Variant(variant, fields)
                if variant.fields.iter().all(|field| field.name.parse::<usize>().is_ok()) =>
            {
                Shown::Tuple(variant.name, all(fields))
            }
            Self::Variant(variant, fields) => Shown::Struct(
                variant.name,
                variant.fields.iter().map(|field| field.name).zip(all(fields)).collect(),
            ),
            Self::Enum(tag, cases) => {
                let case = cases.iter().find(|case| operands[*tag] == case.0.into());
                case.map_or(Shown::Text("_"), |case| case.1.fill(operands))
            }
            Self::List(len, elements) => {
                let len = operands[*len].bits() as usize;
                Shown::List(all(&elements[..len.min(elements.len())]), len <= elements.len())
            }
        }
    }
}

impl Lowering {
    pub(super) fn panic_expr(&mut self, format: &'static Format) -> Stop {
        let stop = self.wording(format, false).and_then(|(operands, wording)| {
            self.check_with(false.into(), operands, move |values| wording(values))
        });
        stop.err().unwrap_or(Stop::Diverged)
    }

    pub(super) fn print_expr(&mut self, format: &'static Format, to_stderr: bool) -> Lowered<()> {
        let (operands, wording) = self.wording(format, true)?;
        let message = self.message(wording);
        self.push(Stmt::Print { message, operands, to_stderr });
        Ok(())
    }

    /// A panic is not worth refusing for the sake of a `Debug` impl, so only `is_print` is strict.
    fn wording(
        &mut self,
        Format(slot, args): &'static Format,
        is_print: bool,
    ) -> Lowered<(Vec<Operand>, Wording)> {
        let format = self
            .fact(*slot, |fact| if let Fact::Format(format) = fact { Some(*format) } else { None });
        let (mut operands, mut templates) = (Vec::new(), Vec::new());
        for (arg, debug) in args {
            let place = self.place(arg, false)?;
            let template = self.template(&place, &mut operands)?;
            if !debug && !matches!(template, Template::Scalar(_) | Template::Text(_)) {
                return Err(self.refuse(
                    "device code cannot call a `Display` impl of your own",
                    "print the fields, or use `{:?}`",
                ));
            }
            let mut written = None;
            self.base(&place)?.sample().walk(&mut |node| {
                written = written.or(node
                    .adt()
                    .filter(|adt| is_print && !adt.derives("Debug"))
                    .map(|adt| adt.name));
                true
            });
            if let Some(name) = written {
                return Err(self.refuse(
                    format!("device code cannot call the `Debug` impl of `{name}`"),
                    "print the fields, or derive `Debug`",
                ));
            }
            templates.push(template);
        }
        let wording = move |values: &[Value]| {
            format(&templates.iter().map(|template| template.fill(values)).collect::<Vec<_>>())
        };
        Ok((operands, std::sync::Arc::new(wording)))
    }

    /// Appends the scalars of the value at `place` to `operands`.
    pub(crate) fn template(
        &mut self,
        place: &Place,
        operands: &mut Vec<Operand>,
    ) -> Lowered<Template> {
        let place = self.base(place)?;
        let mut keep = |operand| {
            operands.push(operand);
            operands.len() - 1
        };
        Ok(match place.sample().formed()?.clone() {
            node if node.is_scalar() => Template::Scalar(keep(self.load_scalar(&place)?)),
            Node::Record(record) => {
                let field = |position| {
                    self.field(&place, position).and_then(|field| self.template(&field, operands))
                };
                let fields = (0..record.fields.len()).map(field).collect::<Lowered<_>>()?;
                match &record.kind {
                    Kind::Tuple => Template::Tuple(fields),
                    Kind::Struct(adt) => Template::Variant(adt.variants[0].clone(), fields),
                    Kind::Text(text) => Template::Text(text),
                    _ => return Err(self.unexpected("a value that can be shown", place.sample())),
                }
            }
            Node::Choice(choice) => {
                let tag = self.tag(&place)?;
                let (position, mut cases) = (keep(tag), Vec::new());
                for (id, variant) in (0_u32..).zip(choice.adt.iter().flat_map(|adt| &adt.variants))
                {
                    let chosen = self.compare(Compare::Eq, tag, id.into());
                    let case = self.template_if(chosen, operands, |cx, operands| {
                        let field = |position| {
                            cx.payload(&place, id, position)
                                .and_then(|field| cx.template(&field, operands))
                        };
                        Ok(Template::Variant(
                            variant.clone(),
                            (0..variant.fields.len()).map(field).collect::<Lowered<_>>()?,
                        ))
                    })?;
                    cases.extend(case.map(|case| (id, case)));
                }
                Template::Enum(position, cases)
            }
            _ => {
                let len = self.len(&place)?;
                let (position, mut elements) = (keep(len), Vec::new());
                for k in 0..LONGEST_LIST {
                    self.check_size()?;
                    let inside = self.compare(Compare::Lt, k.into(), len);
                    elements.extend(self.template_if(inside, operands, |cx, operands| {
                        cx.element(&place, k.into())
                            .and_then(|element| cx.template(&element, operands))
                    })?);
                }
                Template::List(position, elements)
            }
        })
    }

    /// A part that exists only under a condition. Otherwise its operands are unspecified, and unused.
    fn template_if(
        &mut self,
        condition: Operand,
        operands: &mut Vec<Operand>,
        part: impl FnOnce(&mut Self, &mut Vec<Operand>) -> Lowered<Template>,
    ) -> Lowered<Option<Template>> {
        let mut template = None;
        self.when(condition, |cx| part(cx, operands).map(|part| template = Some(part)))?;
        Ok(template)
    }
}

//! The fields of a captured struct that the body may reach only by name: reduced and private ones.

use super::Node;
use super::node::Record;
use crate::kernel::syntax::Capture;
use std::rc::Rc;

/// The capture's value, without those fields.
pub(super) fn hide_fields(value: Node, capture: &Capture) -> Node {
    let reduced = capture.reduced.iter().map(|path| (path, REDUCED));
    (reduced.chain(capture.private.iter().map(|path| (path, PRIVATE))))
        .fold(value, |node, (path, why)| hide(&node, path, &capture.name, why))
}

/// What is wrong with a use of a hidden field, and the way out.
type Why = (&'static str, &'static str);

const REDUCED: Why = (
    "is a reduction variable, and is used outside its own update",
    "its value is not known until the loop ends: use it after the loop",
);
const PRIVATE: Why = (
    "is private, and is used through the struct that holds it",
    "pass the field itself, or make the whole struct private",
);

/// `node` with the field at `path` put out of the body's reach.
fn hide(node: &Node, path: &[String], name: &str, why: Why) -> Node {
    let Some((field, rest)) = path.split_first() else {
        return Node::Absent(Rc::new((format!("`{name}` {}", why.0), why.1)));
    };
    match node {
        Node::Boxed(inner) => Node::Boxed(Rc::new(hide(inner, path, name, why))),
        Node::Borrowed(inner) => Node::Borrowed(Rc::new(hide(inner, path, name, why))),
        Node::Record(record) => {
            let Record { kind, fields } = &**record;
            let (named, name) = (record.position(field), format!("{name}.{field}"));
            let field = |(position, node): (_, &Node)| {
                if named == Some(position) { hide(node, rest, &name, why) } else { node.clone() }
            };
            Node::record(kind.clone(), fields.iter().enumerate().map(field).collect())
        }
        other => other.clone(),
    }
}

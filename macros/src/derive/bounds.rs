//! Which types a generic impl must ask to be `DeepCopy`.

use super::input::Body;
use syn::visit::{self, Visit};
use syn::{Generics, Lifetime, Type, TypePath};

/// A field's whole type where possible, so that a parameter that is only a marker needs nothing.
/// rustc cannot choose between bounds that differ only in a lifetime, so for a type that has one,
/// it is the parameters inside.
pub(super) fn bounded_types(generics: &Generics, body: &Body<'_>) -> Vec<Type> {
    let mut types = Vec::new();
    for field in body.copied() {
        let mut uses = Uses { generics, parameters: Vec::new(), has_lifetime: false };
        uses.visit_type(field.ty);
        if !uses.has_lifetime && !uses.parameters.is_empty() {
            uses.parameters = vec![field.ty.clone()];
        }
        for ty in uses.parameters {
            if !types.contains(&ty) {
                types.push(ty);
            }
        }
    }
    types
}

struct Uses<'a> {
    generics: &'a Generics,
    /// Type parameters, and their associated types.
    parameters: Vec<Type>,
    has_lifetime: bool,
}

impl Visit<'_> for Uses<'_> {
    fn visit_lifetime(&mut self, _: &Lifetime) {
        self.has_lifetime = true;
    }

    fn visit_type_path(&mut self, ty: &TypePath) {
        let segments = &ty.path.segments;
        if segments.last().is_some_and(|last| last.ident == "PhantomData") {
            return;
        }
        let before = self.parameters.len();
        visit::visit_type_path(self, ty);
        let is_parameter = match ty.qself {
            Some(_) => self.parameters.len() > before,
            None => self.generics.type_params().any(|param| param.ident == segments[0].ident),
        };
        if is_parameter {
            self.parameters.truncate(before);
            self.parameters.push(Type::Path(ty.clone()));
        }
    }
}

//! An element type seen as levels and columns, with the way to each in host memory.
//!
//! Columns are numbered as `Shape::of` numbers them. Levels are its axes, except that a `Box` has a
//! level and no axis, and that nested arrays of one scalar are one level. Both are in depth-first
//! order, so what lies in one field is a run of each, numbered as in the plan of that field's type.

use crate::data::describe::pointer::{Ownership, Pointer};
use crate::data::describe::repr::{Enum, Field, Kind, Offset, Probe, Repr};
use crate::kernel::scalar::Scalar;
use crate::kernel::types::{Policy, TAG};
use dashmap::DashMap;
use std::any::TypeId;
use std::ptr;
use std::sync::LazyLock;

#[derive(Debug)]
pub(in crate::data) struct Plan {
    pub(in crate::data) element: &'static Repr,
    /// Level 0 is the sequence itself.
    pub(super) levels: Vec<Level>,
    pub(super) columns: Vec<Column>,
    pub(super) nodes: Vec<Node>,
}

/// Units of one type, a run of which belongs to each unit of the parent level.
#[derive(Debug)]
pub(super) struct Level {
    pub(super) parent: usize,
    /// From a unit of the parent to the array or the pointer.
    route: Route,
    pub(super) reach: Reach,
    pub(super) item: &'static Repr,
    /// Set where the items are a scalar or nested arrays of it. The unit is then that scalar.
    pub(super) flat: Option<Scalar>,
    /// Units in an item.
    pub(super) width: usize,
    /// Host bytes in a unit.
    pub(super) stride: usize,
    pub(super) first_column: usize,
    pub(super) columns: Vec<usize>,
    pub(super) children: Vec<usize>,
    pub(super) ownership: Ownership,
    /// Whether it lies in a variant, at any depth.
    pub(super) is_optional: bool,
    /// From a unit of the parent, such as `.y`.
    pub(super) path: String,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Reach {
    Root,
    /// Inline, with this many units.
    Array(usize),
    Boxed(&'static Pointer),
    Slice(&'static Pointer),
}

#[derive(Debug)]
pub(super) struct Column {
    pub(super) ty: Scalar,
    pub(super) route: Route,
    pub(super) policy: Policy,
    /// The enum whose tag this is.
    pub(super) tag_of: Option<&'static Enum>,
    pub(super) is_shared: bool,
    /// From a unit of its level, such as `.t`.
    pub(super) path: String,
}

/// A unit, or a field of one at any depth.
#[derive(Debug)]
pub(super) struct Node {
    pub(super) level: usize,
    pub(super) route: Route,
    pub(super) repr: &'static Repr,
    pub(super) first_level: usize,
    pub(super) first_column: usize,
}

/// The way from a unit to something inline in it.
#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    gates: Vec<Gate>,
    offset: usize,
}

/// A step into a field of an enum, which is there only in one variant.
#[derive(Clone, Debug)]
struct Gate {
    offset: usize,
    tag: Probe,
    variant: usize,
    field: Probe,
}

impl Route {
    /// The offset, where no enum is on the way.
    pub(super) fn fixed(&self) -> Option<usize> {
        self.gates.is_empty().then_some(self.offset)
    }

    /// Null if a variant on the way is not in use.
    ///
    /// # Safety
    ///
    /// `unit` is a live unit of this route's level.
    #[inline]
    pub(super) unsafe fn follow(&self, mut unit: *mut u8) -> *mut u8 {
        // SAFETY: each step stays in the unit, and a field is asked for only in its own variant.
        unsafe {
            for gate in &self.gates {
                unit = unit.add(gate.offset);
                if (gate.tag)(unit) != gate.variant {
                    return ptr::null_mut();
                }
                unit = unit.add((gate.field)(unit));
            }
            unit.add(self.offset)
        }
    }
}

impl Level {
    /// What is behind a `&` is not: it may be there many times, and its owner may outlive the sequence.
    pub(super) fn is_owned_member(&self) -> bool {
        self.is_heap() && self.ownership != Ownership::Shared
    }

    pub(super) fn is_heap(&self) -> bool {
        matches!(self.reach, Reach::Boxed(_) | Reach::Slice(_))
    }

    /// Where an inline array lies in its parent's unit, unless it is in a variant.
    pub(super) fn inline_offset(&self) -> Option<usize> {
        self.route.fixed().filter(|_| !self.is_heap())
    }

    /// Where the pointer to a slice lies in its parent's unit, unless it is in a variant.
    pub(super) fn pointer(&self) -> Option<(usize, &'static Pointer)> {
        let Reach::Slice(pointer) = self.reach else { return None };
        Some((self.route.fixed()?, pointer))
    }

    /// Whether the user can swap a member of this level with one of `other`.
    pub(super) fn can_swap_with(&self, other: &Self) -> bool {
        use Reach::{Boxed, Slice};
        matches!((self.reach, other.reach), (Boxed(_), Boxed(_)) | (Slice(_), Slice(_)))
            && self.item.is(other.item)
            && self.ownership.max(other.ownership) != Ownership::Shared
    }

    /// The first unit and the number of units under `parent`. Null in a variant not in use.
    ///
    /// # Safety
    ///
    /// `parent` is a live unit of the parent level.
    #[inline]
    pub(super) unsafe fn live(&self, parent: *mut u8) -> (*mut u8, usize) {
        // SAFETY: the caller's; the route ends at the array or at the pointer.
        unsafe {
            let at = self.route.follow(parent);
            match self.reach {
                _ if at.is_null() => (at, 0),
                Reach::Array(units) => (at, units),
                Reach::Boxed(pointer) | Reach::Slice(pointer) => {
                    let (start, len) = (pointer.follow)(at);
                    (start, len * self.width)
                }
                Reach::Root => unreachable!("level 0 has no parent"),
            }
        }
    }
}

impl Column {
    /// Whether this says which members exist, so that even `create` data needs it.
    pub(super) fn is_structure(&self) -> bool {
        self.tag_of.is_some_and(|adt| adt.variants.iter().any(|variant| variant.set.is_none()))
    }
}

/// How far the making of a plan has got in the element type.
#[derive(Clone)]
struct Cursor {
    level: usize,
    route: Route,
    policy: Policy,
    ownership: Ownership,
    is_optional: bool,
    path: String,
}

impl Plan {
    pub(in crate::data) fn of(element: &'static Repr) -> &'static Self {
        static PLANS: LazyLock<DashMap<TypeId, &'static Plan>> = LazyLock::new(DashMap::new);
        let id = (element.id)();
        let known = PLANS.get(&id).map(|plan| *plan);
        known.unwrap_or_else(|| *PLANS.entry(id).or_insert_with(|| Box::leak(Self::new(element))))
    }

    fn new(element: &'static Repr) -> Box<Self> {
        let mut plan = Self { element, levels: Vec::new(), columns: Vec::new(), nodes: Vec::new() };
        let start = Cursor {
            level: 0,
            route: Route::default(),
            policy: Policy::Copy,
            ownership: Ownership::Owned,
            is_optional: false,
            path: String::new(),
        };
        plan.add_level(element, Reach::Root, start);
        Box::new(plan)
    }

    /// The levels from level 0 down to `level`, both included.
    pub(super) fn lineage(&self, level: usize) -> Vec<usize> {
        let above = |&level: &usize| (level != 0).then(|| self.levels[level].parent);
        let mut levels: Vec<_> = std::iter::successors(Some(level), above).collect();
        levels.reverse();
        levels
    }

    pub(super) fn level_of(&self, column: usize) -> usize {
        self.levels
            .iter()
            .position(|level| level.columns.contains(&column))
            .expect("a column has a level")
    }

    /// Whether a column lies in a variant, at any depth.
    pub(super) fn is_gated(&self, column: usize) -> bool {
        self.columns[column].route.fixed().is_none()
            || self.levels[self.level_of(column)].is_optional
    }

    /// Whether a level is the two parts of a complex number in a field.
    pub(super) fn is_complex(&self, level: usize) -> bool {
        (self.nodes.iter())
            .any(|node| node.first_level == level && node.repr.complex_part().is_some())
    }

    /// The children of `level` that lie behind a pointer.
    pub(super) fn members(&self, level: usize) -> impl Iterator<Item = usize> {
        self.levels[level].children.iter().copied().filter(|&child| self.levels[child].is_heap())
    }

    fn add_level(&mut self, item: &'static Repr, reach: Reach, at: Cursor) {
        let flat = item.flat().filter(|_| !matches!(reach, Reach::Boxed(_)));
        let width = flat.map_or(1, |(_, width)| width);
        let level = self.levels.len();
        if level > 0 {
            self.levels[at.level].children.push(level);
        }
        self.levels.push(Level {
            parent: at.level,
            route: at.route,
            reach: if let Reach::Array(len) = reach { Reach::Array(len * width) } else { reach },
            item,
            flat: flat.map(|(ty, _)| ty),
            width,
            stride: item.size / width,
            first_column: self.columns.len(),
            columns: Vec::new(),
            children: Vec::new(),
            ownership: at.ownership,
            is_optional: at.is_optional,
            path: at.path,
        });
        let inside = Cursor { level, route: Route::default(), path: String::new(), ..at };
        match flat {
            Some((ty, _)) => self.add_column(ty, None, &inside),
            None => self.add(item, inside),
        }
    }

    fn add_column(&mut self, ty: Scalar, tag_of: Option<&'static Enum>, at: &Cursor) {
        self.levels[at.level].columns.push(self.columns.len());
        let is_shared = at.ownership == Ownership::Shared;
        let (route, path) = (at.route.clone(), at.path.clone());
        self.columns.push(Column { ty, route, policy: at.policy, tag_of, is_shared, path });
    }

    fn add(&mut self, repr: &'static Repr, at: Cursor) {
        self.nodes.push(Node {
            level: at.level,
            route: at.route.clone(),
            repr,
            first_level: self.levels.len(),
            first_column: self.columns.len(),
        });
        match &repr.kind {
            &Kind::Scalar(ty) => self.add_column(ty, None, &at),
            _ if let Some(part) = repr.complex_part() => self.add_level(part, Reach::Array(2), at),
            Kind::Tuple(fields) | Kind::Struct(_, fields) => self.add_fields(fields, None, &at),
            Kind::Enum(adt) => {
                self.add_column(TAG, Some(adt), &at);
                for (position, variant) in adt.variants.iter().enumerate() {
                    self.add_fields(variant.fields, Some((adt, position)), &at);
                }
            }
            &Kind::Array(item, len) => self.add_level(item, Reach::Array(len), at),
            Kind::Pointer(pointer) => {
                let at = Cursor { ownership: at.ownership.max(pointer.ownership), ..at };
                match pointer.target.kind {
                    Kind::Slice(item) => self.add_level(item, Reach::Slice(pointer), at),
                    _ => self.add_level(pointer.target, Reach::Boxed(pointer), at),
                }
            }
            Kind::Slice(_) => unreachable!("a slice is behind a pointer"),
        }
    }

    fn add_fields(&mut self, fields: &[Field], variant: Option<(&Enum, usize)>, owner: &Cursor) {
        for field in fields {
            let Some(repr) = field.repr else { continue };
            let mut at = owner.clone();
            at.policy = at.policy.max(field.policy);
            at.path = format!("{}.{}", at.path, field.name);
            match (field.offset, variant) {
                (Offset::Fixed(offset), _) => at.route.offset += offset,
                (Offset::Live(field), Some((adt, variant))) => {
                    let offset = std::mem::take(&mut at.route.offset);
                    at.route.gates.push(Gate { offset, tag: adt.tag, variant, field });
                    at.is_optional = true;
                }
                (Offset::Live(_), None) => unreachable!("a struct's offsets are fixed"),
            }
            self.add(repr, at);
        }
    }
}

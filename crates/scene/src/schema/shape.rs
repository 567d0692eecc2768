//! The keys of a shape.

use glam::{Vec2, Vec3};
use topple_physics::{Collider, Decomposition, Heightfield, Invalid, Mesh, Shape};

use super::Keys;
use super::plain::Plain;
use crate::document::{Data, Node};

/// A value of `shape`.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    MeshBox,
    Box,
    Sphere,
    Capsule,
    Cylinder,
    Cone,
    Hull,
    Triangles,
    Decomposed,
    Heightfield,
}

const FORMS: [(&str, Form); 10] = [
    ("mesh_box", Form::MeshBox),
    ("box", Form::Box),
    ("sphere", Form::Sphere),
    ("capsule", Form::Capsule),
    ("cylinder", Form::Cylinder),
    ("cone", Form::Cone),
    ("hull", Form::Hull),
    ("triangles", Form::Triangles),
    ("decomposed", Form::Decomposed),
    ("heightfield", Form::Heightfield),
];

const SHAPE_KEYS: [&str; 7] = ["size", "radius", "height", "points", "hulls", "heights", "holes"];

impl Form {
    fn of(shape: &Shape) -> Self {
        match shape {
            Shape::Cuboid { .. } => Self::Box,
            Shape::Sphere { .. } => Self::Sphere,
            Shape::Capsule { .. } => Self::Capsule,
            Shape::Cylinder { .. } => Self::Cylinder,
            Shape::Cone { .. } => Self::Cone,
            Shape::MeshHull | Shape::Hull(_) => Self::Hull,
            Shape::Triangles => Self::Triangles,
            Shape::Decomposed | Shape::Hulls(_) => Self::Decomposed,
            Shape::Heightfield(_) => Self::Heightfield,
            _ => Self::MeshBox,
        }
    }

    /// The shape before its keys are read, and the keys that it must have.
    fn blank(self) -> (Shape, &'static [&'static str]) {
        match self {
            Self::MeshBox => (Shape::MeshBox, &[]),
            Self::Box => (Shape::Cuboid { size: Vec3::ONE }, &["size"]),
            Self::Sphere => (Shape::Sphere { radius: 0.5 }, &["radius"]),
            Self::Capsule => (Shape::Capsule { radius: 0.5, height: 1.0 }, &["radius", "height"]),
            Self::Cylinder => (Shape::Cylinder { radius: 0.5, height: 1.0 }, &["radius", "height"]),
            Self::Cone => (Shape::Cone { radius: 0.5, height: 1.0 }, &["radius", "height"]),
            Self::Hull => (Shape::MeshHull, &[]),
            Self::Triangles => (Shape::Triangles, &[]),
            Self::Decomposed => (Shape::Decomposed, &[]),
            Self::Heightfield => {
                let flat = Heightfield::new(&[0.0; 4], 2, Vec2::ONE).expect("two rows of two are a heightfield");
                (Shape::Heightfield(flat), &["heights", "size"])
            }
        }
    }

    fn name(self) -> &'static str {
        FORMS.iter().find(|(_, form)| *form == self).map_or("", |(name, _)| name)
    }
}

/// One collider of each form, to try keys on when the collider that they are for is not known yet.
pub(super) fn of_each_form() -> impl Iterator<Item = Collider> {
    FORMS.iter().map(|(_, form)| Collider::new(form.blank().0))
}

pub(super) fn keys(keys: &mut Keys, shape: &mut Shape) {
    let mut form = Form::of(shape);
    if keys.choice("shape", &mut form, &FORMS) {
        let required;
        (*shape, required) = form.blank();
        keys.require(required, form.name());
    }
    sizes(keys, shape);
    let hint = if keys.has("shape") { "" } else { "; give a `shape` that has it" };
    keys.exclude(&SHAPE_KEYS, || format!("the shape \"{}\"{hint}", form.name()));
}

fn sizes(keys: &mut Keys, shape: &mut Shape) {
    match shape {
        Shape::Cuboid { size } => _ = keys.key("size", size),
        Shape::Sphere { radius } => _ = keys.key("radius", radius),
        Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } | Shape::Cone { radius, height } => {
            keys.key("radius", radius);
            keys.key("height", height);
        }
        Shape::MeshHull | Shape::Hull(_) => hull(keys, shape),
        Shape::Decomposed | Shape::Hulls(_) => decomposed(keys, shape),
        Shape::Heightfield(terrain) => heightfield(keys, terrain),
        _ => {}
    }
}

fn point_set(points: Vec<Vec3>, key: &str) -> Result<Mesh, Invalid> {
    Mesh::new(points, Vec::new()).map_err(|mut invalid| {
        invalid.field = key.into();
        invalid
    })
}

fn hull(keys: &mut Keys, shape: &mut Shape) {
    if let Shape::Hull(mesh) = shape {
        keys.put("points", |_| mesh.positions().to_vec().write(1.0));
    }
    if let Some(mesh) = keys.get("points").and_then(|points| keys.accept("points", point_set(points, "points"))) {
        *shape = Shape::Hull(keys.assets.share(mesh));
    }
}

/// `hulls` is a stored decomposition: its file, or the points of each hull.
fn decomposed(keys: &mut Keys, shape: &mut Shape) {
    if let Shape::Hulls(stored) = shape {
        let points = || stored.hulls().iter().map(|hull| hull.positions().to_vec()).collect::<Vec<_>>().write(1.0);
        keys.put("hulls", |assets| assets.name_of(stored).map(Data::Text).or_else(points));
    }
    let stored = match keys.node("hulls").and_then(Node::text) {
        Some(path) => keys.assets.decomposition(path).map_err(|e| keys.fail("hulls", format!("`hulls`: {e}"))).ok(),
        None => keys.get::<Vec<Vec<Vec3>>>("hulls").and_then(|hulls| {
            let hulls = hulls.into_iter().map(|points| point_set(points, "hulls")).collect::<Result<_, _>>();
            keys.accept("hulls", hulls.and_then(Decomposition::from_hulls))
        }),
    };
    if let Some(stored) = stored {
        *shape = Shape::Hulls(stored);
    }
}

fn heightfield(keys: &mut Keys, terrain: &mut Heightfield) {
    let heights: Vec<f32> = terrain.heights().collect();
    let mut rows: Vec<Vec<f32>> = heights.chunks(terrain.columns()).map(<[f32]>::to_vec).collect();
    let mut size = terrain.size();
    let mut holes: Vec<[u32; 2]> = terrain.holes().map(|cell| cell.map(|index| index as u32)).collect();
    if !(keys.key("size", &mut size) | keys.key("heights", &mut rows) | keys.key("holes", &mut holes)) {
        return;
    }
    let columns = rows.first().map_or(0, Vec::len);
    if let Some(odd) = rows.iter().position(|row| row.len() != columns) {
        let (row, length) = (odd + 1, rows[odd].len());
        keys.fail("heights", format!("row {row} of `heights` has {length} numbers, and the first has {columns}"));
    } else if let Some(mut made) = keys.accept("heights", Heightfield::new(&rows.concat(), columns, size)) {
        keys.accept("holes", made.set_holes(holes.iter().map(|cell| cell.map(|index| index as usize)), true));
        match keys.assets.count_written(made.mesh()) {
            Ok(()) => *terrain = made,
            Err(reason) => keys.fail("heights", format!("`heights` {reason}")),
        }
    }
}

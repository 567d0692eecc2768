//! The keys of a collider's shape.

use glam::{Vec2, Vec3};
use topple_physics::{Collider, Decomposition, Heightfield, Invalid, Mesh, Shape};

use super::KeyVisitor;
use super::value::SceneValue;
use crate::document::{Data, Node};

/// A value of the `shape` key.
#[derive(Clone, Copy, PartialEq)]
enum ShapeKind {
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

const SHAPE_KINDS: [(&str, ShapeKind); 10] = [
    ("mesh_box", ShapeKind::MeshBox),
    ("box", ShapeKind::Box),
    ("sphere", ShapeKind::Sphere),
    ("capsule", ShapeKind::Capsule),
    ("cylinder", ShapeKind::Cylinder),
    ("cone", ShapeKind::Cone),
    ("hull", ShapeKind::Hull),
    ("triangles", ShapeKind::Triangles),
    ("decomposed", ShapeKind::Decomposed),
    ("heightfield", ShapeKind::Heightfield),
];

/// Every key that some kind of shape has.
const SHAPE_KEYS: [&str; 7] = ["size", "radius", "height", "points", "hulls", "heights", "holes"];

impl ShapeKind {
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

    /// A shape of this kind, for its keys to be read into.
    fn default_shape(self) -> Shape {
        match self {
            Self::MeshBox => Shape::MeshBox,
            Self::Box => Shape::Cuboid { size: Vec3::ONE },
            Self::Sphere => Shape::Sphere { radius: 0.5 },
            Self::Capsule => Shape::Capsule { radius: 0.5, height: 1.0 },
            Self::Cylinder => Shape::Cylinder { radius: 0.5, height: 1.0 },
            Self::Cone => Shape::Cone { radius: 0.5, height: 1.0 },
            Self::Hull => Shape::MeshHull,
            Self::Triangles => Shape::Triangles,
            Self::Decomposed => Shape::Decomposed,
            Self::Heightfield => {
                let flat = Heightfield::new(&[0.0; 4], 2, Vec2::ONE).expect("two rows of two are a heightfield");
                Shape::Heightfield(flat)
            }
        }
    }

    fn required_keys(self) -> &'static [&'static str] {
        match self {
            Self::MeshBox | Self::Hull | Self::Triangles | Self::Decomposed => &[],
            Self::Box => &["size"],
            Self::Sphere => &["radius"],
            Self::Capsule | Self::Cylinder | Self::Cone => &["radius", "height"],
            Self::Heightfield => &["heights", "size"],
        }
    }

    fn name(self) -> &'static str {
        SHAPE_KINDS.iter().find(|(_, kind)| *kind == self).map_or("", |(name, _)| name)
    }
}

/// One collider of each kind of shape, for checking keys when the collider that they apply to is not known yet.
pub(super) fn one_collider_per_kind() -> impl Iterator<Item = Collider> {
    SHAPE_KINDS.iter().map(|(_, kind)| Collider::new(kind.default_shape()))
}

/// Reads or writes `shape` and the keys of that shape.
pub(super) fn visit(keys: &mut KeyVisitor, shape: &mut Shape) {
    let mut kind = ShapeKind::of(shape);
    if keys.choice("shape", &mut kind, &SHAPE_KINDS) {
        *shape = kind.default_shape();
        keys.require(kind.required_keys(), kind.name());
    }
    visit_dimensions(keys, shape);
    let hint = if keys.has("shape") { "" } else { "; give a `shape` that has it" };
    keys.reject_unread(&SHAPE_KEYS, || format!("the shape \"{}\"{hint}", kind.name()));
}

fn visit_dimensions(keys: &mut KeyVisitor, shape: &mut Shape) {
    match shape {
        Shape::Cuboid { size } => _ = keys.key("size", size),
        Shape::Sphere { radius } => _ = keys.key("radius", radius),
        Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } | Shape::Cone { radius, height } => {
            keys.key("radius", radius);
            keys.key("height", height);
        }
        Shape::MeshHull | Shape::Hull(_) => visit_hull(keys, shape),
        Shape::Decomposed | Shape::Hulls(_) => visit_decomposition(keys, shape),
        Shape::Heightfield(terrain) => visit_heightfield(keys, terrain),
        _ => {}
    }
}

/// A mesh with no triangles. An error names `key` as its field.
fn point_cloud(points: Vec<Vec3>, key: &str) -> Result<Mesh, Invalid> {
    Mesh::new(points, Vec::new()).map_err(|mut invalid| {
        invalid.field = key.into();
        invalid
    })
}

fn visit_hull(keys: &mut KeyVisitor, shape: &mut Shape) {
    if let Shape::Hull(mesh) = shape {
        keys.write_key("points", |_| mesh.positions().to_vec().write(1.0));
    }
    if let Some(mesh) = keys.get("points").and_then(|points| keys.check_valid("points", point_cloud(points, "points")))
    {
        *shape = Shape::Hull(keys.assets.deduplicate(mesh));
    }
}

/// `hulls` is a stored convex decomposition: either the path of its file, or the points of each hull.
fn visit_decomposition(keys: &mut KeyVisitor, shape: &mut Shape) {
    if let Shape::Hulls(stored) = shape {
        let points = || stored.hulls().iter().map(|hull| hull.positions().to_vec()).collect::<Vec<_>>().write(1.0);
        keys.write_key("hulls", |assets| assets.decomposition_path(stored).map(Data::Text).or_else(points));
    }
    let stored = match keys.node("hulls").and_then(Node::text) {
        Some(path) => keys.assets.decomposition(path).map_err(|e| keys.fail("hulls", format!("`hulls`: {e}"))).ok(),
        None => keys.get::<Vec<Vec<Vec3>>>("hulls").and_then(|hulls| {
            let hulls = hulls.into_iter().map(|points| point_cloud(points, "hulls")).collect::<Result<_, _>>();
            keys.check_valid("hulls", hulls.and_then(Decomposition::from_hulls))
        }),
    };
    if let Some(stored) = stored {
        *shape = Shape::Hulls(stored);
    }
}

fn visit_heightfield(keys: &mut KeyVisitor, terrain: &mut Heightfield) {
    let heights: Vec<f32> = terrain.heights().collect();
    let mut rows: Vec<Vec<f32>> = heights.chunks(terrain.columns()).map(<[f32]>::to_vec).collect();
    let mut size = terrain.size();
    let mut holes: Vec<[u32; 2]> = terrain.holes().map(|cell| cell.map(|index| index as u32)).collect();
    let has_size = keys.key("size", &mut size);
    let has_heights = keys.key("heights", &mut rows);
    let has_holes = keys.key("holes", &mut holes);
    if !(has_size || has_heights || has_holes) {
        return;
    }
    let columns = rows.first().map_or(0, Vec::len);
    if let Some(ragged) = rows.iter().position(|row| row.len() != columns) {
        let row = ragged + 1;
        let length = rows[ragged].len();
        keys.fail("heights", format!("row {row} of `heights` has {length} numbers, and the first has {columns}"));
    } else if let Some(mut new_terrain) = keys.check_valid("heights", Heightfield::new(&rows.concat(), columns, size)) {
        keys.check_valid(
            "holes",
            new_terrain.set_holes(holes.iter().map(|cell| cell.map(|index| index as usize)), true),
        );
        match keys.assets.count_inline_mesh(new_terrain.mesh()) {
            Ok(()) => *terrain = new_terrain,
            Err(reason) => keys.fail("heights", format!("`heights` {reason}")),
        }
    }
}

//! The fields of a shape.

use egui::Ui;
use glam::Vec3;
use topple_physics::{Collider, Mesh, Shape};

use crate::panels::form::{self, Unit};

const OF_MESH: [&str; 8] = ["mesh box", "mesh hull", "decomposed", "triangles", "box", "sphere", "capsule", "cylinder"];

fn name(shape: &Shape) -> &'static str {
    match shape {
        Shape::MeshBox => "mesh box",
        Shape::MeshHull => "mesh hull",
        Shape::Decomposed => "decomposed",
        Shape::Triangles => "triangles",
        Shape::Cuboid { .. } => "box",
        Shape::Sphere { .. } => "sphere",
        Shape::Capsule { .. } => "capsule",
        Shape::Cylinder { .. } => "cylinder",
        Shape::Hull(_) => "hull",
        Shape::Hulls(_) => "hulls",
        Shape::Heightfield(_) => "heightfield",
        _ => "other",
    }
}

fn extent(shape: &Shape) -> Vec3 {
    match *shape {
        Shape::Cuboid { size } => size,
        Shape::Sphere { radius } => Vec3::splat(2.0 * radius),
        Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } => {
            Vec3::new(2.0 * radius, height, 2.0 * radius)
        }
        Shape::Hull(ref points) => points.aabb().size(),
        _ => Vec3::ONE,
    }
}

/// The shape of this name that fills a box of `size`.
fn fitted(name: &str, size: Vec3) -> Shape {
    let size = size.max(Vec3::splat(size.max_element() * 0.01).max(Vec3::splat(1e-3)));
    let radius = size.x.max(size.z) / 2.0;
    match name {
        "mesh box" => Shape::MeshBox,
        "mesh hull" => Shape::MeshHull,
        "decomposed" => Shape::Decomposed,
        "triangles" => Shape::Triangles,
        "sphere" => Shape::Sphere { radius: size.max_element() / 2.0 },
        "capsule" => Shape::Capsule { radius, height: size.y.max(2.0 * radius) },
        "cylinder" => Shape::Cylinder { radius, height: size.y },
        _ => Shape::Cuboid { size },
    }
}

/// Returns whether another kind of shape was chosen. That is fitted to `mesh`, or else to the old shape.
pub(super) fn form(ui: &mut Ui, shape: &mut Shape, mesh: Option<&Mesh>) -> bool {
    let chosen = form::choice(ui, "Shape", name(shape), if mesh.is_some() { &OF_MESH } else { &OF_MESH[4..] });
    if let Some(name) = chosen {
        *shape = fitted(name, mesh.map_or_else(|| extent(shape), |mesh| mesh.aabb().size()));
    }
    match shape {
        Shape::Cuboid { size } => form::vector(ui, "Size", size, Unit::SIZE),
        Shape::Sphere { radius } => form::number(ui, "Radius", radius, Unit::SIZE),
        Shape::Capsule { radius, height } => form::capsule(ui, radius, height),
        Shape::Cylinder { radius, height } => {
            form::number(ui, "Radius", radius, Unit::SIZE);
            form::number(ui, "Height", height, Unit::SIZE);
        }
        Shape::Hull(points) => form::fact(ui, "Points", points.positions().len().to_string()),
        Shape::Hulls(parts) => form::fact(ui, "Hulls", parts.hulls().len().to_string()),
        Shape::Heightfield(terrain) => {
            form::fact(
                ui,
                "Heights",
                format!("{} by {}", terrain.columns(), terrain.heights().len() / terrain.columns()),
            );
        }
        _ => {}
    }
    chosen.is_some()
}

pub(in crate::panels) fn of_collider(ui: &mut Ui, collider: &mut Collider, mesh: Option<&Mesh>) {
    if let (true, Some(mesh)) = (form(ui, &mut collider.shape, mesh), mesh) {
        collider.offset = if collider.shape.needs_mesh() { Vec3::ZERO } else { mesh.aabb().center() };
    }
}

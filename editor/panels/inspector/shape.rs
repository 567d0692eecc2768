//! The fields of a shape.

use egui::Ui;
use glam::{Quat, Vec3, Vec3Swizzles};
use topple_physics::{Collider, Mesh, Shape};

use crate::panels::form::{self, Unit};

const OF_MESH: [&str; 9] =
    ["mesh box", "mesh hull", "decomposed", "triangles", "box", "sphere", "capsule", "cylinder", "cone"];

pub(super) fn name(shape: &Shape) -> &'static str {
    match shape {
        Shape::MeshBox => "mesh box",
        Shape::MeshHull => "mesh hull",
        Shape::Decomposed => "decomposed",
        Shape::Triangles => "triangles",
        Shape::Cuboid { .. } => "box",
        Shape::Sphere { .. } => "sphere",
        Shape::Capsule { .. } => "capsule",
        Shape::Cylinder { .. } => "cylinder",
        Shape::Cone { .. } => "cone",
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
        Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } | Shape::Cone { radius, height } => {
            Vec3::new(2.0 * radius, height, 2.0 * radius)
        }
        Shape::Hull(ref points) => points.aabb().size(),
        Shape::Heightfield(ref terrain) => terrain.mesh().aabb().size(),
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
        "cone" => Shape::Cone { radius, height: size.y },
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
        Shape::Cylinder { radius, height } | Shape::Cone { radius, height } => {
            form::number(ui, "Radius", radius, Unit::SIZE);
            form::number(ui, "Height", height, Unit::SIZE);
        }
        Shape::Hull(points) => form::fact(ui, "Points", points.positions().len().to_string()),
        Shape::Hulls(parts) => form::fact(ui, "Hulls", parts.hulls().len().to_string()),
        Shape::Heightfield(terrain) => {
            form::fact(ui, "Heights", format!("{} by {}", terrain.columns(), terrain.rows()));
            form::fact(ui, "Holes", terrain.holes().len().to_string());
        }
        _ => {}
    }
    chosen.is_some()
}

/// Of each axis and its opposite, the one along which the mesh sticks out the least from a cone in its box.
fn way_to_tip(mesh: &Mesh, axes: [(Vec3, Vec3); 3]) -> (Vec3, Vec3) {
    let centre = mesh.aabb().center();
    let excess = |&(axis, size): &(Vec3, Vec3)| {
        let outside = |&point: &Vec3| {
            let radius = 0.5 * size.x.max(size.z) * (0.5 - (point - centre).dot(axis) / size.y.max(1e-9));
            (point - centre).reject_from_normalized(axis).length() - radius
        };
        mesh.positions().iter().map(outside).fold(0.0, f32::max)
    };
    let ways = axes.into_iter().flat_map(|(axis, size)| [(axis, size), (-axis, size)]);
    ways.min_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or(axes[0])
}

/// Gives a collider the shape of this name, fitted to `mesh` or else to its old shape.
pub(super) fn fit(collider: &mut Collider, name: &str, mesh: Option<&Mesh>) {
    let Some(bounds) = mesh.map(Mesh::aabb) else {
        collider.shape = fitted(name, extent(&collider.shape));
        return;
    };
    // A capsule or a cylinder lies along the axis about which it is the smallest.
    let size = bounds.size();
    let axes = [(Vec3::Y, size), (Vec3::X, size.yxz()), (Vec3::Z, size.xzy())];
    let bulk = |size: Vec3| size.x.max(size.z).powi(2) * extent(&fitted(name, size)).y;
    let is_round = matches!(name, "capsule" | "cylinder");
    let is_better = |other: Vec3, best: Vec3| is_round && bulk(other) < 0.9 * bulk(best);
    let (axis, size) =
        axes.into_iter().fold(axes[0], |best, other| if is_better(other.1, best.1) { other } else { best });
    let (axis, size) = mesh.filter(|_| name == "cone").map_or((axis, size), |mesh| way_to_tip(mesh, axes));
    (collider.shape, collider.rotation) = (fitted(name, size), Quat::from_rotation_arc(Vec3::Y, axis));
    collider.offset = if collider.shape.needs_mesh() { Vec3::ZERO } else { bounds.center() };
}

/// Gives `own` the size that has changed from `old` to `new`, if it is of their kind.
pub(super) fn follow(old: &Shape, new: &Shape, own: &mut Shape) {
    let is_primitive = OF_MESH[4..].contains(&name(own));
    if is_primitive && [old, new].map(name) == [name(own); 2] {
        let size = Vec3::select(extent(old).cmpeq(extent(new)), extent(own), extent(new));
        *own = if let Shape::Cuboid { .. } = own { Shape::Cuboid { size } } else { fitted(name(own), size) };
    }
}

pub(in crate::panels) fn of_collider(ui: &mut Ui, collider: &mut Collider, mesh: Option<&Mesh>) {
    let is_new = form(ui, &mut collider.shape, mesh);
    let kind = name(&collider.shape);
    let can_fit = mesh.is_some() && OF_MESH[4..].contains(&kind);
    let is_asked = can_fit && form::row(ui, "", |ui| ui.button("Fit to mesh").clicked());
    if mesh.is_some() && (is_new || is_asked) {
        fit(collider, kind, mesh);
    }
}

/// Its size under its entity's `scale`, where that differs from the size above. A box's can be typed.
pub(super) fn in_the_world(ui: &mut Ui, shape: &mut Shape, mesh: Option<&Mesh>, scale: Vec3) {
    let own = match (&*shape, mesh) {
        (shape, Some(mesh)) if shape.needs_mesh() => mesh.aabb().size(),
        (Shape::Hulls(_), _) => return,
        _ if scale.abs() == Vec3::ONE => return,
        (shape, _) => extent(shape),
    };
    let before = own * scale.abs();
    let Shape::Cuboid { size } = shape else {
        return form::fact(ui, "In the world", format!("{} m", form::triple(before)));
    };
    let mut typed = before;
    form::vector(ui, "In the world", &mut typed, Unit::SIZE);
    *size = Vec3::select(typed.cmpeq(before), *size, typed / scale.abs());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cone_is_fitted_with_its_tip_at_the_meshs() {
        let upright = Shape::Cone { radius: 1.0, height: 3.0 }.to_mesh().unwrap();
        for way in [Vec3::Y, Vec3::NEG_Y, Vec3::X, Vec3::NEG_Z] {
            let points = upright.positions().iter().map(|&point| Quat::from_rotation_arc(Vec3::Y, way) * point + 5.0);
            let mut collider = Collider::mesh_box();
            fit(&mut collider, "cone", Some(&Mesh::new(points.collect(), Vec::new()).unwrap()));
            let Shape::Cone { radius, height } = collider.shape else { panic!() };
            let tip = collider.offset + collider.rotation * Vec3::Y * height / 2.0;
            assert!(tip.abs_diff_eq(way * 1.5 + 5.0, 0.02) && (radius - 1.0).abs() < 0.02, "{way}: {tip}, {radius}");
        }
    }
}

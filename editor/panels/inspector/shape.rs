//! The fields of a shape.

use egui::Ui;
use glam::{Quat, Vec3, Vec3Swizzles};
use topple_physics::{Collider, Mesh, Shape};

use crate::panels::form::{self, Unit};

/// The shapes on offer. The first four need a mesh.
const SHAPE_NAMES: [&str; 9] =
    ["mesh box", "mesh hull", "decomposed", "triangles", "box", "sphere", "capsule", "cylinder", "cone"];

const PRIMITIVE_NAMES: &[&str] = SHAPE_NAMES.split_at(4).1;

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

/// The size of the shape's bounding box.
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

/// The shape with this name that fills a box of `size`.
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

/// Shows a shape's fields. Returns whether another kind was chosen, which is then fitted to `mesh` or else to the old
/// shape.
pub(super) fn form(ui: &mut Ui, shape: &mut Shape, mesh: Option<&Mesh>) -> bool {
    let chosen = form::choice(ui, "Shape", name(shape), if mesh.is_some() { &SHAPE_NAMES } else { PRIMITIVE_NAMES });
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
        Shape::Hull(points) => form::read_only(ui, "Points", points.positions().len().to_string()),
        Shape::Hulls(parts) => form::read_only(ui, "Hulls", parts.hulls().len().to_string()),
        Shape::Heightfield(terrain) => {
            form::read_only(ui, "Heights", format!("{} by {}", terrain.columns(), terrain.rows()));
            form::read_only(ui, "Holes", terrain.holes().len().to_string());
        }
        _ => {}
    }
    chosen.is_some()
}

/// Chooses the direction of a cone's tip among `axes` and their opposites: the one for which the mesh sticks out of the
/// cone the least. Each axis comes with the box's size, with that axis as Y.
fn cone_axis(mesh: &Mesh, axes: [(Vec3, Vec3); 3]) -> (Vec3, Vec3) {
    let centre = mesh.aabb().center();
    let excess = |&(axis, size): &(Vec3, Vec3)| {
        let outside = |&point: &Vec3| {
            let radius = 0.5 * size.x.max(size.z) * (0.5 - (point - centre).dot(axis) / size.y.max(1e-9));
            (point - centre).reject_from_normalized(axis).length() - radius
        };
        mesh.positions().iter().map(outside).fold(0.0, f32::max)
    };
    let candidates = axes.into_iter().flat_map(|(axis, size)| [(axis, size), (-axis, size)]);
    candidates.min_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or(axes[0])
}

/// Gives a collider the shape with this name, fitted to `mesh` or else to its old shape.
pub(super) fn fit(collider: &mut Collider, name: &str, mesh: Option<&Mesh>) {
    let Some(bounds) = mesh.map(Mesh::aabb) else {
        collider.shape = fitted(name, extent(&collider.shape));
        return;
    };
    // A capsule or a cylinder lies along the axis that gives it the smallest volume.
    let size = bounds.size();
    let axes = [(Vec3::Y, size), (Vec3::X, size.yxz()), (Vec3::Z, size.xzy())];
    let volume = |size: Vec3| size.x.max(size.z).powi(2) * extent(&fitted(name, size)).y;
    let is_round = matches!(name, "capsule" | "cylinder");
    let is_better = |other: Vec3, best: Vec3| is_round && volume(other) < 0.9 * volume(best);
    let mut best = axes[0];
    for other in axes {
        if is_better(other.1, best.1) {
            best = other;
        }
    }
    let (axis, size) = match mesh {
        Some(mesh) if name == "cone" => cone_axis(mesh, axes),
        _ => best,
    };
    collider.shape = fitted(name, size);
    collider.rotation = Quat::from_rotation_arc(Vec3::Y, axis);
    collider.offset = if collider.shape.needs_mesh() { Vec3::ZERO } else { bounds.center() };
}

/// Copies the dimensions that changed from `old` to `new` into `target`, if all three are the same kind of primitive.
pub(super) fn follow(old: &Shape, new: &Shape, target: &mut Shape) {
    let is_primitive = PRIMITIVE_NAMES.contains(&name(target));
    if is_primitive && [old, new].map(name) == [name(target); 2] {
        let size = Vec3::select(extent(old).cmpeq(extent(new)), extent(target), extent(new));
        *target = if let Shape::Cuboid { .. } = target { Shape::Cuboid { size } } else { fitted(name(target), size) };
    }
}

pub(in crate::panels) fn of_collider(ui: &mut Ui, collider: &mut Collider, mesh: Option<&Mesh>) {
    let is_new = form(ui, &mut collider.shape, mesh);
    let kind = name(&collider.shape);
    let can_fit = mesh.is_some() && PRIMITIVE_NAMES.contains(&kind);
    let fit_clicked = can_fit && form::row(ui, "", |ui| ui.button("Fit to mesh").clicked());
    if mesh.is_some() && (is_new || fit_clicked) {
        fit(collider, kind, mesh);
    }
}

/// Shows the shape's size under its entity's `scale`, if that differs from its local size. For a box it is editable.
pub(super) fn world_size(ui: &mut Ui, shape: &mut Shape, mesh: Option<&Mesh>, scale: Vec3) {
    let local_size = match (&*shape, mesh) {
        (shape, Some(mesh)) if shape.needs_mesh() => mesh.aabb().size(),
        (Shape::Hulls(_), _) => return,
        _ if scale.abs() == Vec3::ONE => return,
        (shape, _) => extent(shape),
    };
    let before = local_size * scale.abs();
    let Shape::Cuboid { size } = shape else {
        return form::read_only(ui, "World size", format!("{} m", form::format_vector(before)));
    };
    let mut typed = before;
    form::vector(ui, "World size", &mut typed, Unit::SIZE);
    *size = Vec3::select(typed.cmpeq(before), *size, typed / scale.abs());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cone_is_fitted_with_its_tip_at_the_meshs() {
        let upright = Shape::Cone { radius: 1.0, height: 3.0 }.to_mesh().unwrap();
        for direction in [Vec3::Y, Vec3::NEG_Y, Vec3::X, Vec3::NEG_Z] {
            let points =
                upright.positions().iter().map(|&point| Quat::from_rotation_arc(Vec3::Y, direction) * point + 5.0);
            let mut collider = Collider::mesh_box();
            fit(&mut collider, "cone", Some(&Mesh::new(points.collect(), Vec::new()).unwrap()));
            let Shape::Cone { radius, height } = collider.shape else { panic!() };
            let tip = collider.offset + collider.rotation * Vec3::Y * height / 2.0;
            assert!(
                tip.abs_diff_eq(direction * 1.5 + 5.0, 0.02) && (radius - 1.0).abs() < 0.02,
                "{direction}: {tip}, {radius}"
            );
        }
    }
}

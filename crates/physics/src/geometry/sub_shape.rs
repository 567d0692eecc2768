//! Turns a collider's shape and its entity's scale into sub-shapes, each of which becomes one PhysX shape.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::{convex, unit};
use crate::{Decomposition, Invalid, Mesh, Shape, limits, px};

/// A sub-shape: the part of a collider that becomes one PhysX shape. It is in metres, in its entity's unscaled frame.
#[derive(Clone, PartialEq)]
pub(crate) struct SubShape {
    pub kind: SubShapeKind,
    pub position: Vec3,
    pub rotation: Quat,
    /// The volume of the exact shape, which `kind` may only approximate.
    pub volume: f32,
    /// Whether it is triangles that enclose no solid, so that their backs are solid too.
    pub is_two_sided: bool,
}

/// The geometry of a sub-shape.
#[derive(Clone, PartialEq)]
pub(crate) enum SubShapeKind {
    /// A box with these half extents.
    Cuboid(Vec3),
    /// A sphere with this radius.
    Sphere(f32),
    /// A capsule along Y. `half` is the distance from its centre to the centre of each cap.
    Capsule { radius: f32, half: f32 },
    /// The hull of a mesh, under a scale.
    Convex(Mesh, Vec3),
    /// The triangles of a mesh, under a scale.
    Triangles(Mesh, Vec3),
}

/// A cylinder or a cone, along the Y axis of its PhysX shape.
#[derive(Clone, Copy)]
pub(crate) struct CylinderOrCone {
    radius: f32,
    pub half_height: f32,
    is_cone: bool,
}

impl CylinderOrCone {
    /// The radius at the height `y` above the shape's centre.
    pub fn radius_at(self, y: f32) -> f32 {
        if self.is_cone { self.radius * (0.5 - 0.5 * y / self.half_height).clamp(0.0, 1.0) } else { self.radius }
    }
}

pub(crate) const NO_MESH: &str = "is made from the entity's mesh, and it has none";
/// In metres. No length of a sub-shape is smaller, since PhysX cannot use a size of zero.
const MIN_LENGTH: f32 = 1e-5;

fn clamp_length(length: f32) -> f32 {
    length.clamp(MIN_LENGTH, limits::COORDINATE)
}

fn nearly_equal(a: f32, b: f32) -> bool {
    (a - b).abs() <= 1e-4 * a.max(b)
}

/// The sub-shapes of a valid shape under `scale`. If `convex` is true, a triangle mesh is replaced by its hull.
pub(crate) fn sub_shapes(
    shape: &Shape,
    mesh: Option<&Mesh>,
    scale: Vec3,
    convex: bool,
) -> Result<Vec<SubShape>, Invalid> {
    let mesh = || mesh.ok_or_else(|| Invalid::new("shape", NO_MESH));
    let size = scale.abs();
    let surface = |mesh: &Mesh| if convex { SubShape::hull(mesh, scale) } else { SubShape::triangles(mesh, scale) };
    let hulls = |parts: &Decomposition| parts.hulls().iter().map(|hull| SubShape::hull(hull, scale)).collect();
    Ok(match *shape {
        Shape::MeshBox => vec![SubShape::mesh_box(mesh()?, scale)],
        Shape::MeshHull => vec![SubShape::hull(mesh()?, scale)],
        Shape::Triangles => vec![SubShape { is_two_sided: !convex && !mesh()?.is_closed(), ..surface(mesh()?) }],
        Shape::Decomposed => hulls(decomposition(mesh()?)?),
        Shape::Cuboid { size: sides } => vec![SubShape::cuboid(sides * size)],
        Shape::Sphere { radius } => vec![SubShape::capsule(radius, 2.0 * radius, size)],
        Shape::Capsule { radius, height } => vec![SubShape::capsule(radius, height, size)],
        Shape::Cylinder { radius, height } => vec![SubShape::cylinder(Vec3::new(radius, 0.5 * height, radius) * size)],
        Shape::Cone { radius, height } => {
            let half = (Vec3::new(radius, 0.5 * height, radius) * size).map(clamp_length);
            let kind = SubShapeKind::Convex(unit::CONE.clone(), half.with_y(half.y.copysign(scale.y)));
            vec![SubShape::new(kind, 2.0 / 3.0 * PI * half.element_product())]
        }
        Shape::Hull(ref points) => vec![SubShape::hull(points, scale)],
        Shape::Hulls(ref parts) => hulls(parts),
        Shape::Heightfield(ref terrain) if convex => vec![surface(terrain.mesh())],
        Shape::Heightfield(ref terrain) => terrain.simulated_meshes().into_iter().map(surface).collect(),
    })
}

/// The convex decomposition of a mesh, which is computed on first use.
fn decomposition(mesh: &Mesh) -> Result<&Decomposition, Invalid> {
    #[cfg(feature = "decompose")]
    let compute = || Some(Decomposition::new(mesh));
    #[cfg(not(feature = "decompose"))]
    let compute = || None;
    let parts = mesh.prepared().decomposition.get_or_init(compute);
    parts.as_ref().ok_or_else(|| Invalid::new("shape", "is decomposed, which needs the `decompose` cargo feature"))
}

/// `scale`, reduced on each axis where it would take the mesh past the limit on coordinates.
fn clamp_scale(mesh: &Mesh, scale: Vec3) -> Vec3 {
    let extent = mesh.aabb().min.abs().max(mesh.aabb().max.abs());
    scale.abs().min(limits::COORDINATE / extent).copysign(scale)
}

impl SubShape {
    pub fn new(kind: SubShapeKind, volume: f32) -> Self {
        Self { kind, position: Vec3::ZERO, rotation: Quat::IDENTITY, volume, is_two_sided: false }
    }

    /// Applies its collider's rotation and offset to a sub-shape that has not been rotated yet.
    pub fn set_collider_pose(&mut self, position: Vec3, rotation: Quat) {
        let limit = Vec3::splat(limits::COORDINATE);
        self.position = (position + rotation * self.position).clamp(-limit, limit);
        self.rotation = rotation;
    }

    fn cuboid(size: Vec3) -> Self {
        let size = size.map(clamp_length);
        Self::new(SubShapeKind::Cuboid(size * 0.5), size.element_product())
    }

    /// A cylinder along Y with these half extents.
    pub fn cylinder(half: Vec3) -> Self {
        let half = half.map(clamp_length);
        Self::new(SubShapeKind::Convex(unit::CYLINDER.clone(), half), 2.0 * PI * half.element_product())
    }

    fn mesh_box(mesh: &Mesh, scale: Vec3) -> Self {
        let size = mesh.aabb().size() * scale.abs();
        // The box of a flat mesh is given a little thickness.
        let min_side = (size.max_element() * 0.01).min(0.004);
        Self { position: mesh.aabb().center() * scale, ..Self::cuboid(size.max(Vec3::splat(min_side))) }
    }

    fn hull(mesh: &Mesh, scale: Vec3) -> Self {
        let scale = clamp_scale(mesh, scale);
        // A flat hull is simulated with some thickness, and needs a mass to match.
        let min_volume = (mesh.aabb().size() * scale).length().powi(3) * 1e-5;
        let volume = mesh.hull().volume() * scale.element_product().abs();
        Self::new(SubShapeKind::Convex(mesh.clone(), scale), volume.max(min_volume))
    }

    fn triangles(mesh: &Mesh, scale: Vec3) -> Self {
        Self::new(SubShapeKind::Triangles(mesh.clone(), clamp_scale(mesh, scale)), 0.0)
    }

    /// A capsule or a sphere under the absolute scale `size`.
    ///
    /// It stays an exact capsule, with round caps, while its cross-section is a circle. Otherwise it becomes a hull.
    fn capsule(radius: f32, height: f32, size: Vec3) -> Self {
        let volume = |radius: f32, half: f32| PI * radius * radius * (4.0 / 3.0 * radius + 2.0 * half);
        let half_length = 0.5 * height - radius;
        let scaled_radius = clamp_length(radius * size.x);
        let scaled_half_height = clamp_length(0.5 * height * size.y);
        let is_circular = nearly_equal(size.x, size.z);
        if is_circular && nearly_equal(scaled_radius, scaled_half_height) {
            return Self::new(SubShapeKind::Sphere(scaled_radius), volume(scaled_radius, 0.0));
        }
        if is_circular && half_length > 0.0 && scaled_half_height > scaled_radius {
            let half = scaled_half_height - scaled_radius;
            return Self::new(SubShapeKind::Capsule { radius: scaled_radius, half }, volume(scaled_radius, half));
        }
        let aspect_ratio = (0.5 * height / radius).clamp(1.0, 1e6);
        let points = unit::approximate_capsule(aspect_ratio);
        let height_correction = Vec3::new(1.0, aspect_ratio / points.aabb().max.y, 1.0);
        let scale = clamp_scale(&points, (size * radius * height_correction).map(clamp_length));
        Self::new(SubShapeKind::Convex(points, scale), volume(radius, half_length) * size.element_product())
    }

    pub fn is_convex(&self) -> bool {
        !matches!(self.kind, SubShapeKind::Triangles(..))
    }

    /// The cylinder or cone that this sub-shape's hull approximates, if its base is a circle.
    pub fn cylinder_or_cone(&self) -> Option<CylinderOrCone> {
        let SubShapeKind::Convex(mesh, scale) = &self.kind else { return None };
        let is_cone = mesh.id() == unit::CONE.id();
        let is_round = (is_cone || mesh.id() == unit::CYLINDER.id()) && nearly_equal(scale.x, scale.z);
        is_round.then_some(CylinderOrCone { radius: scale.x, half_height: scale.y.abs(), is_cone })
    }

    pub fn is_cylinder(&self) -> bool {
        self.cylinder_or_cone().is_some_and(|shape| !shape.is_cone)
    }

    /// The radius on which the sub-shape rolls, or `None` if it is not round.
    pub fn rolling_radius(&self) -> Option<f32> {
        match self.kind {
            SubShapeKind::Sphere(radius) | SubShapeKind::Capsule { radius, .. } => Some(radius),
            _ => self.cylinder_or_cone().map(|shape| shape.radius),
        }
    }

    /// The radius of the largest sphere around `centre` that fits in a convex sub-shape. `centre` is in the entity's
    /// frame.
    pub fn inner_radius(&self, centre: Vec3) -> f32 {
        match &self.kind {
            SubShapeKind::Cuboid(half) => half.min_element(),
            SubShapeKind::Sphere(radius) | SubShapeKind::Capsule { radius, .. } => *radius,
            SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => {
                let hull = mesh.hull();
                let centre = self.rotation.inverse() * (centre - self.position);
                let face_distances = hull.triangles().iter().filter_map(|face| {
                    let [a, b, c] = face.map(|index| hull.vertices()[index as usize] * *scale);
                    Some((b - a).cross(c - a).try_normalize()?.dot(a - centre).abs())
                });
                face_distances.reduce(f32::min).unwrap_or(0.0).max(MIN_LENGTH)
            }
        }
    }

    /// The triangles of a two-sided sub-shape, wound the other way. PhysX makes contacts only with their fronts.
    pub fn back_geometry(&self) -> Option<px::Geometry<'_>> {
        let (SubShapeKind::Triangles(mesh, scale), true) = (&self.kind, self.is_two_sided) else { return None };
        let cook = || {
            let reversed: Vec<[u32; 3]> = mesh.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect();
            px::TriangleMesh::cook(
                mesh.positions(),
                &reversed,
                mesh.prepared().triangle_numbers.get().map(Vec::as_slice),
            )
        };
        let cooked = mesh.prepared().back_faces.get_or_init(cook).as_ref()?;
        Some(px::Geometry::triangles(cooked, *scale).turned(self.rotation).shifted(self.position))
    }

    /// The sub-shape as a PhysX geometry. The first call for a mesh cooks it.
    pub fn geometry(&self) -> Result<px::Geometry<'_>, Invalid> {
        let geometry = match &self.kind {
            SubShapeKind::Cuboid(half) => px::Geometry::cuboid(*half),
            SubShapeKind::Sphere(radius) => px::Geometry::sphere(*radius),
            SubShapeKind::Capsule { radius, half } => px::Geometry::capsule(*radius, *half),
            SubShapeKind::Convex(mesh, scale) => {
                let mirrored = scale.is_negative_bitmask().count_ones() % 2 == 1;
                let cooked = mesh.prepared().convex[usize::from(mirrored)].get_or_init(|| convex::cook(mesh, mirrored));
                let cooked =
                    cooked.as_ref().ok_or_else(|| Invalid::new("shape", "has a hull that PhysX cannot use"))?;
                // The cooked hull takes care of a mirror, which leaves two negative signs or none. Two negative signs
                // equal a rotation of 180° about the third axis.
                let signs = scale.signum() * Vec3::new(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
                let rotation = if signs == Vec3::ONE {
                    Quat::IDENTITY
                } else {
                    Quat::from_vec4(signs.max(Vec3::ZERO).extend(0.0))
                };
                px::Geometry::convex(&cooked.mesh, (scale.abs() * cooked.size).map(clamp_length), rotation)
                    .shifted(cooked.centre * *scale)
            }
            SubShapeKind::Triangles(mesh, scale) => {
                let numbers = mesh.prepared().triangle_numbers.get().map(Vec::as_slice);
                let cook = || px::TriangleMesh::cook(mesh.positions(), mesh.triangles(), numbers);
                let cooked = mesh.prepared().triangles.get_or_init(cook);
                let cooked = cooked.as_ref().ok_or_else(|| Invalid::new("shape", "has no triangle with an area"))?;
                px::Geometry::triangles(cooked, *scale)
            }
        };
        Ok(geometry.turned(self.rotation).shifted(self.position))
    }
}

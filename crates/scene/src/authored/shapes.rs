//! Reads the shapes of `KHR_implicit_shapes`, `OMI_physics_shape` and `OMI_collider`.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;
use serde_json::Value;
use topple_physics::{Mesh, Shape};

use super::json::{number, vector};
use crate::Error;
use crate::error::quoted;
use crate::import::{Tree, index};

/// The side, in metres, of the square that stands in for a plane with no size.
const INFINITE_PLANE_SIZE: f32 = 2000.0;

/// A mesh counts as convex if its volume differs from its hull's by at most this fraction.
const MAX_CONCAVITY: f32 = 0.005;

/// The shape of a collider.
pub(super) struct Geometry {
    pub shape: Shape,
    /// The mesh, if `shape` is [`Shape::Triangles`] or [`Shape::Decomposed`].
    pub triangles: Option<Mesh>,
}

impl Geometry {
    /// The convex hull of a mesh, or else its triangles.
    pub fn from_mesh(mesh: Mesh, is_convex: bool) -> Self {
        if is_convex {
            Self { shape: Shape::Hull(mesh), triangles: None }
        } else {
            Self { shape: Shape::Triangles, triangles: Some(mesh) }
        }
    }

    /// The triangles, or the points of a hull. `None` for a primitive.
    pub fn mesh(&self) -> Option<&Mesh> {
        if let Shape::Hull(points) = &self.shape { Some(points) } else { self.triangles.as_ref() }
    }
}

/// Whether a mesh's triangles enclose the same volume as its hull, so that the hull can stand in for them.
pub(super) fn is_convex(mesh: &Mesh) -> bool {
    let centre = mesh.aabb().center();
    let tetrahedron = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| (mesh.positions()[index as usize] - centre).as_dvec3());
        a.dot(b.cross(c)) / 6.0
    };
    let volume = mesh.triangles().iter().map(tetrahedron).sum::<f64>().abs() as f32;
    let hull_volume = mesh.hull().volume();
    let is_flat = hull_volume <= 1e-6 * mesh.aabb().size().max_element().powi(3);
    is_flat || (volume - hull_volume).abs() <= MAX_CONCAVITY * hull_volume
}

/// Why a collider's shape could not be made.
pub(super) enum ShapeError {
    /// The shape is invalid or not supported. The collider is skipped with a warning.
    Unusable(String),
    /// The shape's mesh cannot be read. Loading fails.
    Unreadable(Error),
}

impl<T: Into<String>> From<T> for ShapeError {
    fn from(reason: T) -> Self {
        Self::Unusable(reason.into())
    }
}

/// The mesh whose index in the file is the JSON number `reference`.
pub(super) fn mesh(tree: &Tree, reference: &Value) -> Result<Mesh, ShapeError> {
    match index(reference).and_then(|mesh| tree.meshes.get(mesh)) {
        Some(Ok(Some(model))) => Ok(model.mesh().clone()),
        Some(Err(error)) => Err(ShapeError::Unreadable(error.clone())),
        Some(Ok(None)) | None => Err("it names no mesh that has triangles".into()),
    }
}

/// Reads one shape object. The KHR and OMI families have different default sizes.
pub(super) fn read(tree: &Tree, shape: &Value, is_khr: bool) -> Result<Geometry, ShapeError> {
    let kind = shape["type"].as_str().unwrap_or_default();
    // `OMI_collider` has the sizes directly in the shape, and the others in an object named after the type.
    let sizes = shape.get(kind).unwrap_or(shape);
    let size = |key: &str, default| number(&sizes[key]).unwrap_or(default);
    let radii = || ["radiusBottom", "radiusTop"].map(|key| size(key, size("radius", if is_khr { 0.25 } else { 0.5 })));
    let shape = match kind {
        "box" => Shape::Cuboid { size: vector(&sizes["size"]).unwrap_or(Vec3::ONE) },
        "sphere" => Shape::Sphere { radius: size("radius", 0.5) },
        // An older OMI capsule has `radius`, and its height is from tip to tip.
        // For any other capsule, the height is the distance between the centres of the caps.
        "capsule" if !is_khr && sizes["radius"].is_number() => {
            Shape::Capsule { radius: size("radius", 0.5), height: size("height", 2.0) }
        }
        "capsule" => match (radii(), size("height", if is_khr { 0.5 } else { 1.0 })) {
            ([radius, top], length) if radius == top => Shape::Capsule { radius, height: length + 2.0 * radius },
            (radii, length) => tapered_hull(radii, length, &[-1.0, -0.5, -0.15, 0.15, 0.5, 1.0])?,
        },
        "cylinder" => match (radii(), size("height", if is_khr { 0.5 } else { 2.0 })) {
            ([radius, top], height) if radius == top => Shape::Cylinder { radius, height },
            ([radius, 0.0], height) => Shape::Cone { radius, height },
            (radii, height) => tapered_hull(radii, height, &[0.0])?,
        },
        "plane" => {
            let [x, z] = ["sizeX", "sizeZ"].map(|key| size(key, INFINITE_PLANE_SIZE) / 2.0);
            let corners = [[-x, -z], [-x, z], [x, z], [x, -z]].map(|[x, z]| Vec3::new(x, 0.0, z));
            let mut triangles = vec![[0, 1, 2], [0, 2, 3]];
            if sizes["doubleSided"] == true {
                // The back has the other diagonal, so that its triangles are not taken for duplicates.
                triangles.extend([[1, 0, 3], [1, 3, 2]]);
            }
            let mesh = Mesh::new(corners.into(), triangles);
            return Ok(Geometry::from_mesh(mesh.map_err(|invalid| invalid.to_string())?, false));
        }
        "convex" | "hull" | "trimesh" => {
            return Ok(Geometry::from_mesh(mesh(tree, &sizes["mesh"])?, kind != "trimesh"));
        }
        _ => return Err(format!("the shape {} is not known", quoted(kind)).into()),
    };
    Ok(Geometry { shape, triangles: None })
}

/// The hull of a tapered capsule or cylinder along Y. `radii` are those of the bottom and the top.
///
/// Each end has a ring of points at each of `latitudes`, which are fractions of 90°.
fn tapered_hull(radii: [f32; 2], height: f32, latitudes: &[f32]) -> Result<Shape, String> {
    let segments = if latitudes.len() == 1 { 32 } else { 16 };
    let mut points = Vec::new();
    for (radius, y) in radii.into_iter().zip([-height / 2.0, height / 2.0]) {
        for (sin_latitude, cos_latitude) in latitudes.iter().map(|fraction| (fraction * FRAC_PI_2).sin_cos()) {
            let ring = (0..segments).map(|step| (step as f32 * TAU / segments as f32).sin_cos());
            points.extend(
                ring.map(|(z, x)| Vec3::new(x * cos_latitude, sin_latitude, z * cos_latitude) * radius + Vec3::Y * y),
            );
        }
    }
    Mesh::new(points, Vec::new()).map(Shape::Hull).map_err(|invalid| invalid.to_string())
}

//! The shapes of `KHR_implicit_shapes`, `OMI_physics_shape` and `OMI_collider`.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;
use serde_json::Value;
use topple_physics::{Mesh, Shape};

use super::draft::{number, vector};
use crate::Error;
use crate::error::quoted;
use crate::import::{Tree, index};

/// The side of a plane that the file gives no end, in metres.
const ENDLESS: f32 = 2000.0;

/// A shape, and the mesh that it is the triangles of.
pub(super) type Geometry = (Shape, Option<Mesh>);

pub(super) fn of_mesh(mesh: Mesh, is_convex: bool) -> Geometry {
    if is_convex { (Shape::Hull(mesh), None) } else { (Shape::Triangles, Some(mesh)) }
}

/// Why a collider has no shape.
pub(super) enum Lack {
    /// The file says what cannot be honoured, which is a warning.
    Unusable(String),
    /// Its mesh cannot be read, which is an error.
    Unreadable(Error),
}

impl<T: Into<String>> From<T> for Lack {
    fn from(why: T) -> Self {
        Self::Unusable(why.into())
    }
}

pub(super) fn mesh(tree: &Tree, at: &Value) -> Result<Mesh, Lack> {
    let model =
        index(at).and_then(|mesh| tree.meshes.get(mesh)).cloned().unwrap_or(Ok(None)).map_err(Lack::Unreadable)?;
    Ok(model.ok_or("it names no mesh that has triangles")?.mesh().clone())
}

pub(super) fn read(tree: &Tree, shape: &Value, is_khr: bool) -> Result<Geometry, Lack> {
    let kind = shape["type"].as_str().unwrap_or_default();
    // `OMI_collider` has the sizes beside the type.
    let sizes = shape.get(kind).unwrap_or(shape);
    let size = |key: &str, default| number(&sizes[key]).unwrap_or(default);
    let radii = || ["radiusBottom", "radiusTop"].map(|key| size(key, size("radius", if is_khr { 0.25 } else { 0.5 })));
    let shape = match kind {
        "box" => Shape::Cuboid { size: vector(&sizes["size"]).unwrap_or(Vec3::ONE) },
        "sphere" => Shape::Sphere { radius: size("radius", 0.5) },
        // With the older `radius`, the height is from tip to tip. Otherwise it is between the centres of the caps.
        "capsule" if !is_khr && sizes["radius"].is_number() => {
            Shape::Capsule { radius: size("radius", 0.5), height: size("height", 2.0) }
        }
        "capsule" => match (radii(), size("height", if is_khr { 0.5 } else { 1.0 })) {
            ([radius, top], between) if radius == top => Shape::Capsule { radius, height: between + 2.0 * radius },
            (radii, between) => tapered(radii, between, &[-1.0, -0.5, -0.15, 0.15, 0.5, 1.0])?,
        },
        "cylinder" => match (radii(), size("height", if is_khr { 0.5 } else { 2.0 })) {
            ([radius, top], height) if radius == top => Shape::Cylinder { radius, height },
            ([radius, 0.0], height) => Shape::Cone { radius, height },
            (radii, height) => tapered(radii, height, &[0.0])?,
        },
        "plane" => {
            let [x, z] = ["sizeX", "sizeZ"].map(|key| size(key, ENDLESS) / 2.0);
            let corners = [[-x, -z], [-x, z], [x, z], [x, -z]].map(|[x, z]| Vec3::new(x, 0.0, z));
            let mesh = Mesh::new(corners.into(), vec![[0, 1, 2], [0, 2, 3]]);
            return Ok(of_mesh(mesh.map_err(|invalid| invalid.to_string())?, false));
        }
        "convex" | "hull" | "trimesh" => return Ok(of_mesh(mesh(tree, &sizes["mesh"])?, kind != "trimesh")),
        _ => return Err(format!("the shape {} is not known", quoted(kind)).into()),
    };
    Ok((shape, None))
}

/// The hull of rings around both ends of an upright line, at these shares of a quarter turn above the level.
fn tapered(radii: [f32; 2], height: f32, latitudes: &[f32]) -> Result<Shape, String> {
    let around = if latitudes.len() == 1 { 32 } else { 16 };
    let mut points = Vec::new();
    for (radius, y) in radii.into_iter().zip([-height / 2.0, height / 2.0]) {
        for (up, out) in latitudes.iter().map(|share| (share * FRAC_PI_2).sin_cos()) {
            let ring = (0..around).map(|step| (step as f32 * TAU / around as f32).sin_cos());
            points.extend(ring.map(|(z, x)| Vec3::new(x * out, up, z * out) * radius + Vec3::Y * y));
        }
    }
    Mesh::new(points, Vec::new()).map(Shape::Hull).map_err(|invalid| invalid.to_string())
}

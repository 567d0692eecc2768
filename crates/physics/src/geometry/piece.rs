use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::{convex, unit};
use crate::{Decomposition, Invalid, Mesh, Shape, limits, px};

/// One PhysX shape's worth of a collider, in metres, in its entity's unscaled frame.
#[derive(Clone, PartialEq)]
pub(crate) struct Piece {
    pub form: Form,
    pub position: Vec3,
    pub rotation: Quat,
    /// That of the true shape, of which `form` may be a hull with fewer corners.
    pub volume: f32,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Form {
    /// By its half extents.
    Cuboid(Vec3),
    Sphere(f32),
    /// Along Y, with `half` from the middle to the centre of each cap.
    Capsule {
        radius: f32,
        half: f32,
    },
    /// The hull of a mesh, under a scale.
    Convex(Mesh, Vec3),
    /// The triangles of a mesh, under a scale.
    Triangles(Mesh, Vec3),
}

/// A cylinder or a cone, along the Y of its PhysX shape.
#[derive(Clone, Copy)]
pub(crate) struct Lathe {
    pub radius: f32,
    /// Half its height.
    pub half: f32,
    pub tapers: bool,
}

impl Lathe {
    pub fn radius_at(self, y: f32) -> f32 {
        if self.tapers { self.radius * (0.5 - 0.5 * y / self.half).clamp(0.0, 1.0) } else { self.radius }
    }
}

pub(crate) const NO_MESH: &str = "is made from the entity's mesh, and it has none";
const LEAST: f32 = 1e-5;

fn fit(length: f32) -> f32 {
    length.clamp(LEAST, limits::COORDINATE)
}

fn alike(a: f32, b: f32) -> bool {
    (a - b).abs() <= 1e-4 * a.max(b)
}

/// The pieces of a validated shape. With `convex`, a hull stands in for triangles.
pub(crate) fn pieces(shape: &Shape, mesh: Option<&Mesh>, scale: Vec3, convex: bool) -> Result<Vec<Piece>, Invalid> {
    let mesh = || mesh.ok_or_else(|| Invalid::new("shape", NO_MESH));
    let size = scale.abs();
    let surface = |mesh: &Mesh| if convex { Piece::hull(mesh, scale) } else { Piece::triangles(mesh, scale) };
    let hulls = |parts: &Decomposition| parts.hulls().iter().map(|hull| Piece::hull(hull, scale)).collect();
    Ok(match *shape {
        Shape::MeshBox => vec![Piece::mesh_box(mesh()?, scale)],
        Shape::MeshHull => vec![Piece::hull(mesh()?, scale)],
        Shape::Triangles => vec![surface(mesh()?)],
        Shape::Decomposed => hulls(decomposition(mesh()?)?),
        Shape::Cuboid { size: sides } => vec![Piece::cuboid(sides * size)],
        Shape::Sphere { radius } => vec![Piece::capsule(radius, 2.0 * radius, size)],
        Shape::Capsule { radius, height } => vec![Piece::capsule(radius, height, size)],
        Shape::Cylinder { radius, height } => {
            let half = (Vec3::new(radius, 0.5 * height, radius) * size).map(fit);
            vec![Piece::new(Form::Convex(unit::CYLINDER.clone(), half), 2.0 * PI * half.element_product())]
        }
        Shape::Cone { radius, height } => {
            let half = (Vec3::new(radius, 0.5 * height, radius) * size).map(fit);
            let form = Form::Convex(unit::CONE.clone(), half.with_y(half.y.copysign(scale.y)));
            vec![Piece::new(form, 2.0 / 3.0 * PI * half.element_product())]
        }
        Shape::Hull(ref points) => vec![Piece::hull(points, scale)],
        Shape::Hulls(ref parts) => hulls(parts),
        Shape::Heightfield(ref terrain) => vec![surface(terrain.mesh())],
    })
}

fn decomposition(mesh: &Mesh) -> Result<&Decomposition, Invalid> {
    #[cfg(feature = "decompose")]
    let cut = || Some(Decomposition::new(mesh));
    #[cfg(not(feature = "decompose"))]
    let cut = || None;
    let parts = mesh.prepared().decomposition.get_or_init(cut);
    parts.as_ref().ok_or_else(|| Invalid::new("shape", "is decomposed, which needs the `decompose` cargo feature"))
}

/// `scale`, cut down where it would take the mesh past the limit on sizes.
fn bounded(mesh: &Mesh, scale: Vec3) -> Vec3 {
    let reach = mesh.aabb().min.abs().max(mesh.aabb().max.abs());
    scale.abs().min(limits::COORDINATE / reach).copysign(scale)
}

impl Piece {
    pub fn new(form: Form, volume: f32) -> Self {
        Self { form, position: Vec3::ZERO, rotation: Quat::IDENTITY, volume }
    }

    /// Turns a new piece about its collider's origin, and moves that.
    pub fn place(&mut self, position: Vec3, rotation: Quat) {
        let reach = Vec3::splat(limits::COORDINATE);
        (self.position, self.rotation) = ((position + rotation * self.position).clamp(-reach, reach), rotation);
    }

    fn cuboid(size: Vec3) -> Self {
        let size = size.map(fit);
        Self::new(Form::Cuboid(size * 0.5), size.element_product())
    }

    fn mesh_box(mesh: &Mesh, scale: Vec3) -> Self {
        let size = mesh.aabb().size() * scale.abs();
        let least = (size.max_element() * 0.01).min(0.004);
        Self { position: mesh.aabb().center() * scale, ..Self::cuboid(size.max(Vec3::splat(least))) }
    }

    fn hull(mesh: &Mesh, scale: Vec3) -> Self {
        let scale = bounded(mesh, scale);
        // A flat hull is simulated with some thickness, and needs a mass to match.
        let least = (mesh.aabb().size() * scale).length().powi(3) * 1e-5;
        Self::new(Form::Convex(mesh.clone(), scale), (mesh.hull().volume() * scale.element_product().abs()).max(least))
    }

    fn triangles(mesh: &Mesh, scale: Vec3) -> Self {
        Self::new(Form::Triangles(mesh.clone(), bounded(mesh, scale)), 0.0)
    }

    /// It stays round for as long as its cross-section does: only stretched along Y, it keeps its caps.
    fn capsule(radius: f32, height: f32, size: Vec3) -> Self {
        let volume = |radius: f32, half: f32| PI * radius * radius * (4.0 / 3.0 * radius + 2.0 * half);
        let half = 0.5 * height - radius;
        let (wide, tall) = (fit(radius * size.x), fit(0.5 * height * size.y));
        if alike(size.x, size.z) && alike(wide, tall) {
            return Self::new(Form::Sphere(wide), volume(wide, 0.0));
        }
        if alike(size.x, size.z) && half > 0.0 && tall > wide {
            return Self::new(Form::Capsule { radius: wide, half: tall - wide }, volume(wide, tall - wide));
        }
        let reach = (0.5 * height / radius).clamp(1.0, 1e6);
        let points = unit::capsule_of_about(reach);
        let scale = bounded(&points, (size * radius * Vec3::new(1.0, reach / points.aabb().max.y, 1.0)).map(fit));
        Self::new(Form::Convex(points, scale), volume(radius, half) * size.element_product())
    }

    pub fn is_convex(&self) -> bool {
        !matches!(self.form, Form::Triangles(..))
    }

    /// The cylinder or cone that its hull stands for, if that has a round base.
    pub fn lathe(&self) -> Option<Lathe> {
        let Form::Convex(mesh, scale) = &self.form else { return None };
        let tapers = mesh.id() == unit::CONE.id();
        let is_round = (tapers || mesh.id() == unit::CYLINDER.id()) && alike(scale.x, scale.z);
        is_round.then_some(Lathe { radius: scale.x, half: scale.y.abs(), tapers })
    }

    /// That of the circle on which it rolls, if it is round.
    pub fn rolling_radius(&self) -> Option<f32> {
        match self.form {
            Form::Sphere(radius) | Form::Capsule { radius, .. } => Some(radius),
            _ => self.lathe().map(|lathe| lathe.radius),
        }
    }

    /// The radius of the largest ball within a convex piece that has its middle at `centre`, in the entity's frame.
    pub fn inner_radius(&self, centre: Vec3) -> f32 {
        match &self.form {
            Form::Cuboid(half) => half.min_element(),
            Form::Sphere(radius) | Form::Capsule { radius, .. } => *radius,
            Form::Convex(mesh, scale) | Form::Triangles(mesh, scale) => {
                let (hull, centre) = (mesh.hull(), self.rotation.inverse() * (centre - self.position));
                let gaps = hull.triangles().iter().filter_map(|face| {
                    let [a, b, c] = face.map(|index| hull.vertices()[index as usize] * *scale);
                    Some((b - a).cross(c - a).try_normalize()?.dot(a - centre).abs())
                });
                gaps.reduce(f32::min).unwrap_or(0.0).max(LEAST)
            }
        }
    }

    /// As PhysX takes it. The first call for a mesh cooks it.
    pub fn geometry(&self) -> Result<px::Geometry<'_>, Invalid> {
        let geometry = match &self.form {
            Form::Cuboid(half) => px::Geometry::cuboid(*half),
            Form::Sphere(radius) => px::Geometry::sphere(*radius),
            Form::Capsule { radius, half } => px::Geometry::capsule(*radius, *half),
            Form::Convex(mesh, scale) => {
                let mirrored = scale.is_negative_bitmask().count_ones() % 2 == 1;
                let cooked = mesh.prepared().convex[usize::from(mirrored)].get_or_init(|| convex::cook(mesh, mirrored));
                let cooked =
                    cooked.as_ref().ok_or_else(|| Invalid::new("shape", "has a hull that PhysX cannot use"))?;
                // With the mirror taken out, two signs or none are left, and two are a half turn about the third.
                let signs = scale.signum() * Vec3::new(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
                let turn = if signs == Vec3::ONE {
                    Quat::IDENTITY
                } else {
                    Quat::from_vec4(signs.max(Vec3::ZERO).extend(0.0))
                };
                px::Geometry::convex(&cooked.mesh, (scale.abs() * cooked.size).map(fit), turn)
                    .shifted(cooked.centre * *scale)
            }
            Form::Triangles(mesh, scale) => {
                let cooked = mesh
                    .prepared()
                    .triangles
                    .get_or_init(|| px::TriangleMesh::cook(mesh.positions(), mesh.triangles()));
                let cooked = cooked.as_ref().ok_or_else(|| Invalid::new("shape", "has no triangle with an area"))?;
                px::Geometry::triangles(cooked, *scale)
            }
        };
        Ok(geometry.turned(self.rotation).shifted(self.position))
    }
}

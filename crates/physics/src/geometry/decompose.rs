//! Cuts a concave mesh into hulls, with parry's V-HACD.

use glam::Vec3;
use parry3d::math::Vector;
use parry3d::transformation::vhacd::{VHACD, VHACDParameters};
use topple_gjk::Hull;

use crate::{Decomposition, Invalid, Mesh};

fn to_mesh(hull: &Hull) -> Result<Mesh, Invalid> {
    Mesh::new(hull.vertices().to_vec(), hull.triangles().to_vec())
}

impl Decomposition {
    /// Cuts `mesh` into hulls that together follow its surface. It can take seconds.
    ///
    /// A mesh that is flat or has no triangles gives a single hull.
    pub fn new(mesh: &Mesh) -> Self {
        let centre = mesh.aabb().center();
        let size = mesh.aabb().size().max_element();
        let mut hulls = Vec::new();
        if !mesh.triangles().is_empty() && mesh.hull().volume() > 1e-6 * size.powi(3) {
            let normalized = |point: &Vec3| Vector::from_array(((*point - centre) / size).to_array());
            let points: Vec<Vector> = mesh.positions().iter().map(normalized).collect();
            // parry panics on some degenerate triangles. The mesh then gets a single hull, and the game goes on.
            let cut = std::panic::catch_unwind(|| {
                let parameters = VHACDParameters { concavity: 0.005, ..VHACDParameters::default() };
                let parts = VHACD::decompose(&parameters, &points, mesh.triangles(), true);
                parts.compute_primitive_intersections(&points, mesh.triangles())
            });
            for part in cut.unwrap_or_default() {
                let part: Vec<Vec3> =
                    part.iter().map(|point| Vec3::from_array(point.to_array()) * size + centre).collect();
                if let Ok(hull) = Hull::new(&part)
                    && let Ok(hull) = to_mesh(&hull)
                {
                    hulls.push(hull);
                }
            }
        }
        if hulls.is_empty() {
            // This is a new mesh and not a clone. A mesh owns its decomposition, so a clone would make a reference
            // cycle.
            hulls.extend(to_mesh(mesh.hull()));
        }
        Self::from_hulls(hulls).expect("the hull of a mesh is a mesh")
    }
}

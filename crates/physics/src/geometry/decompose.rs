//! Cuts a concave mesh into hulls, with parry's V-HACD.

use glam::Vec3;
use parry3d::math::Vector;
use parry3d::transformation::vhacd::{VHACD, VHACDParameters};

use crate::{Decomposition, Mesh};

impl Decomposition {
    /// Cuts `mesh` into hulls that together follow its surface. It can take seconds.
    ///
    /// A mesh that is flat or has no triangles gives its one hull.
    pub fn new(mesh: &Mesh) -> Self {
        let (centre, size) = (mesh.aabb().center(), mesh.aabb().size().max_element());
        let mut hulls = Vec::new();
        if !mesh.triangles().is_empty() && mesh.hull().volume() > 1e-6 * size.powi(3) {
            let unit = |point: &Vec3| Vector::from_array(((*point - centre) / size).to_array());
            let points: Vec<Vector> = mesh.positions().iter().map(unit).collect();
            // parry panics on some degenerate triangles. A game is better served by the one hull.
            let cut = std::panic::catch_unwind(|| {
                let parameters = VHACDParameters { concavity: 0.005, ..VHACDParameters::default() };
                let parts = VHACD::decompose(&parameters, &points, mesh.triangles(), true);
                parts.compute_primitive_intersections(&points, mesh.triangles())
            });
            for part in cut.unwrap_or_default() {
                let part: Vec<Vec3> =
                    part.iter().map(|point| Vec3::from_array(point.to_array()) * size + centre).collect();
                let hull = topple_gjk::Hull::new(&part).ok();
                hulls.extend(hull.and_then(|hull| Mesh::new(hull.vertices().to_vec(), hull.triangles().to_vec()).ok()));
            }
        }
        if hulls.is_empty() {
            // A copy, since the mesh keeps its decomposition and must not keep itself alive.
            hulls.extend(Mesh::new(mesh.hull().vertices().to_vec(), mesh.hull().triangles().to_vec()));
        }
        Self::from_hulls(hulls).expect("the hull of a mesh is a mesh")
    }
}

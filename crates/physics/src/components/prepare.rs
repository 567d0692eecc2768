//! Does the slow work on a collider ahead of the step that needs it.

use glam::Vec3;

use super::Collider;
use crate::geometry::sub_shapes;
use crate::{Invalid, Mesh};

impl Collider {
    /// Cooks the collider's triangles or hulls now, on this thread, so that the step that adds the collider need not.
    ///
    /// The result is shared by all clones of the collider, and by every collider of the same [`Mesh`]. If the shape is
    /// made from the entity's mesh, pass that as `mesh`. An error here is the problem that the step would report.
    ///
    /// ```
    /// use topple_physics::{Collider, Heightfield, Transform, glam::Vec2, hecs::World};
    ///
    /// let loader = std::thread::spawn(|| {
    ///     let tile = Collider::heightfield(Heightfield::new(&[0.0; 65 * 65], 65, Vec2::splat(64.0))?);
    ///     tile.prepare(None).map(|()| tile)
    /// });
    /// // Some steps later:
    /// World::new().spawn((Transform::IDENTITY, loader.join().unwrap()?));
    /// # Ok::<(), topple_physics::Invalid>(())
    /// ```
    #[doc(alias = "cook", alias = "BakeMesh", alias = "bake")]
    pub fn prepare(&self, mesh: Option<&Mesh>) -> Result<(), Invalid> {
        self.validate()?;
        // A mirrored hull is cooked separately. The entity's scale is not known yet, so both hulls are cooked.
        for scale in [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)] {
            for sub_shape in sub_shapes(&self.shape, mesh, scale, self.sensor)? {
                sub_shape.geometry()?;
                sub_shape.back_geometry();
            }
        }
        Ok(())
    }
}

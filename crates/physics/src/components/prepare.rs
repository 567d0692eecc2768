//! Does the slow work on a collider ahead of the step that needs it.

use glam::Vec3;

use super::Collider;
use crate::geometry::pieces;
use crate::{Invalid, Mesh};

impl Collider {
    /// Cooks its triangles or hulls now, on this thread, so that the step in which it arrives need not. The work is
    /// shared by all its clones, and by every collider of the same [`Mesh`].
    ///
    /// `mesh` is the one that its entity will have, for a shape that is made from that. The error is the problem that
    /// the step would report.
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
        // A mirrored hull is cooked apart, and the entity's scale is not known.
        for scale in [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)] {
            pieces(&self.shape, mesh, scale, self.sensor)?.iter().try_for_each(|piece| piece.geometry().map(drop))?;
        }
        Ok(())
    }
}

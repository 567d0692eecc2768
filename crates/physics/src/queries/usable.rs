//! The nearest thing that an entity can use.

use glam::Vec3;
use hecs::{Entity, World};

use crate::{Filter, Hit, Layers, PhysicsSystem};

/// How far an entity reaches, for [`PhysicsSystem::nearest_usable`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reach {
    /// In metres, to the surface of a thing.
    pub distance: f32,
    /// Moves the start from the user's position to its hand or eye. It turns with the user, and is not scaled.
    pub offset: Vec3,
    /// The layers whose solid colliders hide what is behind them. By default there are none.
    pub line_of_sight: Layers,
}

impl Reach {
    /// From the user's position, and through walls.
    pub fn new(distance: f32) -> Self {
        Self { distance, offset: Vec3::ZERO, line_of_sight: Layers::NONE }
    }

    builders! {
        with_offset: offset = Vec3,
        with_line_of_sight: line_of_sight = Layers,
    }
}

/// A surface this near a thing does not hide it, so a switch may be flush with its wall.
const FLUSH: f32 = 0.002;

impl<T> PhysicsSystem<T> {
    /// The collider that passes `filter` and whose surface is nearest to `user`, within `reach`.
    ///
    /// It never finds the user's own colliders. Poses are those of the last step or sync, but what has been despawned
    /// from `world` since then is neither found nor in the way, so a thing can be used up at once. It is `None` for a
    /// user that the system has not seen, and for a reach that is negative or NaN.
    ///
    /// A thing is in sight if its nearest point is, or the middle of its bounds.
    ///
    /// ```
    /// use topple_physics::{glam::Vec3, hecs::World, *};
    ///
    /// struct Key;
    /// let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    /// let mut world = World::new();
    /// let hero = world.spawn((Transform::IDENTITY, Character::default()));
    /// let key = world.spawn((Transform::from_xyz(1.5, 0.0, 0.0), Collider::sphere(0.6), Key));
    /// physics.sync(&mut world);
    ///
    /// let is_key = |entity| world.satisfies::<&Key>(entity);
    /// let reach = Reach::new(1.0).with_line_of_sight(Layers::ALL);
    /// let found = physics.nearest_usable(&world, hero, reach, &Filter::default().matching(&is_key));
    /// assert_eq!(found.map(|hit| hit.entity), Some(key));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn nearest_usable(&self, world: &World, user: Entity, reach: Reach, filter: &Filter<'_>) -> Option<Hit> {
        let pose = self.placed(user)?.1.world;
        let from = pose.position + pose.rotation * reach.offset;
        let body = self.body_of(user).unwrap_or(user);
        let exists = |entity| world.contains(entity);
        let in_sight = |hit: &Hit| {
            let is_other = |entity| entity != hit.entity && exists(entity);
            let others =
                Filter::default().with_layers(reach.line_of_sight).excluding(body).excluding(user).matching(&is_other);
            let sees = |point: Vec3| {
                // Only as far as the thing's own surface: its middle may be sunk in a wall.
                let is_it = |entity| entity == hit.entity;
                let own = Filter::default().with_sensors(true).matching(&is_it);
                let far = from.distance(point);
                let far = self.cast_ray(from, point - from, far, &own).map_or(far, |own| own.distance);
                let (way, far) = ((point - from).normalize_or_zero(), far - FLUSH);
                // Both ways, since a ray passes through the back of a triangle.
                let is_clear = |(start, way)| self.cast_ray(start, way, far, &others).is_none();
                [(from, way), (from + way * far, -way)].into_iter().all(is_clear)
            };
            sees(hit.point) || self.bounds(hit.entity).is_some_and(|bounds| sees(bounds.center()))
        };
        let mut near = self.nearest_all(from, reach.distance, filter).into_iter();
        near.find(|hit| {
            let usable = hit.body != body && hit.entity != user && exists(hit.entity);
            usable && (reach.line_of_sight == Layers::NONE || in_sight(hit))
        })
    }
}

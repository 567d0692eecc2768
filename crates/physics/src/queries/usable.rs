//! Finds the nearest collider within an entity's reach, such as a switch or an item to pick up.

use glam::Vec3;
use hecs::{Entity, World};

use crate::{Filter, Hit, Layers, PhysicsSystem};

/// How far an entity reaches, for [`PhysicsSystem::nearest_usable`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reach {
    /// The greatest distance to a collider's surface, in metres.
    pub distance: f32,
    /// The offset from the user's position to its hand or eye. It rotates with the user, and is not scaled.
    pub offset: Vec3,
    /// The layers whose solid colliders hide what is behind them. By default there are none.
    pub line_of_sight: Layers,
}

impl Reach {
    /// A reach of `distance` metres that starts at the user's position and passes through walls.
    pub fn new(distance: f32) -> Self {
        Self { distance, offset: Vec3::ZERO, line_of_sight: Layers::NONE }
    }

    builders! {
        with_offset: offset = Vec3,
        with_line_of_sight: line_of_sight = Layers,
    }
}

/// A surface this close in front of a collider does not hide it, so that a switch may be flush with its wall. In metres.
const FLUSH_TOLERANCE: f32 = 0.002;

impl<T> PhysicsSystem<T> {
    /// The collider that passes `filter` and whose surface is nearest to `user`, within `reach`.
    ///
    /// It never finds the user's own colliders. Poses are those of the last step or sync. An entity that has been
    /// despawned from `world` since then is not found and hides nothing, so an item cannot be picked up twice.
    ///
    /// A collider is in sight if its nearest point or the centre of its bounds can be seen.
    ///
    /// The result is `None` for a user that the system does not track, and for a reach that is negative or NaN.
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
        let (_, node) = self.placed(user)?;
        let eye = node.world.position + node.world.rotation * reach.offset;
        let user_body = self.body_of(user).unwrap_or(user);
        let is_in_sight = |hit: &Hit| {
            let can_hide = |entity| entity != hit.entity && world.contains(entity);
            let obstacles = Filter::default()
                .with_layers(reach.line_of_sight)
                .excluding(user_body)
                .excluding(user)
                .matching(&can_hide);
            let can_see = |point| self.has_line_of_sight(eye, point, hit.entity, &obstacles);
            can_see(hit.point) || self.bounds(hit.entity).is_some_and(|bounds| can_see(bounds.center()))
        };
        self.nearest_all(eye, reach.distance, filter).into_iter().find(|hit| {
            let is_usable = hit.body != user_body && hit.entity != user && world.contains(hit.entity);
            is_usable && (reach.line_of_sight == Layers::NONE || is_in_sight(hit))
        })
    }

    /// Whether none of the `obstacles` lies between `eye` and the collider `target`, on the line to `point`.
    fn has_line_of_sight(&self, eye: Vec3, point: Vec3, target: Entity, obstacles: &Filter<'_>) -> bool {
        // The line ends at the target's surface, since the target's centre may be inside a wall.
        let is_target = |entity| entity == target;
        let only_target = Filter::default().with_sensors(true).matching(&is_target);
        let distance_to_point = eye.distance(point);
        let surface = self.cast_ray(eye, point - eye, distance_to_point, &only_target);
        let length = surface.map_or(distance_to_point, |surface| surface.distance) - FLUSH_TOLERANCE;
        let direction = (point - eye).normalize_or_zero();
        // A ray passes through the back of a triangle, so the line is tested from both ends.
        self.cast_ray(eye, direction, length, obstacles).is_none()
            && self.cast_ray(eye + direction * length, -direction, length, obstacles).is_none()
    }
}

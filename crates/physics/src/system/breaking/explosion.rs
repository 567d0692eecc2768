//! A blast that pushes and breaks what it can see.

use std::f32::consts::PI;

use glam::Vec3;
use hecs::{Entity, World};

use super::edits::Edits;
use crate::bodies::{Bodies, Id, Viewpoint};
use crate::rules::{Faults, LENGTH, NON_NEGATIVE, POSITION, STRENGTH};
use crate::{Aabb, Character, Error, Invalid, Layers, PhysicsSystem, RigidBody, TransformComponent, px};

/// A blast, for [`explode`](PhysicsSystem::explode).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "AddExplosionForce", alias = "RadialImpulse")]
pub struct Explosion {
    /// Where it is, in world space.
    pub center: Vec3,
    /// The distance at which it has faded linearly to nothing, in metres.
    pub radius: f32,
    /// The impulse at its centre on each square metre that faces it, in N·s. A grenade is about 500.
    pub impulse: f32,
    /// The most speed that it gives anything, in m/s: that of its own wind. 40 by default.
    pub max_speed: f32,
    /// Whether solid colliders shield what is behind them, true by default.
    pub cover: bool,
    /// The layers of the colliders that it acts on, and that give cover. All by default.
    pub layers: Layers,
}

/// A collider that an [`Explosion`] reached.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reached {
    /// The collider's entity. It may be gone, if it broke.
    pub entity: Entity,
    /// The body or character that it was part of, or `entity` itself.
    pub body: Entity,
    /// Its nearest point to the centre, in world space.
    pub point: Vec3,
    /// The distance of that point, in metres.
    pub distance: f32,
    /// The impulse that fell on it, in N·s, whether or not it could move.
    pub impulse: Vec3,
    /// The pieces of what this impulse broke, if it broke anything.
    pub pieces: Vec<Entity>,
}

/// The part of a blast that falls on one collider.
#[derive(Clone, Copy)]
struct Share {
    collider: Id,
    point: Vec3,
    impulse: Vec3,
}

impl Explosion {
    /// A blast of this radius, with `impulse` N·s on each square metre at its centre.
    pub fn new(center: Vec3, radius: f32, impulse: f32) -> Self {
        Self { center, radius, impulse, max_speed: 40.0, cover: true, layers: Layers::ALL }
    }

    builders! {
        with_max_speed: max_speed = f32,
        with_cover: cover = bool,
        with_layers: layers = Layers,
    }

    /// Checks every field, and returns the first value that is out of range.
    pub fn validate(&self) -> Result<(), Invalid> {
        Faults::first(|faults| {
            faults.test("center", &self.center, &POSITION);
            faults.test("radius", &self.radius, &LENGTH);
            faults.test("impulse", &self.impulse, &STRENGTH);
            faults.test("max_speed", &self.max_speed, &NON_NEGATIVE);
        })
    }

    fn acts_on(&self, bodies: &Bodies, collider: Id) -> bool {
        bodies[collider].attached.as_ref().is_some_and(|attached| attached.collider.layers.intersects(self.layers))
    }

    /// The shares of the colliders that are in range and not behind cover, nearest first.
    fn shares(&self, bodies: &Bodies) -> Vec<Share> {
        let region = Aabb { min: self.center, max: self.center }.grown(self.radius);
        let mut colliders = Vec::new();
        bodies.for_each_collider_in(region, px::QueryFlags::all(), px::QueryMask::SOLIDS, |id, _| colliders.push(id));
        colliders.sort_unstable();
        colliders.dedup();
        colliders.retain(|&id| self.acts_on(bodies, id));

        let mut shares: Vec<Share> = colliders.into_iter().filter_map(|id| self.share(bodies, id)).collect();
        if self.cover {
            let viewpoint = Viewpoint::new(bodies, self.center);
            shares.retain(|share| viewpoint.sees(bodies, share.collider, share.point, |id| self.acts_on(bodies, id)));
        }
        shares.sort_by(|a, b| a.point.distance(self.center).total_cmp(&b.point.distance(self.center)));
        shares
    }

    /// What would fall on a collider in the open. `None` if it is out of range.
    fn share(&self, bodies: &Bodies, collider: Id) -> Option<Share> {
        let point = bodies.nearest_point(collider, self.center)?;
        let distance = point.distance(self.center);
        let to_middle = bodies.bounds(collider)?.center() - self.center;
        let direction = (point - self.center).try_normalize().unwrap_or(to_middle.normalize_or(Vec3::Y));
        let area_in_range = PI * (self.radius * self.radius - distance * distance);
        let area = facing_area(bodies, collider, direction).min(area_in_range);
        let impulse = direction * (self.impulse * (1.0 - distance / self.radius) * area).min(crate::limits::FORCE);
        (distance < self.radius).then_some(Share { collider, point, impulse })
    }
}

/// The area that a collider shows along a unit `direction`, in m². Triangles count as having no end.
fn facing_area(bodies: &Bodies, collider: Id, direction: Vec3) -> f32 {
    let node = &bodies[collider];
    let local_direction = node.world.rotation.inverse() * direction;
    let sub_shapes = node.attached.iter().flat_map(|attached| attached.sub_shapes());
    sub_shapes.map(|sub_shape| sub_shape.silhouette_area(local_direction)).sum()
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Sets off a blast now, and returns the colliders that it reached, nearest first.
    ///
    /// It strikes each at its nearest point, by the area that faces the blast. It pushes dynamic bodies and characters
    /// that have a mass. A [`Breakable`](crate::Breakable) that gets more than its strength breaks, and its pieces share
    /// the impulse. The call costs up to three [`sync`](Self::sync)s.
    pub fn explode(&mut self, world: &mut World, explosion: &Explosion) -> Result<Vec<Reached>, Error> {
        explosion.validate()?;
        let (reached, on_pieces) = self.edit_now(world, |edits| edits.strike(explosion))?;
        if !on_pieces.is_empty() {
            self.edit_world(world, |edits| {
                on_pieces.iter().for_each(|(pieces, impulse)| edits.push_pieces(explosion, pieces, *impulse));
            });
            self.record_synced_poses();
        }
        Ok(reached)
    }
}

/// The pieces of one thing that a blast broke, and the size of the impulse that fell on it.
type Burst = (Vec<Entity>, f32);

impl<T: TransformComponent> Edits<'_, T> {
    /// Breaks what is too weak for the blast, and pushes the rest.
    fn strike(&mut self, explosion: &Explosion) -> (Vec<Reached>, Vec<Burst>) {
        let bodies = self.bodies;
        let shares = explosion.shares(bodies);
        let breakable_of = |share: &Share| bodies[share.collider].attached.as_ref()?.breakable;
        let mut reached = Vec::new();
        let mut bursts = Vec::new();
        let mut broken = Vec::new();
        for share in &shares {
            let is_too_weak = |&id: &Id| {
                let strength = bodies[id].parts.breakable.as_ref().map_or(f32::MAX, |breakable| breakable.strength);
                share.impulse.length() > strength && !broken.contains(&id)
            };
            let mut pieces = Vec::new();
            if let Some(id) = breakable_of(share).filter(is_too_weak) {
                broken.push(id);
                pieces = self.break_node(id, share.point, None).unwrap_or_default();
                let on_it = shares.iter().filter(|other| breakable_of(other) == Some(id));
                bursts.push((pieces.clone(), on_it.map(|other| other.impulse.length()).sum()));
            }
            let Share { collider, point, impulse } = *share;
            let body = bodies[bodies.body_of(collider)].entity;
            let distance = point.distance(explosion.center);
            reached.push(Reached { entity: bodies[collider].entity, body, point, distance, impulse, pieces });
        }
        let intact = shares.into_iter().filter(|share| breakable_of(share).is_none_or(|id| !broken.contains(&id)));
        self.push(explosion, intact.collect());
        (reached, bursts)
    }

    /// Shares an `impulse` among pieces, by what would fall on each in the open.
    fn push_pieces(&mut self, explosion: &Explosion, pieces: &[Entity], impulse: f32) {
        let bodies = self.bodies;
        let colliders = pieces.iter().filter_map(|&piece| bodies.find(piece)).flat_map(|id| self.solid_colliders(id));
        let mut shares: Vec<Share> = colliders.filter_map(|id| explosion.share(bodies, id)).collect();
        let in_the_open: f32 = shares.iter().map(|share| share.impulse.length()).sum();
        shares.iter_mut().for_each(|share| share.impulse *= (impulse / in_the_open).min(1.0));
        self.push(explosion, shares);
    }

    fn push(&mut self, explosion: &Explosion, mut shares: Vec<Share>) {
        let bodies = self.bodies;
        shares.sort_by_key(|share| bodies.body_of(share.collider));
        for shares in shares.chunk_by(|a, b| bodies.body_of(a.collider) == bodies.body_of(b.collider)) {
            let node = &bodies[bodies.body_of(shares[0].collider)];
            if let Ok(character) = self.world.query_one_mut::<&mut Character>(node.entity) {
                if let Some(mass) = character.mass {
                    character.velocity += (shares[0].impulse / mass).clamp_length_max(explosion.max_speed);
                    self.edited.push(node.entity);
                }
                continue;
            }
            let mut linear = Vec3::ZERO;
            let mut angular = Vec3::ZERO;
            for share in shares {
                let response = node.response(share.impulse, Some(share.point), Vec3::ZERO);
                linear += response.0;
                angular += response.1;
            }
            let speeds = shares.iter().map(|share| (linear + angular.cross(share.point - node.centre())).length());
            let fastest = speeds.fold(linear.length(), f32::max);
            if fastest > 0.0
                && let Ok(body) = self.world.query_one_mut::<&mut RigidBody>(node.entity)
            {
                let scale = (explosion.max_speed / fastest).min(1.0);
                shares.iter().for_each(|share| body.apply_impulse_at(share.impulse * scale, share.point));
                self.edited.push(node.entity);
            }
        }
    }
}

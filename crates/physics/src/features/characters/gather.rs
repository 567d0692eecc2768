//! Copies the shapes near a character out of the scene, as obstacles.

use glam::{Quat, Vec3};

use super::controller::{Controller, NearbyCharacter, Scratch};
use super::convex::Convex;
use super::surroundings::{Obstacle, OneWay};
use crate::bodies::{AttachedShapes, Id, Node};
use crate::geometry::{SubShape, SubShapeKind};
use crate::{Aabb, Character, Layers, Shape, Transform, gjk, px};

/// The gap that a character keeps from dynamic bodies, as a fraction of its radius. The solver treats the capsule as
/// immovable. With the gap, bodies feel only the character's limited push, and one under its feet has room to start
/// rising.
const DYNAMIC_MARGIN: f32 = 0.02;
/// A character collides with at most this many other characters, the nearest, which bounds its cost in a crowd.
const MAX_NEARBY_CHARACTERS: usize = 24;
/// The overlap that is ignored, as a fraction of the character's radius.
const SLOP_PER_RADIUS: f32 = 5e-4;
/// The least slop, as a fraction of the distance from the world's origin: about two steps of an `f32`.
const SLOP_PER_COORDINATE: f32 = 2.4e-7;
/// How deep a character may sink into a still one-way platform and yet be held, as a fraction of its radius.
const ONE_WAY_DEPTH: f32 = 0.05;

/// The time within the step at which a node's pose is taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PoseTime {
    StepStart,
    /// `ridden` is the body that the character stands on. It is the only dynamic body whose end pose is predicted.
    StepEnd {
        ridden: Option<Id>,
    },
}

/// Which obstacles to gather, and for whom.
#[derive(Clone, Copy)]
pub(super) struct ObstacleQuery<'a> {
    /// The character's node.
    pub id: Id,
    pub character: &'a Character,
    pub origin: Vec3,
    /// Relative to `origin`, as the obstacles will be.
    pub region: Aabb,
    pub time: PoseTime,
    pub only_dynamic: bool,
}

impl Controller<'_> {
    /// A node's pose in world space at `time`, without its scale.
    pub(super) fn pose_at(&self, id: Id, time: PoseTime) -> Transform {
        let node = &self.bodies[id];
        let owning_body = self.bodies.owning_body(id);
        let PoseTime::StepEnd { ridden } = time else {
            // Kinematic bodies are at their end poses already. Dynamic bodies and characters have yet to move.
            let pose = if owning_body.moves_itself() { node.world } else { node.world_before(self.bodies.tick()) };
            return pose.rigid();
        };
        let is_ridden = node.attached.as_ref().is_some_and(|attached| Some(attached.owning_body) == ridden);
        let Some(body) = owning_body.awake().filter(|_| is_ridden) else { return node.world.rigid() };
        let dt = self.bodies.dt();
        let rotation = Quat::from_scaled_axis(body.angular_velocity * dt);
        let centre = owning_body.centre();
        let position = centre + body.velocity * dt + rotation * (node.world.position - centre);
        Transform::from_position(position).with_rotation((rotation * node.world.rotation).normalize())
    }

    /// Fills `scratch.surroundings` with the obstacles that can stop the character in the query's region.
    pub(super) fn gather(&self, query: ObstacleQuery<'_>, scratch: &mut Scratch) {
        let ObstacleQuery { character, origin, .. } = query;
        let rounding = SLOP_PER_COORDINATE * origin.abs().max_element();
        scratch.surroundings.obstacles.clear();
        scratch.surroundings.slop = (SLOP_PER_RADIUS * character.radius).max(rounding);
        if character.collides_with == Layers::NONE {
            return;
        }
        let world_region = self.frame.world_bounds(query.region, origin);
        self.find_colliders(&query, world_region, scratch);
        for id in scratch.colliders.drain(..) {
            self.add_collider(id, &query, world_region, &mut scratch.surroundings.obstacles, &mut scratch.triangles);
        }
    }

    /// Lists the colliders that may be in `world_region` in `scratch.colliders`, by rising id.
    fn find_colliders(&self, query: &ObstacleQuery<'_>, world_region: Aabb, scratch: &mut Scratch) {
        let Scratch { surroundings, actor_lag, colliders, nearby_characters, .. } = scratch;
        let margin = 4.0 * surroundings.slop;
        let mask = px::QueryMask::of_shape(query.character.collides_with.0, false);
        self.bodies.scene().visit(world_region.grown(*actor_lag + margin), mask, |id| {
            let node = &self.bodies[id];
            let Some(other) = &node.parts.character else {
                colliders.push(id);
                return;
            };
            if other.collides_with.intersects(query.character.layers)
                && world_region.intersects(character_bounds(other, &node.world, margin))
            {
                let distance_bits = node.world.position.distance_squared(query.origin).to_bits();
                nearby_characters.push(NearbyCharacter { distance_bits, id });
            }
        });
        if nearby_characters.len() > MAX_NEARBY_CHARACTERS {
            nearby_characters.select_nth_unstable(MAX_NEARBY_CHARACTERS);
        }
        colliders.extend(nearby_characters.drain(..).take(MAX_NEARBY_CHARACTERS).map(|nearby| nearby.id));
        // The tree's order and its near misses depend on its history. Sorting, and exact tests later, remove that.
        colliders.sort_unstable();
        colliders.dedup();
    }

    /// Adds an obstacle for each convex shape or triangle of the collider `id` that is in the query's region.
    fn add_collider(
        &self,
        id: Id,
        query: &ObstacleQuery<'_>,
        world_region: Aabb,
        obstacles: &mut Vec<Obstacle>,
        triangles: &mut Vec<u32>,
    ) {
        let ObstacleQuery { character, origin, region, time, .. } = *query;
        let node = &self.bodies[id];
        let Some(attached) = &node.attached else { return };
        let body = attached.owning_body;
        if self.is_carried_by(body, query.id)
            || !attached.collider.collides_with.intersects(character.layers)
            || self.bodies.is_excluded(query.id, id)
        {
            return;
        }
        let is_dynamic = self.bodies[body].dynamic().is_some();
        if query.only_dynamic && !is_dynamic {
            return;
        }
        let world_pose = self.pose_at(id, time);
        // The tree is sure to show a collider only by its current pose, so one taken at another pose must pass that
        // test too.
        let is_at_other_pose = world_pose != node.world.rigid();
        if is_at_other_pose && !self.bodies.bounds(id).is_some_and(|bounds| bounds.intersects(world_region)) {
            return;
        }

        let pose = self.frame.local_pose(world_pose, origin);
        let margin = if is_dynamic { DYNAMIC_MARGIN * character.radius } else { 0.0 };
        let one_way = self.one_way(id, attached, pose.rotation, query);
        let mut add = |shape: Convex, bounds: Aabb, triangle: Option<u32>| {
            let bounds = bounds.grown(margin);
            obstacles.push(Obstacle { shape, bounds, id, triangle, body, is_dynamic, margin, one_way });
        };
        for (sub_shape, px_shape) in &attached.shapes {
            if let Some(shape) = self.convex_of(node, sub_shape, &pose) {
                let bounds = shape.bounds();
                if bounds.intersects(region) {
                    add(shape, bounds, None);
                }
                continue;
            }
            let body_pose = self.frame.local_pose(self.pose_at(body, time), origin);
            px_shape.solid(&body_pose).numbered_triangles_in(region, triangles, |index, corners| {
                let Some(shape @ Convex::Triangle { normal, .. }) = Convex::triangle(corners) else { return };
                if one_way.is_none_or(|one_way| normal.dot(one_way.up) > 0.0) {
                    let bounds = shape.bounds();
                    add(shape, bounds, index);
                }
            });
        }
    }

    /// Whether the node is `character` itself, or a descendant that moves with it.
    fn is_carried_by(&self, id: Id, character: Id) -> bool {
        let mut self_and_ancestors = std::iter::once(id).chain(self.bodies.ancestors(id));
        self_and_ancestors.find(|&node| node == character || self.bodies[node].moves_itself()) == Some(character)
    }

    /// The solid side of the collider `id`, if it is a one-way platform. `rotation` is its own, in the frame's axes.
    fn one_way(&self, id: Id, attached: &AttachedShapes, rotation: Quat, query: &ObstacleQuery<'_>) -> Option<OneWay> {
        if !attached.collider.one_way {
            return None;
        }
        let up = rotation * Vec3::Y * self.bodies[id].world.scale.y.signum();
        let velocity = self.frame.to_local(self.bodies.velocity_at(id, query.origin));
        let rise = velocity.dot(up).max(0.0) * self.bodies.dt();
        Some(OneWay { up, max_depth: ONE_WAY_DEPTH * query.character.radius + rise })
    }

    /// One shape of a node's collider, with the node at `pose`. `None` for a triangle mesh.
    fn convex_of(&self, node: &Node, sub_shape: &SubShape, pose: &Transform) -> Option<Convex> {
        let capsule = |centre: Vec3, half_axis: Vec3, radius: f32| Convex::Capsule {
            ends: [centre - half_axis, centre + half_axis],
            radius,
        };
        // Another character may have crouched or tilted earlier in this step, so its shape in the scene may be stale.
        if let Some(other) = &node.parts.character
            && let Shape::Capsule { radius, height } = other.capsule(node.world.scale)
        {
            let up = self.frame.to_local(other.state.up.unwrap_or(Vec3::Y));
            return Some(capsule(pose.position, up * (0.5 * height - radius), radius));
        }
        let centre = pose.transform_point(sub_shape.position);
        let rotation = pose.rotation * sub_shape.rotation;
        match &sub_shape.kind {
            &SubShapeKind::Cuboid(half_size) => Some(Convex::Cuboid { centre, rotation, half_size }),
            &SubShapeKind::Sphere(radius) => Some(capsule(centre, Vec3::ZERO, radius)),
            &SubShapeKind::Capsule { radius, half } => Some(capsule(centre, rotation * Vec3::Y * half, radius)),
            SubShapeKind::Convex(mesh, scale) => {
                Some(Convex::Hull { mesh: mesh.clone(), pose: gjk::Pose::new(centre, rotation, *scale) })
            }
            SubShapeKind::Triangles(..) => None,
        }
    }
}

/// The bounds in world space of a character's standing capsule at `pose`, grown by `margin`.
fn character_bounds(character: &Character, pose: &Transform, margin: f32) -> Aabb {
    let size = character.dimensions(pose.scale);
    let half_axis = character.state.up.map_or(Vec3::Y, Vec3::abs) * (0.5 * size.height - size.radius);
    let half_size = half_axis + size.radius + margin;
    Aabb { min: pose.position - half_size, max: pose.position + half_size }
}

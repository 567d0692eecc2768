//! Copies the shapes near a character out of the scene, as obstacles.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Quat, Vec3};

use super::controller::{Controller, NearbyCharacter, Scratch};
use super::convex::Convex;
use super::frame::horizontal_direction;
use super::surroundings::{Obstacle, OneWay, Surroundings};
use crate::bodies::{AttachedShapes, Bodies, Id, Node};
use crate::geometry::{SubShape, SubShapeKind};
use crate::tuning::characters::{
    DYNAMIC_MARGIN, KICKING_ACCELERATION, MAX_NEARBY_CHARACTERS, MAX_SQUEEZE, ONE_WAY_DEPTH, SLOP_PER_COORDINATE,
    SLOP_PER_RADIUS,
};
use crate::{Aabb, Character, Layers, Shape, Transform, gjk, px};

/// The time within the step at which a node's pose is taken.
#[derive(Clone, Copy)]
pub(super) enum PoseTime {
    StepStart,
    StepEnd(Viewpoint),
}

/// Where a character expects dynamic bodies to be at the end of the step.
///
/// Those that it gives way to go on at their velocity. The others are loose: it takes them to keep their place in its
/// frame of reference, since it may yet stop them.
#[derive(Clone, Copy)]
pub(super) struct Viewpoint {
    /// How far the frame of reference moves in the step, in the axes of the character's up.
    pub drift: Vec3,
    /// The body that carries the character, unless that is slipping under its feet.
    pub ridden: Option<Id>,
    /// Whether it gives way to that body, whatever its mass.
    pub rides_firmly: bool,
    /// The least mass of any other body that it gives way to.
    pub min_mass: f32,
    /// Whether it also gives way to a lighter body that has a joint, behind which there may be any mass.
    pub yields_to_jointed: bool,
    /// Whether it counts on a loose body that moves away to go on, as one does that it has struck in the air.
    pub follows_loose: bool,
}

impl Viewpoint {
    /// All dynamic bodies stay where they are.
    pub const STILL: Self = Self {
        drift: Vec3::ZERO,
        ridden: None,
        rides_firmly: false,
        min_mass: f32::INFINITY,
        yields_to_jointed: false,
        follows_loose: false,
    };

    /// Whether `body` is a dynamic one that the character gives way to, as it does to a kinematic one.
    pub fn yields_to(&self, bodies: &Bodies, body: Id) -> bool {
        let Some(mass) = bodies[body].dynamic().map(|body| body.total_mass) else { return false };
        if self.ridden == Some(body) {
            return self.rides_firmly;
        }
        mass >= self.min_mass || (self.yields_to_jointed && bodies.is_jointed(body))
    }
}

/// Which obstacles to gather, and for whom.
#[derive(Clone, Copy)]
pub(super) struct ObstacleQuery<'a> {
    pub character: &'a Character,
    pub origin: Vec3,
    /// Relative to `origin`, as the obstacles will be.
    pub region: Aabb,
    pub time: PoseTime,
    pub only_dynamic: bool,
}

/// The union of a region, and that region moved by `offset`.
pub(super) fn swept(region: Aabb, offset: Vec3) -> Aabb {
    region.union(Aabb { min: region.min + offset, max: region.max + offset })
}

impl Controller<'_> {
    /// A node's pose in world space at `time`, without its scale.
    ///
    /// Kinematic bodies are at their end poses already, and so are the characters with a lower id.
    pub(super) fn pose_at(&self, id: Id, time: PoseTime) -> Transform {
        let node = &self.bodies[id];
        let dt = self.bodies.dt();
        let shifted = |offset: Vec3| Transform { position: node.world.position + offset, ..node.world.rigid() };
        let body = self.bodies.body_of(id);
        if self.bodies[body].dynamic().is_some() {
            return match time {
                PoseTime::StepStart => node.world.rigid(),
                PoseTime::StepEnd(view) if view.ridden == Some(body) || view.yields_to(self.bodies, body) => {
                    let (linear, angular) = self.velocities_of(body);
                    predicted_pose(node, self.bodies[body].centre(), linear * dt, angular * dt)
                }
                PoseTime::StepEnd(view) => shifted(self.frame.to_world(view.drift) + self.retreat(body, view)),
            };
        }
        let Some((owner, other)) = self.character_above(id) else {
            let is_start = matches!(time, PoseTime::StepStart);
            return if is_start { node.world_before(self.bodies.tick()) } else { node.world }.rigid();
        };
        // What a character carries follows it only once all the characters have moved.
        let has_moved = id == owner && owner < self.id;
        let carried = other.state.ground_velocity.map(|velocity| velocity * dt);
        match time {
            PoseTime::StepStart if has_moved => shifted(-carried.unwrap_or_default()),
            PoseTime::StepEnd(view) if !has_moved => shifted(carried.unwrap_or(self.frame.to_world(view.drift))),
            _ => node.world.rigid(),
        }
    }

    /// How far a loose body moves straight away from the character in this step, if the character follows it.
    fn retreat(&self, body: Id, view: Viewpoint) -> Vec3 {
        if !view.follows_loose {
            return Vec3::ZERO;
        }
        let offset = self.frame.to_local(self.bodies[body].centre() - self.bodies[self.id].world.position);
        let away = self.frame.to_world(horizontal_direction(offset));
        let motion = self.velocities_of(body).0 * self.bodies.dt() - self.frame.to_world(view.drift);
        away * away.dot(motion).max(0.0)
    }

    /// The character that the node is, or is carried by.
    pub(super) fn character_above(&self, id: Id) -> Option<(Id, &Character)> {
        let owner = std::iter::once(id).chain(self.bodies.ancestors(id)).find(|&up| self.bodies[up].moves_itself())?;
        Some((owner, self.bodies[owner].parts.character.as_deref()?))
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
        for index in 0..scratch.colliders.len() {
            self.add_collider(scratch.colliders[index], &query, world_region, scratch);
        }
        scratch.colliders.clear();
    }

    /// Lists the colliders that may be in `world_region` in `scratch.colliders`, by rising id.
    fn find_colliders(&self, query: &ObstacleQuery<'_>, world_region: Aabb, scratch: &mut Scratch) {
        let Scratch { surroundings, actor_lag, kinematic_travel, colliders, nearby_characters, .. } = scratch;
        let margin = 4.0 * surroundings.slop;
        let mask = px::QueryMask::of_shape(query.character.collides_with.0, false);
        self.bodies.scene().visit(world_region.grown(actor_lag.max(*kinematic_travel) + margin), mask, |id| {
            let node = &self.bodies[id];
            let Some(other) = &node.parts.character else {
                colliders.push(id);
                return;
            };
            if !query.only_dynamic
                && other.collides_with.intersects(query.character.layers)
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
    fn add_collider(&self, id: Id, query: &ObstacleQuery<'_>, world_region: Aabb, scratch: &mut Scratch) {
        let ObstacleQuery { character, origin, mut region, time, .. } = *query;
        let node = &self.bodies[id];
        let Some(attached) = &node.attached else { return };
        let body = attached.owning_body;
        let mass = self.bodies[body].dynamic().map(|body| body.total_mass);
        let is_dynamic = mass.is_some();
        if (query.only_dynamic && !is_dynamic)
            || self.is_own(body)
            || !attached.collider.collides_with.intersects(character.layers)
            || self.bodies.is_excluded(self.id, id)
        {
            return;
        }
        let world_pose = self.pose_at(id, time);
        // The tree is sure to show a collider only by its current pose, so one taken at another pose must pass that
        // test too.
        let is_at_other_pose = world_pose != node.world.rigid();
        if is_at_other_pose && !self.bodies.bounds(id).is_some_and(|bounds| bounds.intersects(world_region)) {
            return;
        }

        let is_character = self.character_above(id).is_some();
        let mut is_loose = is_dynamic;
        let mut approach = Vec3::ZERO;
        if let PoseTime::StepEnd(view) = time {
            is_loose = is_dynamic && !view.yields_to(self.bodies, body);
            if !is_loose && view.ridden != Some(body) && !is_character {
                // A kinematic body is at its end pose, and a dynamic one is not.
                let point = if is_dynamic { origin } else { origin + self.frame.to_world(view.drift) };
                let motion = self.velocity_at(id, point) * self.bodies.dt();
                if motion.distance(view.drift) > scratch.surroundings.slop {
                    approach = motion - view.drift;
                    // It may have passed right through the region.
                    region = swept(
                        region,
                        motion.clamp_length_max(if is_dynamic { f32::MAX } else { scratch.kinematic_travel }),
                    );
                }
            }
        }
        let can_be_kicked = mass.is_some_and(|mass| {
            mass < self.mass && mass * KICKING_ACCELERATION <= character.push_force && !self.bodies.is_jointed(body)
        });

        let pose = self.frame.local_pose(world_pose, origin);
        let margin = if is_dynamic { DYNAMIC_MARGIN * character.radius } else { -allowed_overlap(character, node) };
        let one_way = self.one_way(id, attached, pose.rotation, query);
        let Scratch { surroundings: Surroundings { obstacles, .. }, triangles, .. } = scratch;
        for (sub_shape, px_shape) in &attached.shapes {
            let rolls = can_be_kicked && is_round(sub_shape, pose.rotation);
            let mut add = |shape: Convex, bounds: Aabb, triangle: Option<u32>| {
                let bounds = bounds.grown(margin);
                obstacles.push(Obstacle {
                    shape,
                    bounds,
                    id,
                    triangle,
                    body,
                    is_dynamic,
                    is_character,
                    is_loose,
                    rolls,
                    approach,
                    margin,
                    one_way,
                });
            };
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

    /// Whether a body is the character itself, a descendant that moves with it, or part of its ragdoll.
    fn is_own(&self, body: Id) -> bool {
        let mut self_and_ancestors = std::iter::once(body).chain(self.bodies.ancestors(body));
        let mover = self_and_ancestors.find(|&node| node == self.id || self.bodies[node].moves_itself());
        mover.is_some_and(|mover| mover == self.id || self.bodies.is_limb_of(mover, self.id))
    }

    /// The solid side of the collider `id`, if it is a one-way platform. `rotation` is its own, in the frame's axes.
    fn one_way(&self, id: Id, attached: &AttachedShapes, rotation: Quat, query: &ObstacleQuery<'_>) -> Option<OneWay> {
        if !attached.collider.one_way {
            return None;
        }
        let up = rotation * Vec3::Y * self.bodies[id].world.scale.y.signum();
        let drift = if let PoseTime::StepEnd(view) = query.time { view.drift } else { Vec3::ZERO };
        let rise = (self.velocity_at(id, query.origin) * self.bodies.dt() - drift).dot(up).max(0.0);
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

/// How far a character may overlap the collider of `node`, in metres. That is zero unless both are characters with a
/// mass, and one is squeezing through a crowd.
fn allowed_overlap(character: &Character, node: &Node) -> f32 {
    let other = node.parts.character.as_deref().filter(|other| other.mass.and(character.mass).is_some());
    other.map_or(0.0, |other| {
        let radius = character.radius.min(other.dimensions(node.world.scale).radius);
        MAX_SQUEEZE * radius * character.state.squeeze.max(other.state.squeeze)
    })
}

/// The bounds in world space of a character's standing capsule at `pose`, grown by `margin`.
fn character_bounds(character: &Character, pose: &Transform, margin: f32) -> Aabb {
    let size = character.dimensions(pose.scale);
    let half_axis = character.state.up.map_or(Vec3::Y, Vec3::abs) * (0.5 * size.height - size.radius);
    let half_size = half_axis + size.radius + margin;
    Aabb { min: pose.position - half_size, max: pose.position + half_size }
}

/// A node's pose once its body has moved by `translation`, and rotated about `centre` by the scaled axis `rotation`.
fn predicted_pose(node: &Node, centre: Vec3, translation: Vec3, rotation: Vec3) -> Transform {
    if rotation == Vec3::ZERO {
        return Transform { position: node.world.position + translation, ..node.world.rigid() };
    }
    let rotation = Quat::from_scaled_axis(rotation);
    let position = centre + translation + rotation * (node.world.position - centre);
    Transform::from_position(position).with_rotation((rotation * node.world.rotation).normalize())
}

/// Whether a shape rolls when it is pushed: a sphere, a capsule, or a cylinder or cone that lies on its side.
/// `rotation` is that of its collider, in the axes of the character's up.
fn is_round(sub_shape: &SubShape, rotation: Quat) -> bool {
    let is_upright = || (rotation * sub_shape.rotation * Vec3::Y).y.abs() > FRAC_1_SQRT_2;
    sub_shape.rolling_radius().is_some() && !(sub_shape.cylinder_or_cone().is_some() && is_upright())
}

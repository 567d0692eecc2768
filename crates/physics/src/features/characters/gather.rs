//! Copies the solids near a character out of the scene.

use glam::{Quat, Vec3};

use super::frame::Frame;
use super::solid::Solid;
use super::surroundings::{Obstacle, Surroundings};
use crate::bodies::{Bodies, Id};
use crate::geometry::Form;
use crate::{Aabb, Character, Layers, Shape, Transform, gjk, px};

/// The bodies, as one character's step sees them.
///
/// An `origin` is in world space. All that is relative to one, and the character's own velocities, are in its `frame`.
pub(super) struct Controller<'a> {
    pub bodies: &'a Bodies,
    pub frame: Frame,
    pub effects: &'a mut Vec<Effect>,
}

/// What a character does to a dynamic body at a point, in world space.
pub(super) struct Effect {
    pub body: Id,
    pub point: Vec3,
    pub load: Load,
}

pub(super) enum Load {
    Force(Vec3),
    Impulse(Vec3),
    /// A force under which the body may sleep.
    Weight(Vec3),
}

/// The lists that a step works in, kept so that it allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    pub(super) around: Surroundings,
    /// The furthest that a character has got from its actor, which is where the scene's tree has it.
    pub(super) strayed: f32,
    pub(super) ids: Vec<Id>,
    crowd: Vec<(u32, Id)>,
    triangles: Vec<u32>,
}

/// When in the step the solids are taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Start,
    /// With the body that the character rides, if any.
    End(Option<Id>),
}

/// A character's capsule is immovable to the solver, so it keeps this share of its radius away from dynamic bodies:
/// they then feel only its limited push, and one that it stands on has room to start rising.
const DYNAMIC_MARGIN: f32 = 0.02;

/// Of the other characters around it, one heeds only so many of the nearest.
const CROWD: usize = 24;

impl Controller<'_> {
    /// A node's rigid pose. That of a dynamic body at the end of the step is a forecast, made only for one ridden.
    pub(super) fn pose_at(&self, id: Id, moment: Moment) -> Transform {
        let node = &self.bodies[id];
        let Moment::End(ridden) = moment else {
            let has_yet_to_move = self.bodies.holder(id).moves_itself();
            return if has_yet_to_move { node.world } else { node.world_before(self.bodies.tick()) }.rigid();
        };
        let holder = self.bodies.holder(id);
        let is_ridden = node.built.as_ref().is_some_and(|built| Some(built.holder) == ridden);
        let Some(body) = holder.awake().filter(|_| is_ridden) else { return node.world.rigid() };
        let (turn, centre) = (Quat::from_scaled_axis(body.angular_velocity * self.bodies.dt()), holder.centre());
        let position = centre + body.velocity * self.bodies.dt() + turn * (node.world.position - centre);
        Transform::from_position(position).with_rotation((turn * node.world.rotation).normalize())
    }

    /// Whether the node is the character `own`, or something that it carries.
    fn goes_with(&self, id: Id, own: Id) -> bool {
        let mut line = std::iter::once(id).chain(self.bodies.ancestors(id));
        line.find(|&above| above == own || self.bodies[above].moves_itself()) == Some(own)
    }

    /// Finds what can stop the character `own` in `region`, which like the results is relative to `origin`.
    pub(super) fn gather(
        &self,
        who: (Id, &Character),
        origin: Vec3,
        region: Aabb,
        moment: Moment,
        scratch: &mut Scratch,
    ) {
        self.gather_among(who, origin, region, (moment, false), scratch);
    }

    pub(super) fn gather_among(
        &self,
        (own, character): (Id, &Character),
        origin: Vec3,
        region: Aabb,
        (moment, only_dynamic): (Moment, bool),
        scratch: &mut Scratch,
    ) {
        let Scratch { around, strayed, ids, crowd, triangles, .. } = scratch;
        around.obstacles.clear();
        around.slop = (5e-4 * character.radius).max(2.4e-7 * origin.abs().max_element());
        if character.collides_with == Layers::NONE {
            return;
        }
        let search = self.frame.world_bounds(region, origin);
        self.bodies.scene().visit(
            search.grown(*strayed + 4.0 * around.slop),
            px::Mask::of_shape(character.collides_with.0, false),
            |id| {
                let node = &self.bodies[id];
                let Some(other) = &node.parts.character else { return ids.push(id) };
                let ([radius, height, _], at) = (other.sizes(node.world.scale), node.world.position);
                let axis = other.state.up.map_or(Vec3::Y, Vec3::abs) * (0.5 * height - radius);
                let reach = axis + radius + 4.0 * around.slop;
                if other.collides_with.intersects(character.layers)
                    && search.intersects(Aabb { min: at - reach, max: at + reach })
                {
                    crowd.push((at.distance_squared(origin).to_bits(), id));
                }
            },
        );
        if crowd.len() > CROWD {
            crowd.select_nth_unstable(CROWD);
        }
        ids.extend(crowd.drain(..).take(CROWD).map(|(_, id)| id));
        // The tree's order and its near misses depend on its past. Sorted and checked exactly, the result does not.
        ids.sort_unstable();
        ids.dedup();
        for id in ids.drain(..) {
            let node = &self.bodies[id];
            let Some(built) = node.built.as_ref().filter(|built| !self.goes_with(built.holder, own)) else { continue };
            let (holder, meets) =
                (&self.bodies[built.holder], built.collider.collides_with.intersects(character.layers));
            let dynamic = holder.dynamic().is_some();
            if !meets || (only_dynamic && !dynamic) {
                continue;
            }
            let shifted = |pose: Transform| self.frame.local_pose(pose, origin);
            let pose = self.pose_at(id, moment);
            let frame = shifted(pose);
            let margin = if dynamic { DYNAMIC_MARGIN * character.radius } else { 0.0 };
            let one_way = built.collider.one_way.then(|| {
                let up = frame.rotation * Vec3::Y * node.world.scale.y.signum();
                let rise = self.frame.local(self.bodies.velocity_at(id, origin)).dot(up).max(0.0) * self.bodies.dt();
                (up, 0.05 * character.radius + rise)
            });
            let mut add = |solid: Solid, bounds: Aabb, triangle: Option<u32>| {
                let bounds = bounds.grown(margin);
                around.obstacles.push(Obstacle {
                    solid,
                    bounds,
                    id,
                    triangle,
                    holder: built.holder,
                    dynamic,
                    margin,
                    one_way,
                });
            };
            let round =
                |centre: Vec3, axis: Vec3, radius| Solid::Round { ends: [centre - axis, centre + axis], radius };
            // The tree is sure to show a collider only by where it is now, which may not be where it is taken.
            let elsewhere = pose != node.world.rigid();
            if elsewhere && !self.bodies.bounds(id).is_some_and(|bounds| bounds.intersects(search)) {
                continue;
            }
            for (piece, shape) in &built.shapes {
                let (centre, rotation) = (frame.transform_point(piece.position), frame.rotation * piece.rotation);
                let solid = match (&node.parts.character, &piece.form) {
                    (Some(other), _) => {
                        let Shape::Capsule { radius, height } = other.capsule(node.world.scale) else { continue };
                        round(
                            frame.position,
                            self.frame.local(other.state.up.unwrap_or(Vec3::Y)) * (0.5 * height - radius),
                            radius,
                        )
                    }
                    (_, &Form::Cuboid(half)) => Solid::Cuboid { centre, rotation, half },
                    (_, &Form::Sphere(radius)) => round(centre, Vec3::ZERO, radius),
                    (_, &Form::Capsule { radius, half }) => round(centre, rotation * Vec3::Y * half, radius),
                    (_, Form::Convex(mesh, scale)) => {
                        Solid::Hull { mesh: mesh.clone(), pose: gjk::Pose::new(centre, rotation, *scale) }
                    }
                    (_, Form::Triangles(..)) => {
                        let actor = shifted(self.pose_at(built.holder, moment));
                        shape.solid(&actor).numbered_triangles_in(region, triangles, |index, corners| {
                            let faces_out = |solid: &Solid| match (solid, one_way) {
                                (Solid::Triangle { normal, .. }, Some((up, _))) => normal.dot(up) > 0.0,
                                _ => true,
                            };
                            if let Some(solid) = Solid::triangle(corners).filter(faces_out) {
                                let bounds = solid.bounds();
                                add(solid, bounds, index);
                            }
                        });
                        continue;
                    }
                };
                let bounds = solid.bounds();
                if bounds.intersects(region) {
                    add(solid, bounds, None);
                }
            }
        }
    }
}

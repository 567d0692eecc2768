//! Finds the ground under each wheel, and how that ground moves and responds.

use glam::{BVec3, Quat, Vec3, Vec3A};

use super::chassis::Chassis;
use super::wheel_cast::{Triangle, WheelCast, WheelHit};
use crate::bodies::{Bodies, Id, Node};
use crate::geometry::triangle::front;
use crate::geometry::{SubShape, SubShapeKind};
use crate::{Aabb, Layers, Transform, gjk, px};

/// A fraction of the vehicle's mass. Lighter ground gets a proportionally smaller force, or wheels would shoot it away.
const MIN_GROUND_MASS_RATIO: f32 = 0.04;

/// The triangles of a box. Bits 0, 1 and 2 of a corner's number are set if it is on the +X, +Y and +Z side.
const BOX_TRIANGLES: [[u8; 3]; 12] = [
    [0, 4, 6],
    [0, 6, 2],
    [1, 3, 7],
    [1, 7, 5],
    [0, 1, 5],
    [0, 5, 4],
    [2, 6, 7],
    [2, 7, 3],
    [0, 2, 3],
    [0, 3, 1],
    [4, 5, 7],
    [4, 7, 6],
];

/// The triangles near one vehicle: one entry for each sub-shape, in the order in which the search found them.
#[derive(Default)]
pub(super) struct GroundCache(Vec<CachedTriangles>);

/// The triangles of one sub-shape within a region, in world space.
///
/// They stay valid until the sub-shape changes or the wheels leave the region, so most steps search no mesh.
#[derive(Default)]
struct CachedTriangles {
    key: Option<CacheKey>,
    /// The minimum and maximum corner of each triangle's bounds. A list of their own makes a scan read less memory.
    bounds: Vec<[Vec3A; 2]>,
    triangles: Vec<Triangle>,
}

/// What a [`CachedTriangles`] was filled from.
struct CacheKey {
    sub_shape: SubShape,
    pose: Transform,
    region: Aabb,
}

/// A wheel's cast, and its nearest hit so far.
pub(super) struct Probe {
    pub cast: WheelCast,
    pub ground: Option<Ground>,
}

/// What a wheel has hit.
#[derive(Clone, Copy)]
pub(super) struct Ground {
    pub collider: Id,
    pub hit: WheelHit,
}

/// The search for ground, with buffers that are reused from one search to the next.
#[derive(Default)]
pub(super) struct GroundSearch {
    colliders: Vec<Id>,
    triangle_indices: Vec<u32>,
}

impl Probe {
    /// The suspension's compression, in metres.
    pub fn compression(&self) -> f32 {
        let travel = self.cast.travel;
        self.ground.map_or(0.0, |ground| (travel - ground.hit.distance).clamp(0.0, travel))
    }

    /// A new hit must be nearer than this.
    fn max_distance(&self) -> f32 {
        self.ground.map_or(self.cast.max_distance, |ground| ground.hit.distance)
    }
}

impl CachedTriangles {
    fn covers(&self, sub_shape: &SubShape, pose: &Transform, region: Aabb) -> bool {
        let Some(key) = &self.key else { return false };
        key.pose == *pose && key.region.union(region) == key.region && key.sub_shape == *sub_shape
    }

    /// Adds a triangle if it has a normal and its bounds overlap `region`.
    fn add(&mut self, corners @ [a, b, c]: [Vec3; 3], normal: Option<Vec3>, region: Aabb) {
        let bounds = Aabb { min: a.min(b).min(c), max: a.max(b).max(c) };
        if let Some(normal) = normal.filter(|_| bounds.intersects(region)) {
            self.bounds.push([bounds.min.into(), bounds.max.into()]);
            self.triangles.push(Triangle { corners: corners.map(Vec3A::from), normal: normal.into() });
        }
    }

    /// Collects the triangles of `sub_shape` in `region`. Its entity is at `pose`, and `solid` is its PhysX shape there.
    fn fill(
        &mut self,
        sub_shape: &SubShape,
        pose: &Transform,
        solid: px::PosedGeometry<'_>,
        region: Aabb,
        indices: &mut Vec<u32>,
    ) {
        self.key = Some(CacheKey { sub_shape: sub_shape.clone(), pose: *pose, region });
        self.bounds.clear();
        self.triangles.clear();
        let to_world = *pose * Transform::from_position(sub_shape.position);
        // The normal is computed in local space, where a position far from the origin cannot add rounding errors.
        let mut add_local = |corners: [Vec3; 3]| {
            let normal = front(&corners).map(|normal| to_world.rotation * normal);
            self.add(corners.map(|corner| to_world.transform_point(corner)), normal, region);
        };
        match &sub_shape.kind {
            &SubShapeKind::Cuboid(half) => {
                let corner = |bits: u8| Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), half, -half);
                for triangle in BOX_TRIANGLES {
                    add_local(triangle.map(corner));
                }
            }
            SubShapeKind::Convex(mesh, scale) => {
                let hull = mesh.hull();
                let is_mirrored = scale.is_negative_bitmask().count_ones() % 2 == 1;
                for &[a, b, c] in hull.triangles() {
                    let triangle = if is_mirrored { [a, c, b] } else { [a, b, c] };
                    add_local(triangle.map(|index| hull.vertices()[index as usize] * *scale));
                }
            }
            _ => solid.triangles_in(region, indices, |corners| self.add(corners, front(&corners), region)),
        }
    }

    /// Casts a wheel against these triangles, which belong to `collider`.
    fn cast(&self, probe: &mut Probe, collider: Id) {
        let swept = probe.cast.bounds();
        let swept_min = Vec3A::from(swept.min);
        let swept_max = Vec3A::from(swept.max);
        for (&[min, max], triangle) in self.bounds.iter().zip(&self.triangles) {
            if (min.cmple(swept_max) & max.cmpge(swept_min)).all()
                && let Some(hit) = probe.cast.against_triangle(triangle, probe.max_distance())
            {
                probe.ground = Some(Ground { collider, hit });
            }
        }
    }
}

/// Whether the wheels of `vehicle` can stand on `collider`.
///
/// They ignore the vehicle's own body, characters, and whatever the body itself does not collide with.
pub(super) fn can_drive_on(bodies: &Bodies, vehicle: Id, collider: Id) -> bool {
    let Some(ground) = bodies[collider].attached.as_ref().filter(|ground| ground.owning_body != vehicle) else {
        return false;
    };
    !bodies.is_excluded(vehicle, collider)
        && bodies[ground.owning_body].parts.character.is_none()
        && bodies[vehicle].attached.as_ref().is_none_or(|body| body.collider.can_collide_with(&ground.collider))
}

impl GroundSearch {
    /// Casts the wheels of `vehicle` against the colliders on `layers`, at their poses before this step.
    pub fn cast(
        &mut self,
        bodies: &Bodies,
        vehicle: Id,
        layers: Layers,
        probes: &mut [Probe],
        cache: &mut GroundCache,
    ) {
        let bounds = probes.iter().map(|probe| probe.cast.bounds()).reduce(Aabb::union);
        let Some(bounds) = bounds.filter(|bounds| layers != Layers::NONE && bounds.size().is_finite()) else { return };
        // The query tree holds a kinematic body at its target pose, so the search takes in a margin.
        let radius = probes[0].cast.radius;
        let region = bounds.grown(0.5 * radius);
        bodies.scene().visit(region, px::QueryMask::of_shape(layers.0, false), |id| {
            if id != vehicle {
                self.colliders.push(id);
            }
        });
        self.colliders.sort_unstable();
        self.colliders.dedup();

        let tick = bodies.tick();
        let mut cache_index = 0;
        for collider in self.colliders.drain(..).filter(|&id| can_drive_on(bodies, vehicle, id)) {
            let node = &bodies[collider];
            let owner = bodies.owning_body(collider);
            let is_moving_kinematic = owner.dynamic().is_none() && node.moved_at == tick;
            // The tree also returns near misses, which must not affect the result. So the true bounds are tested.
            let is_near = |now: Aabb| now.intersects(bounds.grown(0.4 * radius));
            if is_moving_kinematic && !bodies.bounds(collider).is_some_and(is_near) {
                continue;
            }
            let pose_of = |node: &Node| if is_moving_kinematic { node.world_before(tick) } else { node.world }.rigid();
            let pose = pose_of(node);
            let actor_pose = pose_of(owner);
            let shapes = node.attached.as_ref().map_or(&[][..], |attached| &attached.shapes);
            for (sub_shape, shape) in shapes {
                if shapes.len() > 1 && !shape.solid(&actor_pose).bounds().intersects(region) {
                    continue;
                }
                if let Some(capsule) = as_capsule(&sub_shape.kind) {
                    cast_against_capsule(
                        probes,
                        collider,
                        &capsule,
                        pose * Transform::from_position(sub_shape.position),
                    );
                    continue;
                }
                cache.0.resize_with(cache.0.len().max(cache_index + 1), CachedTriangles::default);
                let cached = &mut cache.0[cache_index];
                if !cached.covers(sub_shape, &pose, region) {
                    let padded = region.grown(0.4 * region.size().max_element());
                    cached.fill(sub_shape, &pose, shape.solid(&actor_pose), padded, &mut self.triangle_indices);
                }
                for probe in &mut *probes {
                    cached.cast(probe, collider);
                }
                cache_index += 1;
            }
        }
    }
}

/// A sphere or a capsule as a GJK shape. `None` for a shape that is made of triangles.
fn as_capsule(form: &SubShapeKind) -> Option<gjk::Capsule> {
    match *form {
        SubShapeKind::Sphere(radius) => gjk::Capsule::new(radius, 2.0 * radius).ok(),
        SubShapeKind::Capsule { radius, half } => gjk::Capsule::new(radius, 2.0 * (radius + half)).ok(),
        SubShapeKind::Cuboid(_) | SubShapeKind::Convex(..) | SubShapeKind::Triangles(..) => None,
    }
}

fn cast_against_capsule(probes: &mut [Probe], collider: Id, capsule: &gjk::Capsule, pose: Transform) {
    let pose = gjk::Pose::new(pose.position, pose.rotation, Vec3::ONE);
    for probe in probes {
        if let Some(hit) = probe.cast.against_capsule(capsule, &pose, probe.max_distance()) {
            probe.ground = Some(Ground { collider, hit });
        }
    }
}

/// The velocity of the surface of `collider` at `point` under a chassis, with that of a conveyor included.
pub(super) fn surface_velocity(bodies: &Bodies, collider: Id, point: Vec3A, chassis: &Chassis) -> Vec3A {
    let owner = bodies.owning_body(collider);
    let tick = bodies.tick();
    let point = Vec3::from(point);
    let conveyor = bodies[collider].attached.as_ref().map_or(Vec3::ZERO, |attached| attached.collider.surface_velocity);
    let moved_in_last_step = owner.awake().is_some() && owner.moved_at + 1 == tick;
    let velocity = if moved_in_last_step && bodies.is_jointed(bodies.body_of(collider)) {
        // A jointed body, such as a bridge's plank, has a velocity even at rest: its joints use that to correct their
        // error. Its change of pose shows how it really moves.
        let (linear, angular) = owner.motion(bodies.steps(), bodies.dt());
        conveyor + linear + angular.cross(point - owner.world.position)
    } else if owner.dynamic().is_some() {
        conveyor + bodies.velocity_at(collider, point)
    } else if owner.moved_at == tick {
        // The chassis moves in a straight line during a step. To stay put on a turntable it must follow the chord of
        // its arc, and not the tangent.
        let centre = Vec3::from(chassis.centre_of_mass);
        let (_, angular) = owner.motion(tick, bodies.dt());
        let before = owner.world_before(tick);
        let arm = centre - before.position;
        let chord = Quat::from_scaled_axis(angular * bodies.dt()) * arm - arm;
        let displacement = owner.world.position - before.position + chord;
        conveyor + displacement / bodies.dt() + angular.cross(point - centre)
    } else {
        conveyor
    };
    velocity.into()
}

/// How the ground responds to a wheel. Both values are zero unless the ground is a dynamic body.
#[derive(Default)]
pub(super) struct GroundResponse {
    /// The most that a unit impulse of the wheel adds to the ground's speed at the contact, in any direction.
    pub inverse_mass: f32,
    /// The fraction of the wheel's force that the ground is given. See [`MIN_GROUND_MASS_RATIO`].
    pub force_fraction: f32,
}

impl GroundResponse {
    pub fn at(ground: &Node, point: Vec3, chassis: &Chassis) -> Self {
        let (Some(body), Some(actor)) = (ground.dynamic(), &ground.actor) else { return Self::default() };
        let (_, principal_axes, moments) = actor.inertia();
        let arm = (ground.world.rotation * principal_axes).inverse() * (point - ground.centre());
        let inverse_mass = body.total_mass.recip() + ((arm.length_squared() - arm * arm) / moments).max_element();
        let force_fraction = (body.total_mass / (MIN_GROUND_MASS_RATIO * chassis.mass)).min(1.0);
        Self { inverse_mass: inverse_mass * force_fraction, force_fraction }
    }
}

//! Finds the ground under each wheel, and how that ground moves and responds.

use glam::{BVec3, Quat, Vec3, Vec3A};
use hecs::Entity;

use super::chassis::Chassis;
use super::crest::Crest;
use super::walls::{Obstacle, ObstacleShape};
use super::wheel_cast::{Triangle, WheelCast, WheelHit};
use crate::bodies::{Bodies, Id, Inertia, Node};
use crate::geometry::triangle::front;
use crate::geometry::{SubShape, SubShapeKind};
use crate::tuning::vehicles::{MIN_GROUND_COSINE, MIN_GROUND_MASS_RATIO, ONE_WAY_MAX_RISING_SPEED, ONE_WAY_TOLERANCE};
use crate::{Aabb, Transform, Vehicle, gjk, px};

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
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub cast: WheelCast,
    pub ground: Option<Ground>,
    /// Only a wheel that climbs fast has one.
    pub crest: Option<Crest>,
    /// What the wheel stood on in the last step.
    pub last_ground: Option<Entity>,
    /// How far below full compression it stood there. It is zero if the wheel was in the air.
    pub last_distance: f32,
}

/// What a wheel has hit.
#[derive(Clone, Copy)]
pub(super) struct Ground {
    pub collider: Id,
    pub hit: WheelHit,
    pub triangle: Option<u32>,
    /// The velocity of the surface at the contact, in world space.
    pub velocity: Vec3A,
}

/// The search for ground, with buffers that are reused from one search to the next.
#[derive(Default)]
pub(super) struct GroundSearch {
    colliders: Vec<Id>,
    triangle_indices: Vec<u32>,
    /// What the last search found that may be too steep for the wheels.
    pub obstacles: Vec<Obstacle>,
}

/// One collider that the wheels are cast against.
struct Target<'a> {
    bodies: &'a Bodies,
    chassis: &'a Chassis,
    collider: Id,
    is_one_way: bool,
}

impl Target<'_> {
    /// Makes a hit the probe's ground, unless the wheel passes through the collider.
    fn record(&self, probe: &mut Probe, hit: WheelHit, triangle: Option<u32>) {
        if !self.is_one_way || self.lands_from_above(probe, &hit) {
            probe.ground = Some(Ground { collider: self.collider, hit, triangle, velocity: Vec3A::ZERO });
        }
    }

    fn lands_from_above(&self, probe: &Probe, hit: &WheelHit) -> bool {
        let platform = &self.bodies[self.collider];
        let normal = probe.cast.axes * hit.normal;
        let point = probe.cast.contact_point(hit);
        let velocity =
            self.chassis.velocity_at(point) - surface_velocity(self.bodies, self.collider, point, self.chassis);
        let falling_speed = -velocity.dot(normal) / hit.normal.y;
        // A wheel that is deeper than one step's fall explains is passing through from below or from the side.
        let max_depth = ONE_WAY_TOLERANCE * probe.cast.radius + 1.5 * falling_speed.max(0.0) * self.bodies.dt();
        let is_landing = probe.last_distance - hit.distance <= max_depth && falling_speed > -ONE_WAY_MAX_RISING_SPEED;
        normal.dot(platform.up().into()) > 0.5 && (is_landing || probe.last_ground == Some(platform.entity))
    }
}

impl Probe {
    /// The suspension's compression, in metres.
    pub fn compression(&self) -> f32 {
        let travel = self.cast.travel;
        self.ground.map_or(0.0, |ground| (travel - ground.hit.distance).clamp(0.0, travel))
    }

    /// The centre of the wheel, where its suspension has it.
    pub fn hub(&self) -> Vec3A {
        self.cast.centre - self.cast.axes.y_axis * (self.cast.travel - self.compression())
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
    fn add(&mut self, corners @ [a, b, c]: [Vec3; 3], normal: Option<Vec3>, index: Option<u32>, region: Aabb) {
        let bounds = Aabb { min: a.min(b).min(c), max: a.max(b).max(c) };
        if let Some(normal) = normal.filter(|_| bounds.intersects(region)) {
            self.bounds.push([bounds.min.into(), bounds.max.into()]);
            self.triangles.push(Triangle { corners: corners.map(Vec3A::from), normal: normal.into(), index });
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
        let to_world = *pose * Transform::from_position(sub_shape.position).with_rotation(sub_shape.rotation);
        // The normal is computed in local space, where a position far from the origin cannot add rounding errors.
        let mut add_local = |corners: [Vec3; 3]| {
            let normal = front(&corners).map(|normal| to_world.rotation * normal);
            self.add(corners.map(|corner| to_world.transform_point(corner)), normal, None, region);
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
            _ => solid.numbered_triangles_in(region, indices, |index, corners| {
                self.add(corners, front(&corners), index, region)
            }),
        }
    }

    /// Fills `near` with the indices of the triangles whose bounds overlap `region`.
    fn find(&self, region: Aabb, near: &mut Vec<u32>) {
        let region = [region.min, region.max].map(Vec3A::from);
        near.clear();
        near.extend((0..).zip(&self.bounds).filter(|(_, bounds)| overlap(bounds, &region)).map(|(index, _)| index));
    }

    /// Casts a wheel against the triangles with the indices `near`, which belong to `target`.
    fn cast(&self, near: &[u32], probe: &mut Probe, target: &Target<'_>) {
        let swept = probe.cast.bounds();
        let swept = [swept.min, swept.max].map(Vec3A::from);
        for &index in near.iter().filter(|&&index| overlap(&self.bounds[index as usize], &swept)) {
            let triangle = &self.triangles[index as usize];
            if let Some(hit) = probe.cast.against_triangle(triangle, probe.max_distance()) {
                target.record(probe, hit, triangle.index);
            }
        }
    }

    /// Adds the triangles with the indices `near` that are too steep for a vehicle whose up is `up`.
    fn list_obstacles(&self, near: &[u32], collider: Id, up: Vec3A, obstacles: &mut Vec<Obstacle>) {
        for &index in near {
            let triangle = &self.triangles[index as usize];
            if triangle.normal.dot(up) < MIN_GROUND_COSINE {
                let [min, max] = self.bounds[index as usize].map(Vec3::from);
                let shape = ObstacleShape::Triangle(*triangle);
                obstacles.push(Obstacle { collider, bounds: Aabb { min, max }, shape });
            }
        }
    }
}

/// Whether two boxes overlap. Each is given by its minimum and maximum corner.
#[inline]
fn overlap(a: &[Vec3A; 2], b: &[Vec3A; 2]) -> bool {
    (a[0].cmple(b[1]) & b[0].cmple(a[1])).all()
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

/// The bounds of all that the wheels can touch in the coming step, wherever that is at its start or at its end.
fn search_bounds(probes: &[Probe], chassis: &Chassis, carrier: Vec3, dt: f32) -> Option<Aabb> {
    let lower_halves = probes.iter().map(|probe| probe.cast.bounds()).reduce(Aabb::union)?;
    let shifted = |bounds: Aabb, by: Vec3| Aabb { min: bounds.min + by, max: bounds.max + by };
    let radius = probes.iter().map(|probe| probe.cast.radius).fold(0.0, f32::max);
    let wheels = lower_halves.union(shifted(lower_halves, Vec3::from(chassis.axes.y_axis) * radius));
    let velocity = Vec3::from(chassis.velocity.linear);
    let moved = [velocity, carrier, velocity - carrier].map(|velocity| shifted(wheels, velocity * dt));
    Some(moved.into_iter().fold(wheels, Aabb::union)).filter(|bounds| bounds.size().is_finite())
}

impl GroundSearch {
    /// Casts the wheels of `vehicle` against the colliders around them, at their poses before this step.
    pub fn cast(
        &mut self,
        bodies: &Bodies,
        vehicle: &Vehicle,
        chassis: &Chassis,
        probes: &mut [Probe],
        cache: &mut GroundCache,
    ) {
        self.obstacles.clear();
        let layers = vehicle.collides_with.0;
        let carrier = vehicle.memory.carrier.unwrap_or_default();
        let Some(bounds) = search_bounds(probes, chassis, carrier, bodies.dt()).filter(|_| layers != 0) else { return };
        // The query tree holds a kinematic body at its target pose, so the search takes in a margin.
        let radius = probes[0].cast.radius;
        let region = bounds.grown(0.5 * radius);
        bodies.scene().visit(region, px::QueryMask::of_shape(layers, false), |id| {
            if id != chassis.id {
                self.colliders.push(id);
            }
        });
        self.colliders.sort_unstable();
        self.colliders.dedup();

        let tick = bodies.tick();
        let mut cache_index = 0;
        for collider in self.colliders.drain(..).filter(|&id| can_drive_on(bodies, chassis.id, id)) {
            let node = &bodies[collider];
            let Some(attached) = &node.attached else { continue };
            let owner = bodies.owning_body(collider);
            let is_moving_kinematic = owner.dynamic().is_none() && owner.moved_at == tick;
            // The tree also returns near misses, which must not affect the result. So the true bounds are tested.
            let near = bounds.grown(0.4 * radius);
            if is_moving_kinematic && !bodies.bounds(collider).is_some_and(|now| now.intersects(near)) {
                continue;
            }
            let target = Target { bodies, chassis, collider, is_one_way: attached.collider.one_way };
            // A kinematic child of the vehicle goes where the vehicle does, and would push it for ever.
            let can_be_wall = !target.is_one_way && !bodies.ancestors(collider).any(|above| above == chassis.id);
            let pose = bodies.pose_before_step(collider);
            let actor_pose = bodies.pose_before_step(attached.owning_body);
            for (sub_shape, shape) in &attached.shapes {
                let solid = shape.solid(&actor_pose);
                if attached.shapes.len() > 1 && !solid.bounds().intersects(region) {
                    continue;
                }
                if let Some(capsule) = as_capsule(&sub_shape.kind) {
                    let pose = pose * Transform::from_position(sub_shape.position).with_rotation(sub_shape.rotation);
                    let pose = gjk::Pose::new(pose.position, pose.rotation, Vec3::ONE);
                    cast_against_capsule(probes, &target, &capsule, &pose);
                    if can_be_wall && solid.bounds().intersects(near) {
                        let shape = ObstacleShape::Capsule(capsule, pose);
                        self.obstacles.push(Obstacle { collider, bounds: solid.bounds(), shape });
                    }
                    continue;
                }
                cache.0.resize_with(cache.0.len().max(cache_index + 1), CachedTriangles::default);
                let cached = &mut cache.0[cache_index];
                if !cached.covers(sub_shape, &pose, region) {
                    let padded = region.grown(0.4 * region.size().max_element());
                    cached.fill(sub_shape, &pose, solid, padded, &mut self.triangle_indices);
                }
                cached.find(near, &mut self.triangle_indices);
                for probe in &mut *probes {
                    cached.cast(&self.triangle_indices, probe, &target);
                }
                if can_be_wall {
                    cached.list_obstacles(&self.triangle_indices, collider, chassis.axes.y_axis, &mut self.obstacles);
                }
                cache_index += 1;
            }
        }
        for Probe { cast, ground, .. } in probes {
            if let Some(ground) = ground {
                ground.velocity = surface_velocity(bodies, ground.collider, cast.contact_point(&ground.hit), chassis);
            }
        }
    }
}

/// The velocity of what is a short way under a vehicle whose wheels may not reach it yet, or else zero.
pub(super) fn velocity_below(bodies: &Bodies, chassis: &Chassis) -> Vec3 {
    let down = Vec3::from(-chassis.axes.y_axis);
    let reach = 4.0 * bodies[chassis.id].size.radius;
    // The query tree holds a dynamic body where it starts the step, and a kinematic one where it ends it.
    let origins = [chassis.centre_of_mass, chassis.centre_of_mass + chassis.velocity.linear * bodies.dt()];
    let hits = origins.into_iter().filter_map(|origin| {
        let mut accept = |id: Id| can_drive_on(bodies, chassis.id, id);
        bodies.scene().ray(origin.into(), down, reach, px::QueryMask::SOLIDS, Some(&mut accept))
    });
    let nearest = hits.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
    nearest.map_or(Vec3::ZERO, |(collider, hit)| bodies.velocity_at(collider, hit.point))
}

/// A sphere or a capsule as a GJK shape. `None` for a shape that is made of triangles.
fn as_capsule(form: &SubShapeKind) -> Option<gjk::Capsule> {
    match *form {
        SubShapeKind::Sphere(radius) => gjk::Capsule::new(radius, 2.0 * radius).ok(),
        SubShapeKind::Capsule { radius, half } => gjk::Capsule::new(radius, 2.0 * (radius + half)).ok(),
        SubShapeKind::Cuboid(_) | SubShapeKind::Convex(..) | SubShapeKind::Triangles(..) => None,
    }
}

fn cast_against_capsule(probes: &mut [Probe], target: &Target<'_>, capsule: &gjk::Capsule, pose: &gjk::Pose) {
    for probe in probes {
        if let Some(hit) = probe.cast.against_capsule(capsule, pose, probe.max_distance()) {
            target.record(probe, hit, None);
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
    /// What light ground is given on top of its own inertia. See [`MIN_GROUND_MASS_RATIO`].
    pub added_inertia: Inertia,
}

impl GroundResponse {
    pub fn at(ground: &Node, point: Vec3, chassis: &Chassis) -> Self {
        let (Some(body), Some(actor)) = (ground.dynamic(), &ground.actor) else { return Self::default() };
        let (_, principal_axes, moments) = actor.inertia();
        let arm = (ground.world.rotation * principal_axes).inverse() * (point - ground.centre());
        let inverse_mass = body.total_mass.recip() + ((arm.length_squared() - arm * arm) / moments).max_element();
        let added_fraction = (MIN_GROUND_MASS_RATIO * chassis.mass / body.total_mass - 1.0).max(0.0);
        let added_inertia = Inertia { mass: body.total_mass * added_fraction, moments: moments * added_fraction };
        Self { inverse_mass: inverse_mass / (1.0 + added_fraction), added_inertia }
    }
}

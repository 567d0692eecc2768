//! A body's mass, its centre of mass and its inertia.

use glam::{Mat3, Quat, Vec3};
use rustc_hash::FxHashMap;

use super::node::{Size, bounded};
use super::shapes::effective_collider;
use super::{Bodies, Dirty, Id, Node, Nodes};
use crate::geometry::{Rounded, SubShape};
use crate::rules::POSITION;
use crate::tuning::mass::{LOCK_ALIGNMENT, LOCKED_FACTOR, SCENERY_DENSITY, SHAPELESS_RADIUS, TUMBLING_RATIO};
use crate::{BodyProperties, LockedAxes, Mass, Transform, limits, px};

/// The mass and the inertia of some sub-shapes, in their body's frame.
#[derive(Clone, Copy)]
struct MassProperties {
    mass: f32,
    centre: Vec3,
    /// The inertia about the centre, for each kilogram.
    unit_tensor: Mat3,
}

impl MassProperties {
    const SHAPELESS: Self = Self {
        mass: 0.0,
        centre: Vec3::ZERO,
        unit_tensor: Mat3::from_diagonal(Vec3::splat(0.4 * SHAPELESS_RADIUS * SHAPELESS_RADIUS)),
    };

    /// The properties of both together, by the parallel axis theorem.
    fn combine(self, other: Self) -> Self {
        let mass = self.mass + other.mass;
        let offset = other.centre - self.centre;
        let fraction = other.mass / mass;
        let outer_product = Mat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
        let from_offset = (Mat3::IDENTITY * offset.length_squared() - outer_product) * (fraction * (1.0 - fraction));
        Self {
            mass,
            centre: self.centre + offset * fraction,
            unit_tensor: self.unit_tensor * (1.0 - fraction) + other.unit_tensor * fraction + from_offset,
        }
    }
}

/// The true inertia of each body that has one or two of its rotations locked.
#[derive(Default)]
pub(super) struct RotationLocks(FxHashMap<Id, TrueInertia>);

struct TrueInertia {
    mass: f32,
    centre: Vec3,
    /// The inertia about the centre, in the body's frame.
    tensor: Mat3,
}

impl RotationLocks {
    pub fn remove(&mut self, id: Id) {
        self.0.remove(&id);
    }
}

/// What one collider adds to its body's mass.
struct Contribution {
    is_sensor: bool,
    density: Option<f32>,
    volume: f32,
}

impl Contribution {
    fn of(member: &Node, body: &Node) -> Option<Self> {
        fn volume<'a>(sub_shapes: impl Iterator<Item = &'a SubShape>) -> f32 {
            sub_shapes.map(|sub_shape| sub_shape.volume).sum()
        }
        if let Some(attached) = &member.attached {
            let collider = &attached.collider;
            return Some(Self {
                is_sensor: collider.sensor,
                density: collider.density,
                volume: volume(attached.sub_shapes()),
            });
        }
        // A disabled body has no shapes, but it has its mass.
        let (collider, scale) = effective_collider(member).filter(|_| body.is_disabled())?;
        let sub_shapes = collider.sub_shapes(member.parts.mesh.as_ref(), scale, true).ok()?;
        Some(Self { is_sensor: collider.sensor, density: collider.density, volume: volume(sub_shapes.iter()) })
    }
}

/// Which of a body's colliders carry its mass, and how densely.
#[derive(Clone, Copy)]
struct Filling {
    /// Sensors carry it only if there are no solid colliders.
    in_sensors: bool,
    /// The density of each such collider that has none of its own.
    density: f32,
}

impl Filling {
    fn of(nodes: &Nodes, id: Id, body: &BodyProperties) -> Self {
        let mut solid_volume = 0.0;
        let mut sensor_volume = 0.0;
        nodes.members(id, &mut |_, member| match Contribution::of(member, &nodes[id]) {
            Some(own) if own.is_sensor => sensor_volume += own.volume,
            Some(own) => solid_volume += own.volume,
            None => {}
        });
        // With no shape at all, the body is taken to fill a cubic metre.
        let volume = [solid_volume, sensor_volume].into_iter().find(|&volume| volume > 0.0).unwrap_or(1.0);
        let density = match body.mass {
            Mass::Total(kilograms) => kilograms / volume,
            Mass::Density(density) => density,
            Mass::Auto => Mass::UNSPECIFIED / volume,
        };
        Self { in_sensors: solid_volume == 0.0, density }
    }

    fn total_mass(self, nodes: &Nodes, id: Id, body: &BodyProperties) -> f32 {
        if let Mass::Total(kilograms) = body.mass {
            return kilograms;
        }
        let mut sum = None;
        let mut has_densities = false;
        nodes.members(id, &mut |_, member| {
            if let Some(own) = Contribution::of(member, &nodes[id]).filter(|own| own.is_sensor == self.in_sensors) {
                has_densities |= own.density.is_some();
                *sum.get_or_insert(0.0) += own.density.unwrap_or(self.density) * own.volume;
            }
        });
        if body.mass == Mass::Auto && !has_densities {
            return Mass::UNSPECIFIED;
        }
        sum.unwrap_or(self.density).clamp(*limits::MASS.start(), *limits::MASS.end())
    }
}

/// What a dynamic body's sub-shapes come to.
struct BodyGeometry {
    properties: MassProperties,
    size: Size,
    rim_axis: Option<Vec3>,
}

impl BodyGeometry {
    fn of(nodes: &Nodes, id: Id, filling: Filling) -> Self {
        let mut sum = None::<MassProperties>;
        let mut size = Size::SHAPELESS;
        let mut rim_axis = None;
        nodes.members(id, &mut |_, member| {
            let Some(attached) = member.attached.as_ref().filter(|own| own.collider.sensor == filling.in_sensors)
            else {
                return;
            };
            let density = attached.collider.density.unwrap_or(filling.density);
            for ((sub_shape, shape), sphere) in attached.shapes.iter().zip(attached.inscribed_spheres()) {
                let (_, unit_tensor) = shape.solid(&Transform::IDENTITY).mass_distribution();
                let own = MassProperties { mass: density * sub_shape.volume, centre: sphere.centre, unit_tensor };
                sum = Some(sum.map_or(own, |sum| sum.combine(own)));
                if sub_shape.cylinder_or_cone().is_some() {
                    let axis = shape.solid(&Transform::IDENTITY).frame().rotation * Vec3::Y;
                    rim_axis = Some(if rim_axis.is_none() { axis } else { Vec3::ZERO });
                }
                size.least_inner_radius = size.least_inner_radius.min(sphere.radius);
            }
        });
        if filling.in_sensors {
            size.least_inner_radius = f32::INFINITY;
        }
        let properties = sum.unwrap_or(MassProperties::SHAPELESS);
        // For a box this is exactly half of its diagonal.
        let radius = (1.5 * trace(properties.unit_tensor)).sqrt();
        if radius.is_normal() {
            size.radius = radius;
        }
        Self { properties, size, rim_axis }
    }
}

fn trace(tensor: Mat3) -> f32 {
    tensor.x_axis.x + tensor.y_axis.y + tensor.z_axis.z
}

/// Works out a body's mass from its colliders, gives that to its actor, and wakes it.
pub(super) fn update(bodies: &mut Bodies, id: Id) {
    let Some(body) = bodies.nodes[id].parts.body else { return };
    let filling = Filling::of(&bodies.nodes, id, &body);
    let total_mass = filling.total_mass(&bodies.nodes, id, &body);
    bodies.nodes[id].parts.body = Some(BodyProperties { total_mass, ..body });
    if bodies.nodes[id].dynamic().is_some() {
        let BodyGeometry { properties, size, rim_axis } = BodyGeometry::of(&bodies.nodes, id, filling);
        bodies.nodes[id].size = size;
        bodies.nodes[id].rim_axis = rim_axis;
        let old_centre = bodies.nodes[id].centre();
        set_inertia(bodies, id, properties);
        keep_motion(bodies, id, old_centre);
        measure_reach(bodies, id);
    }
    bodies.output.changed.push(id);
    bodies.mark(id, Dirty::SOLVER);
    bodies.wake(id);
}

/// Sets the measures of a body that depend on where its centre of mass is.
fn measure_reach(bodies: &mut Bodies, id: Id) {
    let Node { mut size, local_centre, .. } = bodies.nodes[id];
    bodies.nodes.members(id, &mut |_, node| {
        let Some(attached) = node.attached.as_ref().filter(|own| !own.collider.sensor) else { return };
        for shape in attached.sub_shapes().filter_map(|sub_shape| Rounded::of(sub_shape, &attached.frame)) {
            let core_reach = shape.core_reach(local_centre);
            size.swing_radius = size.swing_radius.max(core_reach);
            size.reach = size.reach.max(core_reach + shape.radius);
        }
    });
    bodies.nodes[id].size = size;
}

/// A body's velocity is that of its centre of mass. When that moves within the body, this keeps the velocity of each point.
/// It leaves alone a velocity that the game has just given, or that a snapshot has.
fn keep_motion(bodies: &mut Bodies, id: Id, old_centre: Vec3) {
    let is_inherited = bodies.pending.inherited_motion.remove(&id);
    let node = &mut bodies.nodes[id];
    let shift = node.centre() - old_centre;
    let (Some(body), Some(actor)) = (&mut node.parts.body, &node.actor) else { return };
    let is_simulated = actor.in_scene() && actor.velocity().0 == body.velocity;
    if shift != Vec3::ZERO && (is_inherited || is_simulated) {
        let BodyProperties { velocity, angular_velocity, .. } = *body;
        body.velocity = bounded(velocity + angular_velocity.cross(shift), limits::SPEED);
        bodies.mark(id, Dirty::BODY);
    }
}

/// The mass of one or more colliders, in kilograms, and their centre of mass in world space.
#[derive(Clone, Copy)]
pub(crate) struct ColliderMass {
    pub mass: f32,
    pub centre: Vec3,
}

impl ColliderMass {
    pub fn sum(all: &[Self]) -> Self {
        let mut sum = Self { mass: 0.0, centre: Vec3::ZERO };
        for one in all.iter().filter(|one| one.mass > 0.0) {
            sum.mass += one.mass;
            sum.centre = sum.centre.lerp(one.centre, one.mass / sum.mass);
        }
        sum
    }
}

impl Nodes {
    /// The part of its body's mass that each of these solid convex colliders has. They must be on one body, or on none.
    /// A collider that is not dynamic has a mass too, by its own density, its body's mass, or a default density.
    pub fn collider_masses(&self, colliders: &[Id]) -> Vec<ColliderMass> {
        let Some(&first) = colliders.first() else { return Vec::new() };
        let owner = self.body_of(first);
        let is_weighed = |body: &BodyProperties| body.mass != Mass::Auto || self[owner].dynamic().is_some();
        let body = self[owner].parts.body.filter(is_weighed);
        let density = body.map_or(SCENERY_DENSITY, |body| Filling::of(self, owner, &body).density);
        let unscaled = |member: &Node| {
            let own = Contribution::of(member, &self[owner]).filter(|own| !own.is_sensor);
            own.map_or(0.0, |own| own.density.unwrap_or(density) * own.volume)
        };
        let mut scale = 1.0;
        if let Some(body) = body {
            let mut sum = 0.0;
            self.members(owner, &mut |_, member| sum += unscaled(member));
            scale = body.total_mass() / sum;
        }

        let of_collider = |&id: &Id| {
            let mut parts = Vec::new();
            if let Some(attached) = &self[id].attached {
                let pose = self[attached.owning_body].world.rigid();
                parts.extend(attached.sub_shapes().zip(attached.inscribed_spheres()).map(|(sub_shape, sphere)| {
                    ColliderMass { mass: sub_shape.volume, centre: pose.transform_point(sphere.centre) }
                }));
            }
            ColliderMass { mass: (unscaled(&self[id]) * scale).max(*limits::MASS.start()), ..ColliderMass::sum(&parts) }
        };
        colliders.iter().map(of_collider).collect()
    }
}

/// Sets a body's `least_moment`. True if that may have changed its inertia.
pub(super) fn set_least_moment(bodies: &mut Bodies, id: Id, least: f32) -> bool {
    let node = &mut bodies.nodes[id];
    let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { return false };
    let matters = node.least_moment > 0.0 || least * body.total_mass > actor.inertia().2.min_element();
    if !matters || node.least_moment == least {
        return false;
    }
    node.least_moment = least;
    update(bodies, id);
    true
}

/// The principal axes and moments of a body, from its own settings or else from its sub-shapes.
fn principal_inertia(body: &BodyProperties, unit_tensor: Mat3) -> (Quat, Vec3) {
    if let Some(given) = body.inertia {
        return (Quat::IDENTITY, given);
    }
    let (axes, unit_moments) = px::principal_axes(unit_tensor);
    let moments = unit_moments * body.total_mass;
    // A shape may be so small or so large that its moments have left the range of f32.
    if axes.is_finite() && moments.to_array().iter().all(|moment| (1e-24..1e30).contains(moment)) {
        (axes, moments)
    } else {
        (Quat::IDENTITY, MassProperties::SHAPELESS.unit_tensor * Vec3::splat(body.total_mass))
    }
}

fn set_inertia(bodies: &mut Bodies, id: Id, properties: MassProperties) {
    let node = &mut bodies.nodes[id];
    let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { return };
    let (axes, mut moments) = principal_inertia(body, properties.unit_tensor);
    let least = node.least_moment * body.total_mass;
    if moments.max_element() < least {
        moments = Vec3::splat(least);
    }
    let centre =
        body.center_of_mass.unwrap_or(if POSITION.holds(&properties.centre) { properties.centre } else { Vec3::ZERO });
    let locked = locked_rotations(body.lock);
    node.local_centre = centre;
    node.tumbles = locked == Vec3::ZERO && moments.max_element() > TUMBLING_RATIO * moments.min_element();

    let mass_factor = if body.lock.contains(LockedAxes::TRANSLATION) { LOCKED_FACTOR } else { 1.0 };
    let inertia_factor = if locked == Vec3::ONE { LOCKED_FACTOR } else { 1.0 };
    let mass = body.total_mass * mass_factor;
    actor.set_mass(mass, (centre, axes, moments * inertia_factor));
    if locked == Vec3::ZERO || locked == Vec3::ONE {
        bodies.locks.remove(id);
    } else {
        let axes = Mat3::from_quat(axes);
        let inertia = TrueInertia { mass, centre, tensor: axes * Mat3::from_diagonal(moments) * axes.transpose() };
        lock_inertia(actor, &inertia, node.world.rotation, locked);
        bodies.locks.0.insert(id, inertia);
    }
}

/// Keeps the inertia of each body that has one or two locked rotations in line with those axes, as the body turns.
pub(super) fn align_locks(bodies: &mut Bodies) {
    for (&id, inertia) in &bodies.locks.0 {
        let node = &mut bodies.nodes[id];
        let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { continue };
        let locked = locked_rotations(body.lock);
        // This is the one locked axis, or else the one free axis. It must be one of the actor's principal axes.
        let single_axis = if locked.element_sum() == 1.0 { locked } else { Vec3::ONE - locked };
        let in_principal_axes = ((node.world.rotation * actor.inertia().1).inverse() * single_axis).abs();
        let misalignment = in_principal_axes.element_sum() - in_principal_axes.max_element();
        if !body.sleeping && misalignment > LOCK_ALIGNMENT {
            lock_inertia(actor, inertia, node.world.rotation, locked);
        }
    }
}

/// One for each world axis about which a body may not turn, and zero for the others.
fn locked_rotations(lock: LockedAxes) -> Vec3 {
    Vec3::ONE - lock.constrain(Vec3::ZERO, Vec3::ONE).1
}

/// PhysX locks a rotation rightly only about a principal axis. So the actor is given the inertia that the body has on
/// its free axes, with no coupling between those and the locked ones.
fn lock_inertia(actor: &mut px::Actor, inertia: &TrueInertia, rotation: Quat, locked: Vec3) {
    let to_world = Mat3::from_quat(rotation);
    let in_world = to_world * inertia.tensor * to_world.transpose();
    let free = Mat3::from_diagonal(Vec3::ONE - locked);
    let magnitude = trace(in_world);
    let on_locked_axes = Mat3::from_diagonal(locked * LOCKED_FACTOR * magnitude);
    let (axes, moments) = px::principal_axes(free * in_world * free + on_locked_axes);
    actor.set_mass(
        inertia.mass,
        (inertia.centre, rotation.inverse() * axes, moments.max(Vec3::splat(1e-7 * magnitude))),
    );
}

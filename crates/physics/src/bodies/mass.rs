//! A body's mass, its centre and its inertia.

use glam::{Mat3, Quat, Vec3};

use super::shape_set::InscribedSphere;
use super::shapes::effective;
use super::{Bodies, Dirty, Id, Node};
use crate::geometry::Piece;
use crate::rules::PLACE;
use crate::{BodyProperties, LockedAxes, Mass, Transform, limits, px};

/// To the solver, a body is this many times as hard to move on an axis that is locked.
const IMMOVABLE: f32 = 1e4;

/// The mass and the inertia of some pieces, in their body's frame.
#[derive(Clone, Copy)]
pub(super) struct MassProperties {
    mass: f32,
    centre: Vec3,
    /// About the centre, for each kilogram.
    tensor: Mat3,
}

impl MassProperties {
    /// That of a body with no shape: it turns as a ball 1 m across.
    const BALL: Self = Self { mass: 0.0, centre: Vec3::ZERO, tensor: Mat3::from_diagonal(Vec3::splat(0.1)) };

    fn join(self, other: Self) -> Self {
        let (mass, apart) = (self.mass + other.mass, other.centre - self.centre);
        let share = other.mass / mass;
        let outer = Mat3::from_cols(apart * apart.x, apart * apart.y, apart * apart.z);
        let spread = (Mat3::IDENTITY * apart.length_squared() - outer) * (share * (1.0 - share));
        Self {
            mass,
            centre: self.centre + apart * share,
            tensor: self.tensor * (1.0 - share) + other.tensor * share + spread,
        }
    }
}

fn volume_of<'a>(pieces: impl Iterator<Item = &'a Piece>) -> f32 {
    pieces.map(|piece| piece.volume).sum()
}

impl Bodies {
    pub(super) fn update_mass(&mut self, id: Id) {
        let Some(body) = self.nodes[id].parts.body else { return };
        // A disabled body has no shapes, but it has its mass.
        let bulk = |member: &Node| match &member.attached {
            Some(attached) => Some((attached.collider.sensor, attached.collider.density, volume_of(attached.pieces()))),
            None if !self.nodes[id].is_disabled() => None,
            None => {
                let (collider, scale) = effective(member)?;
                let pieces = collider.pieces(member.parts.mesh.as_ref(), scale, true).ok()?;
                Some((collider.sensor, collider.density, volume_of(pieces.iter())))
            }
        };
        // Of the solid colliders, and of the sensors, which count only where there are no others.
        let mut volumes = [0.0; 2];
        self.nodes.members(id, &mut |_, member| {
            bulk(member).into_iter().for_each(|(sensor, _, volume)| volumes[usize::from(sensor)] += volume);
        });
        let sensors = volumes[0] == 0.0;
        // With no shape at all it is taken to fill a cubic metre.
        let volume = volumes.into_iter().find(|&volume| volume > 0.0).unwrap_or(1.0);
        let density = match body.mass {
            Mass::Total(kilograms) => kilograms / volume,
            Mass::Density(density) => density,
            Mass::Auto => Mass::UNSPECIFIED / volume,
        };

        let (mut mass, mut has_densities, mut lump) = (None, false, None::<MassProperties>);
        let (mut has_rim, mut girth) = (false, 0.0_f32);
        let (mut thickness, mut arm, is_dynamic) = (f32::INFINITY, 0.0_f32, self.nodes[id].dynamic().is_some());
        self.nodes.members(id, &mut |_, member| {
            let Some((_, own, volume)) = bulk(member).filter(|&(sensor, ..)| sensor == sensors) else { return };
            let density = own.inspect(|_| has_densities = true).unwrap_or(density);
            *mass.get_or_insert(0.0) += density * volume;
            let Some(attached) = &member.attached else { return };
            for ((piece, shape), InscribedSphere { centre, radius }) in
                attached.shapes.iter().zip(if is_dynamic { attached.inscribed_spheres() } else { &[] })
            {
                let (_, tensor) = shape.solid(&Transform::IDENTITY).mass_distribution();
                let own = MassProperties { mass: density * piece.volume, centre: *centre, tensor };
                has_rim |= piece.lathe().is_some();
                lump = Some(lump.map_or(own, |lump| lump.join(own)));
                (thickness, girth, arm) = (thickness.min(*radius), girth.max(*radius), arm.max(centre.length()));
            }
        });
        let total_mass = match body.mass {
            Mass::Total(kilograms) => kilograms,
            Mass::Auto if !has_densities => Mass::UNSPECIFIED,
            _ => mass.unwrap_or(density).clamp(*limits::MASS.start(), *limits::MASS.end()),
        };

        let node = &mut self.nodes[id];
        node.parts.body = Some(BodyProperties { total_mass, ..body });
        (node.thickness, node.arm, node.has_rim) = (if sensors { f32::INFINITY } else { thickness }, arm, has_rim);
        node.girth = girth;
        if is_dynamic {
            self.set_inertia(id, lump.unwrap_or(MassProperties::BALL));
        }
        self.output.changed.push(id);
        self.mark(id, Dirty::SOLVER);
        self.wake(id);
    }

    /// Sets the node's `least_moment`. True if that may have changed its inertia.
    pub fn set_least_moment(&mut self, id: Id, least: f32) -> bool {
        let node = &mut self.nodes[id];
        let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { return false };
        let matters = node.least_moment > 0.0 || least * body.total_mass > actor.inertia().2.min_element();
        if !matters || std::mem::replace(&mut node.least_moment, least) == least {
            return false;
        }
        self.update_mass(id);
        true
    }

    fn set_inertia(&mut self, id: Id, lump: MassProperties) {
        let node = &mut self.nodes[id];
        let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { return };
        let (mass, (mut axes, mut moments)) = (body.total_mass, px::principal_axes(lump.tensor));
        moments *= mass;
        // A shape may be so small or so large that its moments have left f32.
        if !(axes.is_finite() && moments.to_array().iter().all(|moment| (1e-24..1e30).contains(moment))) {
            (axes, moments) = (Quat::IDENTITY, MassProperties::BALL.tensor * Vec3::splat(mass));
        }
        if let Some(given) = body.inertia {
            (axes, moments) = (Quat::IDENTITY, given);
        }
        if moments.max_element() < node.least_moment * mass {
            moments = Vec3::splat(node.least_moment * mass);
        }
        let centre = body.center_of_mass.unwrap_or(if PLACE.holds(&lump.centre) { lump.centre } else { Vec3::ZERO });
        let turns = locked_turns(body.lock);
        node.tumbles = turns == Vec3::ZERO && moments.max_element() > 1.01 * moments.min_element();
        let mass = if body.lock.contains(LockedAxes::TRANSLATION) { IMMOVABLE * mass } else { mass };
        let stiffness = if turns == Vec3::ONE { IMMOVABLE } else { 1.0 };
        actor.set_mass(mass, (centre, axes, moments * stiffness));
        if turns == Vec3::ZERO || turns == Vec3::ONE {
            self.locked.remove(&id);
        } else {
            let axes = Mat3::from_quat(axes);
            let lump = MassProperties { mass, centre, tensor: axes * Mat3::from_diagonal(moments) * axes.transpose() };
            lock_inertia(actor, &lump, node.world.rotation, turns);
            self.locked.insert(id, lump);
        }
    }

    /// Keeps the inertia of each body with one or two locked turns in line with those, as it turns or is turned.
    pub fn align_locks(&mut self) {
        for (&id, lump) in &self.locked {
            let node = &mut self.nodes[id];
            let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { continue };
            let turns = locked_turns(body.lock);
            let odd_one = if turns.element_sum() == 1.0 { turns } else { Vec3::ONE - turns };
            let askew = |axes: Quat| {
                let seen = ((node.world.rotation * axes).inverse() * odd_one).abs();
                seen.element_sum() - seen.max_element() > 1e-4
            };
            if !body.sleeping && askew(actor.inertia().1) {
                lock_inertia(actor, lump, node.world.rotation, turns);
            }
        }
    }
}

/// One for each world axis about which it may not turn, and zero for the others.
fn locked_turns(lock: LockedAxes) -> Vec3 {
    Vec3::ONE - lock.constrain(Vec3::ZERO, Vec3::ONE).1
}

/// PhysX locks a turn rightly only where that is about a principal axis, so the actor is given the inertia that the
/// body has on its free axes, and none between those and the locked ones. `lump` has the tensor for all its mass.
fn lock_inertia(actor: &mut px::Actor, lump: &MassProperties, rotation: Quat, turns: Vec3) {
    let (turn, free) = (Mat3::from_quat(rotation), Mat3::from_diagonal(Vec3::ONE - turns));
    let in_world = turn * lump.tensor * turn.transpose();
    let size = in_world.x_axis.x + in_world.y_axis.y + in_world.z_axis.z;
    let (axes, moments) = px::principal_axes(free * in_world * free + Mat3::from_diagonal(turns * IMMOVABLE * size));
    actor.set_mass(lump.mass, (lump.centre, rotation.inverse() * axes, moments.max(Vec3::splat(1e-7 * size))));
}

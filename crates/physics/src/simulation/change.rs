//! Everything that gameplay can do to the simulation, as plain data, and the code that applies each change.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::bodies::{ActiveProblems, Id, JointRecord, origin};
use crate::components::extra::Extra;
use crate::components::push::Push;
use crate::features::{Announcement, Breaking};
use crate::{BodyProperties, Collider, Invalid, Mesh, Transform, px};

/// One change to the simulation, with values that have been validated.
/// A change that names a missing node, as a damaged file could, is ignored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Change {
    Spawn {
        id: Id,
        serial: u64,
        entity: Entity,
    },
    Edit(Id, Edit),
    Despawn(Id),
    Gravity(Vec3),
    /// This point becomes the origin.
    Origin(Vec3),
    /// Ends a batch: PhysX is brought up to date.
    #[serde(rename = "settle")]
    Flush,
}

macro_rules! edit {
    ($($key:ident: $extra:ident,)*) => {
        /// A component's new value, with `None` for its removal; or something that happens once.
        #[derive(Clone, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum Edit {
            Name(Option<Arc<str>>),
            Parent(Option<Id>),
            Transform(Option<Transform>),
            Mesh(Option<Mesh>),
            Body(Option<BodyProperties>),
            Collider(Option<Collider>),
            Joint(Option<Box<JointRecord>>),
            Ignores(Option<Box<[Id]>>),
            $($extra(Option<<crate::$extra as Extra>::Edit>),)*
            Push(Push),
            /// Breaking has done something to the node. This changes nothing, and gives an event in the next step.
            Announce(Announcement),
            /// A value was rejected. This changes nothing, and is recorded so that a replay reports it too.
            Rejected(Invalid),
            /// The entity's values that are still rejected.
            #[serde(rename = "standing")]
            ActiveProblems(Option<Arc<ActiveProblems>>),
        }
    };
}
crate::with_extras!(edit);

impl Simulation {
    /// Applies batches of changes, each of which ends in [`Change::Flush`]. `entity` may give a new node another
    /// entity, by its serial.
    pub fn apply(&mut self, changes: &[Change], entity: impl Fn(u64, Entity) -> Entity) {
        let _access = px::Access::take();
        self.bodies.reserve(changes.iter().take_while(|change| matches!(change, Change::Spawn { .. })).count());
        for change in changes {
            match *change {
                Change::Spawn { id, serial, entity: given } if self.vacate(id) => {
                    self.bodies.spawn(id, entity(serial, given), serial)
                }
                Change::Edit(id, ref edit) if self.bodies.get(id).is_some() => self.edit(id, edit),
                Change::Despawn(id) if self.bodies.get(id).is_some() => {
                    self.features.structures.note_edit(&self.bodies, id);
                    self.features.joints.despawn(&mut self.bodies, id)
                }
                Change::Gravity(gravity) => self.bodies.set_gravity(gravity),
                Change::Origin(to) => self.shift_origin(to),
                Change::Flush => {
                    self.flush();
                    self.rebuild_if_cheaper(false);
                }
                Change::Spawn { .. } | Change::Edit(..) | Change::Despawn(_) => {}
            }
        }
        // Only a damaged file leaves a batch open.
        self.flush();
    }

    fn shift_origin(&mut self, to: Vec3) {
        self.flush();
        if origin::can_shift(&self.bodies, to) {
            origin::shift(&mut self.bodies, to);
            self.dynamics.shift_origin();
            self.features.shift_origin(to);
        }
    }

    /// Makes `id` free for a new node, if it can be. A replay that has drifted may break a joint sooner or later than
    /// the run did, so the id need not be the lowest free one, and a joint that should have gone may still have it.
    fn vacate(&mut self, id: Id) -> bool {
        if self.bodies.get(id).is_some_and(|node| node.parts.joint.is_some() && node.parts.transform.is_none()) {
            self.features.joints.despawn(&mut self.bodies, id);
        }
        id <= self.bodies.end() && self.bodies.get(id).is_none()
    }

    fn edit(&mut self, id: Id, edit: &Edit) {
        let Self { bodies, features, .. } = self;
        let role = |body: BodyProperties| (body.kind, body.enabled);
        match edit {
            Edit::Parent(_) | Edit::Transform(_) | Edit::Mesh(_) | Edit::Collider(_) => {
                features.structures.note_edit(bodies, id);
            }
            Edit::Body(body) if body.map(role) != bodies[id].parts.body.map(role) => {
                features.structures.note_new_kind(bodies, id);
            }
            _ => {}
        }
        match edit {
            Edit::Name(name) => bodies.set_name(id, name.clone()),
            Edit::Parent(parent) => {
                bodies.set_parent(id, *parent, &mut |bodies, end| features.joints.release_joints(bodies, end))
            }
            Edit::Transform(transform) => {
                features.joints.note_teleport(bodies, id);
                bodies.set_transform(id, *transform);
            }
            Edit::Mesh(mesh) => bodies.set_mesh(id, mesh.clone()),
            Edit::Body(body) => {
                bodies.set_body(id, *body);
                if body.is_none() {
                    features.joints.remove_joints_at(bodies, id);
                }
            }
            Edit::Collider(collider) => bodies.set_collider(id, collider.clone()),
            Edit::Joint(record) => features.joints.edit(bodies, id, record.clone()),
            Edit::Ignores(ignored) => bodies.set_ignores(id, ignored.as_deref()),
            Edit::Character(character) => features.characters.edit(bodies, id, character.as_ref()),
            Edit::Field(field) => bodies.edit_region(id, |parts| match (&mut parts.field, *field) {
                // The box is kept, so that a game which edits a field in each step causes no allocation.
                (Some(old), Some(new)) => **old = new,
                (old, new) => *old = new.map(Box::new),
            }),
            Edit::Vehicle(vehicle) => features.vehicles.edit(bodies, id, vehicle.as_ref()),
            Edit::FollowWheel(follower) => bodies.parts_mut(id).follow_wheel = follower.map(Box::new),
            Edit::Waves(waves) => bodies.edit_region(id, |parts| parts.waves = waves.clone().map(Box::new)),
            Edit::Breakable(breakable) => Breaking::edit(bodies, id, *breakable),
            Edit::Debris(debris) => bodies.parts_mut(id).debris = debris.map(Box::new),
            Edit::Structure(structure) => features.structures.edit(bodies, id, *structure),
            Edit::Announce(announcement) => features.breaking.announce(bodies, id, *announcement),
            Edit::Push(push) => bodies.push(id, *push),
            Edit::Rejected(fault) => bodies.report(id, fault.clone()),
            Edit::ActiveProblems(problems) => bodies.set_active_problems(id, problems.clone()),
        }
    }
}

//! Validates one entity's components, and turns what differs from the simulation into edits.

use glam::Vec3;
use hecs::{Entity, World};

use super::handle::{Bits, Handle, Seen};
use crate::bodies::{Id, JointRecord, Packed, Parts};
use crate::components::extra::Extra;
use crate::components::table::Repair;
use crate::geometry::NO_MESH;
use crate::rules::Faults;
use crate::simulation::{Change, Edit};
use crate::{BodyKind, BodyProperties, Collider, Joint, Parent, RigidBody, TransformComponent, limits};

/// One entity's examination.
pub(super) struct Exam<'a> {
    id: Id,
    /// The last good values.
    pub good: &'a Parts,
    changes: &'a mut Vec<Change>,
    /// Those that go last in the batch.
    last: &'a mut Vec<Change>,
    /// How many changes there were before it.
    earlier: usize,
    /// The faults that stay in the world until the game mends them.
    pub faults: Faults,
    /// The components that have those.
    pub given: Parts,
    /// The faults that are overwritten or used up.
    pub passing: Faults,
}

/// Bad values in what the simulation writes are put back in the world too.
fn is_written_back(field: &str) -> bool {
    matches!(field, "position" | "rotation" | "velocity" | "angular_velocity")
}

impl<'a> Exam<'a> {
    pub fn new(id: Id, good: &'a Parts, changes: &'a mut Vec<Change>, last: &'a mut Vec<Change>) -> Self {
        let (earlier, faults, passing) = (changes.len(), Faults::default(), Faults::default());
        Self { id, good, changes, last, earlier, faults, given: Parts::default(), passing }
    }

    pub fn has_edits(&self) -> bool {
        self.changes.len() > self.earlier
    }

    pub fn edit(&mut self, edit: Edit) {
        self.changes.push(Change::Edit(self.id, edit));
    }

    /// Files the faults, and says whether any is of a field that must be written back.
    fn sort(&mut self, faults: Faults) -> bool {
        let known = self.passing.0.len();
        for fault in faults.0 {
            if is_written_back(&fault.field) { self.passing.0.push(fault) } else { self.faults.0.push(fault) }
        }
        self.passing.0.len() > known
    }

    pub fn transform<T: TransformComponent>(&mut self, seen: &mut Seen, component: Option<&mut T>) {
        let new = component.and_then(|component| {
            let given = component.to_transform();
            let last = std::mem::replace(&mut seen.transform, Bits::of(&given));
            let (mut new, mut faults) = (given, Faults::default());
            new.repair(&self.good.local().unwrap_or_default(), &mut faults);
            if faults.0.iter().any(|fault| self.good.transform.is_none() || !is_written_back(&fault.field)) {
                self.given.transform = Some(Packed::of(given));
            }
            let Some(good) = self.good.local() else {
                // With no good place to keep, it waits outside the scene until it is given one.
                let sound = faults.0.is_empty();
                self.faults.0.extend(faults.0);
                return sound.then_some(new);
            };
            // A game's own type may round what we wrote. What it has not touched keeps the simulation's bits.
            if last.position == seen.transform.position {
                new.position = good.position;
            }
            if last.rotation == seen.transform.rotation {
                new.rotation = good.rotation;
            }
            if self.sort(faults) {
                component.set_transform(new.with_scale(given.scale));
                seen.transform = Bits::of(&component.to_transform());
            }
            Some(new)
        });
        if new != self.good.local() {
            self.edit(Edit::Transform(new));
        }
    }

    pub fn body(&mut self, body: Option<&mut RigidBody>) {
        let Some(body) = body else {
            return self.last.extend(self.good.body.map(|_| Change::Edit(self.id, Edit::Body(None))));
        };
        let (good, own) = (self.good.body.unwrap_or_default(), &mut body.inner.properties);
        own.sleeping = good.sleeping;
        own.total_mass = good.total_mass;
        // A body that is picked up stops. It would go on for ever at a velocity that only the simulation gave it.
        let inherited = (own.velocity, own.angular_velocity) == (good.velocity, good.angular_velocity);
        if good.kind == BodyKind::Dynamic && own.kind != BodyKind::Dynamic && inherited {
            (own.velocity, own.angular_velocity) = (Vec3::ZERO, Vec3::ZERO);
        }
        let (mut new, mut faults): (BodyProperties, _) = (*own, Faults::default());
        new.repair(&good, &mut faults);
        if self.sort(faults) {
            (own.velocity, own.angular_velocity) = (new.velocity, new.angular_velocity);
        }
        self.given.body = (*own != new).then_some(*own);
        if Some(new) != self.good.body {
            self.edit(Edit::Body(Some(new)));
        }
        for push in body.inner.pushes() {
            if push.is_good(&mut self.passing) {
                self.edit(Edit::Push(push));
            }
        }
        body.inner.clear_pushes(self.good.body.is_some());
    }

    pub fn collider(&mut self, collider: Option<&Collider>, has_mesh: bool) {
        let good = self.good.collider.as_ref();
        let mut new = collider.and_then(|collider| collider.repaired(good, &mut self.faults));
        if let (Some(new), Some(good)) = (&mut new, good)
            && !has_mesh
            && new.shape.needs_mesh()
            && !good.shape.needs_mesh()
        {
            self.faults.add("shape", NO_MESH);
            new.shape = good.shape.clone();
        }
        self.given.collider = collider.filter(|&given| Some(given) != new.as_ref()).cloned();
        if new != self.good.collider {
            self.edit(Edit::Collider(new));
        }
    }

    pub fn extra<C: Extra>(
        &mut self,
        extra: Option<&mut C>,
        good: Option<&C>,
        edit: fn(Option<C::Edit>) -> Edit,
        given: fn(&mut Parts) -> &mut Option<Box<C>>,
    ) {
        let Some(extra) = extra else { return good.map_or((), |_| self.edit(edit(None))) };
        let (known, mut faults) = (self.faults.0.len(), Faults::default());
        if let Some(new) = extra.edit(good, &mut faults) {
            self.edit(edit(Some(new)));
        }
        self.sort(faults);
        *given(&mut self.given) = (self.faults.0.len() > known).then(|| Box::new(extra.clone()));
    }

    pub fn parent(&mut self, world: &World, entity: Entity, parent: Option<Parent>, old: Option<Entity>) {
        let known = self.faults.0.len();
        self.take_parent(world, entity, parent, old);
        self.given.parent =
            parent.filter(|_| self.faults.0.len() > known).map(|parent| id_of(world, parent.0).unwrap_or(NOBODY));
    }

    fn take_parent(&mut self, world: &World, entity: Entity, parent: Option<Parent>, old: Option<Entity>) {
        let new = match parent {
            None => None,
            Some(Parent(parent)) => {
                let line = std::iter::successors(Some(parent), |&above| Some(world.get::<&Parent>(above).ok()?.0));
                let mut line = line.take(limits::DEPTH + 1).enumerate();
                match (line.find(|&(depth, above)| above == entity || depth == limits::DEPTH), id_of(world, parent)) {
                    (Some((_, above)), _) if above == entity => return self.faults.add("parent", "makes a cycle"),
                    (Some(_), _) => return self.faults.add("parent", "leads to more than 256 ancestors"),
                    // One that was despawned in this tick is no fault: the child is set free where it stands.
                    (None, None) if old == Some(parent) => return,
                    (None, None) => {
                        self.faults.add("parent", "is an entity that does not exist");
                        None
                    }
                    (None, id) => id,
                }
            }
        };
        if new != self.good.parent {
            if self.good.parent.is_some() {
                self.edit(Edit::Parent(None));
            }
            self.last.extend(new.map(|_| Change::Edit(self.id, Edit::Parent(new))));
        }
    }

    pub fn joint(&mut self, world: &World, joint: Option<Joint>) {
        let good = self.good.joint.as_deref();
        let Some(given) = joint else { return good.map_or((), |_| self.edit(Edit::Joint(None))) };
        // An end that has been despawned takes the joint with it.
        let end = |entity: Entity| id_of(world, entity).unwrap_or(NOBODY);
        let record =
            |joint: Joint| Box::new(JointRecord { joint, a: end(joint.a), b: joint.b.map(end), binding: None });
        let (known, mut joint) = (self.faults.0.len(), given);
        if Some(joint.a) == joint.b {
            self.faults.add("b", "must not be the same entity as `a`");
        } else {
            joint.repair(&good.map_or(joint.own_defaults(), |record| record.joint), &mut self.faults);
            if good.is_none_or(|record| record.joint != joint) {
                self.edit(Edit::Joint(Some(record(joint))));
            }
        }
        self.given.joint = (self.faults.0.len() > known).then(|| record(given));
    }
}

/// An id that no node has.
const NOBODY: Id = Id::MAX;

fn id_of(world: &World, entity: Entity) -> Option<Id> {
    world.get::<&Handle>(entity).ok().map(|handle| handle.id)
}

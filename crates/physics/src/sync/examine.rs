//! Validates one entity's components, and turns what differs from the simulation into edits.

use glam::Vec3;
use hecs::{Entity, World};

use super::link::{Bits, Handle, Has, Link, name_key};
use super::{Standing, Syncer};
use crate::components::rules::Faults;
use crate::geometry::NO_MESH;
use crate::joints::Bond;
use crate::simulation::{Change, Edit, Id, Parts, Simulation};
use crate::{
    BodyKind, BodyProperties, Character, Collider, Field, Joint, Mesh, Name, Parent, RigidBody, Shape,
    TransformComponent, limits,
};

/// One entity's examination.
struct Exam<'a> {
    id: Id,
    /// The last good values.
    good: &'a Parts,
    changes: &'a mut Vec<Change>,
    /// Those that stay in the world until the game mends them.
    faults: Faults,
    /// Those that are overwritten or used up.
    passing: Faults,
    last: &'a mut Vec<Change>,
}

/// Bad values in what the simulation writes are put back in the world too.
fn is_written_back(field: &str) -> bool {
    matches!(field, "position" | "rotation" | "velocity" | "angular_velocity")
}

impl Syncer {
    pub(super) fn examine<T: TransformComponent>(
        &mut self,
        world: &mut World,
        simulation: &Simulation,
        id: Id,
        entity: Entity,
        changes: &mut Vec<Change>,
    ) {
        let nothing = Parts::default();
        let good = simulation.nodes.get(id).map_or(&nothing, |node| &node.parts);
        let mut exam =
            Exam { id, good, changes, faults: Faults::default(), passing: Faults::default(), last: &mut self.last };
        type Held<'a, T> =
            ((&'a mut Link, &'a mut Handle), Option<&'a mut T>, Option<&'a mut RigidBody>, Option<&'a mut Character>);
        type Read<'a> = (
            Option<&'a Collider>,
            Option<&'a Mesh>,
            Option<&'a Field>,
            Option<&'a Name>,
            Option<&'a Parent>,
            Option<&'a Joint>,
        );
        let Ok((((link, handle), transform, mut body, character), (collider, mesh, field, name, parent, joint))) =
            world.query_one_mut::<(Held<'_, T>, Read<'_>)>(entity)
        else {
            return;
        };
        let (parent, joint) = (parent.copied(), joint.copied());
        let has =
            Has::new(transform.is_some(), parent.is_some(), joint.is_some(), character.is_some(), field.is_some());
        handle.name = name_key(name);
        if name.map(|name| &*name.0) != good.name.as_deref() {
            exam.edit(Edit::Name(name.map(|name| name.0.as_str().into())));
        }
        if transform.is_none() && (body.is_some() || collider.is_some() || character.is_some()) {
            exam.faults.add("transform", "is missing, so the entity is not simulated");
        }
        exam.transform(link, transform);
        // A recording stores a mesh's hulls where it names the mesh, so one that is about to be cut is named again.
        let is_cut = |collider: Option<&Collider>| collider.is_some_and(|collider| collider.shape == Shape::Decomposed);
        if mesh != good.mesh.as_ref() || (mesh.is_some() && is_cut(collider) && !is_cut(good.collider.as_ref())) {
            exam.edit(Edit::Mesh(mesh.cloned()));
        }
        exam.body(body.as_deref_mut());
        exam.collider(collider, mesh.is_some());
        exam.character(character);
        exam.field(field);
        link.see(handle, entity, has, body, (collider, mesh));
        exam.parent(world, entity, parent, good.parent.map(|old| simulation.nodes[old].entity));
        exam.joint(world, joint);
        let Exam { faults, passing, .. } = exam;
        self.report(id, [faults, passing], simulation.tick(), changes);
    }

    /// Tells each fault once, for as long as it stands or keeps coming.
    fn report(&mut self, id: Id, [faults, passing]: [Faults; 2], tick: u64, changes: &mut Vec<Change>) {
        if faults.0.is_empty() && passing.0.is_empty() && self.standing.is_empty() {
            return;
        }
        let mut before = self.standing.remove(&id).unwrap_or_default();
        before.retain(|standing| standing.came.is_none_or(|came| came + 1 >= tick));
        let mut now: Vec<Standing> = Vec::new();
        let lasting = faults.0.into_iter().map(|fault| (fault, None));
        for (fault, came) in lasting.chain(passing.0.into_iter().map(|fault| (fault, Some(tick)))) {
            if now.iter().all(|standing| standing.fault.field != fault.field) {
                match before.iter().position(|standing| standing.fault.field == fault.field) {
                    Some(index) => _ = before.swap_remove(index),
                    None => changes.push(Change::Edit(id, Edit::Rejected(fault.clone()))),
                }
                now.push(Standing { fault, came });
            }
        }
        now.extend(before.into_iter().filter(|standing| standing.came.is_some()));
        if !now.is_empty() {
            self.standing.insert(id, now);
        }
    }
}

impl Exam<'_> {
    fn edit(&mut self, edit: Edit) {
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

    fn transform<T: TransformComponent>(&mut self, link: &mut Link, component: Option<&mut T>) {
        let new = component.and_then(|component| {
            let given = component.to_transform();
            let seen = std::mem::replace(&mut link.transform, Bits::of(&given));
            let (mut new, mut faults) = (given, Faults::default());
            new.repair(&self.good.local().unwrap_or_default(), &mut faults);
            let Some(good) = self.good.local() else {
                // With no good place to keep, it waits outside the scene until it is given one.
                let sound = faults.0.is_empty();
                self.faults.0.extend(faults.0);
                return sound.then_some(new);
            };
            // A game's own type may round what we wrote. What it has not touched keeps the simulation's bits.
            if seen.position == link.transform.position {
                new.position = good.position;
            }
            if seen.rotation == link.transform.rotation {
                new.rotation = good.rotation;
            }
            if self.sort(faults) {
                component.set_transform(new.with_scale(given.scale));
                link.transform = Bits::of(&component.to_transform());
            }
            Some(new)
        });
        if new != self.good.local() {
            self.edit(Edit::Transform(new));
        }
    }

    fn body(&mut self, body: Option<&mut RigidBody>) {
        let Some(body) = body else {
            return self.last.extend(self.good.body.map(|_| Change::Edit(self.id, Edit::Body(None))));
        };
        let (good, own) = (self.good.body.unwrap_or_default(), &mut body.inner.properties);
        (own.sleeping, own.total_mass) = (good.sleeping, good.total_mass);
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

    fn collider(&mut self, collider: Option<&Collider>, has_mesh: bool) {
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
        if new != self.good.collider {
            self.edit(Edit::Collider(new));
        }
    }

    fn character(&mut self, character: Option<&mut Character>) {
        let good = self.good.character.as_deref();
        let Some(character) = character else {
            return good.map_or((), |_| self.edit(Edit::Character(None)));
        };
        let defaults = Character::default();
        let own = &good.unwrap_or(&defaults).state;
        let assigned = character.state.assigned_over(own);
        character.state.clone_from(if assigned.memory.is_some() { &assigned } else { own });
        let settings = |character: &Character| Character { state: Default::default(), ..*character };
        let (mut new, mut faults) = (settings(character), Faults::default());
        new.repair(good.unwrap_or(&defaults), &mut faults);
        if self.sort(faults) {
            character.velocity = new.velocity;
        }
        if assigned.memory.is_some() || good.map(settings).as_ref() != Some(&new) {
            self.edit(Edit::Character(Some(Character { state: assigned, ..new })));
        }
    }

    fn field(&mut self, field: Option<&Field>) {
        let (good, mut new) = (self.good.field.as_deref().copied(), field.copied());
        if let Some(new) = &mut new {
            new.repair(&good.unwrap_or(Field::new(new.kind)), &mut self.faults);
        }
        if new != good {
            self.edit(Edit::Field(new));
        }
    }

    fn parent(&mut self, world: &World, entity: Entity, parent: Option<Parent>, old: Option<Entity>) {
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

    fn joint(&mut self, world: &World, joint: Option<Joint>) {
        let good = self.good.joint.as_deref();
        let Some(mut joint) = joint else {
            return good.map_or((), |_| self.edit(Edit::Joint(None)));
        };
        if Some(joint.a) == joint.b {
            return self.faults.add("b", "must not be the same entity as `a`");
        }
        joint.repair(&good.map_or(Joint::new(joint.kind, joint.a, joint.b), |bond| bond.joint), &mut self.faults);
        if good.is_none_or(|bond| bond.joint != joint) {
            // An end that has been despawned gets an id that no node has, and so takes the joint with it.
            let end = |entity: Entity| id_of(world, entity).unwrap_or(Id::MAX);
            self.edit(Edit::Joint(Some(Box::new(Bond { joint, a: end(joint.a), b: joint.b.map(end), binding: None }))));
        }
    }
}

fn id_of(world: &World, entity: Entity) -> Option<Id> {
    world.get::<&Handle>(entity).ok().map(|handle| handle.id)
}

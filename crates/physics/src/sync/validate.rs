//! Runs the [`Diff`] of one entity over all its components, and reports the bad values as problems.

use std::sync::Arc;

use hecs::{Entity, Satisfies, World};

use super::Syncer;
use super::diff::Diff;
use super::extras::{self, ExtrasMut, HasExtras};
use super::handle::{ComponentMask, Handle, LastSeen, change_key, name_hash};
use crate::bodies::{ActiveProblems, Bodies, Id, Parts, Rejection};
use crate::simulation::{Change, Edit};
use crate::{Character, Collider, Joint, Mesh, Name, Parent, RigidBody, TransformComponent, Vehicle};

/// The components that a diff may write to.
type Written<'a, T> = (&'a mut LastSeen, &'a mut Handle, Option<&'a mut T>, Option<&'a mut RigidBody>, ExtrasMut<'a>);
/// The components that a diff only reads.
type Read<'a> = (Option<&'a Collider>, Option<&'a Mesh>, Option<&'a Name>, Option<&'a Parent>, Option<&'a Joint>);
/// The components of which a diff needs to know whether they are there.
type Present<'a> = (HasExtras<'a>, Satisfies<&'a Character>, Satisfies<&'a Vehicle>);

impl Syncer {
    /// Adds to `changes` the validated edits that bring the node `id` up to date with its `entity`.
    pub(super) fn diff_and_validate<T: TransformComponent>(
        &mut self,
        world: &mut World,
        bodies: &Bodies,
        id: Id,
        entity: Entity,
        changes: &mut Vec<Change>,
    ) {
        let no_parts = Parts::default();
        let accepted = bodies.get(id).map_or(&no_parts, |node| &node.parts);
        let mut diff = Diff::new(id, accepted, changes, &mut self.deferred);
        let Ok((written, read, present)) = world.query_one_mut::<(Written<'_, T>, Read<'_>, Present<'_>)>(entity)
        else {
            return;
        };
        let (seen, handle, transform, mut body, extra_components) = written;
        let (collider, mesh, name, parent, joint) = read;
        let (has_extras, is_character, is_vehicle) = present;
        let parent = parent.copied();
        let joint = joint.copied();
        let mask = ComponentMask::new(transform.is_some(), parent.is_some(), joint.is_some(), extras::mask(has_extras));
        // The controls of a character or a vehicle change in every step, and most often nothing else does.
        let is_as_last_seen = seen.change_key == change_key(entity, mask, body.as_deref(), collider, mesh)
            && !transform.as_deref().is_some_and(|transform| seen.has_moved(transform))
            && bodies.active_problems(id).is_none();

        handle.name_hash = name_hash(name);
        diff.name(name);
        if transform.is_none() && (body.is_some() || collider.is_some() || is_character) {
            diff.lasting_faults.add("transform", "is missing, so the entity is not simulated");
        }
        if is_vehicle && body.is_none() {
            diff.lasting_faults.add("vehicle", "needs a dynamic body on its entity");
        }
        if !is_as_last_seen {
            diff.transform(seen, transform);
            diff.mesh(mesh, collider);
            diff.body(body.as_deref_mut());
            diff.collider(collider, mesh.is_some());
            seen.update(handle, entity, mask, body, collider, mesh);
        }
        extras::diff(&mut diff, extra_components);
        diff.parent(world, entity, parent, accepted.parent.map(|old| bodies[old].entity));
        diff.joint(world, joint);
        diff.ignores(world, bodies, entity);
        report_problems(diff, bodies.active_problems(id), bodies.tick());
    }
}

/// Reports the faults that are new, and updates the node's `active` problems.
///
/// A fault is reported once, however long it stays in the world or however often it comes again in consecutive steps.
fn report_problems(mut diff: Diff<'_>, active: Option<&ActiveProblems>, tick: u64) {
    if diff.lasting_faults.0.is_empty() && diff.transient_faults.0.is_empty() && active.is_none() {
        return;
    }
    let rejections = active.into_iter().flat_map(|active| &active.rejections);
    let before: Vec<Rejection> = rejections.filter(|rejection| rejection.is_active_at(tick)).cloned().collect();
    // The stored copy of a rejected component must follow edits of its valid fields.
    let rejected_is_edited = diff.has_edits() && !diff.lasting_faults.0.is_empty();

    let lasting =
        std::mem::take(&mut diff.lasting_faults.0).into_iter().map(|fault| Rejection { fault, last_given: None });
    let transient = std::mem::take(&mut diff.transient_faults.0).into_iter();
    let transient = transient.map(|fault| Rejection { fault, last_given: Some(tick) });
    let earlier_transient = before.iter().filter(|rejection| rejection.last_given.is_some()).cloned();
    let mut now: Vec<Rejection> = Vec::new();
    for rejection in lasting.chain(transient).chain(earlier_transient) {
        let is_same_field = |other: &Rejection| other.fault.field == rejection.fault.field;
        if now.iter().any(is_same_field) {
            continue;
        }
        if !before.iter().any(is_same_field) {
            diff.push_edit(Edit::Rejected(rejection.fault.clone()));
        }
        now.push(rejection);
    }

    if rejected_is_edited || now != before {
        let given = std::mem::take(&mut diff.rejected);
        let active = (!now.is_empty()).then(|| Arc::new(ActiveProblems { rejections: now, given }));
        diff.push_edit(Edit::ActiveProblems(active));
    }
}

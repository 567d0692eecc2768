//! Examines one entity, and reports its bad values.

use std::sync::Arc;

use hecs::{Entity, Satisfies, World};

use super::Syncer;
use super::exam::Exam;
use super::extras::{self, Extras, HasExtras};
use super::handle::{Handle, Has, Seen, name_key};
use crate::bodies::{Bodies, Id, Parts, Rejection, Standing};
use crate::simulation::{Change, Edit};
use crate::{Character, Collider, Joint, Mesh, Name, Parent, RigidBody, Shape, TransformComponent, Vehicle};

impl Syncer {
    pub(super) fn examine<T: TransformComponent>(
        &mut self,
        world: &mut World,
        bodies: &Bodies,
        id: Id,
        entity: Entity,
        changes: &mut Vec<Change>,
    ) {
        let nothing = Parts::default();
        let good = bodies.get(id).map_or(&nothing, |node| &node.parts);
        let mut exam = Exam::new(id, good, changes, &mut self.last);
        type Held<'a, T> = (&'a mut Seen, &'a mut Handle, Option<&'a mut T>, Option<&'a mut RigidBody>, Extras<'a>);
        type Read<'a> =
            (Option<&'a Collider>, Option<&'a Mesh>, Option<&'a Name>, Option<&'a Parent>, Option<&'a Joint>);
        type Kinds<'a> = (HasExtras<'a>, Satisfies<&'a Character>, Satisfies<&'a Vehicle>);
        let Ok((
            (seen, handle, transform, mut body, others),
            (collider, mesh, name, parent, joint),
            (has, walks, drives),
        )) = world.query_one_mut::<(Held<'_, T>, Read<'_>, Kinds<'_>)>(entity)
        else {
            return;
        };
        let (parent, joint) = (parent.copied(), joint.copied());
        let has = Has::new(transform.is_some(), parent.is_some(), joint.is_some(), extras::bits(has));
        handle.name = name_key(name);
        if name.map(|name| &*name.0) != good.name.as_deref() {
            exam.edit(Edit::Name(name.map(|name| name.0.as_str().into())));
        }
        if transform.is_none() && (body.is_some() || collider.is_some() || walks) {
            exam.faults.add("transform", "is missing, so the entity is not simulated");
        }
        if drives && body.is_none() {
            exam.faults.add("vehicle", "needs a dynamic body on its entity");
        }
        exam.transform(seen, transform);
        // A recording stores a mesh's hulls where it names the mesh, so one that is about to be cut is named again.
        let is_cut = |collider: Option<&Collider>| collider.is_some_and(|collider| collider.shape == Shape::Decomposed);
        if mesh != good.mesh.as_ref() || (mesh.is_some() && is_cut(collider) && !is_cut(good.collider.as_ref())) {
            exam.edit(Edit::Mesh(mesh.cloned()));
        }
        exam.body(body.as_deref_mut());
        exam.collider(collider, mesh.is_some());
        extras::examine(&mut exam, others);
        seen.see(handle, entity, has, body, (collider, mesh));
        exam.parent(world, entity, parent, good.parent.map(|old| bodies[old].entity));
        exam.joint(world, joint);
        report(exam, bodies.standing(id), bodies.tick());
    }
}

/// Tells each fault once, for as long as it stands or keeps coming.
fn report(mut exam: Exam<'_>, standing: Option<&Standing>, tick: u64) {
    if exam.faults.0.is_empty() && exam.passing.0.is_empty() && standing.is_none() {
        return;
    }
    let rejections = standing.into_iter().flat_map(|standing| &standing.rejections);
    let before: Vec<Rejection> = rejections.filter(|rejection| rejection.stands_at(tick)).cloned().collect();
    let is_restated = exam.has_edits() && !exam.faults.0.is_empty();
    let lasting = std::mem::take(&mut exam.faults.0).into_iter().map(|fault| Rejection { fault, came: None });
    let passing = std::mem::take(&mut exam.passing.0).into_iter().map(|fault| Rejection { fault, came: Some(tick) });
    let lingering = before.iter().filter(|rejection| rejection.came.is_some()).cloned();
    let mut now: Vec<Rejection> = Vec::new();
    for rejection in lasting.chain(passing).chain(lingering) {
        let is_same_field = |other: &Rejection| other.fault.field == rejection.fault.field;
        if !now.iter().any(is_same_field) {
            if !before.iter().any(is_same_field) {
                exam.edit(Edit::Rejected(rejection.fault.clone()));
            }
            now.push(rejection);
        }
    }
    if is_restated || now != before {
        let given = std::mem::take(&mut exam.given);
        exam.edit(Edit::Standing((!now.is_empty()).then(|| Arc::new(Standing { rejections: now, given }))));
    }
}

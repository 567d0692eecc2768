//! Keeps each node's PhysX shapes as its collider says.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;

use super::shape_set::{NO_MATERIAL, ShapeCache, ShapeSet};
use super::{AttachedShapes, Bodies, Dirty, Id, Node};
use crate::geometry::SubShape;
use crate::tuning::scene::{MAX_SHARED_SUB_SHAPES, TRIANGLE_OFFSET_FRACTION};
use crate::{Collider, Displacement, Invalid, Shape, px};

const NO_SHAPE: &str = "would give its body more than the 65,535 shapes that one which moves can have";

#[derive(Default)]
pub(super) struct Shapes {
    cache: ShapeCache,
    fixed_colliders: FixedColliders,
    /// The colliders that PhysX had no room for.
    left_out: BTreeSet<Id>,
    /// Whether any shape has asked to have its contacts modified.
    pub has_modified_contacts: bool,
    /// Whether any shape has been under a node that ignores others.
    pub has_ignoring: bool,
    /// Whether any collider has had a restitution.
    pub has_elastic: bool,
    /// Whether any collider has been a heightfield or a closed mesh.
    pub has_solid_surfaces: bool,
    /// A count that goes up whenever a static collider is attached, moved or detached.
    pub static_edits: u64,
}

/// How many solid colliders that do not give way the scene has had. Two of them can make a seam.
#[derive(Clone, Copy, Default)]
enum FixedColliders {
    #[default]
    None,
    One(Id),
    Many,
}

impl Shapes {
    /// For a scene that is built from only some of the nodes, and must behave as if it had them all.
    pub fn assume_seams(&mut self) {
        self.fixed_colliders = FixedColliders::Many;
        self.has_modified_contacts = true;
        self.has_elastic = true;
        self.has_solid_surfaces = true;
    }
}

/// The collider that a node's components add up to, and the scale that it takes.
pub(super) fn effective_collider(node: &Node) -> Option<(Collider, Vec3)> {
    if let Some(controller) = node.parts.controller() {
        return Some((controller.collider_at(node.world.scale), Vec3::ONE));
    }
    let collider = node.parts.collider.clone()?;
    let pushes_nothing = node.parts.is_region() || collider.displacement == Displacement::Only;
    let must_become_sensor = pushes_nothing && !collider.sensor;
    Some((if must_become_sensor { collider.with_sensor(true) } else { collider }, node.world.scale))
}

/// What is wrong with a node's mix of components, though each is good alone.
fn mismatch(node: &Node, is_dynamic: bool) -> Option<Invalid> {
    let parts = &node.parts;
    if let Some(controller) = parts.controller().filter(|_| parts.body.is_some() || parts.collider.is_some()) {
        let reason = "has a capsule of its own, so the entity's body and collider are ignored";
        return Some(Invalid::new(controller.key(), reason));
    }
    let Some(collider) = &parts.collider else {
        return Some(Invalid::new(parts.region_key()?, "needs a collider on its entity, as its region"));
    };
    let is_solid_surface = matches!(collider.shape, Shape::Triangles | Shape::Heightfield(_)) && !collider.sensor;
    if is_dynamic && is_solid_surface && !parts.is_region() && collider.displacement != Displacement::Only {
        return Some(Invalid::new(
            "shape",
            "cannot be triangles on a dynamic body, so its hull is used; try `decomposed`",
        ));
    }
    if is_solid_surface && parts.breakable.is_some() {
        return Some(Invalid::new("breakable", "needs a convex collider, and not triangles; try `decomposed`"));
    }
    let friction = collider.friction;
    let at_rest = collider.static_friction.filter(|&at_rest| at_rest < friction)?;
    Some(Invalid::new(
        "static_friction",
        format!("of {at_rest} is below `friction`, so {friction} is used at rest too"),
    ))
}

/// Takes a node's shapes out of the scene.
pub(super) fn detach(bodies: &mut Bodies, id: Id) {
    let Some(attached) = bodies.nodes[id].attached.take() else { return };
    bodies.graph.contacts.remove_collider(id, attached.owning_body);
    let actor = bodies.nodes.get(attached.owning_body).and_then(|body| body.actor.as_ref());
    if actor.is_none_or(|actor| actor.kind() == px::ActorKind::Static) {
        bodies.shapes.static_edits += 1;
    }
    let Some(body) = bodies.nodes.get_mut(attached.owning_body) else { return };
    if let Some(actor) = &mut body.actor {
        if bodies.sleep.has_resting {
            let pose = actor.pose();
            bodies.sleep.wake_regions.extend(attached.shapes.iter().map(|(_, shape)| shape.solid(&pose).bounds()));
        }
        // A shape that is not shared detaches itself when it is dropped.
        if attached.is_shared() {
            attached.shapes.iter().for_each(|(_, shape)| shape.detach(actor));
        }
    }
    bodies.pending.has_detached = true;
    bodies.stepping.removed_shapes += attached.shapes.len();
    bodies.mark(attached.owning_body, Dirty::MASS);
}

/// Gives a node new shapes, on the actor of its body.
pub(super) fn attach(bodies: &mut Bodies, id: Id) {
    detach(bodies, id);
    let node = &bodies.nodes[id];
    let body = node.owner.unwrap_or(id);
    let has_actor = bodies.nodes[body].actor.is_some();
    let is_dynamic = bodies.nodes[body].dynamic().is_some();
    if bodies.nodes[body].is_static() {
        bodies.shapes.static_edits += 1;
    }
    let mut fault = mismatch(node, is_dynamic);
    if has_actor && let Some((collider, scale)) = effective_collider(node) {
        match make_shapes(bodies, id, body, collider, scale) {
            Ok(attached) => {
                bodies.nodes[id].attached = Some(attached);
                bodies.shapes.has_solid_surfaces |= super::sunken::is_solid_surface(&bodies.nodes[id]);
            }
            Err(failure) => {
                if matches!(&*failure.reason, NO_MATERIAL | NO_SHAPE) {
                    bodies.shapes.left_out.insert(id);
                }
                fault = Some(failure);
            }
        }
        bodies.mark(body, Dirty::MASS);
        // A solid collider on a dynamic body wakes what it touches by itself.
        if !is_dynamic || bodies.nodes[id].parts.is_region() {
            bodies.sleep.wake_around(&bodies.nodes[id], &bodies.nodes[body].world);
        }
    }
    bodies.set_fault(id, fault);
}

/// Marks the colliders that were left out for lack of room, if there may be room now.
pub(super) fn retry_left_out(bodies: &mut Bodies) {
    if bodies.shapes.left_out.is_empty() {
        return;
    }
    let has_room_for_material = px::has_room_for_material();
    for id in bodies.shapes.left_out.clone() {
        let is_due = match bodies.problems.fault(id).map(|fault| &*fault.reason) {
            Some(NO_MATERIAL) => has_room_for_material,
            Some(NO_SHAPE) => bodies.nodes[bodies.body_of(id)].dirty.intersects(Dirty::MASS),
            _ => {
                bodies.shapes.left_out.remove(&id);
                false
            }
        };
        if is_due {
            bodies.mark(id, Dirty::SHAPE);
        }
    }
}

/// Has PhysX filter the pairs of a body's shapes anew.
pub(super) fn refilter(bodies: &mut Bodies, body: Id) {
    for member in bodies.nodes.member_ids(body) {
        let node = &mut bodies.nodes[member];
        match &mut node.attached {
            // Its shapes were made in this flush, so all their pairs are new.
            _ if node.dirty.intersects(Dirty::SHAPE) => {}
            // A shared shape cannot be changed. While the body has a joint, the new shapes are its own.
            Some(attached) if attached.is_shared() => attach(bodies, member),
            Some(attached) => attached.refilter(px::PairFlags::empty()),
            None => {}
        }
    }
}

/// Counts a solid collider that does not give way, and says whether there can be seams.
/// Watching for them has a cost in each contact, which a lone floor is spared.
fn count_fixed_collider(bodies: &mut Bodies, id: Id) -> bool {
    bodies.shapes.fixed_colliders = match bodies.shapes.fixed_colliders {
        FixedColliders::None => FixedColliders::One(id),
        FixedColliders::One(first) => match bodies.nodes.get_mut(first).and_then(|node| node.attached.as_mut()) {
            Some(attached) => {
                attached.refilter(px::PairFlags::MODIFIED);
                FixedColliders::Many
            }
            None => FixedColliders::One(id),
        },
        FixedColliders::Many => FixedColliders::Many,
    };
    matches!(bodies.shapes.fixed_colliders, FixedColliders::Many)
}

/// What a collider asks of each pair that it is in. With `is_modified`, its contacts are modified whatever it is like.
fn pair_flags(
    bodies: &Bodies,
    body: &Node,
    collider: &Collider,
    sub_shapes: &[SubShape],
    is_modified: bool,
) -> px::PairFlags {
    let all_report = bodies.settings.all_events || bodies.settings.explain_all;
    let body_reports = body.parts.body.is_some_and(|body| body.events || body.explain);
    let needs_impulses = collider.kick > 0.0 || collider.rolling_friction > 0.0;
    let is_round =
        !collider.sensor && sub_shapes.first().is_some_and(|sub_shape| sub_shape.cylinder_or_cone().is_some());
    let is_conveyor = collider.surface_velocity != Vec3::ZERO;

    let mut flags = px::PairFlags::empty();
    flags.set(px::PairFlags::REPORTS, all_report || body_reports || collider.wants_events() || needs_impulses);
    let has_special_material = collider.restitution > 0.0 || collider.has_combine_priority();
    flags.set(
        px::PairFlags::MODIFIED,
        is_modified || is_round || collider.one_way || is_conveyor || has_special_material,
    );
    flags
}

/// The node whose `Breakable` covers a collider, unless that has given way or is on a character.
fn intact_breakable(bodies: &Bodies, id: Id) -> Option<Id> {
    bodies.breakable_of(id).filter(|&above| {
        let parts = &bodies.nodes[above].parts;
        parts.controller().is_none() && parts.breakable.as_ref().is_some_and(|breakable| !breakable.gave_way)
    })
}

/// Whether a collider is a block of a structure whose bonds have a strength.
fn bears_stress(bodies: &Bodies, id: Id) -> bool {
    let structure = bodies.structure_of(id).and_then(|root| bodies.nodes[root].parts.structure.as_deref());
    structure.is_some_and(|structure| structure.strength.is_some())
}

fn make_shapes(
    bodies: &mut Bodies,
    id: Id,
    body: Id,
    collider: Collider,
    scale: Vec3,
) -> Result<AttachedShapes, Invalid> {
    let is_dynamic = bodies.nodes[body].dynamic().is_some();
    let sub_shapes = collider.sub_shapes(bodies.nodes[id].parts.mesh.as_ref(), scale, is_dynamic || collider.sensor)?;
    if bodies.nodes[body].actor.as_ref().is_some_and(|actor| {
        actor.room() < sub_shapes.len() + usize::from(sub_shapes.iter().any(|only| only.is_two_sided))
    }) {
        return Err(Invalid::new("shape", NO_SHAPE));
    }
    let is_fixed = !is_dynamic && !collider.sensor && bodies.nodes[body].parts.controller().is_none();
    let is_tiled = matches!(&collider.shape, Shape::Heightfield(terrain) if terrain.is_tiled());
    let has_seams = is_fixed && (count_fixed_collider(bodies, id) || is_tiled);
    let ignores_any = bodies.nodes.ignores_any(id);
    bodies.shapes.has_ignoring |= ignores_any;
    let mut flags = pair_flags(bodies, &bodies.nodes[body], &collider, &sub_shapes, has_seams || ignores_any);
    let can_break = !collider.sensor && sub_shapes.iter().all(SubShape::is_convex);
    let breakable = intact_breakable(bodies, id).filter(|_| can_break);
    if breakable.is_some() {
        flags |= px::PairFlags::MODIFIED | px::PairFlags::REPORTS;
    }
    if is_fixed && bears_stress(bodies, id) {
        flags |= px::PairFlags::REPORTS;
    }
    bodies.shapes.has_elastic |= collider.restitution > 0.0;
    bodies.shapes.has_modified_contacts |= flags.contains(px::PairFlags::MODIFIED);
    if bodies.nodes[body].parts.controller().is_some() {
        // A controller makes no scene query to modify its contacts, so it does not count above.
        flags |= px::PairFlags::MODIFIED;
    }

    // A shared shape cannot be filtered anew, as those of a lone fixed collider and of a jointed body may have to be.
    let may_be_refiltered = (is_fixed && !has_seams) || bodies.is_jointed(id);
    let is_shared = body == id && !may_be_refiltered && sub_shapes.len() <= MAX_SHARED_SUB_SHAPES;
    let offset_fraction = if sub_shapes.iter().all(SubShape::is_convex) { 1.0 } else { TRIANGLE_OFFSET_FRACTION };
    let combine_rules = [collider.friction_combine, collider.restitution_combine].map(|rule| rule as u8);
    let desc = px::ShapeDesc {
        id: (!is_shared).then_some(id),
        surface: px::MaterialKey::new(
            collider.effective_static_friction(),
            collider.friction,
            collider.restitution,
            combine_rules,
        ),
        sensor: collider.sensor,
        layers: collider.layers.0,
        collides_with: collider.collides_with.0,
        flags,
        contact_offset: bodies.settings.solver.contact_offset * offset_fraction,
    };
    let set = if is_shared {
        bodies.shapes.cache.share(collider, sub_shapes, desc)?
    } else {
        Arc::new(ShapeSet::new(collider, sub_shapes, &bodies.pose_in_body(id), desc)?)
    };
    if let Some(actor) = &mut bodies.nodes[body].actor {
        set.shapes.iter().for_each(|(_, shape)| shape.attach(actor));
    }
    Ok(AttachedShapes { set, owning_body: body, breakable })
}

//! Keeps each node's PhysX shapes as its collider says.

use std::sync::Arc;

use glam::Vec3;

use super::node::AttachedShapes;
use super::shape_set::{NO_MATERIAL, ShapeSet};
use super::{Bodies, Dirty, Id, Node};
use crate::geometry::Piece;
use crate::{Collider, Invalid, Shape, px};

const NO_SHAPE: &str = "would give its body more than the 65,535 shapes that one which moves can have";
/// A collider of more hulls than this is not shared.
const MOST_SHARED: usize = 1024;

/// The collider that the node's components add up to, and the scale that it takes.
pub(super) fn effective(node: &Node) -> Option<(Collider, Vec3)> {
    let parts = &node.parts;
    match (&parts.character, &parts.collider) {
        (Some(character), _) => Some((character.collider(node.world.scale), Vec3::ONE)),
        (None, Some(collider)) if parts.field.is_some() && !collider.sensor => {
            Some((collider.clone().with_sensor(true), node.world.scale))
        }
        (None, collider) => Some((collider.clone()?, node.world.scale)),
    }
}

/// What is amiss with the mix of components, though each is good alone.
fn misfit(node: &Node, dynamic: bool) -> Option<Invalid> {
    let parts = &node.parts;
    let surface =
        |collider: &Collider| matches!(collider.shape, Shape::Triangles | Shape::Heightfield(_)) && !collider.sensor;
    if parts.character.is_some() && (parts.body.is_some() || parts.collider.is_some()) {
        Some(Invalid::new("character", "has a capsule of its own, so the entity's body and collider are ignored"))
    } else if parts.field.is_some() && parts.collider.is_none() {
        Some(Invalid::new("field", "needs a collider on its entity, as its region"))
    } else if dynamic && parts.field.is_none() && parts.collider.as_ref().is_some_and(surface) {
        Some(Invalid::new("shape", "cannot be triangles on a dynamic body, so its hull is used; try `decomposed`"))
    } else {
        let collider = parts.collider.as_ref()?;
        let (at_rest, friction) = (collider.static_friction?, collider.friction);
        let reason = || format!("of {at_rest} is below `friction`, so {friction} is used at rest too");
        (at_rest < friction).then(|| Invalid::new("static_friction", reason()))
    }
}

/// How many solid colliders that do not give way the scene has had.
#[derive(Clone, Copy, Default)]
pub(super) enum Fixtures {
    #[default]
    None,
    One(Id),
    Many,
}

impl Bodies {
    /// Counts such a collider, and says whether there can be seams. Watching for them has a cost in each contact,
    /// which a lone floor is spared.
    fn add_fixture(&mut self, id: Id) -> bool {
        self.fixtures = match self.fixtures {
            Fixtures::None => Fixtures::One(id),
            Fixtures::One(first) => match self.nodes.get_mut(first).and_then(|node| node.attached.as_mut()) {
                Some(attached) => {
                    attached.refilter(px::PairFlags::MODIFIED);
                    Fixtures::Many
                }
                None => Fixtures::One(id),
            },
            Fixtures::Many => Fixtures::Many,
        };
        matches!(self.fixtures, Fixtures::Many)
    }

    /// Takes a node's shapes out of the scene.
    pub(super) fn unbuild(&mut self, id: Id) {
        let Some(attached) = self.nodes[id].attached.take() else { return };
        let Some(owning_body) = self.nodes.get_mut(attached.owning_body) else { return };
        if let Some(actor) = &mut owning_body.actor {
            if self.may_sleep {
                let pose = actor.pose();
                self.work.disturbed.extend(attached.shapes.iter().map(|(_, shape)| shape.solid(&pose).bounds()));
            }
            if attached.is_shared() {
                attached.shapes.iter().for_each(|(_, shape)| shape.detach(actor));
            }
        }
        self.work.unbuilt = true;
        self.litter.shapes += attached.shapes.len();
        self.mark(attached.owning_body, Dirty::MASS);
        self.edited = true;
    }

    /// Has the colliders built again that were left out for lack of room, if there may be some now.
    pub(super) fn readmit(&mut self) {
        if self.crowded_out.is_empty() {
            return;
        }
        let has_material = px::has_room_for_material();
        for id in self.crowded_out.clone() {
            let due = match self.faults.get(&id).map(|fault| &*fault.reason) {
                Some(NO_MATERIAL) => has_material,
                Some(NO_SHAPE) => self.nodes[self.body_of(id)].dirty.intersects(Dirty::MASS),
                _ => {
                    self.crowded_out.remove(&id);
                    false
                }
            };
            if due {
                self.mark(id, Dirty::SHAPE);
            }
        }
    }

    pub(super) fn build(&mut self, id: Id) {
        self.unbuild(id);
        let node = &self.nodes[id];
        let owning_body = node.owner.unwrap_or(id);
        let dynamic = self.nodes[owning_body].actor.as_ref().map(px::Actor::is_dynamic);
        self.static_edits += u64::from(self.nodes[owning_body].is_static());
        let mut fault = misfit(node, dynamic == Some(true));
        if let (Some(dynamic), Some((collider, scale))) = (dynamic, effective(node)) {
            match self.attach(id, owning_body, dynamic, collider, scale) {
                Ok(attached) => self.nodes[id].attached = Some(attached),
                Err(failure) => {
                    self.crowded_out.extend(matches!(&*failure.reason, NO_MATERIAL | NO_SHAPE).then_some(id));
                    fault = Some(failure);
                }
            }
            self.mark(owning_body, Dirty::MASS);
            // A dynamic body wakes what it touches by itself.
            if !dynamic || self.nodes[id].parts.field.is_some() {
                self.disturb(id);
            }
        }
        self.set_fault(id, fault);
    }

    /// Has PhysX filter a body's pairs anew, which it does not by itself when a joint comes or goes.
    pub fn refilter(&mut self, body: Id) {
        for member in self.nodes.member_ids(body) {
            let node = &mut self.nodes[member];
            match &mut node.attached {
                _ if node.dirty.intersects(Dirty::SHAPE) => {}
                // Its pairs are all new then, and while it is jointed its shapes are its own.
                Some(attached) if attached.is_shared() => self.build(member),
                Some(attached) => attached.refilter(px::PairFlags::empty()),
                None => {}
            }
        }
    }

    fn attach(&mut self, id: Id, owning_body: Id, dynamic: bool, collider: Collider, scale: Vec3) -> Result<AttachedShapes, Invalid> {
        let mesh = self.nodes[id].parts.mesh.as_ref();
        let pieces = collider.pieces(mesh, scale, dynamic || collider.sensor)?;
        if self.nodes[owning_body].actor.as_ref().is_some_and(|actor| actor.room() < pieces.len()) {
            return Err(Invalid::new("shape", NO_SHAPE));
        }
        let fixture = !dynamic && !collider.sensor && self.nodes[owning_body].parts.character.is_none();
        let seams = fixture && self.add_fixture(id);
        let body = self.nodes[owning_body].parts.body;
        let (events, ccd) = body.map_or((false, false), |body| (body.events || body.explain, body.ccd && dynamic));
        let is_round = !collider.sensor && pieces.first().is_some_and(|piece| piece.lathe().is_some());
        let responds = collider.kick > 0.0 || collider.rolling_friction > 0.0 || (dynamic && collider.is_elastic());
        // A shared shape cannot be filtered anew, as a lone fixture's and a jointed body's may have to be.
        let shared = owning_body == id && fixture == seams && pieces.len() <= MOST_SHARED && !self.is_jointed(id);
        // A body's own offset is enough against a surface, where a wide one only finds more triangles.
        let offset_share = if pieces.iter().all(Piece::is_convex) { 1.0 } else { 0.1 };
        let mut flags = px::PairFlags::empty();
        let all = self.settings.all_events || self.settings.explain_all;
        flags.set(px::PairFlags::REPORTS, all || events || collider.wants_events() || responds);
        flags
            .set(px::PairFlags::MODIFIED, seams || is_round || collider.one_way || collider.surface_velocity != Vec3::ZERO);
        flags.set(px::PairFlags::CCD, ccd);
        self.modifies |= flags.contains(px::PairFlags::MODIFIED);
        let rules = [collider.friction_combine, collider.restitution_combine].map(|rule| rule as u8);
        let desc = px::ShapeDesc {
            id: (!shared).then_some(id),
            surface: px::Surface::new(collider.friction_at_rest(), collider.friction, collider.restitution, rules),
            sensor: collider.sensor,
            layers: collider.layers.0,
            collides_with: collider.collides_with.0,
            flags,
            contact_offset: self.settings.solver.contact_offset * offset_share,
        };
        let set = if shared {
            self.shape_cache.share(collider, pieces, desc)?
        } else {
            Arc::new(ShapeSet::new(collider, pieces, &self.pose_in_body(id), desc)?)
        };
        if let Some(actor) = &mut self.nodes[owning_body].actor {
            set.shapes.iter().for_each(|(_, shape)| shape.attach(actor));
        }
        Ok(AttachedShapes { set, owning_body })
    }
}

//! Passes poses, scales and ownership from parents to children.

use super::{Bodies, Dirty, Id, ReleaseJoints, Packed, Pose};
use crate::{BodyKind, Transform};

/// What has happened above a node.
#[derive(Clone, Copy, Default)]
struct Above {
    /// The parent's world transform is another.
    moved: bool,
    /// That move is a kinematic body's, and takes the whole step.
    smooth: bool,
    jump: bool,
    /// That move is a character's turn on the spot. Actors jump with it, but it is drawn as smooth motion.
    turned: bool,
    /// The way from the owner down to here has changed.
    rearranged: bool,
}

impl Bodies {
    /// Works out the world transform and the owner of each node below an edit, and marks what follows from them.
    pub(super) fn place(&mut self) {
        let edited = Dirty::TRANSFORM | Dirty::ROLE;
        for index in 0..self.work.dirty.len() {
            let id = self.work.dirty[index];
            if self.nodes.get(id).is_some_and(|node| node.dirty.intersects(edited)) {
                let top = self.nodes.ancestors(id).filter(|&above| self.nodes[above].dirty.intersects(edited)).last();
                self.work.descent.0.push((top.unwrap_or(id), Above::default()));
            }
            while let Some((id, above)) = self.work.descent.0.pop() {
                let below = self.place_one(id, above);
                self.work.descent.0.extend(self.nodes[id].children.iter().map(|&child| (child, below)));
            }
        }
    }

    fn place_one(&mut self, id: Id, above: Above) -> Above {
        let (node, tick) = (&self.nodes[id], self.tick());
        let parent = node.parts.parent.map(|parent| &self.nodes[parent]).filter(|parent| parent.placed);
        let (kind, dirty, placed) = (node.kind(), node.dirty, node.parts.transform.is_some());
        let owner = if kind.is_some() { Some(id) } else { parent.and_then(|parent| parent.owner) }.filter(|_| placed);
        // A body's world pose is the truth and its local one is derived, so that is read only after a real change.
        let world = match node.parts.local() {
            Some(local) if above.moved || dirty.intersects(Dirty::TRANSFORM) => match parent {
                Some(parent) => (parent.world * local).clamped(),
                None => local.clamped(),
            },
            _ => node.world,
        };
        let jump = above.jump || dirty.intersects(Dirty::TELEPORTED) || !node.placed;
        let glides = kind == Some(BodyKind::Kinematic) && node.parts.character.is_none();
        let smooth = !jump && if kind.is_some() { glides } else { above.smooth };
        let moved = world != node.world || placed != node.placed || dirty.intersects(Dirty::TELEPORTED);
        let turned = node.placed
            && !dirty.intersects(Dirty::TELEPORTED)
            && if node.moves_itself() { !above.moved && node.is_character_turning_to(&world) } else { above.turned };
        let inside = owner.is_some() && kind.is_none();
        let rearranged = dirty.intersects(Dirty::ROLE)
            || (owner, placed, world.scale) != (node.owner, node.placed, node.world.scale)
            || (inside && (above.rearranged || dirty.intersects(Dirty::TRANSFORM)));
        if owner != node.owner {
            // Now, while the actor that has its shapes is still there, and still in its place.
            self.unbuild(id);
        }
        let node = &mut self.nodes[id];
        node.dirty = node.dirty.difference(Dirty::TRANSFORM | Dirty::ROLE);
        if node.dirty.is_empty() && !dirty.is_empty() {
            // It is in the list already, and must not be put there twice.
            node.dirty = Dirty::FEATURES;
        }
        (node.owner, node.placed) = (owner, placed);
        if moved {
            node.set_world(world, tick, smooth || turned);
            self.mark(id, if smooth { Dirty::MOVED } else { Dirty::MOVED | Dirty::TELEPORTED });
            self.nodes[id].dirty.set(Dirty::TURNED, turned);
        }
        if rearranged {
            self.mark(id, Dirty::SHAPE);
        }
        Above { moved, smooth, jump: jump || (moved && kind.is_some() && !glides), turned, rearranged }
    }

    /// The rigid transform from a node to its owner. It comes from the local transforms alone, so that it is the
    /// same wherever the body is.
    pub fn pose_in_body(&self, id: Id) -> Transform {
        let Some(owner) = self.nodes[id].owner.filter(|&owner| owner != id) else { return Transform::IDENTITY };
        let line: Vec<Id> = std::iter::once(id).chain(self.nodes.ancestors(id).take_while(|&up| up != owner)).collect();
        let start = Transform::IDENTITY.with_scale(self.nodes[owner].world.scale);
        let locals = line.iter().rev().filter_map(|&below| self.nodes[below].parts.local());
        locals.fold(start, |outer, local| (outer * local).clamped()).rigid()
    }

    /// Leaves the children of a node that is going where they are in the world.
    pub(super) fn release_children(&mut self, id: Id, release_joints: ReleaseJoints<'_>) {
        let outer = self.nodes[id].placed.then_some(self.nodes[id].world);
        if !self.nodes[id].children.is_empty() {
            // The shapes below it must be found while they are still below it.
            self.detach(id, release_joints);
        }
        for child in std::mem::take(&mut self.nodes[id].children) {
            let node = &mut self.nodes[child];
            node.parts.parent = None;
            if node.placed && !node.dirty.intersects(Dirty::TRANSFORM) {
                node.parts.transform = Some(Packed::of(node.world));
            } else if let (Some(outer), Some(local)) = (outer, node.parts.local()) {
                node.parts.transform = Some(Packed::of((outer * local).clamped()));
            }
            self.mark(child, Dirty::TRANSFORM | Dirty::ROLE);
            self.output.orphans.push(child);
        }
    }

    /// Moves a node as a result of the simulation. Call [`Self::carry`] once all have moved.
    #[inline]
    pub fn move_to(&mut self, id: Id, pose: Transform) {
        let tick = self.tick();
        let node = &mut self.nodes[id];
        node.set_world(pose.with_scale(node.world.scale), tick, true);
        if let (None, Some(local)) = (node.parts.parent, &mut node.parts.transform) {
            local.pose = Pose::of(&pose);
        }
        if node.parts.parent.is_some() || !node.children.is_empty() {
            self.work.carriers.push(id);
        }
        self.moved.note(id);
        self.output.change_log.note_move(id);
        self.output.changed.push(id);
    }

    /// Takes the descendants of the nodes that the simulation moved along with them, except those that move
    /// themselves, and brings the local transforms up to date.
    pub fn carry(&mut self) {
        let tick = self.tick();
        for index in 0..self.work.carriers.len() {
            let (carrier, disturbed) = (self.work.carriers[index], self.work.disturbed.len());
            self.work.ids.extend(&self.nodes[carrier].children);
            while let Some(id) = self.work.ids.pop() {
                let node = &self.nodes[id];
                let (Some(local), Some(parent)) = (node.parts.local(), node.parts.parent) else { continue };
                if node.moves_itself() {
                    self.work.carriers.push(id);
                    self.output.changed.push(id);
                    continue;
                }
                // The scale cannot have changed, and working it out again could move its last bit.
                let world = (self.nodes[parent].world * local).clamped().with_scale(node.world.scale);
                self.nodes[id].set_world(world, tick, true);
                self.moved.note(id);
                self.output.change_log.note_move(id);
                self.bring_on(id);
                self.move_actor(id, false);
                self.work.ids.extend(&self.nodes[id].children);
            }
            if self.work.disturbed.len() > disturbed && self.is_settling(carrier) {
                // What it carries would wake it again in every step.
                self.work.disturbed.truncate(disturbed);
            }
        }
        while let Some(id) = self.work.carriers.pop() {
            self.derive_local(id);
        }
    }

    /// Sets a node's local pose from its world pose.
    fn derive_local(&mut self, id: Id) {
        let node = &self.nodes[id];
        let Some(parent) = node.parts.parent.map(|parent| &self.nodes[parent]) else { return };
        let pose = if parent.placed { node.world.relative_to(&parent.world).clamped() } else { node.world };
        if let Some(local) = &mut self.nodes[id].parts.transform {
            local.pose = Pose::of(&pose);
        }
    }
}

/// The stack of [`Bodies::place`].
#[derive(Default)]
pub(super) struct Descent(Vec<(Id, Above)>);

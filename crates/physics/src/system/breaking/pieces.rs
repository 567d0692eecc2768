//! Turns a breakable into its pieces, and a loose part of a structure into a body.

use glam::{DVec3, Vec3};
use hecs::{Entity, EntityBuilder};

use super::edits::{Edits, clamp_mass};
use crate::bodies::{Bodies, ColliderMass, Id, Node};
use crate::features::{Announcement, LoosePart};
use crate::geometry::fracture::{Fragment, fracture};
use crate::geometry::polyhedron::Polyhedron;
use crate::tuning::breaking::PIERCING_FRACTION;
use crate::tuning::mass::SCENERY_DENSITY;
use crate::{
    BodyKind, Breakable, Collider, ColliderProperties, Debris, Ignores, Mass, Mesh, RigidBody, Shape, Structure,
    Transform, TransformComponent,
};

/// Whether the node is the body of a fallen part that has lost all its blocks.
pub(super) fn is_emptied_part(bodies: &Bodies, id: Id) -> bool {
    bodies
        .get(id)
        .is_some_and(|node| node.children.is_empty() && node.parts.structure.as_ref().is_some_and(|it| it.fallen))
}

/// The pieces of a node's own collider after a blow at `point`, in the node's unscaled frame.
pub(super) fn fragments(node: &Node, point: Vec3, count: u32) -> Vec<Fragment> {
    let sub_shapes = node.attached.iter().flat_map(|attached| attached.sub_shapes());
    let mut solids: Vec<Polyhedron> = sub_shapes.map(Polyhedron::of).collect();
    let earlier_cuts = cut_normals(node);
    for face in solids.iter_mut().flat_map(|solid| &mut solid.faces) {
        face.is_cut = earlier_cuts.iter().any(|normal| normal.dot(face.plane.normal) > 1.0 - 1e-6);
    }
    fracture(&solids, node.world.rotation.inverse() * (point - node.world.position), count, node.serial)
}

/// The normals of the cut faces of a node that is itself a piece.
fn cut_normals(node: &Node) -> Vec<DVec3> {
    let (Some(mesh), Some(debris)) = (&node.parts.mesh, &node.parts.debris) else { return Vec::new() };
    let normal = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| (mesh.positions()[index as usize] * node.world.scale).as_dvec3());
        (b - a).cross(c - a).try_normalize()
    };
    mesh.triangles().iter().rev().take(debris.cut_triangles as usize).filter_map(normal).collect()
}

/// The density of a body's colliders that have none of their own. `None` if it follows from a total mass.
fn default_density(body: &Node) -> Option<f32> {
    match body.parts.body.map_or(Mass::Auto, |body| body.mass) {
        Mass::Density(density) => Some(density),
        Mass::Auto if body.dynamic().is_none() => Some(SCENERY_DENSITY),
        Mass::Auto | Mass::Total(_) => None,
    }
}

/// Whether a body is so small that it would punch a hole in a piece, as a bullet does, and not carry it along.
fn pierces(body: &Node, piece: &Mesh) -> bool {
    body.dynamic().is_some() && 2.0 * body.size.radius < PIERCING_FRACTION * piece.aabb().size().max_element()
}

/// The original's collider with the shape of a piece.
fn piece_collider(original: &Collider, mesh: Mesh) -> Collider {
    Collider::from(ColliderProperties {
        shape: Shape::Hull(mesh),
        offset: Vec3::ZERO,
        rotation: glam::Quat::IDENTITY,
        one_way: false,
        surface_velocity: Vec3::ZERO,
        ..ColliderProperties::clone(original)
    })
}

impl<T: TransformComponent> Edits<'_, T> {
    /// Breaks a node by a blow at `point`, and returns the pieces. `None` if it has nothing that can break.
    /// `striker` is the body that gave the blow, if there is one.
    pub fn break_node(&mut self, id: Id, point: Vec3, striker: Option<Id>) -> Option<Vec<Entity>> {
        let node = &self.bodies[id];
        let colliders = self.solid_colliders(id);
        if colliders.is_empty() || !self.exists(id) {
            return None;
        }
        let breakable = node.parts.breakable.as_deref().copied().unwrap_or_default();
        self.announcements.push((node.entity, Announcement::Broke { point }));
        if breakable.whole {
            self.knock_loose(id);
            return Some(vec![node.entity]);
        }

        // A collider is cut if it is the only one, or if it is on the entity that goes.
        let (to_cut, children) = colliders.split_at(usize::from(colliders.len() == 1 || colliders[0] == id));
        let total_mass = ColliderMass::sum(&self.bodies.collider_masses(&colliders)).mass;
        let mut pieces = Vec::new();
        for &collider in to_cut {
            pieces = self.cut(id, collider, point, &breakable, striker);
        }
        for &child in children {
            self.detach(child, &[child]);
            let fraction = self.bodies.collider_masses(&[child])[0].mass / total_mass;
            if let Some(inherited) =
                breakable.for_piece(fraction).filter(|_| self.bodies[child].parts.breakable.is_none())
            {
                _ = self.world.insert_one(self.bodies[child].entity, inherited);
            }
            pieces.push(self.bodies[child].entity);
        }
        self.despawn_remains(id, children);
        self.announcements.extend(pieces.iter().map(|&piece| (piece, Announcement::PieceOf(id))));
        Some(pieces)
    }

    /// Spawns the pieces of one collider of the breakable node `id`.
    fn cut(&mut self, id: Id, collider: Id, point: Vec3, breakable: &Breakable, striker: Option<Id>) -> Vec<Entity> {
        let node = &self.bodies[collider];
        let Some(attached) = &node.attached else { return Vec::new() };
        let mass = self.take_mass(collider, &[collider]).mass;
        let mut builder = EntityBuilder::new();
        let mut pieces = Vec::new();
        for fragment in fragments(node, point, breakable.pieces) {
            let Some((mesh, cut_triangles)) = fragment.mesh() else { continue };
            let pose = (node.world.rigid() * Transform::from_position(fragment.centroid.as_vec3())).clamped();
            let piercer = striker.map(|body| &self.bodies[body]).filter(|body| pierces(body, &mesh));
            let debris = Debris { cut_triangles, ..node.parts.debris.as_deref().copied().unwrap_or_default() };
            builder.add(T::from_transform(pose)).add(self.body_from(collider, mass * fragment.fraction, pose.position));
            builder.add(piece_collider(&attached.collider, mesh.clone())).add(mesh).add(debris);
            if let Some(name) = self.name_below(id, pieces.len() + 1) {
                builder.add(name);
            }
            if let Some(inherited) = breakable.for_piece(fragment.fraction) {
                builder.add(inherited);
            }
            let mut ignores = self.world.query_one_mut::<&Ignores>(self.bodies[id].entity).ok().cloned();
            if let Some(piercer) = piercer {
                ignores.get_or_insert_default().0.push(piercer.entity);
            }
            if let Some(ignores) = ignores {
                builder.add(ignores);
            }
            let piece = self.world.spawn(builder.build());
            for (_, copy) in self.inherited {
                copy(self.world, self.bodies[id].entity, piece);
                if collider != id {
                    copy(self.world, node.entity, piece);
                }
            }
            pieces.push(piece);
        }
        pieces
    }

    /// Despawns a broken node and its descendants on the same body, but for the `kept` ones and what hangs from those.
    fn despawn_remains(&mut self, id: Id, kept: &[Id]) {
        let bodies = self.bodies;
        let mut waiting = vec![id];
        while let Some(member) = waiting.pop() {
            let goes = |child: &&Id| bodies[**child].kind().is_none() && !kept.contains(child);
            waiting.extend(bodies[member].children.iter().filter(goes));
            self.despawn(member);
        }
    }

    /// Makes a node that breaks whole a dynamic body. So it does with all such nodes that joints link to it, since one
    /// part of a ragdoll could not give way while the others hold it.
    fn knock_loose(&mut self, first: Id) {
        let bodies = self.bodies;
        let mut waiting = vec![first];
        while let Some(id) = waiting.pop() {
            match self.world.query_one_mut::<&mut Breakable>(bodies[id].entity) {
                Ok(breakable) if breakable.whole && !breakable.gave_way => breakable.gave_way = true,
                _ => continue,
            }
            self.edited.push(bodies[id].entity);
            self.make_dynamic(id);
            bodies.joints_of(id, |joint| waiting.extend(bodies[joint].parts.joint.iter().flat_map(|it| it.ends())));
        }
    }

    fn make_dynamic(&mut self, id: Id) {
        let node = &self.bodies[id];
        let colliders = self.solid_colliders(id);
        if node.kind().is_none() {
            return self.detach(id, &colliders);
        }
        if node.kind() == Some(BodyKind::Dynamic) || colliders.is_empty() {
            return;
        }
        let matter = ColliderMass::sum(&self.bodies.collider_masses(&colliders));
        let moving = self.body_from(id, matter.mass, matter.centre);
        if let Ok(body) = self.world.query_one_mut::<&mut RigidBody>(node.entity) {
            body.kind = BodyKind::Dynamic;
            body.velocity = moving.velocity;
            body.angular_velocity = moving.angular_velocity;
            if body.mass == Mass::Auto {
                body.mass = Mass::Total(clamp_mass(matter.mass));
            }
        }
    }

    /// Makes one body of a part. A lone block becomes that body, and several get a new entity as their parent.
    pub fn drop_part(&mut self, part: &LoosePart) {
        let bodies = self.bodies;
        let root = &bodies[part.structure];
        // A block may be the child of another, and must not be carried off by it.
        for &block in &part.blocks {
            for below in self.solid_colliders(block) {
                let has_left = self.world.get::<&crate::Parent>(bodies[below].entity).ok().map(|parent| parent.0)
                    != bodies[below].parts.parent.map(|parent| bodies[parent].entity);
                if part.blocks.binary_search(&below).is_err() && !has_left {
                    self.reparent(below, Some((root.entity, root.world)));
                }
            }
        }

        let body = if let [block] = part.blocks[..] {
            self.detach(block, &part.blocks);
            bodies[block].entity
        } else {
            let taken = self.take_mass(part.blocks[0], &part.blocks);
            let pose = Transform::from_position(taken.centre).with_rotation(root.world.rotation).clamped();
            let structure = Structure { fallen: true, ..root.parts.structure.as_deref().copied().unwrap_or_default() };
            let mut body = self.body_from(part.blocks[0], taken.mass, taken.centre);
            // With a density, the mass follows when the part loses a block.
            if let Some(density) = default_density(&bodies[bodies.body_of(part.structure)]) {
                body.mass = Mass::Density(density);
            }
            let entity = self.world.spawn((T::from_transform(pose), body, structure));
            // A block is in one part at a time, and two parts with the same first block differ in size.
            let suffix = format!("part {}-{}", bodies[part.blocks[0]].serial, part.blocks.len());
            if let Some(name) = self.name_below(part.structure, suffix) {
                _ = self.world.insert_one(entity, name);
            }
            part.blocks.iter().for_each(|&block| self.reparent(block, Some((entity, pose))));
            entity
        };
        self.announcements.push((body, Announcement::FellFrom(part.structure)));
    }
}

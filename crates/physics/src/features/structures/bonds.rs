//! Finds where a structure's blocks touch each other and their anchors.

use std::rc::Rc;

use glam::{DVec3, Mat3, Vec3};
use rustc_hash::FxHashMap;

use crate::bodies::{Bodies, Id};
use crate::geometry::polyhedron::{Plane, Polygon, Polyhedron};
use crate::geometry::{SubShape, SubShapeKind};
use crate::tuning::structures::{GAP_FRACTION, MAX_GAP, MIN_BOND_WIDTH};
use crate::{Aabb, px};

/// The rectangle over which two colliders touch, in world space.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub centre: DVec3,
    /// The normal, and then the directions of the two sides. Each is a unit vector.
    pub axes: [DVec3; 3],
    pub sides: [f64; 2],
}

/// A collider that a block may touch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Neighbour {
    Anchor(Id),
    Block(Id),
}

/// Answers questions about the bonds of one structure.
pub(super) struct Bonds<'a> {
    pub bodies: &'a Bodies,
    pub root: Id,
    /// The convex colliders that have been needed as polyhedra, in world space.
    solids: FxHashMap<Id, Rc<[Polyhedron]>>,
}

/// The structure that a node is a block of.
pub(super) fn structure_of_block(bodies: &Bodies, id: Id) -> Option<Id> {
    bodies.structure_of(id).filter(|_| bodies[id].is_convex_solid())
}

/// The corners of each place where a structure is anchored.
pub(crate) fn anchor_outlines(bodies: &Bodies, root: Id) -> Vec<[Vec3; 4]> {
    let mut bonds = Bonds::new(bodies, root);
    let mut outlines = Vec::new();
    for block in bonds.blocks() {
        for neighbour in bonds.neighbours(block) {
            let Neighbour::Anchor(anchor) = neighbour else { continue };
            let Some(Patch { centre, axes, sides }) = bonds.anchor_patch(block, anchor) else { continue };
            let corner = |[x, y]: [f64; 2]| (centre + axes[1] * sides[0] * x + axes[2] * sides[1] * y).as_vec3();
            outlines.push([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(corner));
        }
    }
    outlines
}

impl<'a> Bonds<'a> {
    pub fn new(bodies: &'a Bodies, root: Id) -> Self {
        Self { bodies, root, solids: FxHashMap::default() }
    }

    pub fn is_static(&self) -> bool {
        self.bodies[self.bodies.body_of(self.root)].is_static()
    }

    /// All the blocks, sorted.
    pub fn blocks(&self) -> Vec<Id> {
        let mut blocks = self.bodies.subtree_in_body(self.root);
        blocks.retain(|&id| structure_of_block(self.bodies, id) == Some(self.root));
        blocks.sort_unstable();
        blocks
    }

    /// The colliders whose bounds are near those of a block, sorted, with the anchors first.
    /// A static structure is anchored by any other static collider, and a moving one by any other of its body.
    pub fn neighbours(&self, block: Id) -> Vec<Neighbour> {
        let bodies = self.bodies;
        let mut found = Vec::new();
        let Some(bounds) = bodies.bounds(block) else { return found };
        let is_static = self.is_static();
        let among = if is_static { px::QueryFlags::STATIC } else { px::QueryFlags::MOVING };
        bodies.for_each_collider_in(bounds.grown(self.gap(block)), among, px::QueryMask::EVERYTHING, |other, _| {
            if other == block || bodies[other].is_sensor() {
                return;
            }
            if structure_of_block(bodies, other) == Some(self.root) {
                found.push(Neighbour::Block(other));
            } else if is_static || bodies.body_of(other) == bodies.body_of(block) {
                found.push(Neighbour::Anchor(other));
            }
        });
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The widest gap that a block's bonds bridge, in metres.
    fn gap(&self, block: Id) -> f32 {
        let node = &self.bodies[block];
        let spheres = node.attached.iter().flat_map(|attached| attached.inscribed_spheres());
        let thickness = 2.0 * spheres.map(|sphere| sphere.radius).fold(0.0, f32::max);
        (GAP_FRACTION * thickness).min(MAX_GAP) + 1e-6 * node.world.position.abs().max_element()
    }

    /// Where two blocks touch. The order of the two does not matter.
    pub fn block_patch(&mut self, a: Id, b: Id) -> Option<Patch> {
        self.patch(a.min(b), a.max(b), self.gap(a).min(self.gap(b)))
    }

    pub fn anchor_patch(&mut self, block: Id, anchor: Id) -> Option<Patch> {
        self.patch(block, anchor, self.gap(block))
    }

    /// Blocks that meet only at an edge or a corner, as diagonal neighbours in a grid do, have no bond.
    fn patch(&mut self, block: Id, other: Id, gap: f32) -> Option<Patch> {
        let patch = match self.aligned_boxes(block, other) {
            Some(boxes) => boxes.patch(gap),
            None if self.bodies[other].is_convex_solid() => self.patch_with_convex(block, other, gap.into()),
            None => self.patch_with_triangles(block, other, gap),
        };
        patch.filter(|patch| patch.sides.iter().all(|&side| side > MIN_BOND_WIDTH * f64::from(gap)))
    }

    fn aligned_boxes(&self, a: Id, b: Id) -> Option<AlignedBoxes> {
        let as_box = |id: Id| {
            let node = &self.bodies[id];
            let [(SubShape { kind: SubShapeKind::Cuboid(half), position, rotation, .. }, _)] =
                node.attached.as_ref()?.shapes[..]
            else {
                return None;
            };
            Some((node.world.position + node.world.rotation * position, node.world.rotation * rotation, half))
        };
        let (origin, rotation, own_half) = as_box(a)?;
        let (other_origin, other_rotation, other_half) = as_box(b)?;
        let relative = Mat3::from_quat(rotation.inverse() * other_rotation).abs();
        let is_aligned = relative.to_cols_array().iter().all(|&cosine| !(1e-5..0.9999).contains(&cosine));
        let centre = rotation.inverse() * (other_origin - origin);
        let other_half = relative * other_half;
        let overlap = Aabb { min: (centre - other_half).max(-own_half), max: (centre + other_half).min(own_half) };
        is_aligned.then(|| AlignedBoxes { origin, axes: Mat3::from_quat(rotation), overlap })
    }

    fn solids(&mut self, id: Id) -> Rc<[Polyhedron]> {
        let node = &self.bodies[id];
        let sub_shapes = || node.attached.iter().flat_map(|attached| attached.sub_shapes());
        let build = || sub_shapes().map(|sub_shape| Polyhedron::of(sub_shape).placed(&node.world)).collect();
        Rc::clone(self.solids.entry(id).or_insert_with(build))
    }

    /// The patch is fitted to the part of the block that is within `gap` of the other collider.
    fn patch_with_convex(&mut self, block: Id, other: Id, gap: f64) -> Option<Patch> {
        let mut overlap = Overlap::default();
        let theirs = self.solids(other);
        for own in self.solids(block).iter() {
            for solid in theirs.iter().filter(|solid| !solid.faces.is_empty()) {
                let mut common = own.clone();
                for face in &solid.faces {
                    common.clip(Plane { offset: face.plane.offset + gap, ..face.plane }, false);
                }
                overlap.points.extend(common.corners());
                overlap.normals.extend(common.faces.iter().map(|face| face.plane.normal));
            }
        }
        overlap.patch()
    }

    /// The patch is fitted to the parts of the triangles that are within `gap` of the block.
    fn patch_with_triangles(&mut self, block: Id, other: Id, gap: f32) -> Option<Patch> {
        let mut overlap = Overlap::default();
        let region = self.bodies.bounds(block)?.grown(gap);
        let own = self.solids(block);
        for mesh in self.bodies.solids(other) {
            mesh.triangles_in(region, &mut Vec::new(), |corners| {
                let [a, b, c] = corners.map(|corner| corner.as_dvec3());
                for solid in own.iter() {
                    let inside = solid.faces.iter().fold(Polygon::from_slice(&[a, b, c]), |polygon, face| {
                        Plane { offset: face.plane.offset + f64::from(gap), ..face.plane }.clip(&polygon, 0.0, |_| {})
                    });
                    if !inside.is_empty() {
                        overlap.points.extend(inside);
                        overlap.normals.extend((b - a).cross(c - a).try_normalize());
                    }
                }
            });
        }
        overlap.normals.extend(own.iter().flat_map(|solid| &solid.faces).map(|face| face.plane.normal));
        overlap.patch()
    }
}

/// Two boxes with parallel axes, which most structures are made of.
struct AlignedBoxes {
    /// The centre of the first box.
    origin: Vec3,
    axes: Mat3,
    /// Their intersection, in the first one's frame. Its size is negative along an axis on which they are apart.
    overlap: Aabb,
}

impl AlignedBoxes {
    fn patch(&self, gap: f32) -> Option<Patch> {
        let size = self.overlap.size();
        let order = [0, 1, 2].map(|shift| (size.min_position() + shift) % 3);
        (size.min_element() >= -gap).then(|| Patch {
            centre: (self.origin + self.axes * self.overlap.center()).as_dvec3(),
            axes: order.map(|axis| self.axes.col(axis).as_dvec3()),
            sides: [size[order[1]], size[order[2]]].map(f64::from),
        })
    }
}

/// The corners of the space that two colliders share, and the normals of its faces.
#[derive(Default)]
struct Overlap {
    points: Vec<DVec3>,
    normals: Vec<DVec3>,
}

impl Overlap {
    /// The least and the greatest coordinate of the points along `axis`.
    fn range(&self, axis: DVec3) -> [f64; 2] {
        let coordinates = self.points.iter().map(|point| point.dot(axis));
        coordinates.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
    }

    fn narrowest(&self, directions: impl Iterator<Item = DVec3>) -> Option<DVec3> {
        let with_width = directions.map(|direction| {
            let [low, high] = self.range(direction);
            (direction, high - low)
        });
        with_width.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(direction, _)| direction)
    }

    /// The rectangle around the points, across the direction in which they are thinnest.
    fn patch(&self) -> Option<Patch> {
        self.points.first()?;
        let normal = self.narrowest(self.normals.iter().copied())?;
        let in_plane = self.normals.iter().map(|other| other.reject_from_normalized(normal));
        let across = self.narrowest(in_plane.filter(|direction| direction.length() > 1e-3).map(DVec3::normalize));
        let across = across.unwrap_or_else(|| normal.any_orthonormal_vector());
        let axes = [normal, across, normal.cross(across)];
        let ranges = axes.map(|axis| self.range(axis));
        let centre = axes.iter().zip(ranges).map(|(axis, [low, high])| *axis * low.midpoint(high)).sum();
        Some(Patch { centre, axes, sides: [ranges[1], ranges[2]].map(|[low, high]| high - low) })
    }
}

//! Finds what each wheel stands on.

use glam::{BVec3, Vec3, Vec3A};

use super::disc::{Disc, Face, Rest};
use crate::bodies::{Bodies, Id};
use crate::geometry::triangle::front;
use crate::geometry::{Form, Piece};
use crate::{Aabb, Layers, Transform, gjk, px};

/// A box's triangles, by the sign bits of their corners.
const BOX: [[u8; 3]; 12] = [
    [0, 4, 6],
    [0, 6, 2],
    [1, 3, 7],
    [1, 7, 5],
    [0, 1, 5],
    [0, 5, 4],
    [2, 6, 7],
    [2, 7, 3],
    [0, 2, 3],
    [0, 3, 1],
    [4, 5, 7],
    [4, 7, 6],
];

/// The faces of one piece of a collider within a region, in world space. They serve for as long as the piece stays
/// and the wheels are within that, which spares most steps the search of a mesh.
#[derive(Default)]
struct Patch {
    of: Option<(Piece, Transform, Aabb)>,
    /// The least and the greatest corner of each face, apart from them so that a search reads little.
    bounds: Vec<[Vec3A; 2]>,
    faces: Vec<Face>,
}

/// Those of one vehicle, in the order in which it met them.
#[derive(Default)]
pub(super) struct Patches(Vec<Patch>);

/// A wheel, and the highest ground that has been found for it.
pub(super) struct Probe {
    pub disc: Disc,
    pub found: Option<(Id, Rest)>,
}

/// The lists that a search works in.
#[derive(Default)]
pub(super) struct Search {
    ids: Vec<Id>,
    triangles: Vec<u32>,
}

impl Probe {
    fn most(&self) -> f32 {
        self.found.map_or(self.disc.reach, |(_, rest)| rest.drop)
    }
}

impl Patch {
    fn holds(&self, piece: &Piece, frame: &Transform, region: Aabb) -> bool {
        self.of.as_ref().is_some_and(|(own, at, held)| at == frame && held.union(region) == *held && own == piece)
    }

    fn add(&mut self, corners @ [a, b, c]: [Vec3; 3], normal: Option<Vec3>, region: Aabb) {
        let bounds = Aabb { min: a.min(b).min(c), max: a.max(b).max(c) };
        if let Some(normal) = normal.filter(|_| bounds.intersects(region)) {
            self.bounds.push([bounds.min.into(), bounds.max.into()]);
            self.faces.push(Face { corners: corners.map(Vec3A::from), normal: normal.into() });
        }
    }

    /// `solid` is the piece's shape, placed as `frame` is.
    fn fill(&mut self, piece: &Piece, frame: &Transform, solid: px::Solid<'_>, region: Aabb, found: &mut Vec<u32>) {
        self.of = Some((piece.clone(), *frame, region));
        self.bounds.clear();
        self.faces.clear();
        let place = *frame * Transform::from_position(piece.position);
        // The normal comes from the piece's own space, where no rounding of a far place bends it.
        let mut add = |corners: [Vec3; 3]| {
            let normal = front(&corners).map(|normal| place.rotation * normal);
            self.add(corners.map(|corner| place.transform_point(corner)), normal, region);
        };
        match &piece.form {
            &Form::Cuboid(half) => {
                let corner = |bits: u8| Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), half, -half);
                BOX.into_iter().for_each(|triangle| add(triangle.map(corner)));
            }
            Form::Convex(mesh, scale) => {
                let (hull, mirrored) = (mesh.hull(), scale.is_negative_bitmask().count_ones() % 2 == 1);
                for &[a, b, c] in hull.triangles() {
                    add(if mirrored { [a, c, b] } else { [a, b, c] }
                        .map(|index| hull.vertices()[index as usize] * *scale));
                }
            }
            _ => solid.triangles_in(region, found, |corners| self.add(corners, front(&corners), region)),
        }
    }

    fn lower(&self, probe: &mut Probe, id: Id) {
        let Aabb { min, max } = probe.disc.bounds();
        let (min, max) = (Vec3A::from(min), Vec3A::from(max));
        for (&[low, high], face) in self.bounds.iter().zip(&self.faces) {
            if (low.cmple(max) & high.cmpge(min)).all()
                && let Some(rest) = probe.disc.meet_face(face, probe.most())
            {
                probe.found = Some((id, rest));
            }
        }
    }
}

/// Whether the wheels of the vehicle `own` can stand on the collider `id`.
pub(super) fn bears(bodies: &Bodies, own: Id, id: Id) -> bool {
    let Some(ground) = bodies[id].built.as_ref().filter(|ground| ground.holder != own) else { return false };
    let mut towed = false;
    bodies.joints_of(own, |joint| {
        let record = bodies[joint].parts.joint.as_deref().filter(|record| !record.joint.collide);
        towed |= record.is_some_and(|record| record.ends().any(|end| bodies.body_of(end) == ground.holder));
    });
    !towed
        && bodies[ground.holder].parts.character.is_none()
        && bodies[own].built.as_ref().is_none_or(|body| body.collider.meets(&ground.collider))
}

impl Search {
    /// Lowers the wheels of the vehicle `own` onto the colliders on `layers`, as they are before this step.
    pub fn lower(&mut self, bodies: &Bodies, (own, layers): (Id, Layers), probes: &mut [Probe], patches: &mut Patches) {
        let bounds = probes.iter().map(|probe| probe.disc.bounds()).reduce(Aabb::union);
        let Some(bounds) = bounds.filter(|bounds| layers != Layers::NONE && bounds.size().is_finite()) else { return };
        // The scene has a kinematic body where it is going. And the tree's near misses must not count.
        let (region, tick) = (bounds.grown(0.5 * probes[0].disc.radius), bodies.tick());
        bodies
            .scene()
            .visit(region, px::Mask::of_shape(layers.0, false), |id| self.ids.extend((id != own).then_some(id)));
        self.ids.sort_unstable();
        self.ids.dedup();
        let mut used = 0;
        for id in self.ids.drain(..).filter(|&id| bears(bodies, own, id)) {
            let (node, holder) = (&bodies[id], bodies.holder(id));
            let glides = holder.dynamic().is_none() && node.moved_at == tick;
            if glides && !bodies.bounds(id).is_some_and(|now| now.intersects(bounds.grown(0.4 * probes[0].disc.radius)))
            {
                continue;
            }
            let [frame, actor] =
                [node, holder].map(|node| if glides { node.world_before(tick) } else { node.world }.rigid());
            let shapes = node.built.as_ref().map_or(&[][..], |built| &built.shapes);
            for (piece, shape) in shapes {
                if shapes.len() > 1 && !shape.solid(&actor).bounds().intersects(region) {
                    continue;
                }
                if let Some(round) = round(&piece.form) {
                    let place = frame * Transform::from_position(piece.position);
                    let pose = gjk::Pose::new(place.position, place.rotation, Vec3::ONE);
                    for probe in &mut *probes {
                        let rest = probe.disc.meet_round(&round, &pose, probe.most());
                        probe.found = rest.map(|rest| (id, rest)).or(probe.found);
                    }
                    continue;
                }
                patches.0.resize_with(patches.0.len().max(used + 1), Patch::default);
                let patch = &mut patches.0[used];
                if !patch.holds(piece, &frame, region) {
                    let ahead = region.grown(0.4 * region.size().max_element());
                    patch.fill(piece, &frame, shape.solid(&actor), ahead, &mut self.triangles);
                }
                probes.iter_mut().for_each(|probe| patch.lower(probe, id));
                used += 1;
            }
        }
    }
}

fn round(form: &Form) -> Option<gjk::Capsule> {
    match *form {
        Form::Sphere(radius) => gjk::Capsule::new(radius, 2.0 * radius).ok(),
        Form::Capsule { radius, half } => gjk::Capsule::new(radius, 2.0 * (radius + half)).ok(),
        Form::Cuboid(_) | Form::Convex(..) | Form::Triangles(..) => None,
    }
}

//! Finds the parts of a body that are in water, by cutting each of its convex pieces with the planes of each volume.
//!
//! Points are measured from the body's centre of mass, along the world's axes.

use std::f32::consts::PI;

use glam::{Mat3, Vec3};

use super::surface::{Surface, orbital_velocity};
use super::volumes::{Volume, Volumes};
use crate::bodies::{AttachedShapes, Bodies, Id};
use crate::geometry::{Plane, Polytope, Polytopes, SubShape, SubShapeKind};
use crate::tuning::water::{CELLS_PER_WAVELENGTH, MAX_CELL_HALVINGS};
use crate::{Aabb, Transform, Waves};

/// The part of one piece of a body that is in one volume of water, or in one cell of its waves.
pub(super) struct WetPart {
    /// An index into [`Volumes::water`].
    pub water: usize,
    /// An index into [`Immersion::skins`].
    pub skin: usize,
    pub volume: f32,
    pub centre: Vec3,
    /// The velocity that waves give the water there.
    pub orbital_velocity: Vec3,
}

/// Sums over the wet surface of one piece.
#[derive(Clone, Copy)]
pub(super) struct Skin {
    /// The sum of area × normal ⊗ normal. Along a direction, it measures the area that faces that way.
    /// It is zero for a sphere or a capsule, since water slips round those from any side.
    pub facing_area: Mat3,
    /// The area that the water's surface cuts out of the piece.
    pub waterplane: f32,
    /// The second moment of that area, about any axis through the centre of mass.
    pub waterplane_moment: Mat3,
}

fn outer_square(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

impl Skin {
    const DRY: Self = Self { facing_area: Mat3::ZERO, waterplane: 0.0, waterplane_moment: Mat3::ZERO };

    fn add_triangle(&mut self, [a, b, c]: [Vec3; 3], up: Vec3) {
        let area_vector = 0.5 * (b - a).cross(c - a);
        let Some(normal) = area_vector.try_normalize() else { return };
        self.facing_area += outer_square(normal) * area_vector.length();
        // The waterplane closes the wet surface, so it equals that surface's shadow. The midpoints of a triangle's
        // edges integrate a square exactly.
        for midpoint in [a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
            self.add_waterplane(-area_vector.dot(up) / 3.0, midpoint, up);
        }
    }

    fn add_waterplane(&mut self, area: f32, point: Vec3, up: Vec3) {
        self.waterplane += area;
        self.waterplane_moment += outer_square(point.cross(up)) * area;
    }
}

/// What is wet of one body. It keeps its buffers from one body to the next.
#[derive(Default)]
pub(super) struct Immersion {
    pub parts: Vec<WetPart>,
    /// One for each piece that has a wet part.
    pub skins: Vec<Skin>,
    /// The volume that the body would displace if it were all under water.
    pub total_volume: f32,
    polytopes: Polytopes,
    /// What no volume has claimed yet of the piece at hand.
    unclaimed: Vec<Polytope>,
    /// What the volume at hand has yet to cut, each with the number of times that it has been halved.
    cells: Vec<(Polytope, u32)>,
    planes: Vec<Plane>,
}

/// One convex piece of the body.
struct Piece<'a> {
    bodies: &'a Bodies,
    /// The node of its collider.
    id: Id,
    shapes: &'a AttachedShapes,
    sub_shape: &'a SubShape,
    /// The body's centre of mass, in world space.
    origin: Vec3,
    /// The pose of the collider's entity, from `origin`.
    pose: Transform,
    /// In world space.
    bounds: Aabb,
}

impl Piece<'_> {
    fn meets_water(&self, water: &Volume) -> bool {
        let acts = |region: &AttachedShapes| {
            region.owning_body != self.shapes.owning_body && region.collider.can_collide_with(&self.shapes.collider)
        };
        water.bounds.intersects(self.bounds)
            && self.bodies[water.id].attached.as_ref().is_some_and(acts)
            && self.bodies.ignoring(water.id, self.id).is_none()
    }

    /// The pose of a volume's entity, from `origin`.
    fn pose_of(&self, volume: &Volume) -> Transform {
        Transform { position: volume.pose.position - self.origin, ..volume.pose }
    }

    /// The middle of its bounds, from `origin`.
    fn middle(&self) -> Vec3 {
        self.bounds.center() - self.origin
    }
}

/// The direction in which water lifts.
pub(super) fn up(bodies: &Bodies) -> Vec3 {
    (-bodies.gravity()).normalize_or(Vec3::Y)
}

impl Immersion {
    pub fn measure(&mut self, bodies: &Bodies, body: Id, volumes: &Volumes) {
        self.parts.clear();
        self.skins.clear();
        self.total_volume = 0.0;
        let origin = bodies[body].centre();
        bodies.members(body, &mut |id, _| {
            let Some(shapes) = bodies[id].attached.as_ref().filter(|shapes| shapes.collider.displaces_water()) else {
                return;
            };
            let world = bodies[id].world.rigid();
            let pose = Transform { position: world.position - origin, ..world };
            for sub_shape in shapes.sub_shapes() {
                self.total_volume += sub_shape.volume;
                let bounds = sub_shape.bounds_at(&world);
                self.add_piece(&Piece { bodies, id, shapes, sub_shape, origin, pose, bounds }, volumes);
            }
        });
    }

    fn add_piece(&mut self, piece: &Piece<'_>, volumes: &Volumes) {
        let mut waters = volumes.water.iter().enumerate().filter(|(_, water)| piece.meets_water(water)).peekable();
        let Some(&(first_index, first)) = waters.peek() else { return };
        // A hull is itself a dry volume, and only those before it take space from it.
        let earlier = volumes.dry.iter().take_while(|dry| dry.id != piece.id);
        let hulls = earlier.filter(|dry| dry.bounds.intersects(piece.bounds));
        let is_in_one_volume = waters.clone().count() == 1 && hulls.clone().next().is_none();
        if is_in_one_volume && self.add_sphere(piece, first_index, first) {
            return;
        }

        self.polytopes.clear();
        let whole = self.polytopes.add(piece.sub_shape, &piece.pose);
        let Some(solid) = self.polytopes.solid(&whole) else { return };
        self.unclaimed.clear();
        self.unclaimed.push(whole);
        for hull in hulls {
            self.claim(piece, hull, true, |_, _, _| {});
        }

        let up = up(piece.bodies);
        // The polytope of a round shape is a little smaller than the shape.
        let volume_scale = piece.sub_shape.volume / solid.volume;
        let mut parts = std::mem::take(&mut self.parts);
        let old_count = parts.len();
        let skin_index = self.skins.len();
        let mut skin = Skin::DRY;
        while let Some((index, water)) = waters.next() {
            self.claim(piece, water, waters.peek().is_some(), |polytopes, wet, orbital_velocity| {
                let Some(solid) = polytopes.solid(wet) else { return };
                let volume = solid.volume * volume_scale;
                parts.push(WetPart { water: index, skin: skin_index, volume, centre: solid.centre, orbital_velocity });
                polytopes.triangles(wet, |corners, is_skin| {
                    if is_skin {
                        skin.add_triangle(corners, up);
                    }
                });
            });
        }
        if matches!(piece.sub_shape.kind, SubShapeKind::Sphere(_) | SubShapeKind::Capsule { .. }) {
            skin.facing_area = Mat3::ZERO;
        }
        if parts.len() > old_count {
            self.skins.push(skin);
        }
        self.parts = parts;
    }

    /// Fills `planes` with those of a volume, in the frame of its entity.
    fn list_planes(&mut self, piece: &Piece<'_>, volume: &Volume) {
        self.planes.clear();
        let near = volume.pose.rotation.inverse() * (piece.bounds.center() - volume.pose.position);
        if let Some(sub_shape) = volume.sub_shape(piece.bodies) {
            sub_shape.planes(near, |plane| self.planes.push(plane));
        }
    }

    /// Measures a piece in closed form, if it is a sphere that at most one plane of still water cuts. False if not.
    fn add_sphere(&mut self, piece: &Piece<'_>, index: usize, water: &Volume) -> bool {
        let (&SubShapeKind::Sphere(radius), None) = (&piece.sub_shape.kind, water.waves(piece.bodies)) else {
            return false;
        };
        self.list_planes(piece, water);
        let centre = piece.pose.position + piece.pose.rotation * piece.sub_shape.position;
        let pose = piece.pose_of(water);
        let planes = self.planes.iter().map(|plane| plane.transformed(&pose));
        let mut cutting = planes.filter(|plane| plane.distance(centre) > -radius);
        let plane = cutting.next();
        if cutting.next().is_some() {
            return false;
        }
        // Both lengths are in radii.
        let depth = plane.map_or(2.0, |plane| 1.0 - plane.distance(centre) / radius);
        let centroid_distance = 0.75 * (2.0 - depth).powi(2) / (3.0 - depth);
        if depth > 0.0 {
            let normal = plane.map_or(Vec3::ZERO, |plane| plane.normal);
            let up = up(piece.bodies);
            let mut skin = Skin::DRY;
            skin.add_waterplane(PI * radius * radius * depth * (2.0 - depth) * normal.dot(up), centre, up);
            self.parts.push(WetPart {
                water: index,
                skin: self.skins.len(),
                volume: piece.sub_shape.volume * depth * depth * (3.0 - depth) / 4.0,
                centre: centre - normal * centroid_distance * radius,
                orbital_velocity: Vec3::ZERO,
            });
            self.skins.push(skin);
        }
        true
    }

    /// Takes what lies within `volume` out of `unclaimed`, and calls `visit` with each part of that and the velocity
    /// that waves give the water there. What lies outside is kept only if `keeps_rest`.
    fn claim(
        &mut self,
        piece: &Piece<'_>,
        volume: &Volume,
        keeps_rest: bool,
        mut visit: impl FnMut(&Polytopes, &Polytope, Vec3),
    ) {
        self.list_planes(piece, volume);
        let pose = piece.pose_of(volume);
        let to_local = Transform::IDENTITY.relative_to(&pose);
        let waves = volume.waves(piece.bodies);
        let radius = piece.bounds.half_size().length();
        self.cells.extend(self.unclaimed.drain(..).map(|polytope| (polytope, 0)));
        while let Some((mut inside, halvings)) = self.cells.pop() {
            let under_waves = waves.and_then(|waves| Some((waves, self.polytopes.bounds(&inside, &to_local)?)));
            if let Some(middle) = under_waves.and_then(|(waves, cell)| halving_plane(waves, cell, halvings)) {
                let middle = middle.transformed(&pose);
                for side in [middle, middle.flipped()] {
                    let half = self.polytopes.clip(&inside, side);
                    self.cells.push((half, halvings + 1));
                }
                continue;
            }
            let surface = under_waves.map(|(waves, cell)| Surface::over(cell, waves));
            for &plane in &self.planes {
                let plane = surface.as_ref().map_or(plane, |surface| surface.displace(plane)).transformed(&pose);
                if plane.distance(piece.middle()) < -radius {
                    continue;
                }
                let clipped = self.polytopes.clip(&inside, plane);
                if keeps_rest && clipped != inside {
                    let rest = if clipped.is_empty() { inside } else { self.polytopes.clip(&inside, plane.flipped()) };
                    self.unclaimed.push(rest);
                }
                inside = clipped;
            }
            let orbit = under_waves.map_or(Vec3::ZERO, |(waves, cell)| {
                let still_level = volume.sub_shape(piece.bodies).map_or(0.0, |shape| shape.reach(Vec3::Y));
                // A floating body rises and falls with the surface, and meets the surface's water even in a trough.
                let depth = still_level - waves.greatest_height() - cell.center().y;
                orbital_velocity(waves, cell, depth, piece.bodies.gravity().length())
            });
            visit(&self.polytopes, &inside, pose.rotation * orbit);
        }
    }
}

/// The plane that halves a cell, if the cell is too wide for one plane to fit the waves over it.
fn halving_plane(waves: &Waves, cell: Aabb, halvings: u32) -> Option<Plane> {
    let size = cell.size();
    let wavelengths = waves.sines.iter().filter(|wave| wave.amplitude > 0.0).map(|wave| wave.wavelength);
    let is_too_wide = size.x.max(size.z) * CELLS_PER_WAVELENGTH > wavelengths.fold(f32::MAX, f32::min);
    let normal = if size.x > size.z { Vec3::X } else { Vec3::Z };
    (is_too_wide && halvings < MAX_CELL_HALVINGS).then(|| Plane { normal, offset: normal.dot(cell.center()) })
}

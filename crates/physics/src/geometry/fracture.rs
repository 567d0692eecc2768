//! Cuts convex solids into the cells of a Voronoi diagram, whose sites crowd around the blow.

use glam::{DVec3, Vec3};

use super::polyhedron::{Plane, Polyhedron};
use crate::Mesh;
use crate::hash::StableHasher;
use crate::tuning::breaking::{NEAREST_SITE_SPREAD, SITE_CANDIDATES};

/// One piece of a fracture.
pub(crate) struct Fragment {
    pub solid: Polyhedron,
    /// In the frame of the solids that were cut.
    pub centroid: DVec3,
    /// Its fraction of their volume.
    pub fraction: f32,
}

/// A repeatable stream of numbers that look random.
struct Random(StableHasher);

impl Random {
    /// From 0 up to 1.
    fn next(&mut self) -> f64 {
        self.0.word(0x5851_F42D_4C95_7F2D);
        (self.0.finish() >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// Cuts `solids` into about `count` pieces in all, smaller near `blow`. The result depends only on the arguments.
pub(crate) fn fracture(solids: &[Polyhedron], blow: Vec3, count: u32, seed: u64) -> Vec<Fragment> {
    let mut random = Random(StableHasher::default());
    random.0.word(seed);
    let total_volume: f64 = solids.iter().map(|solid| solid.volume_and_centroid().0).sum();
    let mut fragments = Vec::new();
    for solid in solids {
        let (volume, centroid) = solid.volume_and_centroid();
        if volume <= 0.0 {
            continue;
        }
        let own_count = (f64::from(count) * volume / total_volume).round().max(1.0) as usize;
        let focus = pulled_inside(solid, centroid, blow.as_dvec3());
        let sites = choose_sites(solid, focus, own_count, &mut random);
        for &site in &sites {
            let cell = voronoi_cell(solid, site, &sites);
            let (volume, centroid) = cell.volume_and_centroid();
            if volume > 0.0 {
                fragments.push(Fragment { solid: cell, centroid, fraction: (volume / total_volume) as f32 });
            }
        }
    }
    fragments
}

/// The last point of the solid on the line from `centroid` to `point`.
fn pulled_inside(solid: &Polyhedron, centroid: DVec3, point: DVec3) -> DVec3 {
    // A blow on the face of a thin plate is a little outside it, and must not be pulled towards its middle.
    let projected = solid.faces.iter().fold(point, |point, face| {
        let Plane { normal, .. } = face.plane;
        point - normal * face.plane.distance(point).max(0.0)
    });
    let fractions = solid.faces.iter().filter_map(|face| {
        let [from, to] = [centroid, projected].map(|end| face.plane.distance(end));
        (to > 0.0).then(|| from / (from - to))
    });
    centroid.lerp(projected, fractions.fold(1.0, f64::min))
}

/// Each site is drawn from a copy of the solid that is shrunk about `focus`, and those copies grow to the whole solid.
fn choose_sites(solid: &Polyhedron, focus: DVec3, count: usize, random: &mut Random) -> Vec<DVec3> {
    let mut total_volume = 0.0;
    let mut tetrahedra: Vec<(f64, [DVec3; 4])> = solid.tetrahedra().collect();
    for (volume, _) in &mut tetrahedra {
        total_volume += volume.max(0.0);
        *volume = total_volume;
    }
    let mut uniform_point = || {
        let chosen = random.next() * total_volume;
        let index = tetrahedra.partition_point(|&(volume_so_far, _)| volume_so_far < chosen);
        let (_, [a, b, c, d]) = tetrahedra[index.min(tetrahedra.len() - 1)];
        // The gaps between sorted uniform numbers are uniform barycentric coordinates.
        let mut cuts = [random.next(), random.next(), random.next()];
        cuts.sort_by(f64::total_cmp);
        a * cuts[0] + b * (cuts[1] - cuts[0]) + c * (cuts[2] - cuts[1]) + d * (1.0 - cuts[2])
    };

    let reach = solid.corners().map(|corner| corner.distance(focus)).fold(0.0, f64::max);
    let mut sites: Vec<DVec3> = Vec::with_capacity(count);
    for index in 0..count {
        let spread = NEAREST_SITE_SPREAD + (1.0 - NEAREST_SITE_SPREAD) * (index + 1) as f64 / count as f64;
        // A gap counts for more near the focus, or the choice would space the sites evenly after all.
        let clearance = |point: &DVec3| {
            let gap = sites.iter().map(|site| site.distance(*point)).fold(reach, f64::min);
            gap / (point.distance(focus) + NEAREST_SITE_SPREAD * reach)
        };
        let candidates = (0..SITE_CANDIDATES).map(|_| focus.lerp(uniform_point(), spread));
        let best = candidates.max_by(|a, b| clearance(a).total_cmp(&clearance(b)));
        sites.extend(best);
    }
    sites
}

/// The part of the solid that is nearer to `site` than to any other of `sites`.
fn voronoi_cell(solid: &Polyhedron, site: DVec3, sites: &[DVec3]) -> Polyhedron {
    let mut others = sites.to_vec();
    // The nearest sites cut off the most, which leaves little for the others to do.
    others.sort_by_cached_key(|other| other.distance_squared(site).to_bits());
    let mut cell = solid.clone();
    let mut reach_squared = f64::MAX;
    for other in others {
        // The plane is halfway to the other site, so from here on each is beyond the whole cell.
        if 0.25 * other.distance_squared(site) > reach_squared {
            break;
        }
        if let Some(normal) = (other - site).try_normalize()
            && cell.clip(Plane::through(site.midpoint(other), normal), true)
        {
            reach_squared = cell.corners().map(|corner| corner.distance_squared(site)).fold(0.0, f64::max);
        }
    }
    cell
}

impl Fragment {
    /// The surface about the centroid, and how many of its triangles are on cut faces. Those come last.
    /// Each face has points of its own, so that it is shaded flat.
    pub fn mesh(&self) -> Option<(Mesh, u32)> {
        let mut positions = Vec::new();
        let mut triangles = Vec::new();
        let mut cut_triangles = 0;
        for is_cut in [false, true] {
            for face in self.solid.faces.iter().filter(|face| face.is_cut == is_cut) {
                let first = positions.len() as u32;
                let count = face.corners.len() as u32;
                positions.extend(face.corners.iter().map(|corner| (*corner - self.centroid).as_vec3()));
                triangles.extend((2..count).map(|index| [first, first + index - 1, first + index]));
                cut_triangles += if is_cut { count - 2 } else { 0 };
            }
        }
        Some((Mesh::new(positions, triangles).ok()?, cut_triangles))
    }
}

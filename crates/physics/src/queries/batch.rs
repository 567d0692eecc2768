//! Casts a batch of rays on the system's threads.

use glam::Vec3;

use super::cast::Ray;
use super::view::View;
use crate::Hit;
use crate::tuning::threads::{CHUNK, MIN_RAYS_PER_THREAD};

/// The first hit of each `(origin, direction, max_distance)`, in order.
pub(super) fn first_hits(view: View<'_>, rays: &[(Vec3, Vec3, f32)]) -> Vec<Option<Hit>> {
    let mut hits = vec![None; rays.len()];
    let chunks = rays.chunks(CHUNK).zip(hits.chunks_mut(CHUNK));
    view.bodies.workers().for_each(rays.len() / MIN_RAYS_PER_THREAD, chunks, |(rays, hits)| {
        for (&(origin, direction, max_distance), hit) in rays.iter().zip(hits) {
            *hit = Ray::new(origin, direction, max_distance).and_then(|ray| view.first_ray_hit(&ray));
        }
    });
    hits
}

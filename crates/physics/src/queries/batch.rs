//! Casts a batch of rays on the system's threads.

use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::cast::Ray;
use super::view::View;
use crate::Hit;

/// The fewest rays for each thread that takes part. For fewer, waking the thread takes much of the time that it saves.
const MIN_RAYS_PER_THREAD: usize = 256;
/// How many rays a thread takes at a time: few enough that the threads finish together, and enough that they seldom
/// meet at the lock.
const RAYS_PER_CHUNK: usize = 64;

/// The first hit of each `(origin, direction, max_distance)`, in order.
pub(super) fn first_hits(view: View<'_>, rays: &[(Vec3, Vec3, f32)]) -> Vec<Option<Hit>> {
    let mut hits = vec![None; rays.len()];
    let chunks = Mutex::new(rays.chunks(RAYS_PER_CHUNK).zip(hits.chunks_mut(RAYS_PER_CHUNK)));
    let next_chunk = || chunks.lock().unwrap_or_else(PoisonError::into_inner).next();
    view.bodies.workers().run_in_parallel(rays.len() / MIN_RAYS_PER_THREAD, &|| {
        while let Some((rays, hits)) = next_chunk() {
            for (&(origin, direction, max_distance), hit) in rays.iter().zip(hits) {
                *hit = Ray::new(origin, direction, max_distance).and_then(|ray| view.first_ray_hit(&ray));
            }
        }
    });
    hits
}

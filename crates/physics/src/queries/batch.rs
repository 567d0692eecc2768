//! Casts a batch of rays on several threads.

use glam::Vec3;

use crate::{Filter, Hit, PhysicsSystem};

/// The fewest rays that get a thread of their own. Starting a thread takes about as long as casting this many.
const MIN_RAYS_PER_THREAD: usize = 256;

impl<T> PhysicsSystem<T> {
    /// The result of [`cast_ray`](Self::cast_ray) for each `(origin, direction, max_distance)`, in order. A large
    /// batch is split among the config's [`threads`](crate::PhysicsSystemConfig::threads).
    #[doc(alias = "RaycastCommand", alias = "batch")]
    pub fn cast_rays(&self, rays: &[(Vec3, Vec3, f32)], filter: &Filter<'_>) -> Vec<Option<Hit>> {
        let threads = (rays.len() / MIN_RAYS_PER_THREAD).clamp(1, self.config().threads.max(1) as usize);
        let chunk_size = rays.len().div_ceil(threads).max(1);
        let cast = |chunk: &[(Vec3, Vec3, f32)]| -> Vec<Option<Hit>> {
            let cast_one = |&(origin, direction, max_distance)| self.cast_ray(origin, direction, max_distance, filter);
            chunk.iter().map(cast_one).collect()
        };
        std::thread::scope(|scope| {
            let mut chunks = rays.chunks(chunk_size);
            let first_chunk = chunks.next().unwrap_or_default();
            let helpers: Vec<_> = chunks.map(|chunk| scope.spawn(move || cast(chunk))).collect();
            let mut hits = cast(first_chunk);
            for helper in helpers {
                hits.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            hits
        })
    }
}

//! Many queries at once, across threads.

use glam::Vec3;

use crate::{Filter, Hit, PhysicsSystem};

/// Starting a thread takes about as long as this many rays.
const WORTH_A_THREAD: usize = 256;

impl<T> PhysicsSystem<T> {
    /// What [`cast_ray`](Self::cast_ray) gives for each `(origin, direction, max_distance)`, in their order. A large
    /// batch is shared among as many [`threads`](crate::PhysicsSystemConfig::threads) as the config has.
    #[doc(alias = "RaycastCommand", alias = "batch")]
    pub fn cast_rays(&self, rays: &[(Vec3, Vec3, f32)], filter: &Filter<'_>) -> Vec<Option<Hit>> {
        let threads = (rays.len() / WORTH_A_THREAD).clamp(1, self.config().threads.max(1) as usize);
        let share = rays.len().div_ceil(threads).max(1);
        let cast = |rays: &[(Vec3, Vec3, f32)]| -> Vec<Option<Hit>> {
            rays.iter().map(|&(origin, direction, reach)| self.cast_ray(origin, direction, reach, filter)).collect()
        };
        std::thread::scope(|scope| {
            let mut shares = rays.chunks(share);
            let own = shares.next().unwrap_or_default();
            let others: Vec<_> = shares.map(|rays| scope.spawn(move || cast(rays))).collect();
            let mut hits = cast(own);
            for other in others {
                hits.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            hits
        })
    }
}

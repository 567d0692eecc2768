//! Timing one query on one pair of shapes.

use std::hint::black_box;

use parry3d::query as parry;
use topple_bench::{interleave, time};
use topple_gjk::{PairCache, Pose, Support, distance, has_intersect, penetration};

use crate::scenes::{self, BenchShape};

/// The number of pose pairs: too many for a branch predictor to learn.
const POSES: usize = 8192;
/// The poses in one timed round, and the pairs that the cached rows follow from frame to frame.
const POSES_PER_ROUND: usize = 256;
const SECONDS_PER_ROW: f64 = 0.25;

#[derive(Clone, Copy)]
pub enum Query {
    Intersect,
    Distance,
    Penetration,
    IntersectCached,
    DistanceCached,
}

impl Query {
    pub const ALL: [Self; 5] =
        [Self::Intersect, Self::Distance, Self::Penetration, Self::IntersectCached, Self::DistanceCached];

    pub fn name(self) -> &'static str {
        crate::PARTS[self as usize]
    }

    pub fn is_cached(self) -> bool {
        matches!(self, Self::IntersectCached | Self::DistanceCached)
    }

    /// Nanoseconds per query for Topple, then parry. A cached query adds a third time: Topple without its cache.
    pub fn measure(self, a: &BenchShape<impl Support>, b: &BenchShape<impl Support>) -> Vec<f64> {
        // Distance is timed on pairs that are apart and depth on pairs that overlap, so that each does its work.
        let distance_factor = match self {
            Self::Intersect | Self::IntersectCached => 0.9..1.1,
            Self::Distance | Self::DistanceCached => 1.0..1.1,
            Self::Penetration => 0.9..1.0,
        };
        let mut poses = scenes::near_contact(&a.topple, &b.topple, distance_factor, POSES);
        if self.is_cached() {
            // The poses drift away and back, so that the last frame leads smoothly to the first.
            let frames = POSES / POSES_PER_ROUND;
            poses = (0..frames)
                .flat_map(|frame| scenes::drifted(&poses[..POSES_PER_ROUND], frame.min(frames - frame)))
                .collect();
        }
        let (topple_a, topple_b, parry_a, parry_b) = black_box((&a.topple, &b.topple, &*a.parry, &*b.parry));
        let parry_intersect = |_: &mut PairCache, p: &_, q: &_| {
            hit_as_f32(parry::intersection_test(p, parry_a, q, parry_b).unwrap().intersecting)
        };
        let parry_distance =
            |_: &mut PairCache, p: &_, q: &_| parry::distance(p, parry_a, q, parry_b).unwrap().distance;
        let parry_depth = |_: &mut PairCache, p: &_, q: &_| {
            black_box(parry::contact(p, parry_a, q, parry_b, 0.0).unwrap()).map_or(0.0, |contact| -contact.dist)
        };
        let topple_intersect =
            |_: &mut PairCache, p: &Pose, q: &Pose| hit_as_f32(has_intersect(topple_a, p, topple_b, q));
        let topple_distance =
            |_: &mut PairCache, p: &Pose, q: &Pose| black_box(distance(topple_a, p, topple_b, q)).distance;
        let topple_depth = |_: &mut PairCache, p: &Pose, q: &Pose| {
            black_box(penetration(topple_a, p, topple_b, q)).map_or(0.0, |contact| contact.depth)
        };
        let parry_poses: Vec<_> = poses.iter().map(|pair| pair.each_ref().map(scenes::parry_pose)).collect();
        time_contenders(match self {
            Self::Intersect => vec![rounds(&poses, topple_intersect), rounds(&parry_poses, parry_intersect)],
            Self::Distance => vec![rounds(&poses, topple_distance), rounds(&parry_poses, parry_distance)],
            Self::Penetration => vec![rounds(&poses, topple_depth), rounds(&parry_poses, parry_depth)],
            Self::IntersectCached => vec![
                rounds(&poses, |cache, p, q| hit_as_f32(cache.has_intersect(topple_a, p, topple_b, q))),
                rounds(&parry_poses, parry_intersect),
                rounds(&poses, topple_intersect),
            ],
            Self::DistanceCached => vec![
                rounds(&poses, |cache, p, q| black_box(cache.distance(topple_a, p, topple_b, q)).distance),
                rounds(&parry_poses, parry_distance),
                rounds(&poses, topple_distance),
            ],
        })
    }
}

fn hit_as_f32(hit: bool) -> f32 {
    f32::from(u8::from(hit))
}

/// Each call runs the next round of poses, and returns the sum of its answers.
type Contender<'a> = Box<dyn FnMut() -> f32 + 'a>;

fn rounds<'a, P>(poses: &'a [[P; 2]], query: impl Fn(&mut PairCache, &P, &P) -> f32 + 'a) -> Contender<'a> {
    let mut rounds = poses.chunks(POSES_PER_ROUND).cycle();
    let mut caches = [PairCache::new(); POSES_PER_ROUND];
    Box::new(move || {
        let pairs = rounds.next().unwrap().iter().zip(&mut caches);
        pairs.map(|([a, b], cache)| query(cache, black_box(a), black_box(b))).sum()
    })
}

fn time_contenders(mut contenders: Vec<Contender>) -> Vec<f64> {
    let mut sums = Vec::new();
    let warm_up = time(|| sums.extend(contenders.iter_mut().map(|round| round())));
    // Warn if the libraries disagree, so that a fast wrong answer is noticed.
    if sums.iter().any(|sum| (sum - sums[0]).abs() > 0.01 * sums[0]) {
        eprintln!("The answers in a row of the next table differ: they sum to {sums:?}");
    }
    let mut timed: Vec<_> = contenders.iter_mut().map(|round| || _ = black_box(round())).collect();
    let mut timed: Vec<_> = timed.iter_mut().map(|round| round as &mut dyn FnMut()).collect();
    let samples = interleave(((SECONDS_PER_ROW / warm_up) as usize).clamp(15, 1000), &mut timed);
    samples.iter().map(|samples| samples.median() * 1e9 / POSES_PER_ROUND as f64).collect()
}

//! Timing one query on one pair of shapes.

use std::hint::black_box;

use parry3d::query as parry;
use topple_bench::{interleave, time};
use topple_gjk::{PairCache, Pose, Support, distance, has_intersect, penetration};

use crate::scenes::{self, Twin};

/// Too many for a branch predictor to learn.
const POSES: usize = 8192;
/// The poses in one timed round, and the pairs that the cached rows follow from frame to frame.
const ROUND: usize = 256;
const SECONDS_A_ROW: f64 = 0.25;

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

    /// Nanoseconds a query, for Topple, for parry, and in a cached row for Topple without its cache.
    pub fn measure(self, a: &Twin<impl Support>, b: &Twin<impl Support>) -> Vec<f64> {
        // Distance is timed on pairs that are apart and depth on pairs that overlap, so that each does its work.
        let reach = match self {
            Self::Intersect | Self::IntersectCached => 0.9..1.1,
            Self::Distance | Self::DistanceCached => 1.0..1.1,
            Self::Penetration => 0.9..1.0,
        };
        let mut poses = scenes::near_contact(&a.topple, &b.topple, reach, POSES);
        if self.is_cached() {
            // There and back again, so that the last frame leads to the first.
            let frames = POSES / ROUND;
            poses = (0..frames).flat_map(|frame| scenes::drifted(&poses[..ROUND], frame.min(frames - frame))).collect();
        }
        let (ours_a, ours_b, theirs_a, theirs_b) = black_box((&a.topple, &b.topple, &*a.parry, &*b.parry));
        let meet = |_: &mut PairCache, p: &_, q: &_| {
            number(parry::intersection_test(p, theirs_a, q, theirs_b).unwrap().intersecting)
        };
        let gap = |_: &mut PairCache, p: &_, q: &_| parry::distance(p, theirs_a, q, theirs_b).unwrap().distance;
        let depth = |_: &mut PairCache, p: &_, q: &_| {
            black_box(parry::contact(p, theirs_a, q, theirs_b, 0.0).unwrap()).map_or(0.0, |contact| -contact.dist)
        };
        let our_meet = |_: &mut PairCache, p: &Pose, q: &Pose| number(has_intersect(ours_a, p, ours_b, q));
        let our_gap = |_: &mut PairCache, p: &Pose, q: &Pose| black_box(distance(ours_a, p, ours_b, q)).distance;
        let our_depth = |_: &mut PairCache, p: &Pose, q: &Pose| {
            black_box(penetration(ours_a, p, ours_b, q)).map_or(0.0, |contact| contact.depth)
        };
        let parry_poses: Vec<_> = poses.iter().map(|pair| pair.each_ref().map(scenes::parry_pose)).collect();
        race(match self {
            Self::Intersect => vec![rounds(&poses, our_meet), rounds(&parry_poses, meet)],
            Self::Distance => vec![rounds(&poses, our_gap), rounds(&parry_poses, gap)],
            Self::Penetration => vec![rounds(&poses, our_depth), rounds(&parry_poses, depth)],
            Self::IntersectCached => vec![
                rounds(&poses, |cache, p, q| number(cache.has_intersect(ours_a, p, ours_b, q))),
                rounds(&parry_poses, meet),
                rounds(&poses, our_meet),
            ],
            Self::DistanceCached => vec![
                rounds(&poses, |cache, p, q| black_box(cache.distance(ours_a, p, ours_b, q)).distance),
                rounds(&parry_poses, gap),
                rounds(&poses, our_gap),
            ],
        })
    }
}

fn number(hit: bool) -> f32 {
    f32::from(u8::from(hit))
}

/// Each call runs the next round of poses, and returns the sum of its answers.
type Contender<'a> = Box<dyn FnMut() -> f32 + 'a>;

fn rounds<'a, P>(poses: &'a [[P; 2]], query: impl Fn(&mut PairCache, &P, &P) -> f32 + 'a) -> Contender<'a> {
    let mut rounds = poses.chunks(ROUND).cycle();
    let mut caches = [PairCache::new(); ROUND];
    Box::new(move || {
        let pairs = rounds.next().unwrap().iter().zip(&mut caches);
        pairs.map(|([a, b], cache)| query(cache, black_box(a), black_box(b))).sum()
    })
}

fn race(mut contenders: Vec<Contender>) -> Vec<f64> {
    let mut sums = Vec::new();
    let warm_up = time(|| sums.extend(contenders.iter_mut().map(|round| round())));
    // A faster wrong answer must not pass unseen.
    if sums.iter().any(|sum| (sum - sums[0]).abs() > 0.01 * sums[0]) {
        eprintln!("The answers in a row of the next table differ: they sum to {sums:?}");
    }
    let mut timed: Vec<_> = contenders.iter_mut().map(|round| || _ = black_box(round())).collect();
    let mut timed: Vec<_> = timed.iter_mut().map(|round| round as &mut dyn FnMut()).collect();
    let samples = interleave(((SECONDS_A_ROW / warm_up) as usize).clamp(15, 1000), &mut timed);
    samples.iter().map(|samples| samples.median() * 1e9 / ROUND as f64).collect()
}

//! The GJK loop that all queries share. It narrows an upper and a lower bound on the distance between two cores.

use glam::{DVec3, Vec3};

use super::simplex::tetrahedron_weights;
use super::{Pair, Simplex, Tag, Vertex};
use crate::Support;

/// The iteration limit. Polytopes need fewer than 20 iterations, and curved shapes fewer than 50.
const MAX_ITERATIONS: usize = 128;
/// The least progress of an iteration, as a fraction of the tolerance. It also keeps the simplex from degenerating.
pub(super) const MIN_GAIN: f64 = 0.125;

/// Why a GJK run stopped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Termination {
    /// The simplex has come within `near` of the origin.
    Near,
    /// A plane with this normal, of any length, keeps the cores more than `far` apart.
    Far(DVec3),
    /// The simplex holds the nearest point.
    Converged,
    /// The iteration limit was reached, so the simplex gives only an upper bound on the distance.
    IterationLimit,
}

impl Termination {
    /// Whether a run with both limits at the touching distance found a hit. A miss must be proven.
    #[inline(always)]
    pub fn is_hit(self) -> bool {
        matches!(self, Self::Near | Self::IterationLimit)
    }
}

/// Runs GJK until the distance is known to be at most `near`, is known to exceed `far`, or has converged.
///
/// It continues from `simplex`. If the simplex is empty, the first search direction is `guess`.
#[inline(always)]
pub(crate) fn run<A: Support + ?Sized, B: Support + ?Sized, T: Tag>(
    pair: &Pair<A, B>,
    simplex: &mut Simplex<T>,
    guess: DVec3,
    near: f64,
    far: f64,
) -> Termination {
    let min_gain = MIN_GAIN * pair.tolerance;
    let mut direction = if simplex.len == 0 { guess } else { -simplex.nearest };
    for _ in 0..MAX_ITERATIONS {
        // `gap` and `gain` are scaled by the length of `direction`. Comparing signed squares avoids a square root.
        let length_squared = direction.length_squared();
        if simplex.len != 0 && length_squared <= near * near {
            return Termination::Near;
        }
        let vertex = pair.support::<T>(direction);
        let gap = -vertex.point.dot(direction);
        if gap * gap.abs() > far * far * length_squared {
            return Termination::Far(direction);
        }
        let gain = length_squared - gap;
        if simplex.len != 0 && gain * gain.abs() <= min_gain * min_gain * length_squared {
            return Termination::Converged;
        }
        simplex.add(vertex);
        direction = -simplex.nearest;
    }
    Termination::IterationLimit
}

/// Builds a warm-start simplex: the one nearest the origin among the support points of up to four `directions`.
#[inline(always)]
pub(crate) fn warm_start<A: Support + ?Sized, B: Support + ?Sized, T: Tag>(
    pair: &Pair<A, B>,
    directions: &[Vec3],
) -> Simplex<T> {
    let mut vertices = [Vertex::default(); 4];
    for (vertex, direction) in vertices.iter_mut().zip(directions) {
        *vertex = pair.support_normalized(direction.as_dvec3());
    }
    // The minimum weight rejects a flat tetrahedron, whose weights are only rounding error.
    let min_weight = 1e-13 * pair.max_length().powi(3);
    let weights = || tetrahedron_weights(std::array::from_fn(|index| vertices[index].point));
    if directions.len() == 4 && weights().iter().all(|&weight| weight > min_weight) {
        return Simplex { vertices, len: 4, nearest: DVec3::ZERO };
    }
    let mut simplex = Simplex::default();
    for &vertex in vertices[..directions.len()].iter().rev() {
        let length_squared = simplex.nearest.length_squared();
        let gain = length_squared - vertex.point.dot(simplex.nearest);
        let tolerance_squared = pair.tolerance * pair.tolerance;
        let makes_progress =
            length_squared > tolerance_squared && gain * gain.abs() > tolerance_squared * length_squared;
        if simplex.len == 0 || makes_progress {
            simplex.add(vertex);
        }
    }
    simplex
}

//! The one loop behind every query: it closes in on the distance between two cores from above and below.

use glam::{DVec3, Vec3};

use super::simplex::tetrahedron_weights;
use super::{Pair, Simplex, Tag, Vertex};
use crate::Support;

/// Polytopes take under 20 steps and curved shapes under 50.
const MAX_STEPS: usize = 128;
/// A step must gain this part of the tolerance, which also keeps the simplex from going flat.
pub(super) const LEAST_GAIN: f64 = 0.125;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    /// The simplex has come within `near` of the origin.
    Near,
    /// A plane with this normal, of any length, keeps the cores more than `far` apart.
    Far(DVec3),
    /// The simplex holds the nearest point.
    Converged,
    /// Nothing is proven: the simplex is only an upper bound.
    OutOfSteps,
}

impl End {
    /// Whether a run with both limits at the touching distance found a hit. Only a proof counts as a miss.
    #[inline(always)]
    pub fn is_hit(self) -> bool {
        matches!(self, Self::Near | Self::OutOfSteps)
    }
}

/// Goes on from `simplex`, or if that is empty starts along `guess`, until the distance is known to be within `near`,
/// beyond `far`, or is found.
#[inline(always)]
pub(crate) fn run<A: Support + ?Sized, B: Support + ?Sized, T: Tag>(
    pair: &Pair<A, B>,
    simplex: &mut Simplex<T>,
    guess: DVec3,
    near: f64,
    far: f64,
) -> End {
    let least_gain = LEAST_GAIN * pair.tolerance;
    let mut direction = if simplex.len == 0 { guess } else { -simplex.nearest };
    for _ in 0..MAX_STEPS {
        // Lengths below are all times that of `direction`, and compared as squares, which spares a root.
        let squared = direction.length_squared();
        if simplex.len != 0 && squared <= near * near {
            return End::Near;
        }
        let vertex = pair.support::<T>(direction);
        let gap = -vertex.point.dot(direction);
        if gap * gap.abs() > far * far * squared {
            return End::Far(direction);
        }
        let gain = squared - gap;
        if simplex.len != 0 && gain * gain.abs() <= least_gain * least_gain * squared {
            return End::Converged;
        }
        simplex.add(vertex);
        direction = -simplex.nearest;
    }
    End::OutOfSteps
}

/// The simplex nearest the origin among the farthest points along up to four `directions`.
#[inline(always)]
pub(crate) fn resume<A: Support + ?Sized, B: Support + ?Sized, T: Tag>(
    pair: &Pair<A, B>,
    directions: &[Vec3],
) -> Simplex<T> {
    let mut vertices = [Vertex::default(); 4];
    for (vertex, direction) in vertices.iter_mut().zip(directions) {
        *vertex = pair.support_unit(direction.as_dvec3());
    }
    // The floor rejects a flat tetrahedron, whose weights are only rounding.
    let floor = 1e-13 * pair.span().powi(3);
    let weights = || tetrahedron_weights(std::array::from_fn(|index| vertices[index].point));
    if directions.len() == 4 && weights().iter().all(|&weight| weight > floor) {
        return Simplex { vertices, len: 4, nearest: DVec3::ZERO };
    }
    let mut simplex = Simplex::default();
    for &vertex in vertices[..directions.len()].iter().rev() {
        let squared = simplex.nearest.length_squared();
        let gain = squared - vertex.point.dot(simplex.nearest);
        let tolerance = pair.tolerance * pair.tolerance;
        if simplex.len == 0 || (squared > tolerance && gain * gain.abs() > tolerance * squared) {
            simplex.add(vertex);
        }
    }
    simplex
}

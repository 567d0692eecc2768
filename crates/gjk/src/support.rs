use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;

use crate::Aabb;

/// A convex shape, described by its support function: the farthest point in each direction.
///
/// Implement [`support`](Self::support) and every query works on your shape. The other methods only make it faster.
///
/// ```
/// use topple_gjk::glam::Vec3;
/// use topple_gjk::{Pose, Sphere, Support, has_intersect};
///
/// /// A guard's field of view: its tip at the origin, opening along +Z.
/// struct Cone {
///     range: f32,
///     radius: f32,
/// }
///
/// impl Support for Cone {
///     fn support(&self, direction: Vec3) -> Vec3 {
///         let rim = (direction.truncate().normalize_or_zero() * self.radius).extend(self.range);
///         if rim.dot(direction) > 0.0 { rim } else { Vec3::ZERO }
///     }
/// }
///
/// let view = Cone { range: 10.0, radius: 4.0 };
/// let thief = Sphere::new(0.5)?;
/// let seen = |position| has_intersect(&view, &Pose::IDENTITY, &thief, &Pose::from_position(position));
/// assert!(seen(Vec3::new(3.0, 0.0, 8.0)));
/// assert!(!seen(Vec3::new(3.0, 0.0, 2.0)));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[doc(alias("SupportMap", "Shape3D"))]
pub trait Support {
    /// A point of the shape that lies farthest along `direction`. Both are in the shape's local space.
    ///
    /// If several points tie, any of them will do. Queries always pass a direction of unit length.
    fn support(&self, direction: Vec3) -> Vec3;

    /// The shape's bounding box in local space. It must contain the whole shape, but need not be tight.
    ///
    /// Every query calls this once. The default takes six calls of [`support`](Self::support).
    fn bounds(&self) -> Aabb {
        let extreme = |sign: f32| Vec3::from_array(Vec3::AXES.map(|axis| self.support(axis * sign).dot(axis)));
        Aabb { min: extreme(-1.0), max: extreme(1.0) }
    }

    /// The radius by which the shape extends beyond a simpler *core* shape. The default is 0.
    ///
    /// A sphere's core is a point and a capsule's a segment. Queries work on the core and add the radius at the end,
    /// which is exact and takes far fewer steps. Override [`core_support`](Self::core_support) along with this.
    #[inline]
    fn rounding(&self) -> f32 {
        0.0
    }

    /// A point of the core that lies farthest along `direction`, in local space. The core is the shape without its
    /// [`rounding`](Self::rounding).
    ///
    /// `direction` may have any length, including zero.
    #[inline]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        self.support(normalize_or_y(direction))
    }

    /// The half size of the core, if the core is a box centred on the origin. The default is `None`.
    ///
    /// The half size may be zero along any axis. A sphere is tested against such a shape in closed form, without GJK.
    #[inline]
    fn core_box(&self) -> Option<Vec3> {
        None
    }
}

/// Normalizes `direction`, or returns +Y if it is zero. Works in `f64`, where no `f32` input underflows or overflows.
#[inline]
pub(crate) fn normalize_or_y(direction: Vec3) -> Vec3 {
    direction.as_dvec3().normalize_or(glam::DVec3::Y).as_vec3()
}

macro_rules! forward_support {
    ($($pointer:ty),*) => {$(
        impl<S: Support + ?Sized> Support for $pointer {
            #[inline]
            fn support(&self, direction: Vec3) -> Vec3 {
                (**self).support(direction)
            }

            #[inline]
            fn bounds(&self) -> Aabb {
                (**self).bounds()
            }

            #[inline]
            fn rounding(&self) -> f32 {
                (**self).rounding()
            }

            #[inline]
            fn core_support(&self, direction: Vec3) -> Vec3 {
                (**self).core_support(direction)
            }

            #[inline]
            fn core_box(&self) -> Option<Vec3> {
                (**self).core_box()
            }
        }
    )*};
}

forward_support!(&S, Box<S>, Rc<S>, Arc<S>);

//! Where an entity is.

use std::ops::Mul;

use glam::{Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::rules::{Checked, Faults, PLACE, Rule};
use crate::{Invalid, limits};

/// Where an entity is: relative to its [`Parent`](crate::Parent) if it has one, else to the world.
///
/// Write it whenever you like. A kinematic body moves there in the next step and pushes what is in its
/// way; anything else is teleported.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[doc(alias = "Isometry", alias = "Pose", alias = "Transform3D")]
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// It need not be of unit length.
    pub rotation: Quat,
    /// Along the entity's own axes. Unequal and negative values are fine; zero is not.
    pub scale: Vec3,
}

const ROTATION: Rule<Quat> = Rule::new(|q| (1e-12..=1e12).contains(&q.length_squared()), "finite and not zero");
const SCALE: Rule<Vec3> = Rule::new(
    |scale| scale.abs().to_array().iter().all(|s| limits::SCALE.contains(s)),
    "from 1e-6 to 1e6 in size on each axis",
);

impl Transform {
    /// At the origin, not turned and not scaled.
    pub const IDENTITY: Self = Self::from_position(Vec3::ZERO);

    /// At `position`.
    pub const fn from_position(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// At (`x`, `y`, `z`).
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_position(Vec3::new(x, y, z))
    }

    /// Sets [`rotation`](Self::rotation).
    #[must_use]
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`scale`](Self::scale).
    #[must_use]
    pub const fn with_scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }

    /// The matrix that scales, then turns, then moves.
    pub fn to_matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation.normalize(), self.position)
    }

    /// Takes a point from this transform's space to its parent's.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.position + self.rotation.normalize() * (self.scale * point)
    }

    /// The local transform that a child of `parent` needs to end up at `self`.
    #[must_use]
    pub fn relative_to(&self, parent: &Self) -> Self {
        let undo = parent.rotation.normalize().inverse();
        let rotation = mirrored(undo * self.rotation.normalize(), parent.scale);
        let position = undo * (self.position - parent.position) / parent.scale;
        Self { position, rotation, scale: self.scale / passed_down(parent.scale, rotation) }
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        Faults::first(|faults| { *self }.repair(&Self::IDENTITY, faults))
    }

    pub(crate) fn repair(&mut self, good: &Self, faults: &mut Faults) {
        self.position.check(&good.position, "position", &PLACE, faults);
        self.rotation.check(&good.rotation, "rotation", &ROTATION, faults);
        self.scale.check(&good.scale, "scale", &SCALE, faults);
    }

    /// The same place and turn with no scale.
    #[inline]
    pub(crate) fn rigid(&self) -> Self {
        self.with_scale(Vec3::ONE)
    }

    /// The product of two that have unit rotations and no scale, for less work.
    #[inline]
    pub(crate) fn times_rigid(&self, child: &Self) -> Self {
        Self::from_position(self.position + self.rotation * child.position)
            .with_rotation(self.rotation * child.rotation)
    }

    /// With a unit rotation, and within the limits, which a product of good transforms can pass.
    #[inline]
    pub(crate) fn clamped(&self) -> Self {
        let reach = Vec3::splat(limits::COORDINATE);
        let size = self.scale.abs().clamp(Vec3::splat(*limits::SCALE.start()), Vec3::splat(*limits::SCALE.end()));
        Self {
            position: self.position.clamp(-reach, reach),
            rotation: self.rotation.normalize(),
            scale: size.copysign(self.scale),
        }
    }
}

/// `rotation` as it looks in the mirror that the signs of `scale` make.
fn mirrored(rotation: Quat, scale: Vec3) -> Quat {
    let s = scale.signum();
    Quat::from_xyzw(rotation.x * s.y * s.z, rotation.y * s.x * s.z, rotation.z * s.x * s.y, rotation.w)
}

/// How a parent's scale stretches each axis of a child that is turned by `rotation`.
fn passed_down(scale: Vec3, rotation: Quat) -> Vec3 {
    let size = scale.abs();
    if size.min_element() == size.max_element() || rotation == Quat::IDENTITY {
        return scale;
    }
    Vec3::from_array(Vec3::AXES.map(|axis| (size * (rotation * axis)).length())).copysign(scale)
}

/// `parent * child` is the child in the parent's outer space. A child that is turned askew under an unequal
/// scale would be sheared; it keeps its right angles and is stretched along its own axes.
impl Mul for Transform {
    type Output = Self;

    #[inline]
    fn mul(self, child: Self) -> Self {
        let turn = child.rotation.normalize();
        Self {
            position: self.transform_point(child.position),
            rotation: self.rotation.normalize() * mirrored(turn, self.scale),
            scale: passed_down(self.scale, turn) * child.scale,
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Lets a game's own component stand in for [`Transform`].
///
/// ```
/// use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Transform, TransformComponent, glam};
///
/// struct Place(glam::Vec3, glam::Quat);
///
/// impl TransformComponent for Place {
///     fn to_transform(&self) -> Transform {
///         Transform::from_position(self.0).with_rotation(self.1)
///     }
///     fn from_transform(transform: Transform) -> Self {
///         Place(transform.position, transform.rotation)
///     }
/// }
///
/// let physics = PhysicsSystem::<Place>::with_transform(PhysicsSystemConfig::default())?;
/// # Ok::<(), topple_physics::Error>(())
/// ```
pub trait TransformComponent: hecs::Component + Sized {
    /// The component's value. It runs for every watched entity in every step, so keep it cheap.
    fn to_transform(&self) -> Transform;

    /// A new component with this value.
    fn from_transform(transform: Transform) -> Self;

    /// Takes the value from the simulation. Override it to keep fields of your own.
    fn set_transform(&mut self, transform: Transform) {
        *self = Self::from_transform(transform);
    }
}

impl TransformComponent for Transform {
    #[inline]
    fn to_transform(&self) -> Transform {
        *self
    }

    #[inline]
    fn from_transform(transform: Transform) -> Self {
        transform
    }
}

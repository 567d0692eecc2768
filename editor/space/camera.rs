//! The camera, and its view of a rectangle of the screen.

use std::f32::consts::FRAC_PI_2;

use glam::{EulerRot, Mat4, Quat, Vec2, Vec3};

use super::{Bounds, Ray};

const FIELD_OF_VIEW: f32 = 45f32.to_radians();
const STEEPEST: f32 = FRAC_PI_2 - 1e-3;

/// A camera that looks at a point from a distance. The user orbits it; a game may steer it too.
///
/// ```
/// use topple::{Camera, glam::Vec3};
///
/// let camera = Camera::looking_at(Vec3::new(0.0, 3.0, 4.0), Vec3::ZERO);
/// assert!((camera.distance - 5.0).abs() < 1e-5);
/// assert!(camera.ahead().abs_diff_eq(Vec3::NEG_Z, 1e-5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The point in the middle of the picture.
    pub focus: Vec3,
    /// From the eye to `focus`, in metres.
    pub distance: f32,
    /// Radians about Y. At 0 the camera looks along -Z.
    pub yaw: f32,
    /// Radians below the horizon.
    pub pitch: f32,
    /// With no perspective, at the scale that `focus` has with it. Turning the camera ends that.
    pub(crate) orthographic: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self { focus: Vec3::ZERO, distance: 14.0, yaw: 0.55, pitch: 0.46, orthographic: false }
    }
}

impl Camera {
    /// A camera at `eye` that looks at `focus`.
    pub fn looking_at(eye: Vec3, focus: Vec3) -> Self {
        let back = eye - focus;
        let pitch = back.y.atan2(back.x.hypot(back.z)).clamp(-STEEPEST, STEEPEST);
        Self { focus, distance: back.length().max(1e-3), yaw: back.x.atan2(back.z), pitch, orthographic: false }
    }

    /// Where the camera is.
    pub fn eye(&self) -> Vec3 {
        self.focus - self.forward() * self.distance
    }

    /// The level direction that the camera faces: where "forward" should walk.
    pub fn ahead(&self) -> Vec3 {
        Quat::from_rotation_y(self.yaw) * Vec3::NEG_Z
    }

    /// The level direction to the right of the picture.
    pub fn right(&self) -> Vec3 {
        Quat::from_rotation_y(self.yaw) * Vec3::X
    }

    pub(crate) fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, -self.pitch, 0.0)
    }

    pub(crate) fn forward(&self) -> Vec3 {
        self.rotation() * Vec3::NEG_Z
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.eye().is_finite() && self.distance > 0.0
    }

    /// Depth is reversed and has no far plane, which keeps it precise at any size of level.
    pub(crate) fn view_projection(&self, aspect: f32) -> Mat4 {
        let near = (self.distance * 0.005).min(0.1);
        let projection = if self.orthographic {
            let (half, depth) =
                (Vec2::new(aspect, 1.0) * self.distance * (FIELD_OF_VIEW / 2.0).tan(), self.distance * 1000.0);
            glam::camera::rh::proj::directx::orthographic(-half.x, half.x, -half.y, half.y, depth, 0.0)
        } else {
            glam::camera::rh::proj::directx::perspective_infinite_reverse(FIELD_OF_VIEW, aspect, near)
        };
        projection * Mat4::from_quat(self.rotation().inverse()) * Mat4::from_translation(-self.eye())
    }

    /// Looks at the focus from the side that `axis` points to, with no perspective.
    pub(crate) fn look_from(&mut self, axis: Vec3) {
        let yaw = if axis.y == 0.0 { axis.x.atan2(axis.z) } else { 0.0 };
        *self = Self { yaw, pitch: axis.y * FRAC_PI_2, orthographic: true, ..*self };
    }

    /// The direction from `place` in which it is seen.
    pub(crate) fn towards_eye(&self, place: Vec3) -> Vec3 {
        if self.orthographic { -self.forward() } else { (self.eye() - place).normalize_or_zero() }
    }

    /// Circles the focus.
    pub(crate) fn orbit(&mut self, by: Vec2) {
        if by == Vec2::ZERO {
            return;
        }
        self.orthographic = false;
        self.yaw -= by.x;
        self.pitch = (self.pitch + by.y).clamp(-STEEPEST, STEEPEST);
    }

    /// Turns on the spot.
    pub(crate) fn look(&mut self, by: Vec2) {
        let eye = self.eye();
        self.orbit(by);
        self.focus = eye + self.forward() * self.distance;
    }

    pub(crate) fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance * factor).clamp(0.01, 1e6);
    }

    /// Comes as near as it can, from the same side, with all of `bounds` in view.
    pub(crate) fn frame(&mut self, bounds: Bounds, aspect: f32) {
        let Some((center, radius)) = bounds.sphere() else { return };
        let half = half_view(aspect);
        let needed = bounds.corners().map(|corner| {
            let local = self.rotation().inverse() * (corner - center);
            (local.truncate().abs() / half).max_element() + local.z
        });
        self.focus = center;
        self.distance = needed.into_iter().fold(radius * 1.1, f32::max).clamp(0.01, 1e6);
    }

    /// As [`Self::frame`], but nearer: the focus leaves the middle of `bounds`, since perspective makes their near
    /// side take more of the picture.
    pub(crate) fn fill(&mut self, bounds: Bounds, aspect: f32) {
        let Some((center, radius)) = bounds.sphere() else { return };
        let half = half_view(aspect);
        let corners = bounds.corners().map(|corner| self.rotation().inverse() * (corner - center));
        let reach = |side: f32| corners.iter().fold(Vec2::MIN, |most, at| most.max(at.truncate() * side + half * at.z));
        let (ahead, behind) = (reach(1.0), reach(-1.0));
        self.focus = center + self.rotation() * ((ahead - behind) / 2.0).extend(0.0);
        self.distance = ((ahead + behind) / (2.0 * half)).max_element().max(radius * 1.1).clamp(0.01, 1e6);
    }
}

/// Half the picture's width and height at a distance of 1, less a margin.
fn half_view(aspect: f32) -> Vec2 {
    Vec2::new(aspect, 1.0) * (FIELD_OF_VIEW / 2.0).tan() / 1.03
}

/// A camera together with the rectangle, in points, that shows its picture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Screen {
    pub camera: Camera,
    pub corner: Vec2,
    pub size: Vec2,
}

impl Screen {
    /// Points per metre, for something one metre in front of the eye.
    fn focal_length(&self) -> f32 {
        self.size.y.max(1.0) / 2.0 / (FIELD_OF_VIEW / 2.0).tan()
    }

    pub fn aspect(&self) -> f32 {
        self.size.x.max(1.0) / self.size.y.max(1.0)
    }

    pub fn ray(&self, pointer: Vec2) -> Ray {
        let offset = (pointer - self.corner - self.size / 2.0) / self.focal_length();
        if self.camera.orthographic {
            let Self { camera, .. } = self;
            let from_eye = (offset * Vec2::new(1.0, -1.0) * camera.distance).extend(0.0);
            return Ray { origin: camera.eye() + camera.rotation() * from_eye, direction: camera.forward() };
        }
        let direction = self.camera.rotation() * Vec3::new(offset.x, -offset.y, -1.0).normalize();
        Ray { origin: self.camera.eye(), direction }
    }

    /// `None` behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let local = self.camera.rotation().inverse() * (point - self.camera.eye());
        let depth = self.depth_of(point);
        let offset = Vec2::new(local.x, -local.y) * self.focal_length() / depth;
        (depth > 1e-4).then(|| self.corner + self.size / 2.0 + offset)
    }

    /// The length of one point of the screen at the depth of `place`.
    pub fn metres_per_point(&self, place: Vec3) -> f32 {
        self.depth_of(place).max(1e-4) / self.focal_length()
    }

    /// The distance that decides how large something at `place` looks.
    fn depth_of(&self, place: Vec3) -> f32 {
        let Self { camera, .. } = self;
        if camera.orthographic { camera.distance } else { (place - camera.eye()).dot(camera.forward()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ray_the_projection_and_the_matrix_agree() {
        let mut top = Camera::default();
        top.look_from(Vec3::Y);
        for camera in [Camera::default(), top] {
            let screen = Screen { camera, corner: Vec2::new(200.0, 40.0), size: Vec2::new(800.0, 500.0) };
            let pointer = Vec2::new(300.0, 415.0);
            let point = screen.ray(pointer).plane(Vec3::ZERO, Vec3::Y).unwrap();
            assert!(screen.project(point).unwrap().abs_diff_eq(pointer, 0.05));
            let clip = screen.camera.view_projection(screen.aspect()).project_point3(point);
            assert!(clip.truncate().abs_diff_eq(Vec2::new(-0.75, -0.5), 1e-4), "{clip}");
        }
    }

    #[test]
    fn framing_shows_every_corner_in_wide_and_tall_windows() {
        let bounds = Bounds { min: Vec3::new(90.0, -1.0, -3.0), max: Vec3::new(130.0, 6.0, 2.0) };
        let sizes = [Vec2::new(1600.0, 400.0), Vec2::new(300.0, 900.0)];
        for (size, fit) in sizes.into_iter().flat_map(|size| [Camera::frame, Camera::fill].map(|fit| (size, fit))) {
            let mut screen = Screen { camera: Camera::default(), corner: Vec2::ZERO, size };
            fit(&mut screen.camera, bounds, size.x / size.y);
            for corner in bounds.corners() {
                let at = screen.project(corner).unwrap();
                assert!(at.cmpge(Vec2::ZERO).all() && at.cmple(size).all(), "{at} outside {size}");
            }
        }
    }
}

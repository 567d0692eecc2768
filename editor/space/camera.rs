//! The camera, and its projection onto a rectangle of the screen.

use std::f32::consts::FRAC_PI_2;

use glam::{EulerRot, Mat4, Quat, Vec2, Vec3};

use super::{Bounds, Ray};

const FIELD_OF_VIEW: f32 = 45f32.to_radians();
const MAX_PITCH: f32 = FRAC_PI_2 - 1e-3;

/// An orbit camera, which looks at a point from a distance. The user moves it, and a game may move it too.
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
    /// The point that the camera looks at.
    pub focus: Vec3,
    /// The distance from the eye to `focus`, in metres.
    pub distance: f32,
    /// The rotation about Y, in radians. At 0 the camera looks along -Z.
    pub yaw: f32,
    /// How far below the horizon the camera looks, in radians.
    pub pitch: f32,
    /// Whether the projection is orthographic, at the scale that perspective has at `focus`. Orbiting turns it off.
    pub(crate) orthographic: bool,
    /// How the view differs from `distance`, `pitch` and `yaw` while walls are in the way of what the camera follows.
    pub(crate) dodge: Dodge,
}

/// A move of the eye that keeps the focus in sight. It leaves the distance and the pitch that the user chose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dodge {
    /// The fraction of the camera's distance at which the eye is.
    pub reach: f32,
    /// The angle that is added to the camera's pitch, in radians.
    pub tilt: f32,
    /// The angle that is added to the camera's yaw, in radians. It does not turn the directions that keys steer in.
    pub swing: f32,
}

impl Dodge {
    pub const NONE: Self = Self { reach: 1.0, tilt: 0.0, swing: 0.0 };

    pub fn lerp(self, other: Self, fraction: f32) -> Self {
        Self {
            reach: self.reach + (other.reach - self.reach) * fraction,
            tilt: self.tilt + (other.tilt - self.tilt) * fraction,
            swing: self.swing + (other.swing - self.swing) * fraction,
        }
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self { focus: Vec3::ZERO, distance: 14.0, yaw: 0.55, pitch: 0.46, orthographic: false, dodge: Dodge::NONE }
    }
}

impl Camera {
    /// A camera at `eye` that looks at `focus`.
    pub fn looking_at(eye: Vec3, focus: Vec3) -> Self {
        let back = eye - focus;
        let pitch = back.y.atan2(back.x.hypot(back.z)).clamp(-MAX_PITCH, MAX_PITCH);
        Self { focus, distance: back.length().max(1e-3), yaw: back.x.atan2(back.z), pitch, ..Self::default() }
    }

    /// The camera's position.
    pub fn eye(&self) -> Vec3 {
        self.focus - self.forward() * self.distance * self.dodge.reach
    }

    /// The horizontal direction that the camera faces. Use it as "forward" for walking.
    pub fn ahead(&self) -> Vec3 {
        Quat::from_rotation_y(self.yaw) * Vec3::NEG_Z
    }

    /// The horizontal direction to the camera's right.
    pub fn right(&self) -> Vec3 {
        Quat::from_rotation_y(self.yaw) * Vec3::X
    }

    pub(crate) fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw + self.dodge.swing, -(self.pitch + self.dodge.tilt), 0.0)
    }

    pub(crate) fn forward(&self) -> Vec3 {
        self.rotation() * Vec3::NEG_Z
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.eye().is_finite() && self.distance > 0.0
    }

    /// The view-projection matrix. Depth is reversed with no far plane, which keeps it precise in a level of any size.
    pub(crate) fn view_projection(&self, aspect: f32) -> Mat4 {
        let near = (self.distance * 0.005).min(0.1);
        let projection = if self.orthographic {
            let half = Vec2::new(aspect, 1.0) * self.distance * (FIELD_OF_VIEW / 2.0).tan();
            let depth = self.distance * 1000.0;
            glam::camera::rh::proj::directx::orthographic(-half.x, half.x, -half.y, half.y, depth, 0.0)
        } else {
            glam::camera::rh::proj::directx::perspective_infinite_reverse(FIELD_OF_VIEW, aspect, near)
        };
        projection * Mat4::from_quat(self.rotation().inverse()) * Mat4::from_translation(-self.eye())
    }

    /// Switches to an orthographic view of the focus, from the side that `axis` points to.
    pub(crate) fn look_from(&mut self, axis: Vec3) {
        let yaw = if axis.y == 0.0 { axis.x.atan2(axis.z) } else { 0.0 };
        *self = Self { yaw, pitch: axis.y * FRAC_PI_2, orthographic: true, dodge: Dodge::NONE, ..*self };
    }

    /// Whether this is an orthographic view along the ground, in which level surfaces are seen edge-on.
    pub(crate) fn is_side_view(&self) -> bool {
        self.orthographic && self.pitch == 0.0
    }

    /// Makes the dodged view the camera's own, without moving the eye.
    pub(crate) fn adopt_dodge(&mut self) {
        self.distance *= self.dodge.reach;
        self.pitch += self.dodge.tilt;
        self.yaw += self.dodge.swing;
        self.dodge = Dodge::NONE;
    }

    /// The unit direction from `position` towards the viewer.
    pub(crate) fn towards_eye(&self, position: Vec3) -> Vec3 {
        if self.orthographic { -self.forward() } else { (self.eye() - position).normalize_or_zero() }
    }

    /// Orbits the focus by these yaw and pitch angles.
    pub(crate) fn orbit(&mut self, angles: Vec2) {
        if angles == Vec2::ZERO {
            return;
        }
        self.orthographic = false;
        self.yaw -= angles.x;
        self.pitch = (self.pitch + angles.y).clamp(-MAX_PITCH, MAX_PITCH - self.dodge.tilt.max(0.0));
    }

    /// Rotates the camera about its eye.
    pub(crate) fn look(&mut self, angles: Vec2) {
        self.adopt_dodge();
        let eye = self.eye();
        self.orbit(angles);
        self.focus = eye + self.forward() * self.distance;
    }

    pub(crate) fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance * factor).clamp(0.01, 1e6);
    }

    /// Centres `bounds` and moves as close as possible with all of it in view, keeping the view direction.
    pub(crate) fn frame(&mut self, bounds: Bounds, aspect: f32) {
        let Some((center, radius)) = bounds.sphere() else { return };
        self.adopt_dodge();
        let half = half_view(aspect);
        let needed = bounds.corners().map(|corner| {
            let local = self.rotation().inverse() * (corner - center);
            (local.truncate().abs() / half).max_element() + local.z
        });
        self.focus = center;
        self.distance = needed.into_iter().fold(radius * 1.1, f32::max).clamp(0.01, 1e6);
    }

    /// Like [`Self::frame`], but closer. It shifts the focus off centre, because perspective makes the near side of
    /// `bounds` larger.
    pub(crate) fn fill(&mut self, bounds: Bounds, aspect: f32) {
        let Some((center, radius)) = bounds.sphere() else { return };
        self.adopt_dodge();
        let half = half_view(aspect);
        let corners = bounds.corners().map(|corner| self.rotation().inverse() * (corner - center));
        let extent = |side: f32| corners.iter().fold(Vec2::MIN, |max, at| max.max(at.truncate() * side + half * at.z));
        let positive = extent(1.0);
        let negative = extent(-1.0);
        self.focus = center + self.rotation() * ((positive - negative) / 2.0).extend(0.0);
        self.distance = ((positive + negative) / (2.0 * half)).max_element().max(radius * 1.1).clamp(0.01, 1e6);
    }
}

/// Half the view's width and height at a distance of 1, less a margin.
fn half_view(aspect: f32) -> Vec2 {
    Vec2::new(aspect, 1.0) * (FIELD_OF_VIEW / 2.0).tan() / 1.03
}

/// A camera together with its viewport rectangle, in points.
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

    /// The screen position of `point`, or `None` if it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let local = self.camera.rotation().inverse() * (point - self.camera.eye());
        let depth = self.depth_of(point);
        let offset = Vec2::new(local.x, -local.y) * self.focal_length() / depth;
        (depth > 1e-4).then(|| self.corner + self.size / 2.0 + offset)
    }

    /// The world length of one screen point at the depth of `position`.
    pub fn metres_per_point(&self, position: Vec3) -> f32 {
        self.depth_of(position).max(1e-4) / self.focal_length()
    }

    /// The depth that determines how large an object at `position` appears.
    fn depth_of(&self, position: Vec3) -> f32 {
        let Self { camera, .. } = self;
        if camera.orthographic { camera.distance } else { (position - camera.eye()).dot(camera.forward()) }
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

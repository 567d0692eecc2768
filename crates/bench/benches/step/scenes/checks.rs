//! Measures of how correctly an engine has simulated a scene.

use glam::{Vec3, Vec3Swizzles};

use super::suite::{DRUM_LENGTH, DRUM_RADIUS};
use super::{BallJoint, LINK_LENGTH, LINKS, Pose, Scene, height};

impl Scene {
    /// The largest sideways move of a body from its start, in metres.
    pub fn drift(&self, poses: &[Pose]) -> f32 {
        self.bodies
            .iter()
            .zip(poses)
            .map(|(body, pose)| (pose.position - body.position).xz().length())
            .fold(0.0, f32::max)
    }

    /// How far the characters are from where they started, on average, in metres.
    pub fn character_distance(&self, poses: &[Pose]) -> f32 {
        let moves =
            self.characters.iter().zip(&poses[self.bodies.len()..]).map(|(start, pose)| start.distance(pose.position));
        moves.sum::<f32>() / self.characters.len() as f32
    }

    /// How far the bodies are from where they started, on average, in metres.
    pub fn body_distance(&self, poses: &[Pose]) -> f32 {
        self.bodies.iter().zip(poses).map(|(body, pose)| body.position.distance(pose.position)).sum::<f32>()
            / self.bodies.len() as f32
    }

    /// How many bodies and characters have their centres under the ground.
    pub fn fallen_through(&self, poses: &[Pose]) -> f32 {
        let ground = |position: Vec3| if self.hills.is_some() { height(position.xz()) } else { 0.0 };
        poses.iter().filter(|pose| pose.position.y < ground(pose.position) || !pose.position.is_finite()).count() as f32
    }

    /// How many bodies have left the drum.
    pub fn spilled(&self, poses: &[Pose]) -> f32 {
        let inside = |position: Vec3| position.xy().length() < DRUM_RADIUS && position.z.abs() < DRUM_LENGTH / 2.0;
        poses.iter().filter(|pose| !inside(pose.position)).count() as f32
    }

    /// The current world position of the point of `body` that started at `anchor`.
    fn anchor_position(&self, poses: &[Pose], body: usize, anchor: Vec3) -> Vec3 {
        poses[body].position + poses[body].rotation * (anchor - self.bodies[body].position)
    }

    fn gap_at(&self, poses: &[Pose], joint: &BallJoint) -> f32 {
        let end = |body| self.anchor_position(poses, body, joint.anchor);
        end(joint.a).distance(joint.b.map_or(joint.anchor, end))
    }

    /// The widest gap at a joint, in millimetres.
    pub fn gap(&self, poses: &[Pose]) -> f32 {
        let limited_joints = self
            .limited_joints
            .iter()
            .map(|joint| joint.ends.map(|body| self.anchor_position(poses, body, joint.anchor)));
        let balls = self.joints.iter().map(|joint| self.gap_at(poses, joint));
        1e3 * limited_joints.map(|[a, b]| a.distance(b)).chain(balls).fold(0.0, f32::max)
    }

    /// The total gap at the joints of the most stretched chain, as a percentage of the chain's length.
    pub fn stretch(&self, poses: &[Pose]) -> f32 {
        let gap = |joint| self.gap_at(poses, joint);
        let longest = self.joints.chunks(LINKS).map(|chain| chain.iter().map(gap).sum()).fold(0.0, f32::max);
        100.0 * longest / (LINKS as f32 * LINK_LENGTH)
    }
}

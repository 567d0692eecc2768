//! Figures that show whether an engine has simulated a scene rightly.

use glam::{Vec3, Vec3Swizzles};

use super::suite::{DRUM_LENGTH, DRUM_RADIUS};
use super::{BallJoint, LINK_LENGTH, LINKS, Pose, Scene, height};

impl Scene {
    /// The largest sideways move of a body from its start, in metres.
    pub fn drift(&self, poses: &[Pose]) -> f32 {
        self.bodies.iter().zip(poses).map(|(body, pose)| (pose.0 - body.position).xz().length()).fold(0.0, f32::max)
    }

    /// How far the characters are from where they started, on average, in metres.
    pub fn progress(&self, poses: &[Pose]) -> f32 {
        let moves = self.walkers.iter().zip(&poses[self.bodies.len()..]).map(|(start, pose)| start.distance(pose.0));
        moves.sum::<f32>() / self.walkers.len() as f32
    }

    /// The same for the bodies.
    pub fn distance(&self, poses: &[Pose]) -> f32 {
        self.bodies.iter().zip(poses).map(|(body, pose)| body.position.distance(pose.0)).sum::<f32>()
            / self.bodies.len() as f32
    }

    /// How many bodies and characters have their centres under the ground.
    pub fn lost(&self, poses: &[Pose]) -> f32 {
        let ground = |at: Vec3| if self.hills.is_some() { height(at.xz()) } else { 0.0 };
        poses.iter().filter(|pose| pose.0.y < ground(pose.0) || !pose.0.is_finite()).count() as f32
    }

    /// How many bodies have left the drum.
    pub fn spilled(&self, poses: &[Pose]) -> f32 {
        let inside = |at: Vec3| at.xy().length() < DRUM_RADIUS && at.z.abs() < DRUM_LENGTH / 2.0;
        poses.iter().filter(|pose| !inside(pose.0)).count() as f32
    }

    /// Where a point that began at `anchor` has been carried by a body.
    fn carried(&self, poses: &[Pose], body: usize, anchor: Vec3) -> Vec3 {
        poses[body].0 + poses[body].1 * (anchor - self.bodies[body].position)
    }

    fn gap_at(&self, poses: &[Pose], joint: &BallJoint) -> f32 {
        let end = |body| self.carried(poses, body, joint.anchor);
        end(joint.a).distance(joint.b.map_or(joint.anchor, end))
    }

    /// The widest gap at a joint, in millimetres.
    pub fn gap(&self, poses: &[Pose]) -> f32 {
        let limbs = self.limbs.iter().map(|limb| limb.ends.map(|body| self.carried(poses, body, limb.anchor)));
        let balls = self.joints.iter().map(|joint| self.gap_at(poses, joint));
        1e3 * limbs.map(|[a, b]| a.distance(b)).chain(balls).fold(0.0, f32::max)
    }

    /// The gaps at the joints of the most stretched chain, as a percentage of its length.
    pub fn stretch(&self, poses: &[Pose]) -> f32 {
        let gap = |joint| self.gap_at(poses, joint);
        let longest = self.joints.chunks(LINKS).map(|chain| chain.iter().map(gap).sum()).fold(0.0, f32::max);
        100.0 * longest / (LINKS as f32 * LINK_LENGTH)
    }
}

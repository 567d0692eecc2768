//! Animation clips.

use glam::{Quat, Vec4};
use topple_physics::Transform;

/// One animation of a [`Skin`](crate::Skin).
#[derive(Clone, Debug)]
#[doc(alias("AnimationClip", "Animation"))]
pub struct Clip {
    pub(crate) name: String,
    pub(crate) channels: Vec<Channel>,
}

/// The keyframes of one property of one bone.
#[derive(Clone, Debug)]
pub(crate) struct Channel {
    pub bone: usize,
    pub target: Target,
    pub interpolation: Interpolation,
    /// At least one, and never falling.
    pub times: Vec<f32>,
    /// One for each time. A cubic channel has three: the tangent in, the value and the tangent out.
    pub values: Vec<Vec4>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    Position,
    Rotation,
    Scale,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    Cubic,
}

impl Clip {
    /// Unique in the skin.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The time of its last keyframe, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }

    /// Writes what it animates into a pose, and leaves the rest. It holds its first and last keyframes, so pass
    /// `time % clip.duration()` to loop.
    pub fn sample(&self, time: f32, pose: &mut [Transform]) {
        for channel in &self.channels {
            let Some(bone) = pose.get_mut(channel.bone) else { continue };
            let value = channel.sample(time);
            match channel.target {
                Target::Position => bone.position = value.truncate(),
                Target::Rotation => bone.rotation = value.try_normalize().map_or(bone.rotation, Quat::from_vec4),
                Target::Scale => bone.scale = value.truncate(),
            }
        }
    }
}

impl Channel {
    fn value(&self, key: usize) -> Vec4 {
        self.values[if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key }]
    }

    fn sample(&self, time: f32) -> Vec4 {
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() {
            return self.value(next.saturating_sub(1));
        }
        let (from, to) = (self.value(next - 1), self.value(next));
        let span = self.times[next] - self.times[next - 1];
        let t = (time - self.times[next - 1]) / span;
        match self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear if self.target == Target::Rotation => {
                let [from, to] = [from, to].map(|end| Quat::from_vec4(end.normalize_or(Vec4::W)));
                from.slerp(to, t).into()
            }
            Interpolation::Linear => from.lerp(to, t),
            Interpolation::Cubic => {
                let (leaving, arriving) = (self.values[3 * next - 1] * span, self.values[3 * next] * span);
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + (leaving * (1.0 - t) - arriving * t) * t * (1.0 - t)
            }
        }
    }
}

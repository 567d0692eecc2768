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
    pub property: Property,
    pub interpolation: Interpolation,
    /// In seconds, in ascending order. There is at least one.
    pub times: Vec<f32>,
    /// One value for each time. A cubic channel has three for each: the in-tangent, the value and the out-tangent.
    pub values: Vec<Vec4>,
}

/// The part of a bone's transform that a channel animates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Property {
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
    /// The clip's name, which is unique in its skin.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The time of the clip's last keyframe, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }

    /// Writes the animated properties at `time` into `pose`, and leaves the other properties unchanged.
    ///
    /// A time before the first keyframe or after the last is clamped. Pass `time % clip.duration()` to loop.
    pub fn sample(&self, time: f32, pose: &mut [Transform]) {
        for channel in &self.channels {
            let Some(bone) = pose.get_mut(channel.bone) else { continue };
            let value = channel.sample(time);
            match channel.property {
                Property::Position => bone.position = value.truncate(),
                Property::Rotation => bone.rotation = value.try_normalize().map_or(bone.rotation, Quat::from_vec4),
                Property::Scale => bone.scale = value.truncate(),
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
        let from = self.value(next - 1);
        let to = self.value(next);
        let interval = self.times[next] - self.times[next - 1];
        let t = (time - self.times[next - 1]) / interval;
        match self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear if self.property == Property::Rotation => {
                let [from, to] = [from, to].map(|end| Quat::from_vec4(end.normalize_or(Vec4::W)));
                from.slerp(to, t).into()
            }
            Interpolation::Linear => from.lerp(to, t),
            Interpolation::Cubic => {
                // A cubic Hermite spline.
                let out_tangent = self.values[3 * next - 1] * interval;
                let in_tangent = self.values[3 * next] * interval;
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + (out_tangent * (1.0 - t) - in_tangent * t) * t * (1.0 - t)
            }
        }
    }
}

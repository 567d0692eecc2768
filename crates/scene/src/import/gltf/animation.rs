//! Animations, as clips of a skeleton. A channel that is damaged, or moves no bone, is left out.

use glam::Vec4;
use serde_json::Value;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::names;
use super::root::{index, list};
use crate::limits;
use crate::skin::{Channel, Clip, Interpolation, Target};

/// The node that a channel moves, and how.
pub(super) fn target(channel: &Value) -> Option<(usize, Target)> {
    let target = match channel["target"]["path"].as_str()? {
        "translation" => Target::Position,
        "rotation" => Target::Rotation,
        "scale" => Target::Scale,
        _ => return None,
    };
    Some((index(&channel["target"]["node"])?, target))
}

/// `bones` has the bone of each node.
pub(super) fn clips(buffers: &Buffers, bones: &[Option<usize>]) -> Vec<Clip> {
    let animations = list(&buffers.root.animations);
    let names = names::unique(animations.iter().map(|animation| animation["name"].as_str().unwrap_or("")), "clip");
    let mut keys_left = limits::KEYFRAMES;
    let clip = |(animation, name): (&Value, String)| {
        let read = |channel: &Value| {
            let (node, target) = target(channel)?;
            let sampler = &animation["samplers"][index(&channel["sampler"])?];
            read_channel(buffers, sampler, (*bones.get(node)?)?, target, &mut keys_left)
        };
        let channels: Vec<Channel> = list(&animation["channels"]).iter().filter_map(read).collect();
        (!channels.is_empty()).then_some(Clip { name, channels })
    };
    animations.iter().zip(names).filter_map(clip).collect()
}

fn read_channel(buffers: &Buffers, sampler: &Value, bone: usize, target: Target, left: &mut usize) -> Option<Channel> {
    let (interpolation, values_per_key) = match sampler["interpolation"].as_str().unwrap_or("LINEAR") {
        "STEP" => (Interpolation::Step, 1),
        "LINEAR" => (Interpolation::Linear, 1),
        "CUBICSPLINE" => (Interpolation::Cubic, 3),
        _ => return None,
    };
    let open = |key: &str| Accessor::new(buffers, index(&sampler[key])?).ok();
    let (input, output) = (open("input")?, open("output")?);
    if input.count == 0 || input.count.checked_mul(values_per_key) != Some(output.count) {
        return None;
    }
    *left = left.checked_sub(output.count)?;
    let times: Vec<f32> = (0..input.count).filter_map(|key| Some(input.get(key)?.x as f32)).collect();
    let values: Vec<Vec4> = (0..output.count).filter_map(|key| Some(output.get(key)?.as_vec4())).collect();
    let is_finite = times.iter().all(|time| time.is_finite()) && values.iter().all(|value| value.is_finite());
    (is_finite && times.is_sorted()).then_some(Channel { bone, target, interpolation, times, values })
}

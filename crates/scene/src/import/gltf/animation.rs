//! Converts glTF animations to clips. A channel that is malformed, or that animates no bone, is left out.

use glam::Vec4;
use serde_json::Value;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::names;
use super::root::{Root, index, list};
use crate::limits;
use crate::skin::{Channel, Clip, Interpolation, Property};
use crate::warning::left_out;

/// Every channel of every animation.
pub(super) fn channels(root: &Root) -> impl Iterator<Item = &Value> {
    list(&root.animations).iter().flat_map(|animation| list(&animation["channels"]))
}

/// The node that a channel animates, and which property of it.
pub(super) fn target(channel: &Value) -> Option<(usize, Property)> {
    let property = match channel["target"]["path"].as_str()? {
        "translation" => Property::Position,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        _ => return None,
    };
    Some((index(&channel["target"]["node"])?, property))
}

/// Reads every animation that moves a bone. `bones` has the bone of each node in the file, if it is one.
pub(super) fn clips(buffers: &Buffers, bones: &[Option<usize>], warnings: &mut Vec<String>) -> Vec<Clip> {
    let animations = list(&buffers.root.animations);
    let names =
        names::unique_names(animations.iter().map(|animation| animation["name"].as_str().unwrap_or("")), "clip");
    let mut keyframe_budget = limits::KEYFRAMES;
    let mut unread_count = 0;
    let clip = |(animation, name): (&Value, String)| {
        let read = |channel: &Value| {
            let (node, property) = target(channel)?;
            let sampler = &animation["samplers"][index(&channel["sampler"])?];
            let bone = (*bones.get(node)?)?;
            let read = read_channel(buffers, sampler, bone, property, &mut keyframe_budget);
            unread_count += usize::from(read.is_none());
            read
        };
        let channels: Vec<Channel> = list(&animation["channels"]).iter().filter_map(read).collect();
        (!channels.is_empty()).then_some(Clip { name, channels })
    };
    let clips = animations.iter().zip(names).filter_map(clip).collect();

    // A channel of a node that is not a bone is not counted, because it moves no vertex.
    let unsupported_count = channels(buffers.root).filter(|channel| target(channel).is_none()).count();
    let damaged = format!("damaged, or past the limit of {} keyframe values", limits::KEYFRAMES);
    warnings.extend(left_out(unread_count, "animation channel", &damaged));
    warnings.extend(left_out(unsupported_count, "animation channel", "only the transforms of bones are animated"));
    clips
}

/// Reads one sampler's keyframes, and subtracts their number from `keyframe_budget`.
fn read_channel(
    buffers: &Buffers,
    sampler: &Value,
    bone: usize,
    property: Property,
    keyframe_budget: &mut usize,
) -> Option<Channel> {
    let (interpolation, values_per_key) = match sampler["interpolation"].as_str().unwrap_or("LINEAR") {
        "STEP" => (Interpolation::Step, 1),
        "LINEAR" => (Interpolation::Linear, 1),
        "CUBICSPLINE" => (Interpolation::Cubic, 3),
        _ => return None,
    };
    let open = |key: &str| Accessor::new(buffers, index(&sampler[key])?).ok();
    let input = open("input")?;
    let output = open("output")?;
    if input.count == 0 || input.count.checked_mul(values_per_key) != Some(output.count) {
        return None;
    }
    *keyframe_budget = keyframe_budget.checked_sub(output.count)?;
    let times: Vec<f32> = (0..input.count).filter_map(|key| Some(input.get(key)?.x as f32)).collect();
    let values: Vec<Vec4> = (0..output.count).filter_map(|key| Some(output.get(key)?.as_vec4())).collect();
    let is_finite = times.iter().all(|time| time.is_finite()) && values.iter().all(|value| value.is_finite());
    (is_finite && times.is_sorted()).then_some(Channel { bone, property, interpolation, times, values })
}

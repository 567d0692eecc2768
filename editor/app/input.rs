//! Preserves the order of input events when frames are slow.

use egui::{Event, RawInput};

/// Splits a frame's input so that each press or release gets its own egui pass.
///
/// egui reads a pass's events as if they were simultaneous. In a slow frame, a whole drag would be lost and
/// "click, then Delete" could delete what was selected before the click.
pub(super) fn split_into_passes(mut input: RawInput) -> Vec<RawInput> {
    let mut groups = vec![Vec::new()];
    let mut group_has_action = false;
    for event in std::mem::take(&mut input.events) {
        let is_action = matches!(
            event,
            Event::PointerButton { .. }
                | Event::Key { pressed: true, repeat: false, .. }
                | Event::Cut
                | Event::Copy
                | Event::Paste(_)
        );
        let last = groups.last_mut().expect("starts with one");
        // A text event stays in the same pass as its key.
        if (is_action && !last.is_empty()) || (group_has_action && !matches!(event, Event::Text(_))) {
            groups.push(vec![event]);
            group_has_action = is_action;
        } else {
            last.push(event);
            group_has_action |= is_action;
        }
    }
    // `take` keeps the persistent state, and gives dropped files to the first pass only.
    let screen_rect = input.screen_rect;
    let time = input.time;
    let max_texture_side = input.max_texture_side;
    groups.into_iter().map(|events| RawInput { events, screen_rect, time, max_texture_side, ..input.take() }).collect()
}

#[cfg(test)]
mod tests {
    use egui::{PointerButton, pos2};

    use super::*;

    #[test]
    fn a_drag_within_one_frame_becomes_press_move_release() {
        let from = pos2(1.0, 1.0);
        let to = pos2(90.0, 1.0);
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        };
        let events = vec![button(from, true), Event::PointerMoved(from), Event::PointerMoved(to), button(to, false)];
        let passes = split_into_passes(RawInput { events: events.clone(), ..Default::default() });
        assert_eq!(passes.iter().map(|pass| pass.events.len()).collect::<Vec<_>>(), [1, 2, 1]);
        assert_eq!(passes.into_iter().flat_map(|pass| pass.events).collect::<Vec<_>>(), events);
        assert_eq!(split_into_passes(RawInput::default()).len(), 1);
    }
}

//! Keeps the order of input when frames are slow.

use egui::{Event, RawInput};

/// Splits a frame's input so that each press or release gets a pass of the panels to itself.
///
/// egui reads a pass's events as if they were simultaneous. In a slow frame, a whole drag would be lost and
/// "click, then Delete" could delete what was selected before the click.
pub(super) fn in_order(mut input: RawInput) -> Vec<RawInput> {
    let mut groups = vec![Vec::new()];
    let mut decided = false;
    for event in std::mem::take(&mut input.events) {
        let decides = matches!(
            event,
            Event::PointerButton { .. }
                | Event::Key { pressed: true, repeat: false, .. }
                | Event::Cut
                | Event::Copy
                | Event::Paste(_)
        );
        let last = groups.last_mut().expect("starts with one");
        // A key's text belongs with the key.
        if (decides && !last.is_empty()) || (decided && !matches!(event, Event::Text(_))) {
            groups.push(vec![event]);
            decided = decides;
        } else {
            last.push(event);
            decided |= decides;
        }
    }
    // `take` leaves what lasts, and hands dropped files to the first pass alone.
    let screen_rect = input.screen_rect;
    let (time, max_texture_side) = (input.time, input.max_texture_side);
    groups.into_iter().map(|events| RawInput { events, screen_rect, time, max_texture_side, ..input.take() }).collect()
}

#[cfg(test)]
mod tests {
    use egui::{PointerButton, pos2};

    use super::*;

    #[test]
    fn a_drag_within_one_frame_becomes_press_move_release() {
        let (from, to) = (pos2(1.0, 1.0), pos2(90.0, 1.0));
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        };
        let events = vec![button(from, true), Event::PointerMoved(from), Event::PointerMoved(to), button(to, false)];
        let passes = in_order(RawInput { events: events.clone(), ..Default::default() });
        assert_eq!(passes.iter().map(|pass| pass.events.len()).collect::<Vec<_>>(), [1, 2, 1]);
        assert_eq!(passes.into_iter().flat_map(|pass| pass.events).collect::<Vec<_>>(), events);
        assert_eq!(in_order(RawInput::default()).len(), 1);
    }
}

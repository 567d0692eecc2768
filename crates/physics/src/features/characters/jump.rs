//! When a press of the jump button is a jump.

use crate::Character;

impl Character {
    /// Takes the press, or one that was kept, and sets the upward speed if it may jump now.
    pub(super) fn try_jump(&mut self, grounded: bool, dt: f32) {
        let (pressed, state) = (std::mem::take(&mut self.jump), &mut self.state);
        let from_ground = (pressed || state.buffered > 0.0) && (grounded || state.coyote > 0.0);
        let from_air = pressed && !from_ground && state.air_jumps_used < self.air_jumps;
        if from_ground || from_air {
            // It takes nothing from a launch that is faster.
            self.velocity.y = self.velocity.y.max(self.jump_speed);
            state.air_jumps_used += u32::from(from_air);
            (state.buffered, state.coyote) = (0.0, 0.0);
        } else {
            state.buffered = if pressed { self.jump_buffer } else { count_down(state.buffered, dt) };
        }
    }

    /// Renews or runs down what it may do, by how the step ended.
    pub(super) fn count_air_time(&mut self, grounded: bool, dt: f32) {
        let state = &mut self.state;
        if grounded {
            (state.coyote, state.air_jumps_used) = (self.coyote_time, 0);
        } else {
            state.coyote = count_down(state.coyote, dt);
        }
    }
}

/// A time that is a whole number of steps lasts for just those, however its last bit is rounded.
fn count_down(seconds: f32, dt: f32) -> f32 {
    if seconds > 1.001 * dt { seconds - dt } else { 0.0 }
}

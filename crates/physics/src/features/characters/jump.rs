//! Decides when a press of the jump button makes a jump: coyote time, the jump buffer and air jumps.

use crate::Character;

impl Character {
    /// Consumes the jump press, or a buffered one, and sets the upward speed if the character may jump now.
    /// The jump is relative to ground that rises at `ground_speed`. Returns whether it jumped.
    pub(super) fn try_jump(&mut self, grounded: bool, ground_speed: f32, dt: f32) -> bool {
        let pressed = std::mem::take(&mut self.jump);
        let state = &mut self.state;
        let from_ground = (pressed || state.buffered > 0.0) && (grounded || state.coyote > 0.0);
        let from_air = pressed && !from_ground && state.air_jumps_used < self.air_jumps;
        if from_ground || from_air {
            // A jump never slows a character that is already rising faster.
            self.velocity.y = self.velocity.y.max(ground_speed + self.jump_speed);
            state.air_jumps_used += u32::from(from_air);
            state.buffered = 0.0;
            state.coyote = 0.0;
        } else if pressed {
            state.buffered = self.jump_buffer;
        } else {
            state.buffered = count_down(state.buffered, dt);
        }
        from_ground || from_air
    }

    /// Renews the coyote time and the air jumps on the ground. In the air, runs the coyote time down by `dt`.
    pub(super) fn update_air_timers(&mut self, grounded: bool, dt: f32) {
        let state = &mut self.state;
        if grounded {
            state.coyote = self.coyote_time;
            state.air_jumps_used = 0;
        } else {
            state.coyote = count_down(state.coyote, dt);
        }
    }
}

/// Takes one step off a timer. A timer of a whole number of steps lasts exactly that many, despite rounding.
fn count_down(seconds: f32, dt: f32) -> f32 {
    if seconds > 1.001 * dt { seconds - dt } else { 0.0 }
}

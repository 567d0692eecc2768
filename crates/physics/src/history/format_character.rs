//! Version 1 of the stored form of a character; see [`format`](super::format).

use super::codec::{Read, Reader, Stored, Writer, stored_struct};
use crate::character::{Anchor, Memory, State};
use crate::{Character, CharacterHit};

stored_struct!(CharacterHit { entity, point, normal });
stored_struct!(Anchor { id, serial, position, rotation });
stored_struct!(Memory {
    ground, hits, crouching, anchor, position, masks, coyote, buffered, air_jumps_used
} where Memory::validate);
stored_struct!(State { memory });
stored_struct!(Character {
    radius, height, crouch_height, step_height, max_slope, jump_speed, air_jumps, coyote_time, jump_buffer,
    max_fall_speed, gravity_scale, push_force, layers, collides_with, walk, crouch, velocity, jump, state
} where Character::validate);

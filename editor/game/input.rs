//! The player's keyboard and mouse input.

use std::cell::Cell;

use glam::Vec3;

macro_rules! keys {
    ($($name:ident)*) => {
        /// A key, named after its position on a US keyboard, or the left mouse button.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Key {
            $(#[doc = concat!("`", stringify!($name), "`")] $name,)*
            /// The up arrow.
            Up,
            /// The down arrow.
            Down,
            /// The left arrow.
            Left,
            /// The right arrow.
            Right,
            /// Either shift key.
            Shift,
            /// The left mouse button. Once a game has read it, clicks in the running game no longer select entities.
            MouseLeft,
        }

        impl Key {
            pub(crate) fn from_egui(key: egui::Key) -> Option<Self> {
                match key {
                    $(egui::Key::$name => Some(Self::$name),)*
                    egui::Key::ArrowUp => Some(Self::Up),
                    egui::Key::ArrowDown => Some(Self::Down),
                    egui::Key::ArrowLeft => Some(Self::Left),
                    egui::Key::ArrowRight => Some(Self::Right),
                    egui::Key::ShiftLeft | egui::Key::ShiftRight => Some(Self::Shift),
                    _ => None,
                }
            }
        }
    };
}

keys!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z Num0 Num1 Num2 Num3 Num4 Num5 Num6 Num7 Num8 Num9 Space Enter);

impl Key {
    fn bit(self) -> u64 {
        1 << self as u64
    }
}

/// The player's input in one tick.
///
/// Each press is seen by exactly one tick, however short it was and however many ticks a frame has.
#[derive(Clone, Debug, Default)]
pub struct Input {
    held: u64,
    pressed: u64,
    released: u64,
    pub(crate) pointer: Option<(Vec3, Vec3)>,
    /// Whether the game has ever read the mouse button.
    pub(crate) mouse_is_used: Cell<bool>,
}

impl Input {
    fn has(&self, keys: u64, key: Key) -> bool {
        self.mouse_is_used.update(|used| used || key == Key::MouseLeft);
        keys & key.bit() != 0
    }

    /// Whether `key` is down, or was down at any time since the last tick.
    pub fn held(&self, key: Key) -> bool {
        self.has(self.held | self.pressed, key)
    }

    /// Whether `key` went down since the last tick.
    pub fn pressed(&self, key: Key) -> bool {
        self.has(self.pressed, key)
    }

    /// Whether `key` was released since the last tick.
    pub fn released(&self, key: Key) -> bool {
        self.has(self.released, key)
    }

    /// Returns -1 while `negative` is held, 1 while `positive` is held, and 0 for both or neither.
    pub fn axis(&self, negative: Key, positive: Key) -> f32 {
        f32::from(self.held(positive)) - f32::from(self.held(negative))
    }

    /// The origin and direction of the ray under the mouse, while the mouse is over the viewport.
    pub fn pointer(&self) -> Option<(Vec3, Vec3)> {
        self.pointer
    }

    pub(crate) fn set(&mut self, key: Key, down: bool) {
        self.hold(if down { self.held | key.bit() } else { self.held & !key.bit() });
    }

    pub(crate) fn hold_only(&mut self, keys: &[Key]) {
        self.hold(keys.iter().fold(0, |held, key| held | key.bit()));
    }

    fn hold(&mut self, held: u64) {
        self.pressed |= held & !self.held;
        self.released |= self.held & !held;
        self.held = held;
    }

    pub(crate) fn end_tick(&mut self) {
        self.pressed = 0;
        self.released = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tap_between_two_ticks_is_seen_once() {
        let mut input = Input::default();
        input.set(Key::Space, true);
        input.set(Key::Space, false);
        assert!(input.pressed(Key::Space) && input.held(Key::Space) && input.released(Key::Space));
        input.end_tick();
        assert!(!input.pressed(Key::Space) && !input.held(Key::Space));
    }

    #[test]
    fn key_repeat_is_not_a_press() {
        let mut input = Input::default();
        input.set(Key::D, true);
        input.end_tick();
        input.set(Key::D, true);
        assert!(!input.pressed(Key::D));
        assert_eq!(input.axis(Key::A, Key::D), 1.0);
    }
}

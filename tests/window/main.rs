//! Drives the real window with xdotool. `tests/run` starts Xvfb and runs these; by hand, set `DISPLAY` and pass
//! `--include-ignored`. They see what a user sees: the title, the pixels and the files.

#![cfg(target_os = "linux")]

mod driver;
mod editing;
mod picture;
mod playing;
mod rescue;
mod surface;

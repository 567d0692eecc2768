//! A temporary folder, and running the binary in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// A floor whose top is at y = 0.
pub const FLOOR: &str = "{ name = 'floor', position = [0, -0.5, 0], collider = { shape = 'box', size = [40, 1, 40] } }";
pub const BALL: &str = "collider = { shape = 'sphere', radius = 0.5 }";
pub const CUBE: &str = "collider = { shape = 'box', size = [1, 1, 1] }";

/// A tetrahedron cut from the corner of a cube of side 2, with its right-angled corner at (5, 5, 5).
pub const CORNER_OBJ: &str = "v 5 5 5\nv 7 5 5\nv 5 7 5\nv 5 5 7\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

pub struct Folder(tempfile::TempDir);

pub struct Output {
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with a `level.toml` that has a floor, these entities, and then the text `rest`.
    pub fn with_level(entities: &str, rest: &str) -> Self {
        let folder = Self::new();
        folder.write("level.toml", format!("entity = [{FLOOR},\n{entities}]\n{rest}"));
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// A command that runs the binary with no display. `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_topple"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    #[track_caller]
    pub fn exits(&self, status: i32, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "topple {line}\n{out}\n{err}");
        Output { out, err }
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.exits(0, &format!("{line} --json")).json()
    }

    /// Asserts exit code 2, an empty stdout, and these words on stderr.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let output = self.exits(2, line);
        assert_eq!(output.out, "");
        assert_has(&output.err, words);
    }
}

impl Output {
    #[track_caller]
    pub fn json(&self) -> Value {
        self.out.parse().unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "one of {words:?} is not in:\n{text}");
}

/// Asserts that a JSON number, or a list of numbers, is close to `want`.
#[track_caller]
pub fn assert_near(got: &Value, want: &[f64], tolerance: f64) {
    let numbers = got.as_array().map_or(std::slice::from_ref(got), Vec::as_slice);
    let is_near = |(got, want): (&Value, &f64)| got.as_f64().is_some_and(|got| (got - want).abs() <= tolerance);
    assert!(numbers.len() == want.len() && numbers.iter().zip(want).all(is_near), "got {got}, want {want:?}");
}

/// The text at `key` in each object of a list.
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap_or("")).collect()
}

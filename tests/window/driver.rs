//! Starts `topple edit` and controls it from outside, through X11.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::picture::Picture;

/// A level in pure colours, which the tests can find among the pixels.
pub const LEVEL: &str = r##"# The level of the window tests.
[[entity]]
name = "floor"
position = [0, -0.5, 0]
color = "#00ff00"
collider = { shape = "box", size = [8, 1, 8] }

[[entity]]
name = "box"  # this one falls
position = [0, 3, 0]
color = "#ff00ff"
body = {}
collider = { shape = "box", size = [2, 2, 2] }
"##;

/// This only limits how long a failing test takes. It is long because software rendering on a busy machine is slow.
const TIMEOUT: Duration = Duration::from_secs(60);

/// There is one mouse and one keyboard, so one test has the display at a time. The connection stays open between
/// tests, because an X server resets itself when its last client leaves.
static DISPLAY: LazyLock<Mutex<RustConnection>> =
    LazyLock::new(|| Mutex::new(x11rb::connect(None).expect("DISPLAY names an X server").0));

pub struct App {
    process: Child,
    command: Command,
    window: u32,
    x11: MutexGuard<'static, RustConnection>,
    folder: tempfile::TempDir,
}

impl App {
    pub fn open() -> Self {
        Self::start("level.toml", |_| {})
    }

    /// Opens `file`. `prepare` can adjust the command, whose working folder contains `level.toml`.
    pub fn start(file: &str, prepare: impl FnOnce(&mut Command)) -> Self {
        let x11 = DISPLAY.lock().unwrap_or_else(PoisonError::into_inner);

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("level.toml"), LEVEL).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_topple"));
        command.args(["edit", file]).current_dir(&folder).stderr(File::create(folder.path().join("log")).unwrap());
        command.env_remove("WAYLAND_DISPLAY").env("WINIT_X11_SCALE_FACTOR", "1").env("TOPPLE_LOG_FRAMES", "1");
        command.env("XDG_STATE_HOME", folder.path());
        prepare(&mut command);
        let mut app = Self { process: command.spawn().unwrap(), command, window: 0, x11, folder };
        app.find_window();
        app
    }

    /// Runs the same command again in the same folder. The previous process must have ended.
    pub fn start_again(&mut self) {
        self.process = self.command.stderr(File::create(self.path("log")).unwrap()).spawn().unwrap();
        self.find_window();
    }

    fn find_window(&mut self) {
        let id = self.process.id().to_string();
        let search = ["search", "--all", "--onlyvisible", "--pid", &id, "--name", "^Topple"];
        self.window = self.wait("the window", |app| app.xdotool(&search).parse().ok());
        self.wait("the first frame", |app| (app.frames() > 0).then_some(()));
        self.resize(900, 600);
        // There is no window manager to give the window the keyboard focus.
        self.window_command("windowfocus", &[]);
    }

    /// Runs xdotool on the editor's display, and returns its output.
    fn xdotool(&self, arguments: &[&str]) -> String {
        let display = self.command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let output = Command::new("xdotool").args(arguments).envs(display).output().expect("xdotool is installed");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// Polls `probe` until it returns a value, and panics on a timeout.
    pub fn wait<T>(&self, what: &str, mut probe: impl FnMut(&Self) -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < TIMEOUT {
            if let Some(found) = probe(self) {
                return found;
            }
            std::thread::sleep(Duration::from_millis(40));
        }
        let log = self.read("log");
        let warnings: Vec<_> = log.lines().filter(|line| !line.starts_with("frame")).collect();
        panic!("timed out waiting for {what}; the title is {:?} and stderr has {warnings:#?}", self.title());
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_default()
    }

    /// How many frames the editor has drawn.
    pub fn frames(&self) -> usize {
        self.read("log").lines().filter(|line| line.starts_with("frame")).count()
    }

    pub fn window_command(&self, command: &str, arguments: &[&str]) -> String {
        self.xdotool(&[&[command, &self.window.to_string()], arguments].concat())
    }

    pub fn title(&self) -> String {
        self.window_command("getwindowname", &[])
    }

    pub fn wait_for_title(&self, end: &str) {
        self.wait(end, |app| app.title().ends_with(end).then_some(()));
    }

    pub fn resize(&self, width: usize, height: usize) {
        let frames = self.frames();
        self.window_command("windowsize", &[&width.to_string(), &height.to_string()]);
        self.wait("a frame at the new size", |app| (app.frames() > frames).then_some(()));
    }

    pub fn keys(&self, keys: &str) {
        self.xdotool(&[&["key"], &keys.split(' ').collect::<Vec<_>>()[..]].concat());
    }

    pub fn hold(&self, key: &str, down: bool) {
        self.xdotool(&[if down { "keydown" } else { "keyup" }, key]);
    }

    pub fn text(&self, text: &str) {
        self.xdotool(&["type", text]);
    }

    pub fn press_and_move(&self, from: [i32; 2], to: [i32; 2]) {
        let window = self.window.to_string();
        let [x0, y0] = from.map(|it| it.to_string());
        let [x1, y1] = to.map(|it| it.to_string());
        self.xdotool(&[
            "mousemove",
            "--window",
            &window,
            &x0,
            &y0,
            "mousedown",
            "1",
            "mousemove",
            "--window",
            &window,
            &x1,
            &y1,
        ]);
    }

    pub fn release(&self) {
        self.xdotool(&["mouseup", "1"]);
    }

    /// Drags with the left button. If `from` equals `to`, that is a click.
    pub fn drag(&self, from: [i32; 2], to: [i32; 2]) {
        self.press_and_move(from, to);
        self.release();
    }

    pub fn picture(&self) -> Picture {
        let size = self.x11.get_geometry(self.window).unwrap().reply().unwrap();
        let image = self.x11.get_image(ImageFormat::Z_PIXMAP, self.window, 0, 0, size.width, size.height, !0);
        let bytes = image.unwrap().reply().expect("the window fits on the screen").data;
        Picture { width: size.width.into(), pixels: bytes.chunks(4).map(|it| [it[2], it[1], it[0]]).collect() }
    }

    /// Waits until the box is on screen at a position that `accepts`, and returns that position.
    pub fn wait_for_box(&self, what: &str, accepts: impl Fn([i32; 2]) -> bool) -> [i32; 2] {
        self.wait(what, |app| app.picture().find_box().filter(|&position| accepts(position)))
    }

    /// Waits until no frame has been drawn for a second.
    pub fn wait_until_idle(&self) {
        let mut frames = self.frames();
        let mut since = Instant::now();
        self.wait("drawing to stop", |app| {
            if std::mem::replace(&mut frames, app.frames()) != frames {
                since = Instant::now();
            }
            (since.elapsed() > Duration::from_secs(1)).then_some(())
        });
    }

    /// The box's position on screen, once drawing has stopped.
    pub fn resting_position(&self) -> [i32; 2] {
        self.wait_until_idle();
        self.wait_for_box("the box", |_| true)
    }

    /// Sends what a window manager sends when the close button is clicked.
    pub fn close(&self) {
        let atom = |name: &str| self.x11.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let event =
            ClientMessageEvent::new(32, self.window, atom("WM_PROTOCOLS"), [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
        self.x11.send_event(false, self.window, EventMask::NO_EVENT, event).unwrap();
        self.x11.flush().unwrap();
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn wait_for_end(&mut self) -> ExitStatus {
        let start = Instant::now();
        while self.process.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < TIMEOUT, "the editor is still running: {}", self.read("log"));
            std::thread::sleep(Duration::from_millis(40));
        }
        self.process.wait().unwrap()
    }

    pub fn wait_for_exit(&mut self) {
        assert!(self.wait_for_end().success(), "{}", self.read("log"));
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.release();
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// Whether two screen positions are equal, allowing for the pixels that a gizmo hides.
pub fn near(a: [i32; 2], b: [i32; 2]) -> bool {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs()) < 8
}

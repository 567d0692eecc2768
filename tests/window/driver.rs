//! Starts `topple edit`, and works it from outside.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::picture::Picture;

/// Pure colours, which the tests can find among the pixels.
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

/// Only how long a failure takes: software rendering on a busy machine is slow.
const PATIENCE: Duration = Duration::from_secs(60);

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

    /// `prepare` gets the command, whose working folder holds `level.toml`.
    pub fn start(file: &str, prepare: impl FnOnce(&mut Command)) -> Self {
        let x11 = DISPLAY.lock().unwrap_or_else(PoisonError::into_inner);

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("level.toml"), LEVEL).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_topple"));
        command.args(["edit", file]).current_dir(&folder).stderr(File::create(folder.path().join("log")).unwrap());
        command.env_remove("WAYLAND_DISPLAY").env("WINIT_X11_SCALE_FACTOR", "1").env("TOPPLE_LOG_FRAMES", "1");
        prepare(&mut command);
        let mut app = Self { process: command.spawn().unwrap(), command, window: 0, x11, folder };
        app.take_window();
        app
    }

    /// The same command in the same folder, once the last has ended.
    pub fn start_again(&mut self) {
        self.process = self.command.stderr(File::create(self.path("log")).unwrap()).spawn().unwrap();
        self.take_window();
    }

    fn take_window(&mut self) {
        let id = self.process.id().to_string();
        let search = ["search", "--all", "--onlyvisible", "--pid", &id, "--name", "^Topple"];
        self.window = self.wait("the window", |app| app.xdotool(&search).parse().ok());
        self.wait("the first frame", |app| (app.frames() > 0).then_some(()));
        self.resize(900, 600);
        // With no window manager, nothing else gives it the keyboard.
        self.window_command("windowfocus", &[]);
    }

    /// On the editor's display.
    fn xdotool(&self, arguments: &[&str]) -> String {
        let display = self.command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let output = Command::new("xdotool").args(arguments).envs(display).output().expect("xdotool is installed");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// Until `probe` gives something.
    pub fn wait<T>(&self, what: &str, mut probe: impl FnMut(&Self) -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if let Some(found) = probe(self) {
                return found;
            }
            std::thread::sleep(Duration::from_millis(40));
        }
        let log = self.read("log");
        let warnings: Vec<_> = log.lines().filter(|line| !line.starts_with("frame")).collect();
        panic!("waited in vain for {what}; the title is {:?} and stderr has {warnings:#?}", self.title());
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_default()
    }

    /// How many frames it has drawn.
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
        let (window, [x0, y0], [x1, y1]) =
            (self.window.to_string(), from.map(|it| it.to_string()), to.map(|it| it.to_string()));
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

    /// With the left button; a click if the two are equal.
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

    /// Until the box is on screen at a place that `fits`.
    pub fn wait_for_box(&self, what: &str, fits: impl Fn([i32; 2]) -> bool) -> [i32; 2] {
        self.wait(what, |app| app.picture().find_box().filter(|&place| fits(place)))
    }

    /// Until a second has gone by with no frame drawn.
    pub fn settle(&self) {
        let (mut frames, mut since) = (self.frames(), Instant::now());
        self.wait("drawing to stop", |app| {
            if std::mem::replace(&mut frames, app.frames()) != frames {
                since = Instant::now();
            }
            (since.elapsed() > Duration::from_secs(1)).then_some(())
        });
    }

    /// Where the box is once drawing has stopped.
    pub fn rest(&self) -> [i32; 2] {
        self.settle();
        self.wait_for_box("the box", |_| true)
    }

    /// What a window manager sends for the close button.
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
            assert!(start.elapsed() < PATIENCE, "it goes on: {}", self.read("log"));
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

/// Whether two places on screen are the same, give or take a gizmo that hides some pixels.
pub fn near(a: [i32; 2], b: [i32; 2]) -> bool {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs()) < 8
}

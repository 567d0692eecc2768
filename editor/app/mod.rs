//! The window and its loop. It sleeps until input, a changed file or the running simulation needs a frame.

mod canvas;
mod exits;
mod input;
mod watcher;

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use self::canvas::Canvas;
use self::watcher::Watcher;
use crate::Error;
use crate::panels::{ViewFile, Workbench};
use crate::rescue::Rescuer;

/// How long to wait after a file changes before reading it, so that a program that writes in several parts can finish.
const RELOAD_DELAY: Duration = Duration::from_millis(120);
/// Keeps the loop from spinning on systems where presenting does not wait for vsync.
const MIN_FRAME_TIME: Duration = Duration::from_millis(4);
/// How often a hidden window advances its run, and how often a missing surface is requested again.
const HIDDEN_FRAME_TIME: Duration = Duration::from_millis(50);

/// A window counts as hidden if a redraw has not come this long after it was requested. Wayland does not say that a
/// window is minimized: it only stops asking for frames.
const REDRAW_TIMEOUT: Duration = Duration::from_millis(100);
/// The window's size on a screen that has room for it.
const WINDOW_SIZE: LogicalSize<f64> = LogicalSize::new(1360.0, 840.0);
/// How much of a screen a new window leaves free, for its frame, its title bar and a task bar.
const SCREEN_MARGIN: LogicalSize<f64> = LogicalSize::new(40.0, 100.0);
/// Whether windows come from an X11 or Wayland server.
const NEEDS_DISPLAY: bool = cfg!(all(unix, not(target_vendor = "apple")));

/// Whether a window could be opened: false on Linux and the BSDs with neither X11 nor Wayland in the environment.
pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !NEEDS_DISPLAY || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
}

/// Shows `workbench` until the user closes it.
pub(crate) fn run(mut workbench: Workbench) -> Result<(), Error> {
    if !has_display() {
        return Err(Error::NoDisplay);
    }
    let mut builder = EventLoop::<FileChanged>::with_user_event();
    // The default menu's Quit would end the program without asking about unsaved work.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    let event_loop = builder.build().map_err(|error| match error {
        winit::error::EventLoopError::Os(_) if NEEDS_DISPLAY => Error::NoDisplay,
        other => Error::graphics(other),
    })?;
    let proxy = event_loop.create_proxy();
    let watcher = Watcher::new(move || _ = proxy.send_event(FileChanged));
    workbench.recall_view(ViewFile::of_user());
    let rescuer = Rescuer::spawn();
    workbench.session.attach_rescuer(rescuer.clone());
    for file in &workbench.session.backup.left_behind {
        tracing::warn!("an editor that closed unexpectedly left unsaved work in {}", file.display());
    }
    let mut app = App {
        workbench,
        watcher,
        open_window: None,
        hidden: false,
        frame_at: None,
        redraw_overdue_at: None,
        reload_at: None,
        failure: None,
    };
    // The guard is dropped before the window, because destroying the window may crash if the display is gone.
    let _guard = exits::guard(&rescuer);
    event_loop.run_app(&mut app).map_err(Error::graphics)?;
    app.workbench.remember_view();
    app.failure.take().map_or(Ok(()), Err)
}

/// A size that fits the primary screen. Wayland has none, so there it fits every screen.
fn initial_size(event_loop: &ActiveEventLoop) -> LogicalSize<f64> {
    let screens =
        event_loop.primary_monitor().map_or_else(|| event_loop.available_monitors().collect(), |only| vec![only]);
    let mut size = WINDOW_SIZE;
    let rooms = screens.iter().map(|screen| screen.size().to_logical::<f64>(screen.scale_factor()));
    // A screen that is not in use may have no size.
    for room in rooms.filter(|room| room.width > SCREEN_MARGIN.width && room.height > SCREEN_MARGIN.height) {
        size.width = size.width.min(room.width - SCREEN_MARGIN.width);
        size.height = size.height.min(room.height - SCREEN_MARGIN.height);
    }
    size
}

struct FileChanged;

struct OpenWindow {
    canvas: Canvas,
    egui: egui_winit::State,
    window: Arc<Window>,
    title: String,
}

impl OpenWindow {
    fn new(event_loop: &ActiveEventLoop, window: Arc<Window>) -> Result<Self, Error> {
        let canvas = Canvas::new(event_loop, window.clone())?;
        let scale = window.scale_factor() as f32;
        let max_texture_side = canvas.gpu.max_texture_size() as usize;
        let context = crate::panels::context();
        let mut egui =
            egui_winit::State::new(context, egui::ViewportId::ROOT, &window, Some(scale), None, Some(max_texture_side));
        egui.egui_input_mut().focused = window.has_focus();
        Ok(Self { canvas, egui, title: window.title(), window })
    }
}

struct App {
    workbench: Workbench,
    watcher: Watcher,
    open_window: Option<OpenWindow>,
    hidden: bool,
    frame_at: Option<Instant>,
    /// When to stop waiting for the redraw that has been requested.
    redraw_overdue_at: Option<Instant>,
    reload_at: Option<Instant>,
    failure: Option<Error>,
}

impl App {
    fn show(&mut self, event_loop: &ActiveEventLoop, window: Result<Arc<Window>, Error>) {
        match window.and_then(|window| OpenWindow::new(event_loop, window)) {
            Ok(open_window) => self.open_window.insert(open_window).window.request_redraw(),
            Err(error) => {
                self.failure = Some(error);
                event_loop.exit();
            }
        }
    }

    fn request_redraw(&mut self) {
        if let Some(open_window) = &self.open_window {
            open_window.window.request_redraw();
            self.redraw_overdue_at.get_or_insert_with(|| Instant::now() + REDRAW_TIMEOUT);
        }
    }

    /// Runs the editor for one frame. It draws only if it `may_draw` and the window can be seen.
    fn frame(&mut self, event_loop: &ActiveEventLoop, may_draw: bool) {
        self.redraw_overdue_at = None;
        if let Some(OpenWindow { window, canvas, egui, .. }) =
            self.open_window.take_if(|open_window| open_window.canvas.gpu.is_lost())
        {
            // A window can only have one surface at a time, so drop the old one first.
            drop((canvas, egui));
            self.show(event_loop, Ok(window));
        }
        let Some(OpenWindow { canvas, egui, window, title }) = &mut self.open_window else { return };
        let size = window.inner_size();
        let is_hidden =
            !may_draw || self.hidden || size.width == 0 || size.height == 0 || window.is_minimized() == Some(true);
        let target = if is_hidden { None } else { canvas.acquire() };

        let start = Instant::now();
        let mut output = egui::FullOutput::default();
        for input in input::split_into_passes(egui.take_egui_input(window)) {
            output.append(egui.egui_ctx().run_ui(input, |ui| self.workbench.show(ui, canvas.picture)));
        }
        let mut delay =
            output.viewport_output.get(&egui::ViewportId::ROOT).map_or(Duration::MAX, |root| root.repaint_delay);
        let mut viewport_commands = output.viewport_output.values().flat_map(|viewport| &viewport.commands);
        if viewport_commands.any(|command| matches!(command, egui::ViewportCommand::RequestPaste)) {
            let pasted = egui.clipboard_text().map(egui::Event::Paste);
            egui.egui_input_mut().events.extend(pasted);
        }
        egui.handle_platform_output(window, output.platform_output);
        canvas.update_textures(&mut output.textures_delta);
        match target {
            Some(target) => {
                let shapes = egui.egui_ctx().tessellate(output.shapes, output.pixels_per_point);
                let (list, view) = self.workbench.picture(output.pixels_per_point);
                let commands = canvas.record(&target, list, &view, &shapes);
                let took = start.elapsed();
                canvas.present(target, commands);
                self.workbench.record_frame_time(took);
            }
            None if is_hidden => delay = delay.max(HIDDEN_FRAME_TIME),
            None => delay = HIDDEN_FRAME_TIME,
        }
        canvas.free_textures(&mut output.textures_delta);
        self.frame_at = if delay < Duration::MAX { start.checked_add(delay.max(MIN_FRAME_TIME)) } else { None };

        // Set the title after presenting, so that a test that waits for a title sees the matching frame.
        let new_title = self.workbench.session.title();
        if new_title != *title {
            window.set_title(&new_title);
            *title = new_title;
        }
        self.watcher.watch(self.workbench.session.files.paths());
        if self.workbench.has_quit() {
            event_loop.exit();
        }
    }
}

impl ApplicationHandler<FileChanged> for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.open_window.is_some() {
            return;
        }
        let size = initial_size(event_loop);
        let attributes = Window::default_attributes().with_title(self.workbench.session.title()).with_inner_size(size);
        self.show(event_loop, event_loop.create_window(attributes).map(Arc::new).map_err(Error::graphics));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => return self.frame(event_loop, true),
            WindowEvent::Destroyed => {
                self.open_window = None;
                event_loop.exit();
            }
            WindowEvent::CloseRequested => self.workbench.ask_to_quit(),
            WindowEvent::Occluded(hidden) => self.hidden = hidden,
            _ => {}
        }
        if let Some(OpenWindow { egui, window, .. }) = &mut self.open_window
            && egui.on_window_event(window, &event).repaint
        {
            self.request_redraw();
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, _: FileChanged) {
        // Later events do not postpone the reload, or a busy log file in the same folder would delay it for ever.
        self.reload_at.get_or_insert_with(|| Instant::now() + RELOAD_DELAY);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        let reloaded = self.reload_at.take_if(|at| *at <= now).is_some_and(|_| {
            self.watcher.renew();
            self.workbench.session.reload_changed()
        });
        if self.redraw_overdue_at.take_if(|at| *at <= now).is_some() {
            self.frame(event_loop, false);
        }
        if self.frame_at.take_if(|at| *at <= now).is_some() || reloaded {
            self.request_redraw();
        }
        let wake = [self.frame_at, self.redraw_overdue_at, self.reload_at].into_iter().flatten().min();
        event_loop.set_control_flow(wake.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}

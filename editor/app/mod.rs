//! The window and its loop. It sleeps until input, a changed file or the running simulation needs a frame.

mod canvas;
mod exits;
mod input;
mod watcher;

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use self::canvas::Canvas;
use self::watcher::Watcher;
use crate::Error;
use crate::panels::Workbench;
use crate::rescue::Rescuer;

/// A program that writes a file in several goes has this long to finish before the file is read.
const SETTLE: Duration = Duration::from_millis(120);
/// Keeps the loop from spinning where presenting does not wait for the display.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);
/// How often a hidden window's run goes on, and a missing surface is asked for again.
const UNSEEN_FRAME: Duration = Duration::from_millis(50);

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
    // That menu's Quit would end the program with no question.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    let event_loop = builder.build().map_err(|error| match error {
        winit::error::EventLoopError::Os(_) if NEEDS_DISPLAY => Error::NoDisplay,
        other => Error::graphics(other),
    })?;
    let proxy = event_loop.create_proxy();
    let watcher = Watcher::new(move || _ = proxy.send_event(FileChanged));
    let rescuer = Rescuer::spawn();
    workbench.session.protect(rescuer.clone());
    for file in &workbench.session.files.rescued {
        tracing::warn!("an editor that closed unexpectedly left unsaved work in {}", file.display());
    }
    let mut app =
        App { workbench, watcher, shown: None, hidden: false, frame_at: None, reload_at: None, failure: None };
    // Dropped before the window, whose end may be a crash if the display is gone.
    let _guard = exits::guard(&rescuer);
    event_loop.run_app(&mut app).map_err(Error::graphics).and(app.failure.take().map_or(Ok(()), Err))
}

struct FileChanged;

struct Shown {
    canvas: Canvas,
    egui: egui_winit::State,
    window: Arc<Window>,
    title: String,
}

impl Shown {
    fn new(event_loop: &ActiveEventLoop, window: Arc<Window>) -> Result<Self, Error> {
        let canvas = Canvas::new(event_loop, window.clone())?;
        let (scale, largest) = (window.scale_factor() as f32, canvas.gpu.largest_texture() as usize);
        let context = crate::panels::context();
        let mut egui =
            egui_winit::State::new(context, egui::ViewportId::ROOT, &window, Some(scale), None, Some(largest));
        egui.egui_input_mut().focused = window.has_focus();
        Ok(Self { canvas, egui, title: window.title(), window })
    }
}

struct App {
    workbench: Workbench,
    watcher: Watcher,
    shown: Option<Shown>,
    hidden: bool,
    frame_at: Option<Instant>,
    reload_at: Option<Instant>,
    failure: Option<Error>,
}

impl App {
    fn show(&mut self, event_loop: &ActiveEventLoop, window: Result<Arc<Window>, Error>) {
        match window.and_then(|window| Shown::new(event_loop, window)) {
            Ok(shown) => self.shown.insert(shown).window.request_redraw(),
            Err(error) => {
                self.failure = Some(error);
                event_loop.exit();
            }
        }
    }

    fn frame(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(Shown { window, canvas, egui, .. }) = self.shown.take_if(|shown| shown.canvas.gpu.is_lost()) {
            // A window can have one surface at a time.
            drop((canvas, egui));
            self.show(event_loop, Ok(window));
        }
        let Some(Shown { canvas, egui, window, title }) = &mut self.shown else { return };
        let size = window.inner_size();
        let unseen = self.hidden || size.width == 0 || size.height == 0 || window.is_minimized() == Some(true);
        let target = if unseen { None } else { canvas.acquire() };

        let start = Instant::now();
        let mut output = egui::FullOutput::default();
        for input in input::in_order(egui.take_egui_input(window)) {
            output.append(egui.egui_ctx().run_ui(input, |ui| self.workbench.show(ui, canvas.picture)));
        }
        let mut delay =
            output.viewport_output.get(&egui::ViewportId::ROOT).map_or(Duration::MAX, |root| root.repaint_delay);
        let mut asked = output.viewport_output.values().flat_map(|viewport| &viewport.commands);
        if asked.any(|command| matches!(command, egui::ViewportCommand::RequestPaste)) {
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
                self.workbench.frame_took(took);
            }
            None if unseen => delay = delay.max(UNSEEN_FRAME),
            None => delay = UNSEEN_FRAME,
        }
        canvas.free_textures(&mut output.textures_delta);
        self.frame_at = start.checked_add(delay.max(SHORTEST_FRAME)).filter(|_| delay < Duration::MAX);

        // After presenting, so that whoever waits for a title finds the picture that goes with it.
        let wanted = self.workbench.session.title();
        if wanted != *title {
            window.set_title(&wanted);
            *title = wanted;
        }
        self.watcher.watch(self.workbench.session.watched_files());
        if self.workbench.has_quit() {
            event_loop.exit();
        }
    }
}

impl ApplicationHandler<FileChanged> for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.shown.is_some() {
            return;
        }
        let mut size = winit::dpi::LogicalSize::new(1360.0, 840.0);
        if let Some(monitor) = event_loop.primary_monitor().filter(|monitor| monitor.size().width > 0) {
            let room = monitor.size().to_logical::<f64>(monitor.scale_factor());
            size = winit::dpi::LogicalSize::new(room.width.min(size.width), room.height.min(size.height));
        }
        let attributes = Window::default_attributes().with_title(self.workbench.session.title()).with_inner_size(size);
        self.show(event_loop, event_loop.create_window(attributes).map(Arc::new).map_err(Error::graphics));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => return self.frame(event_loop),
            WindowEvent::Destroyed => {
                self.shown = None;
                event_loop.exit();
            }
            WindowEvent::CloseRequested => self.workbench.ask_to_quit(),
            WindowEvent::Occluded(hidden) => self.hidden = hidden,
            _ => {}
        }
        if let Some(Shown { egui, window, .. }) = &mut self.shown
            && egui.on_window_event(window, &event).repaint
        {
            window.request_redraw();
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, _: FileChanged) {
        // Not pushed back by later events, or a busy log in the same folder would put the reload off for ever.
        self.reload_at.get_or_insert_with(|| Instant::now() + SETTLE);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        let reloaded = self.reload_at.take_if(|at| *at <= now).is_some_and(|_| {
            self.watcher.renew();
            self.workbench.session.reload_changed()
        });
        if (self.frame_at.take_if(|at| *at <= now).is_some() || reloaded)
            && let Some(shown) = &self.shown
        {
            shown.window.request_redraw();
        }
        let wake = [self.frame_at, self.reload_at].into_iter().flatten().min();
        event_loop.set_control_flow(wake.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}

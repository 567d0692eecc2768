//! The window's surface, and painting the scene and the panels onto it.

use std::sync::Arc;

use wgpu::CurrentSurfaceTexture;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::Error;
use crate::render::{DrawList, Gpu, Renderer, View};

pub(super) struct Canvas {
    window: Arc<Window>,
    instance: wgpu::Instance,
    /// `None` after the surface was lost, until it is created again.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    configured: bool,
    pub gpu: Gpu,
    scene: Renderer,
    panels: egui_wgpu::Renderer,
    /// egui's id for the texture that the scene is rendered to.
    pub picture: egui::TextureId,
    /// The texture that `picture` currently refers to.
    registered: wgpu::TextureView,
}

impl Canvas {
    pub fn new(event_loop: &ActiveEventLoop, window: Arc<Window>) -> Result<Self, Error> {
        let descriptor = Gpu::instance_descriptor().with_display_handle(Box::new(event_loop.owned_display_handle()));
        let instance = wgpu::Instance::new(descriptor);
        // With no graphics driver at all, this is the first call to fail.
        let surface = instance.create_surface(window.clone()).map_err(|_| Error::NoAdapter)?;
        let gpu = Gpu::new(&instance, Some(&surface))?;
        let mut config = surface.get_default_config(&gpu.adapter, 1, 1).ok_or(Error::NoAdapter)?;
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        config.format = egui_wgpu::preferred_framebuffer_format(&formats).map_err(Error::graphics)?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let scene = Renderer::new(&gpu);
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let mut panels = egui_wgpu::Renderer::new(&gpu.device, config.format, options);
        let registered = scene.picture().clone();
        let picture = panels.register_native_texture(&gpu.device, &registered, wgpu::FilterMode::Nearest);
        let surface = Some(surface);
        Ok(Self { window, instance, surface, config, configured: false, gpu, scene, panels, picture, registered })
    }

    pub fn update_textures(&mut self, delta: &mut egui::TexturesDelta) {
        for (id, images) in delta.set.drain() {
            for image in images {
                self.panels.update_texture(&self.gpu.device, &self.gpu.queue, id, &image);
            }
        }
    }

    pub fn free_textures(&mut self, delta: &mut egui::TexturesDelta) {
        for id in delta.free.drain() {
            self.panels.free_texture(&id);
        }
    }

    /// The texture to draw this frame into. `None` if none is available now, and the caller should retry shortly.
    pub fn acquire(&mut self) -> Option<wgpu::SurfaceTexture> {
        if self.surface.is_none() {
            self.surface = self.instance.create_surface(self.window.clone()).ok();
            self.configured = false;
        }
        let surface = self.surface.as_ref()?;
        let size = self.window.inner_size();
        let size = [size.width, size.height].map(|side| side.clamp(1, self.gpu.max_texture_size()));
        if !self.configured || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            surface.configure(&self.gpu.device, &self.config);
            self.configured = true;
        }
        match surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) => return Some(texture),
            CurrentSurfaceTexture::Suboptimal(texture) => {
                self.configured = false;
                return Some(texture);
            }
            CurrentSurfaceTexture::Outdated => self.configured = false,
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => self.surface = None,
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
        }
        None
    }

    /// Records a frame's GPU commands, which [`Self::present`] submits.
    pub fn record(
        &mut self,
        target: &wgpu::SurfaceTexture,
        list: &DrawList,
        view: &View,
        shapes: &[egui::ClippedPrimitive],
    ) -> Vec<wgpu::CommandBuffer> {
        let Gpu { device, queue, .. } = &self.gpu;
        let mut encoder = device.create_command_encoder(&Default::default());
        self.scene.draw(&self.gpu, &mut encoder, list, view);
        if *self.scene.picture() != self.registered {
            self.registered = self.scene.picture().clone();
            self.panels.update_egui_texture_from_wgpu_texture(
                device,
                &self.registered,
                wgpu::FilterMode::Nearest,
                self.picture,
            );
        }
        let size_in_pixels = [self.config.width, self.config.height];
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point: view.pixels_per_point };
        let mut commands = self.panels.update_buffers(device, queue, &mut encoder, shapes, &screen);
        let attachment = wgpu::RenderPassColorAttachment {
            view: &target.texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store },
        };
        let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        self.panels.render(&mut encoder.begin_render_pass(&descriptor).forget_lifetime(), shapes, &screen);
        commands.push(encoder.finish());
        commands
    }

    pub fn present(&self, target: wgpu::SurfaceTexture, commands: Vec<wgpu::CommandBuffer>) {
        self.gpu.queue.submit(commands);
        self.window.pre_present_notify();
        self.gpu.queue.present(target);
    }
}

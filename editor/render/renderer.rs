//! The render passes of one image: shadows, the scene, and then the selection's outline.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3};
use wgpu::{BindingResource, BufferUsages, LoadOp, RenderPass, StoreOp, TextureView};

use super::Gpu;
use super::draw_list::DrawList;
use super::pipelines::{DEPTH, MeshPass, Pipelines};
use super::targets::{Targets, bind, texture};
use super::uploads::Uploads;
use crate::Error;
use crate::space::{Bounds, Camera};

const TO_SUN: Vec3 = Vec3::new(-0.42, 0.80, 0.43);

/// The camera and image settings that a [`DrawList`] is rendered with.
pub(crate) struct View {
    pub camera: Camera,
    /// The image's width and height, in pixels.
    pub size: [u32; 2],
    pub pixels_per_point: f32,
    pub grid: bool,
}

/// A rectangle of a view's pixels, measured from the top left. It may extend past the view.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

impl Tile {
    /// The matrix from the clip space of an image of `full_size` pixels to that of this tile.
    fn crop(self, full_size: Vec2) -> Mat4 {
        let [corner, size] = [self.corner, self.size].map(|pixels| UVec2::from(pixels).as_vec2());
        let shift = (full_size - 2.0 * corner - size) / size;
        Mat4::from_translation(Vec3::new(shift.x, -shift.y, 0.0)) * Mat4::from_scale((full_size / size).extend(1.0))
    }
}

/// `Globals` of shaders/common.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Globals {
    view_projection: Mat4,
    inverse_view_projection: Mat4,
    light_projection: Mat4,
    eye: Vec3,
    shadow_texel: f32,
    to_sun: Vec3,
    focus_distance: f32,
    size: [f32; 2],
    pixels_per_point: f32,
    grid_cell: f32,
    forward: Vec3,
    orthographic: f32,
}

/// A range of the instance buffer.
#[derive(Clone, PartialEq)]
struct Span {
    bytes: Range<u64>,
    count: u32,
}

/// One instanced draw call.
#[derive(PartialEq)]
struct DrawCall {
    geometry: u64,
    solid: bool,
    instances: Span,
}

/// Everything that determines an image. If it equals the last plan, nothing is rendered.
#[derive(Default, PartialEq)]
struct FramePlan {
    globals: Vec<u8>,
    instances: Vec<u8>,
    opaque: Vec<DrawCall>,
    translucent: Vec<DrawCall>,
    outlined: Vec<DrawCall>,
    lines: Option<Span>,
    top_lines: Option<Span>,
    grid: bool,
}

impl FramePlan {
    fn store<T: Pod>(&mut self, items: &[T]) -> Option<Span> {
        let start = self.instances.len() as u64;
        self.instances.extend_from_slice(bytemuck::cast_slice(items));
        (!items.is_empty()).then_some(Span { bytes: start..self.instances.len() as u64, count: items.len() as u32 })
    }
}

pub(crate) struct Renderer {
    pipelines: Pipelines,
    targets: Targets,
    globals: wgpu::Buffer,
    globals_group: wgpu::BindGroup,
    shadow_map: TextureView,
    shadow_group: wgpu::BindGroup,
    instances: wgpu::Buffer,
    uploads: Uploads,
    drawn: FramePlan,
}

fn writable(gpu: &Gpu, size: usize, usage: BufferUsages) -> wgpu::Buffer {
    let usage = usage | BufferUsages::COPY_DST;
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: false,
    })
}

/// The shadow map's projection, and the width of one of its texels in metres. It covers the scene, or only the part
/// near the camera's focus if the scene is large.
fn light_projection(camera: &Camera, scene: Bounds, texels: f32) -> (Mat4, f32) {
    let (scene_center, scene_radius) = scene.sphere().unwrap_or((camera.focus, 1.0));
    let shadow_range = camera.distance * 1.6;
    let (center, radius) =
        if scene_radius < shadow_range { (scene_center, scene_radius * 1.15) } else { (camera.focus, shadow_range) };
    // Quantizing the size and the position keeps shadow edges from shimmering while things move.
    let radius = ((radius.max(1e-3).log2() * 4.0).ceil() / 4.0).exp2();
    let texel = 2.0 * radius / texels;
    let view = glam::camera::rh::view::look_to_mat4(Vec3::ZERO, -TO_SUN.normalize(), Vec3::Y);
    let at = (view.transform_point3(center) / texel).round() * texel;
    let depth = (center.distance(scene_center) + scene_radius).clamp(radius, radius * 100.0) * 1.1;
    let projection = glam::camera::rh::proj::directx::orthographic;
    (projection(at.x - radius, at.x + radius, at.y - radius, at.y + radius, -at.z - depth, -at.z + depth) * view, texel)
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Self {
        let pipelines = Pipelines::new(&gpu.device);
        let globals = writable(gpu, size_of::<Globals>(), BufferUsages::UNIFORM);
        let shadow_side = if gpu.is_software() { 1536 } else { 4096 }.min(gpu.max_texture_size());
        let shadow_map = texture(gpu, [shadow_side; 2], DEPTH, 1);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        });
        let shadow_resources = [BindingResource::TextureView(&shadow_map), BindingResource::Sampler(&sampler)];
        Self {
            targets: Targets::new(gpu, &pipelines, [1, 1]),
            globals_group: bind(gpu, &pipelines.globals_layout, &[globals.as_entire_binding()]),
            shadow_group: bind(gpu, &pipelines.shadow_layout, &shadow_resources),
            instances: writable(gpu, 4096, BufferUsages::VERTEX),
            uploads: Uploads::new(&pipelines.image_layout),
            drawn: FramePlan::default(),
            pipelines,
            globals,
            shadow_map,
        }
    }

    /// The last rendered image. It is a new texture after each change of size.
    pub fn picture(&self) -> &TextureView {
        &self.targets.picture
    }

    /// Reads the last rendered image back as RGB bytes.
    pub fn read(&self, gpu: &Gpu) -> Result<Vec<u8>, Error> {
        self.targets.read(gpu)
    }

    /// Records the passes that render `list`. Records nothing if the last image already shows it.
    pub fn draw(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, list: &DrawList, view: &View) {
        let size = view.size.map(|side| side.clamp(1, gpu.max_texture_size()));
        self.draw_tile(gpu, encoder, list, &View { size, ..*view }, Tile { corner: [0, 0], size });
    }

    /// Like [`Self::draw`], but renders only `tile`, which then fills the whole [image](Self::picture).
    pub fn draw_tile(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        list: &DrawList,
        view: &View,
        tile: Tile,
    ) {
        if self.targets.size != tile.size {
            self.targets = Targets::new(gpu, &self.pipelines, tile.size);
        }
        let plan = self.plan(gpu, list, view, tile);
        if plan == self.drawn {
            return;
        }
        if self.instances.size() < plan.instances.len() as u64 {
            self.instances = writable(gpu, plan.instances.len().next_power_of_two(), BufferUsages::VERTEX);
        }
        gpu.queue.write_buffer(&self.instances, 0, &plan.instances);
        gpu.queue.write_buffer(&self.globals, 0, &plan.globals);
        self.record(encoder, &plan);
        self.drawn = plan;
    }

    fn plan(&mut self, gpu: &Gpu, list: &DrawList, view: &View, tile: Tile) -> FramePlan {
        let camera = &view.camera;
        let size = tile.size.map(|side| side as f32);
        let full_size = UVec2::from(view.size).as_vec2();
        let view_projection = tile.crop(full_size) * camera.view_projection(full_size.x / full_size.y);
        let (light_projection, shadow_texel) =
            light_projection(camera, list.bounds, self.shadow_map.texture().width() as f32);
        let globals = Globals {
            view_projection,
            inverse_view_projection: view_projection.as_dmat4().inverse().as_mat4(),
            light_projection,
            eye: camera.eye(),
            shadow_texel,
            to_sun: TO_SUN.normalize(),
            focus_distance: camera.distance,
            size,
            pixels_per_point: view.pixels_per_point,
            grid_cell: 10f32.powf((camera.distance.max(camera.eye().y.abs()) / 25.0).log10().round()),
            forward: camera.forward(),
            orthographic: camera.orthographic.into(),
        };
        let mut plan =
            FramePlan { globals: bytemuck::bytes_of(&globals).to_vec(), grid: view.grid, ..FramePlan::default() };
        plan.instances.reserve(self.drawn.instances.len());
        self.uploads.update(gpu, list);
        for (&geometry, batch) in list.batches.iter().filter(|(_, batch)| !batch.geometry.indices.is_empty()) {
            // An orthographic view cuts open whatever reaches past the eye, such as a floor, and shows its inside.
            let solid = batch.geometry.solid && !camera.orthographic;
            let [opaque, translucent, outlined] = [&batch.opaque, &batch.translucent, &batch.outlined]
                .map(|items| plan.store(items).map(|instances| DrawCall { geometry, solid, instances }));
            plan.opaque.extend(opaque);
            plan.translucent.extend(translucent);
            plan.outlined.extend(outlined);
        }
        plan.lines = plan.store(&list.lines);
        plan.top_lines = plan.store(&list.top_lines);
        plan
    }

    fn record(&self, encoder: &mut wgpu::CommandEncoder, plan: &FramePlan) {
        let pipelines = &self.pipelines;
        let targets = &self.targets;
        let color = |view, resolve_target, load, store| wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target,
            ops: wgpu::Operations { load, store },
        };
        let black = LoadOp::Clear(wgpu::Color::BLACK);

        let mut pass = self.begin(encoder, None, Some((&self.shadow_map, 1.0, StoreOp::Store)));
        self.draw_meshes(&mut pass, &pipelines.shadow, &plan.opaque);
        drop(pass);

        let scene = color(&targets.multisampled, Some(&targets.picture), black, StoreOp::Discard);
        let mut pass = self.begin(encoder, Some(scene), Some((&targets.depth, 0.0, StoreOp::Discard)));
        pass.set_bind_group(1, &self.shadow_group, &[]);
        self.draw_meshes(&mut pass, &pipelines.opaque, &plan.opaque);
        pass.set_pipeline(&pipelines.sky);
        pass.draw(0..3, 0..1);
        if plan.grid {
            pass.set_pipeline(&pipelines.grid);
            pass.draw(0..4, 0..1);
        }
        self.draw_meshes(&mut pass, &pipelines.translucent, &plan.translucent);
        for (pipeline, lines) in [(&pipelines.lines, &plan.lines), (&pipelines.top_lines, &plan.top_lines)] {
            let Some(Span { bytes, count }) = lines.clone() else { continue };
            pass.set_pipeline(pipeline);
            pass.set_vertex_buffer(0, self.instances.slice(bytes));
            pass.draw(0..4, 0..count);
        }
        drop(pass);

        if !plan.outlined.is_empty() {
            let mut pass = self.begin(encoder, Some(color(&targets.mask, None, black, StoreOp::Store)), None);
            self.draw_meshes(&mut pass, &pipelines.mask, &plan.outlined);
            drop(pass);
            let mut pass = self.begin(encoder, Some(color(&targets.picture, None, LoadOp::Load, StoreOp::Store)), None);
            pass.set_pipeline(&pipelines.outline);
            pass.set_bind_group(1, &targets.mask_group, &[]);
            pass.draw(0..3, 0..1);
        }
    }

    /// Begins a pass. `depth` is the depth texture, its clear value, and whether to store it.
    fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        color: Option<wgpu::RenderPassColorAttachment>,
        depth: Option<(&TextureView, f32, StoreOp)>,
    ) -> RenderPass<'e> {
        let colors = [color];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors[..usize::from(colors[0].is_some())],
            depth_stencil_attachment: depth.map(|(view, clear, store)| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(wgpu::Operations { load: LoadOp::Clear(clear), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.globals_group, &[]);
        pass
    }

    fn draw_meshes(&self, pass: &mut RenderPass, pipelines: &MeshPass, calls: &[DrawCall]) {
        for DrawCall { geometry, solid, instances: Span { bytes, count } } in calls {
            let mesh = self.uploads.mesh(*geometry);
            pass.set_vertex_buffer(0, mesh.vertices.slice(..));
            pass.set_vertex_buffer(1, self.instances.slice(bytes.clone()));
            pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            if mesh.submeshes.is_empty() {
                pass.set_pipeline(if *solid { &pipelines.solid } else { &pipelines.two_sided });
                pass.draw_indexed(0..mesh.count, 0, 0..*count);
            }
            for (indices, image) in &mesh.submeshes {
                pass.set_pipeline(&pipelines.textured);
                pass.set_bind_group(2, image, &[]);
                pass.draw_indexed(indices.clone(), 0, 0..*count);
            }
        }
    }
}

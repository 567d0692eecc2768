//! The render pipelines, built once from shaders/.

use wgpu::{BindGroupLayout, CompareFunction, RenderPipeline, TextureFormat, VertexStepMode, vertex_attr_array};

use super::draw_list::{Instance, Line};
use super::geometry::Vertex;

pub(super) const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub(super) const MASK: TextureFormat = TextureFormat::R8Unorm;
pub(super) const SAMPLES: u32 = 4;

/// The pipelines of one pass over the meshes.
pub(super) struct MeshPass {
    /// For meshes that are visible from both sides.
    pub two_sided: RenderPipeline,
    /// For closed meshes, with back faces culled.
    pub solid: RenderPipeline,
    /// For meshes with materials. It takes the texture as bind group 2.
    pub textured: RenderPipeline,
}

pub(super) struct Pipelines {
    pub globals_layout: BindGroupLayout,
    pub shadow_layout: BindGroupLayout,
    pub mask_layout: BindGroupLayout,
    pub image_layout: BindGroupLayout,
    pub shadow: MeshPass,
    pub opaque: MeshPass,
    pub translucent: MeshPass,
    pub mask: MeshPass,
    pub sky: RenderPipeline,
    pub grid: RenderPipeline,
    pub lines: RenderPipeline,
    pub top_lines: RenderPipeline,
    pub outline: RenderPipeline,
}

/// The settings that differ between the pipelines.
#[derive(Clone, Copy)]
struct PipelineDesc<'a> {
    module: &'a wgpu::ShaderModule,
    vertex: &'a str,
    fragment: Option<&'a str>,
    groups: &'a [Option<&'a BindGroupLayout>],
    buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    target: TextureFormat,
    samples: u32,
    /// Whether to alpha-blend. A blending pipeline does not write depth.
    blend: bool,
    depth: Option<CompareFunction>,
    strip: bool,
    cull: bool,
    /// Whether opacity decides how many of a pixel's samples are covered. Unlike blending, that needs no sorting.
    alpha_to_coverage: bool,
    /// How far depth is pushed back, as a multiple of its change from one pixel to the next.
    slope_bias: f32,
}

impl PipelineDesc<'_> {
    fn build(self, device: &wgpu::Device) -> RenderPipeline {
        let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: self.groups, immediate_size: 0 };
        let blend = self.blend.then_some(wgpu::BlendState::ALPHA_BLENDING);
        let write_mask = if self.alpha_to_coverage { wgpu::ColorWrites::COLOR } else { wgpu::ColorWrites::ALL };
        let targets = [Some(wgpu::ColorTargetState { format: self.target, blend, write_mask })];
        // The shadow pass has no colour target.
        let targets = &targets[..usize::from(self.samples > 1 || self.depth.is_none())];
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.vertex),
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module: self.module,
                entry_point: Some(self.vertex),
                buffers: self.buffers,
                compilation_options: Default::default(),
            },
            fragment: self.fragment.map(|entry| wgpu::FragmentState {
                module: self.module,
                entry_point: Some(entry),
                targets,
                compilation_options: Default::default(),
            }),
            primitive: wgpu::PrimitiveState {
                topology: if self.strip {
                    wgpu::PrimitiveTopology::TriangleStrip
                } else {
                    wgpu::PrimitiveTopology::TriangleList
                },
                cull_mode: self.cull.then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: self.depth.map(|compare| wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(!self.blend),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: wgpu::DepthBiasState { slope_scale: self.slope_bias, ..Default::default() },
            }),
            multisample: wgpu::MultisampleState {
                count: self.samples,
                mask: !0,
                alpha_to_coverage_enabled: self.alpha_to_coverage,
            },
            multiview_mask: None,
            cache: None,
        })
    }

    fn build_pass(self, device: &wgpu::Device, image: &BindGroupLayout, vertex: &str, fragment: &str) -> MeshPass {
        let groups = &[self.groups[0], self.groups.get(1).copied().flatten(), Some(image)];
        let alpha_to_coverage = self.samples > 1 && !self.blend;
        MeshPass {
            two_sided: self.build(device),
            solid: Self { cull: true, ..self }.build(device),
            textured: PipelineDesc { vertex, fragment: Some(fragment), groups, alpha_to_coverage, ..self }
                .build(device),
        }
    }
}

fn shader(device: &wgpu::Device, source: &str) -> wgpu::ShaderModule {
    let source = [include_str!("../../shaders/common.wgsl"), source].concat();
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

fn group_layout(device: &wgpu::Device, types: &[wgpu::BindingType]) -> BindGroupLayout {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entry = |(&ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = types.iter().zip(0..).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn buffer<T>(step_mode: VertexStepMode, attributes: &[wgpu::VertexAttribute]) -> Option<wgpu::VertexBufferLayout<'_>> {
    Some(wgpu::VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        use wgpu::BindingType;
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let globals_layout = group_layout(device, &[uniform]);
        let shadow_layout = group_layout(device, &[texture(wgpu::TextureSampleType::Depth), comparison]);
        let mask_layout = group_layout(device, &[texture(wgpu::TextureSampleType::Float { filterable: false })]);
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let image_layout =
            group_layout(device, &[texture(wgpu::TextureSampleType::Float { filterable: true }), sampler]);

        let vertex = vertex_attr_array![0 => Float32x3, 1 => Float32x4, 2 => Float32x3, 8 => Float32x2, 9 => Unorm8x4];
        let instance =
            vertex_attr_array![3 => Float32x3, 4 => Float32x3, 5 => Float32x3, 6 => Float32x4, 7 => Float32x4];
        let line = vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Unorm8x4];
        let globals = &[Some(&globals_layout)];
        let mesh = PipelineDesc {
            module: &shader(device, include_str!("../../shaders/mesh.wgsl")),
            vertex: "vs_main",
            fragment: Some("fs_main"),
            groups: &[Some(&globals_layout), Some(&shadow_layout)],
            buffers: &[
                buffer::<Vertex>(VertexStepMode::Vertex, &vertex),
                buffer::<Instance>(VertexStepMode::Instance, &instance),
            ],
            target: COLOR,
            samples: SAMPLES,
            blend: false,
            depth: Some(CompareFunction::GreaterEqual),
            strip: false,
            cull: false,
            alpha_to_coverage: false,
            slope_bias: 0.0,
        };
        let plain = PipelineDesc { groups: globals, samples: 1, ..mesh };
        let backdrop = PipelineDesc {
            module: &shader(device, include_str!("../../shaders/backdrop.wgsl")),
            groups: globals,
            buffers: &[],
            strip: true,
            ..mesh
        };
        let lines = PipelineDesc {
            module: &shader(device, include_str!("../../shaders/line.wgsl")),
            buffers: &[buffer::<Line>(VertexStepMode::Instance, &line)],
            blend: true,
            ..backdrop
        };
        let outline = PipelineDesc {
            module: &shader(device, include_str!("../../shaders/outline.wgsl")),
            groups: &[Some(&globals_layout), Some(&mask_layout)],
            buffers: &[],
            blend: true,
            depth: None,
            ..plain
        };
        // The shadow's filter reads texels up to two away. The bias keeps a face from shadowing itself in those,
        // whatever the normals of its vertices are.
        let shadow = PipelineDesc {
            vertex: "vs_shadow",
            fragment: None,
            depth: Some(CompareFunction::Less),
            slope_bias: 2.0,
            ..plain
        };
        Self {
            shadow: shadow.build_pass(device, &image_layout, "vs_textured_shadow", "fs_textured_shadow"),
            opaque: mesh.build_pass(device, &image_layout, "vs_main", "fs_textured"),
            translucent: PipelineDesc { blend: true, ..mesh }.build_pass(
                device,
                &image_layout,
                "vs_main",
                "fs_textured",
            ),
            mask: PipelineDesc { fragment: Some("fs_mask"), target: MASK, depth: None, ..plain }.build_pass(
                device,
                &image_layout,
                "vs_main",
                "fs_textured_mask",
            ),
            sky: PipelineDesc { vertex: "vs_sky", fragment: Some("fs_sky"), ..backdrop }.build(device),
            grid: PipelineDesc { vertex: "vs_grid", fragment: Some("fs_grid"), blend: true, ..backdrop }.build(device),
            lines: lines.build(device),
            top_lines: PipelineDesc { depth: Some(CompareFunction::Always), ..lines }.build(device),
            outline: outline.build(device),
            globals_layout,
            shadow_layout,
            mask_layout,
            image_layout,
        }
    }
}

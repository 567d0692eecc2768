//! The meshes and textures on the GPU. Only those of the last draw list are kept.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use topple_scene::{FilterMode, Sampler, WrapMode};
use wgpu::util::DeviceExt;
use wgpu::{AddressMode, BindGroup, BindGroupLayout, BindingResource, BufferUsages};

use super::draw_list::DrawList;
use super::geometry::Geometry;
use super::gpu::Gpu;
use super::image::Image;
use super::targets::bind;

pub(super) struct MeshBuffers {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub count: u32,
    pub submeshes: Vec<(Range<u32>, BindGroup)>,
}

/// An image on the GPU, with a bind group for each sampler that it is drawn with.
struct UploadedImage {
    source: Weak<Image>,
    view: wgpu::TextureView,
    groups: HashMap<Sampler, BindGroup>,
}

pub(super) struct Uploads {
    meshes: HashMap<u64, MeshBuffers>,
    images: HashMap<u64, UploadedImage>,
    /// The texture for a material that has none.
    white: Arc<Image>,
    layout: BindGroupLayout,
    samplers: HashMap<Sampler, wgpu::Sampler>,
}

fn create_sampler(gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
    let address_mode = |wrap| match wrap {
        WrapMode::Repeat => AddressMode::Repeat,
        WrapMode::Mirror => AddressMode::MirrorRepeat,
        WrapMode::Clamp => AddressMode::ClampToEdge,
    };
    let filter = |filter| match filter {
        FilterMode::Nearest => wgpu::FilterMode::Nearest,
        FilterMode::Linear => wgpu::FilterMode::Linear,
    };
    // wgpu allows anisotropic filtering only if every filter is linear.
    let is_linear = sampler.mag_filter == FilterMode::Linear && sampler.min_filter == FilterMode::Linear;
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: address_mode(sampler.wrap_u),
        address_mode_v: address_mode(sampler.wrap_v),
        mag_filter: filter(sampler.mag_filter),
        min_filter: filter(sampler.min_filter),
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if is_linear && !gpu.is_software() { 8 } else { 1 },
        ..Default::default()
    })
}

impl Uploads {
    pub fn new(layout: &BindGroupLayout) -> Self {
        let white = Arc::new(Image::new(0, [1, 1], vec![[255; 4]]));
        Self { meshes: HashMap::new(), images: HashMap::new(), white, layout: layout.clone(), samplers: HashMap::new() }
    }

    pub fn mesh(&self, id: u64) -> &MeshBuffers {
        &self.meshes[&id]
    }

    pub fn update(&mut self, gpu: &Gpu, list: &DrawList) {
        self.meshes.retain(|id, _| list.batches.contains_key(id));
        self.images.retain(|_, image| image.source.strong_count() > 0);
        for geometry in list.batches.values().map(|batch| &batch.geometry) {
            if !geometry.indices.is_empty() && !self.meshes.contains_key(&geometry.id) {
                let mesh = self.upload(gpu, geometry);
                self.meshes.insert(geometry.id, mesh);
            }
        }
    }

    fn upload(&mut self, gpu: &Gpu, geometry: &Geometry) -> MeshBuffers {
        let buffer = |contents, usage| {
            gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
        };
        let submeshes = geometry.submeshes.iter().map(|submesh| {
            let image = submesh.image.as_ref().unwrap_or(&self.white);
            let uploaded = self.images.entry(image.id).or_insert_with(|| UploadedImage {
                source: Arc::downgrade(image),
                view: image.upload(gpu),
                groups: HashMap::new(),
            });
            let sampler = self.samplers.entry(submesh.sampler).or_insert_with(|| create_sampler(gpu, submesh.sampler));
            let resources = [BindingResource::TextureView(&uploaded.view), BindingResource::Sampler(sampler)];
            let group = uploaded.groups.entry(submesh.sampler).or_insert_with(|| bind(gpu, &self.layout, &resources));
            (submesh.indices.clone(), group.clone())
        });
        MeshBuffers {
            vertices: buffer(bytemuck::cast_slice(&geometry.vertices), BufferUsages::VERTEX),
            indices: buffer(bytemuck::cast_slice(&geometry.indices), BufferUsages::INDEX),
            count: geometry.indices.len() as u32,
            submeshes: submeshes.collect(),
        }
    }
}

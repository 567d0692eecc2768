//! The meshes and textures on the GPU. Only those of the last draw list are kept.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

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

pub(super) struct Uploads {
    meshes: HashMap<u64, MeshBuffers>,
    images: HashMap<u64, (Weak<Image>, BindGroup)>,
    /// The texture for a material that has none.
    white: Arc<Image>,
    layout: BindGroupLayout,
    sampler: wgpu::Sampler,
}

impl Uploads {
    pub fn new(gpu: &Gpu, layout: &BindGroupLayout) -> Self {
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: AddressMode::Repeat,
            address_mode_v: AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            anisotropy_clamp: if gpu.is_software() { 1 } else { 8 },
            ..Default::default()
        });
        let white = Arc::new(Image::new(0, [1, 1], vec![[255; 4]]));
        Self { meshes: HashMap::new(), images: HashMap::new(), white, layout: layout.clone(), sampler }
    }

    pub fn mesh(&self, id: u64) -> &MeshBuffers {
        &self.meshes[&id]
    }

    pub fn update(&mut self, gpu: &Gpu, list: &DrawList) {
        self.meshes.retain(|id, _| list.batches.contains_key(id));
        self.images.retain(|_, (image, _)| image.strong_count() > 0);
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
            let (_, group) = self.images.entry(image.id).or_insert_with(|| {
                let view = image.upload(gpu);
                let resources = [BindingResource::TextureView(&view), BindingResource::Sampler(&self.sampler)];
                (Arc::downgrade(image), bind(gpu, &self.layout, &resources))
            });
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

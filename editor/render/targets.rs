//! The render targets, and reading the result back.

use wgpu::{TextureUsages, TextureView};

use super::Gpu;
use super::pipelines::{COLOR, DEPTH, MASK, Pipelines, SAMPLES};
use crate::Error;

pub(super) struct Targets {
    pub size: [u32; 2],
    pub multisampled: TextureView,
    pub depth: TextureView,
    pub picture: TextureView,
    pub mask: TextureView,
    pub mask_group: wgpu::BindGroup,
}

pub(super) fn texture(gpu: &Gpu, [width, height]: [u32; 2], format: wgpu::TextureFormat, samples: u32) -> TextureView {
    let mut usage = TextureUsages::RENDER_ATTACHMENT;
    usage.set(TextureUsages::TEXTURE_BINDING, samples == 1);
    usage.set(TextureUsages::COPY_SRC, samples == 1 && format == COLOR);
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: samples,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    };
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

pub(super) fn bind(gpu: &Gpu, layout: &wgpu::BindGroupLayout, resources: &[wgpu::BindingResource]) -> wgpu::BindGroup {
    let entries: Vec<_> = resources
        .iter()
        .cloned()
        .zip(0..)
        .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

impl Targets {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, size: [u32; 2]) -> Self {
        let mask = texture(gpu, size, MASK, 1);
        Self {
            size,
            multisampled: texture(gpu, size, COLOR, SAMPLES),
            depth: texture(gpu, size, DEPTH, SAMPLES),
            picture: texture(gpu, size, COLOR, 1),
            mask_group: bind(gpu, &pipelines.mask_layout, &[wgpu::BindingResource::TextureView(&mask)]),
            mask,
        }
    }

    /// Waits for the GPU, and returns the image's RGB bytes row by row.
    pub fn read(&self, gpu: &Gpu) -> Result<Vec<u8>, Error> {
        let [width, height] = self.size;
        let row = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(row) * u64::from(height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let texture = self.picture.texture();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: None };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        gpu.queue.submit([encoder.finish()]);
        // If mapping fails, `get_mapped_range` returns the error.
        buffer.map_async(wgpu::MapMode::Read, .., |_| {});
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(Error::graphics)?;
        let bytes = buffer.get_mapped_range(..).map_err(Error::graphics)?;
        let pixels = bytes.chunks(row as usize).flat_map(|line| line[..width as usize * 4].chunks(4));
        Ok(pixels.flat_map(|pixel| &pixel[..3]).copied().collect())
    }
}

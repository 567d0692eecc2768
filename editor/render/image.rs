//! A texture's pixels with their mipmaps.

use glam::Vec4;
use wgpu::util::DeviceExt;

use super::Gpu;

/// The largest texture side in pixels. Every adapter supports it, and it keeps a level's many textures within memory.
const MAX_SIDE: usize = 2048;

pub(crate) struct Image {
    pub id: u64,
    size: [usize; 2],
    levels: u32,
    /// All mip levels, from the largest to the smallest, in sRGB with opacity.
    pixels: Vec<[u8; 4]>,
}

/// Builds the next mip level. It averages in linear light, approximating sRGB by a square, and weights by opacity so
/// that transparent pixels leave no dark fringe.
fn halve([width, height]: [usize; 2], pixels: &[[u8; 4]]) -> ([usize; 2], Vec<[u8; 4]>) {
    let size = [width, height].map(|side| (side / 2).max(1));
    let weighted = |x: usize, y: usize| {
        let pixel = Vec4::from(pixels[y.min(height - 1) * width + x.min(width - 1)].map(f32::from));
        (pixel * pixel).with_w(1.0) * (pixel.w + 0.1)
    };
    let mean = |index: usize| {
        let x = index % size[0] * 2;
        let y = index / size[0] * 2;
        let sum = weighted(x, y) + weighted(x + 1, y) + weighted(x, y + 1) + weighted(x + 1, y + 1);
        (sum / sum.w).map(f32::sqrt).with_w(sum.w / 4.0).to_array().map(|channel| (channel + 0.5) as u8)
    };
    (size, (0..size[0] * size[1]).map(mean).collect())
}

impl Image {
    pub fn new(id: u64, mut size: [usize; 2], mut level: Vec<[u8; 4]>) -> Self {
        while size[0].max(size[1]) > MAX_SIDE {
            (size, level) = halve(size, &level);
        }
        let mut image = Self { id, size, levels: 1, pixels: level.clone() };
        while size != [1, 1] {
            (size, level) = halve(size, &level);
            image.pixels.extend(&level);
            image.levels += 1;
        }
        image
    }

    pub(super) fn upload(&self, gpu: &Gpu) -> wgpu::TextureView {
        let [width, height] = self.size.map(|side| side as u32);
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: self.levels,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8UnormSrgb,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let order = Default::default();
        let bytes = self.pixels.as_flattened();
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, order, bytes).create_view(&Default::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mipmap_keeps_the_light_and_takes_no_colour_from_holes() {
        let last = |pixels: [[u8; 4]; 2]| Image::new(0, [2, 1], pixels.into()).pixels[2];
        // Half the light of white is 188 in sRGB, not 128.
        assert!(last([[255; 4], [0, 0, 0, 255]])[0].abs_diff(188) < 10);
        assert_eq!(last([[200, 100, 0, 254], [0; 4]]), [200, 100, 0, 127]);
    }
}

//! A picture of a world, with no window.

use std::path::Path;

use hecs::World;

use super::Looks;
use super::overlays::draw_tethers;
use crate::edit::write_atomically;
use crate::render::{DrawList, Gpu, Renderer, View};
use crate::{Camera, Error};

/// Larger pictures need gigabytes for their anti-aliasing.
const LARGEST_SIDE: u32 = 8192;

/// Draws `world` from `camera`, or as the editor first shows it, and writes a PNG of `size` pixels. It needs a
/// graphics adapter, which may be a software one, and no display.
///
/// ```no_run
/// let mut world = topple::hecs::World::new();
/// topple::scene::Scene::load("level.toml")?.spawn(&mut world);
/// topple::render_png(&world, "level.png", [1280, 720], None)?;
/// # Ok::<(), topple::Error>(())
/// ```
pub fn render_png(world: &World, path: impl AsRef<Path>, size: [u32; 2], camera: Option<Camera>) -> Result<(), Error> {
    let path = path.as_ref();
    if camera.is_some_and(|camera| !camera.is_usable()) {
        return Err(Error::file(path, "the camera must be finite, at a distance above zero"));
    }
    let gpu = Gpu::new(&wgpu::Instance::new(Gpu::instance_descriptor()), None)?;
    let ([width, height], largest) = (size, gpu.largest_texture().min(LARGEST_SIDE));
    if size.iter().any(|side| !(1..=largest).contains(side)) {
        return Err(Error::file(
            path,
            format!("each side must be from 1 to {largest} pixels, not {width} by {height}"),
        ));
    }
    let (mut looks, mut list) = (Looks::default(), DrawList::default());
    looks.draw(&mut list, world, |_| None, |_| false);
    draw_tethers(&mut list, world, |_| None);
    let camera = camera.unwrap_or_else(|| {
        let mut whole = Camera::default();
        whole.fill(looks.worth_seeing(world), width as f32 / height as f32);
        whole
    });
    let view = View { camera, size, pixels_per_point: (height as f32 / 900.0).max(1.0), grid: true };
    let (mut renderer, mut encoder) = (Renderer::new(&gpu), gpu.device.create_command_encoder(&Default::default()));
    renderer.draw(&gpu, &mut encoder, &list, &view);
    gpu.queue.submit([encoder.finish()]);
    let pixels = renderer.read(&gpu)?;

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels).and_then(|()| writer.finish()));
    written.map_err(|error| Error::file(path, error))?;
    write_atomically(path, &bytes)
}

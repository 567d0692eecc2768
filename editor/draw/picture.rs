//! Rendering a world to a PNG file, with no window.

use std::io::Write;
use std::path::Path;

use hecs::World;
use topple_physics::disk;

use super::drawables::Drawables;
use super::overlays::draw_tethers;
use crate::error::Error;
use crate::output;
use crate::render::{DrawList, Gpu, Renderer, Tile, View};
use crate::space::Camera;

const MAX_SIDE: u32 = 8192;
/// Anti-aliasing needs about 40 bytes per pixel, so a larger image is rendered in tiles of at most this size.
const MAX_TILE_SIZE: [u32; 2] = [1920, 1080];

/// Renders `world` to a PNG file of `size` pixels. With no `camera`, it frames the level as the editor does on opening.
/// It needs a graphics adapter, which may be a software one, but no display.
///
/// Each side is from 1 to 8192 pixels. It is an error if `path` holds a file that is not a PNG.
///
/// ```no_run
/// let mut world = topple::hecs::World::new();
/// topple::scene::Scene::load("level.toml")?.spawn(&mut world);
/// topple::render_png(&world, "level.png", [1280, 720], None)?;
/// # Ok::<(), topple::Error>(())
/// ```
pub fn render_png(world: &World, path: impl AsRef<Path>, size: [u32; 2], camera: Option<Camera>) -> Result<(), Error> {
    let path = path.as_ref();
    let [width, height] = size;
    if camera.is_some_and(|camera| !camera.is_usable()) {
        return Err(Error::file(path, "the camera must be finite, at a distance above zero"));
    }
    if size.iter().any(|side| !(1..=MAX_SIDE).contains(side)) {
        let message = format!("each side must be from 1 to {MAX_SIDE} pixels, not {width} by {height}");
        return Err(Error::file(path, message));
    }
    output::check(path, disk::Kind::PNG, [])?;
    let gpu = Gpu::new(&wgpu::Instance::new(Gpu::instance_descriptor()), None)?;
    let mut drawables = Drawables::default();
    let mut list = DrawList::default();
    drawables.draw(&mut list, world, |_| None, |_| false);
    draw_tethers(&mut list, world, |_| None);
    let camera = camera.unwrap_or_else(|| {
        let mut framing = Camera::default();
        framing.fill(drawables.framing_bounds(world), width as f32 / height as f32);
        framing
    });
    let view = View { camera, size, pixels_per_point: (height as f32 / 900.0).max(1.0), grid: true };

    // Tiles of equal size share their textures. Even sides keep the 2×2 pixel quads, in which shaders take derivatives,
    // aligned.
    let tile = [0, 1].map(|axis| size[axis].div_ceil(size[axis].div_ceil(MAX_TILE_SIZE[axis])).next_multiple_of(2));
    let mut renderer = gpu.checked(|| Ok(Renderer::new(&gpu)))?;
    let mut bytes = Vec::new();
    let failed = |error| Error::file(path, error);
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().map_err(failed)?;
    let mut rows = writer.stream_writer().map_err(failed)?;
    for top in (0..height).step_by(tile[1] as usize) {
        let band = gpu.checked(|| draw_band(&gpu, &mut renderer, &list, &view, tile, top))?;
        rows.write_all(&band).map_err(|error| Error::file(path, error))?;
    }
    rows.finish().and_then(|()| writer.finish()).map_err(failed)?;
    disk::replace(path, disk::Kind::PNG, &bytes).map(drop).map_err(|error| Error::file(path, error))
}

/// Renders the row of tiles that starts `top` pixels down, and returns its RGB bytes.
fn draw_band(
    gpu: &Gpu,
    renderer: &mut Renderer,
    list: &DrawList,
    view: &View,
    size: [u32; 2],
    top: u32,
) -> Result<Vec<u8>, Error> {
    let [width, height] = view.size;
    let bytes = |pixels: u32| pixels as usize * 3;
    let mut band = vec![0; bytes(width * size[1].min(height - top))];
    for left in (0..width).step_by(size[0] as usize) {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.draw_tile(gpu, &mut encoder, list, view, Tile { corner: [left, top], size });
        gpu.queue.submit([encoder.finish()]);
        let tile = renderer.read(gpu)?;
        let used = bytes(size[0].min(width - left));
        for (row, part) in band.chunks_mut(bytes(width)).zip(tile.chunks(bytes(size[0]))) {
            row[bytes(left)..][..used].copy_from_slice(&part[..used]);
        }
    }
    Ok(band)
}

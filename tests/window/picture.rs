//! Images from a PNG or from the screen, and the tests of `topple render`.

use std::process::Command;

use crate::driver::LEVEL;

pub struct Picture {
    pub width: usize,
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn from_png(bytes: &[u8]) -> Self {
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().expect("a PNG");
        let mut data = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut data).unwrap();
        Self { width: frame.width as usize, pixels: data.as_chunks::<3>().0.to_vec() }
    }

    /// The centre of the level's box, which is the only magenta object.
    pub fn find_box(&self) -> Option<[i32; 2]> {
        let is_magenta = |&[r, g, b]: &[u8; 3]| r > 90 && b > 90 && g < r / 3;
        let found: Vec<_> =
            self.pixels.iter().enumerate().filter(|(_, pixel)| is_magenta(pixel)).map(|(index, _)| index).collect();
        // The inspector has a swatch of the same colour.
        let found: Vec<_> = found.into_iter().filter(|index| index % self.width < self.width * 3 / 4).collect();
        let middle = |part: &dyn Fn(usize) -> usize| {
            let mut values: Vec<_> = found.iter().map(|&index| part(index)).collect();
            values.sort_unstable();
            values.get(values.len() / 2).map(|&value| value as i32)
        };
        Some([middle(&|index| index % self.width)?, middle(&|index| index / self.width)?])
    }
}

fn render(configure: impl FnOnce(&mut Command) -> &mut Command) -> (std::process::Output, Option<Picture>) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("level.toml"), LEVEL).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_topple"));
    command.args(["render", "level.toml", "--steps", "120", "--out", "out.png"]).current_dir(&folder);
    let output = configure(command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY")).output().unwrap();
    (output, std::fs::read(folder.path().join("out.png")).ok().map(|bytes| Picture::from_png(&bytes)))
}

#[test]
#[ignore = "needs a graphics adapter: run tests/run"]
fn render_draws_a_lit_box_and_its_shadow_with_no_display() {
    let (output, picture) = render(|command| command);
    let picture = picture.unwrap_or_else(|| panic!("{output:?}"));
    let [x, y] = picture.find_box().expect("the box is in the picture");
    assert!((x - picture.width as i32 / 2).abs() < picture.width as i32 / 4, "the box is at {x}, {y}");
    let floor = picture.pixels.iter().filter(|[r, g, b]| *g > 60 && *r < g / 3 && *b < g / 3).map(|pixel| pixel[1]);
    let (shaded, lit): (Vec<u8>, Vec<u8>) = floor.partition(|&green| green < 190);
    assert!(lit.len() > shaded.len() && shaded.len() > 2000, "{} lit and {} shaded", lit.len(), shaded.len());
}

#[test]
#[ignore = "needs a graphics adapter: run tests/run"]
fn a_picture_that_is_drawn_in_tiles_is_a_small_one_enlarged() {
    let [small, large] =
        ["701x701", "2103x2103"].map(|size| render(|command| command.args(["--size", size])).1.unwrap());
    // The colours should be equal except at edges. The tile seams are in the middle, and the last tiles overhang by a
    // pixel.
    for (columns, rows) in [(0..701, 0..701), (345..356, 0..701), (0..701, 345..356), (700..701, 0..701)] {
        let positions: Vec<_> = rows.flat_map(|y| columns.clone().map(move |x| (x, y))).collect();
        let differs = |&&(x, y): &&(usize, usize)| {
            let a = small.pixels[y * 701 + x];
            let b = large.pixels[(3 * y + 1) * 2103 + 3 * x + 1];
            (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 12)
        };
        let wrong = positions.iter().filter(differs).count();
        assert!(wrong < positions.len() / 40, "{wrong} of {} pixels differ", positions.len());
    }
}

#[test]
#[ignore = "needs a graphics adapter: run tests/run"]
fn a_texture_shows_between_its_corners_and_a_mask_cuts_holes() {
    let magenta = |middle: [u8; 4], mask: &str| {
        let picture = render(|command| {
            let folder = command.get_current_dir().unwrap();
            // Green at the corners, which is all that sampling at the vertices would see.
            let mut pixels = [[0, 255, 0, 255]; 16];
            for index in [5, 6, 9, 10] {
                pixels[index] = middle;
            }
            let mut encoder = png::Encoder::new(std::fs::File::create(folder.join("a.png")).unwrap(), 4, 4);
            encoder.set_color(png::ColorType::Rgba);
            encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
            let quad = "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 0 0 1\nv 1 0 1\nv 1 0 0\n\
                        vt 0 0\nvt 0 1\nvt 1 1\nvt 1 0\nf 1/1 2/2 3/3 4/4\n";
            let material = format!("newmtl a\nmap_Kd a.png\n{mask}");
            for (file, text) in [("a.obj", quad), ("a.mtl", &material), ("level.toml", "[[entity]]\nmesh = 'a.obj'")] {
                std::fs::write(folder.join(file), text).unwrap();
            }
            command.args(["--size", "160x120"])
        });
        picture.1.unwrap().find_box().is_some()
    };
    assert!(magenta([255, 0, 255, 0], ""));
    let unmasked = [0, 255].map(|opacity| magenta([255, 0, 255, opacity], "map_d a.png"));
    assert_eq!(unmasked, [false, true]);
}

#[test]
fn with_no_adapter_the_message_says_what_to_install() {
    // There is no DirectX on Linux, so this leaves no backend.
    let (output, picture) = render(|command| command.env("WGPU_BACKEND", "dx12"));
    assert_eq!((output.status.code(), picture.is_some()), (Some(2), false));
    assert!(String::from_utf8_lossy(&output.stderr).contains("mesa-vulkan-drivers"), "{output:?}");
}

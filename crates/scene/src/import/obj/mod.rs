//! Wavefront OBJ, through tobj.

mod tidy;

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use super::builder::MeshBuilder;
use super::lines::decode;
use super::material::{AlphaMode, Part};
use super::polygon::triangulate;
use super::texture::ImageSource;
use crate::color::srgb_to_linear;
use crate::{Error, files};

const MTL_BYTES: u64 = 4 << 20;

pub(super) fn parse(bytes: Vec<u8>, folder: &Path, builder: &mut MeshBuilder) -> Result<(), Error> {
    let tidied = tidy::obj(&decode(&bytes))?;
    drop(bytes);
    let library = read_libraries(&tidied.libraries, folder, builder);

    // tobj's own triangulation is a fan, which is wrong for concave faces.
    let options = tobj::LoadOptions { single_index: true, triangulate: false, ignore_points: true, ignore_lines: true };
    let (parts, materials) =
        tobj::load_obj_buf(&mut tidied.text.as_bytes(), &options, |_| tobj::load_mtl_buf(&mut library.as_bytes()))
            .map_err(|error| Error::new(format!("is not valid OBJ: {error}")))?;
    let materials = materials.unwrap_or_default();
    for part in parts {
        add_part(&part.mesh, &materials, builder);
    }
    Ok(())
}

/// Every material library that can be read, as one tidy text.
fn read_libraries(names: &[String], folder: &Path, builder: &mut MeshBuilder) -> String {
    let mut library = String::new();
    for name in names {
        // `mtllib` takes a list, but a single name with spaces is more common.
        let whole = files::resolve(folder, name);
        let listed = || name.split_whitespace().take(16).map(|name| files::resolve(folder, name)).collect();
        let paths: Vec<PathBuf> = if whole.is_file() { vec![whole] } else { listed() };
        for path in paths {
            builder.add_dependency(&path);
            if let Ok(bytes) = files::read(&path, MTL_BYTES.saturating_sub(library.len() as u64)) {
                tidy::mtl(&decode(&bytes), files::folder_of(&path), &mut library);
            }
        }
    }
    library
}

fn add_part(part: &tobj::Mesh, materials: &[tobj::Material], builder: &mut MeshBuilder) {
    let material = part.material_id.and_then(|id| Some((id, materials.get(id)?)));
    let diffuse = material.and_then(|(_, material)| material.diffuse).map_or(Vec3::ONE, Vec3::from);
    let count = part.positions.len() / 3;
    // An attribute that only some corners have comes out short, and then matches no vertex.
    let vector = |values: &[f32], i: usize| (values.len() == 3 * count).then(|| Vec3::from_slice(&values[3 * i..]));

    let first = builder.positions.len() as u32;
    for i in 0..count {
        let color = vector(&part.vertex_color, i).map_or(Vec3::ONE, |color| color.map(srgb_to_linear));
        let normal = vector(&part.normals, i).unwrap_or_default();
        builder.add_vertex(Vec3::from_slice(&part.positions[3 * i..]), normal, diffuse * color);
    }

    let opacity = material.and_then(|(_, material)| material.dissolve).map_or(1.0, |opacity| opacity.min(1.0));
    // Some exporters write `d 0` for what is opaque.
    let mut painted = match opacity > 0.0 && opacity < 1.0 {
        true => Part { opacity, alpha: AlphaMode::Blend, ..Part::DEFAULT },
        false if material.is_some_and(|(_, material)| material.dissolve_texture.is_some()) => {
            Part { alpha: AlphaMode::Mask(0.5), ..Part::DEFAULT }
        }
        false => Part::DEFAULT,
    };
    if let Some((id, material)) = material
        && let Some(image) = material.diffuse_texture.as_ref().map(PathBuf::from)
        && part.texcoords.len() == 2 * count
    {
        builder.add_dependency(&image);
        let places = part.texcoords.as_chunks().0.iter().map(|&[u, v]| Vec2::new(u, 1.0 - v));
        builder.set_uvs(first, places);
        painted.texture = builder.textures.get(id, || Some(ImageSource::File(image)));
    }

    let corners: Vec<u32> = part.indices.iter().map(|index| first + index).collect();
    let mut rest = corners.as_slice();
    // No arities means that every face is a triangle.
    let mut arities = part.face_arities.iter();
    while let Some((face, after)) = rest.split_at_checked(arities.next().map_or(3, |&arity| arity as usize)) {
        triangulate(&builder.positions, face, &mut builder.triangles);
        rest = after;
    }
    builder.end_part(painted);
}

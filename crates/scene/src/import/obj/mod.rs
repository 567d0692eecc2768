//! Imports Wavefront OBJ, with its MTL material libraries.

mod mtl;
mod parser;

use std::collections::HashMap;
use std::path::Path;

use glam::{Vec2, Vec3};

use super::builder::MeshBuilder;
use super::lines::decode;
use super::material::Submesh;
use super::polygon::triangulate;
use super::texture::ImageSource;
use crate::Error;
use crate::color::srgb_to_linear;
use mtl::Materials;
use parser::{Corner, Obj};

/// The most faces in one submesh. It bounds the memory of the table that merges equal corners into one vertex.
const MAX_FACES_PER_SUBMESH: usize = 100_000;

/// Appends every face of the file to `builder`. Each run of faces with one material becomes a submesh.
pub(super) fn parse(bytes: Vec<u8>, folder: &Path, builder: &mut MeshBuilder) -> Result<(), Error> {
    let obj = Obj::parse(&decode(&bytes))?;
    drop(bytes);
    let materials = Materials::read(&obj.libraries, folder, builder);

    let mut changes = obj.material_changes.iter().peekable();
    let mut material = None;
    let mut faces = Vec::new();
    for (index, face) in obj.faces().enumerate() {
        let mut next_material = material;
        while let Some(change) = changes.next_if(|change| change.first_face == index) {
            next_material = materials.find(&change.name);
        }
        if next_material != material || index % MAX_FACES_PER_SUBMESH == 0 {
            add_submesh(&obj, &faces, &materials, material, builder);
            faces.clear();
        }
        material = next_material;
        faces.push(face);
    }
    add_submesh(&obj, &faces, &materials, material, builder);
    Ok(())
}

/// Appends faces that share a material. `material` is an index into `materials`.
fn add_submesh(
    obj: &Obj,
    faces: &[&[Corner]],
    materials: &Materials,
    material: Option<usize>,
    builder: &mut MeshBuilder,
) {
    if faces.is_empty() {
        return;
    }
    let corners = || faces.iter().copied().flatten();
    // An attribute is used only if every corner of the submesh has it.
    let has_normals = corners().all(|corner| corner.normal.is_some());
    let has_uvs = corners().all(|corner| corner.uv.is_some());
    let diffuse = material.map_or(Vec3::ONE, |index| materials.list[index].diffuse);

    // Each distinct corner becomes a vertex, in order of first use.
    let first_vertex = builder.positions.len() as u32;
    let mut vertices: HashMap<Corner, u32> = HashMap::new();
    let mut uvs = Vec::new();
    let mut polygon = Vec::new();
    for &face in faces {
        polygon.clear();
        for &corner in face {
            let vertex = vertices.entry(corner).or_insert_with(|| {
                let normal = if has_normals { obj.normal(corner) } else { Vec3::ZERO };
                let color = obj.color(corner).map_or(Vec3::ONE, |color| color.map(srgb_to_linear));
                uvs.push(obj.uv(corner));
                builder.add_vertex(obj.position(corner), normal, diffuse * color)
            });
            polygon.push(*vertex);
        }
        triangulate(&builder.positions, &polygon, &mut builder.triangles);
    }

    let mut submesh = material.map_or(Submesh::DEFAULT, |index| materials.list[index].untextured_submesh());
    if let Some(index) = material
        && let Some(image) = &materials.list[index].texture
        && has_uvs
    {
        builder.add_dependency(image);
        // OBJ has the origin of a texture at the bottom left, and a model has it at the top left.
        builder.set_uvs(first_vertex, uvs.into_iter().map(|uv| Vec2::new(uv.x, 1.0 - uv.y)));
        submesh.texture = builder.textures.get(index, || Some(ImageSource::File(image.clone())));
    }
    builder.end_submesh(submesh);
}

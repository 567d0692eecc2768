//! Reads the triangles of one primitive, transformed by its node or its skin.

use std::collections::HashMap;

use glam::{DMat3, DMat4, DVec4, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::draco;
use super::material::Material;
use super::morph::MorphedAttribute;
use super::root::item;
use crate::Error;
use crate::import::builder::MeshBuilder;

/// The index of the accessor for one vertex attribute.
fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<usize> {
    primitive.attributes.get(&Valid(semantic)).map(|index| index.value())
}

/// How many triangles the primitive claims to hold. Points and lines count as none.
pub(super) fn triangle_count(buffers: &Buffers, primitive: &Primitive) -> Result<usize, Error> {
    if !matches!(primitive.mode, Valid(Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) {
        return Ok(0);
    }
    if let Some(mesh) = buffers.draco_mesh(primitive)? {
        return Ok(mesh.triangle_count);
    }
    let Some(positions) = attribute(primitive, Semantic::Positions) else { return Ok(0) };
    let corners = primitive.indices.map_or(positions, |indices| indices.value());
    let corners = item(&buffers.root.accessors, corners, "accessor")?.count.0 as usize;
    Ok(if primitive.mode == Valid(Mode::Triangles) { corners / 3 } else { corners.saturating_sub(2) })
}

/// The three positions in the primitive's index list that make up triangle `i`.
fn corners(primitive: &Primitive, i: usize) -> [usize; 3] {
    // Draco decodes to a list of triangles, whatever the mode.
    let mode = if draco::extension(primitive).is_some() { Valid(Mode::Triangles) } else { primitive.mode };
    match mode {
        Valid(Mode::TriangleStrip) => [i, i + 1 + i % 2, i + 2 - i % 2],
        Valid(Mode::TriangleFan) => [0, i + 1, i + 2],
        _ => [3 * i, 3 * i + 1, 3 * i + 2],
    }
}

/// Appends a primitive to `builder` as one submesh.
///
/// `vertex_matrix` gives the transform of a vertex, by its index in the primitive. It is called once for each vertex
/// that is added, in order.
pub(super) fn add(
    buffers: &Buffers,
    primitive: &Primitive,
    morph_weights: &[f32],
    mut vertex_matrix: impl FnMut(usize) -> Result<DMat4, Error>,
    builder: &mut MeshBuilder,
) -> Result<(), Error> {
    let count = triangle_count(buffers, primitive)?;
    if count == 0 {
        return Ok(());
    }
    let morphed = |semantic| MorphedAttribute::new(buffers, primitive, semantic, morph_weights);
    let Some(positions) = morphed(Semantic::Positions)? else { return Ok(()) };
    let indices = Accessor::indices(buffers, primitive)?;
    if !positions.base.has_data() {
        let extension = primitive.extensions.as_ref().and_then(|extensions| extensions.others.keys().next());
        return Err(Error::new(match extension {
            Some(name) => format!("needs {name}, which is not supported; export it without that extension"),
            None => "has a primitive whose positions have no data".into(),
        }));
    }

    let first_vertex = builder.positions.len() as u32;
    let first_triangle = builder.triangles.len();
    let used_vertices = add_triangles(primitive, indices.as_ref(), count, builder);

    let optional = |semantic| Accessor::attribute(buffers, primitive, semantic).ok().flatten();
    let normals = morphed(Semantic::Normals).ok().flatten();
    let mut colors = optional(Semantic::Colors(0));
    // Mostly black vertex colours with no material are data for a game's own shader, and not meant to be seen.
    if primitive.material.is_none() && colors.as_ref().is_some_and(|colors| are_mostly_black(colors, &used_vertices)) {
        colors = None;
    }
    let material = Material::new(buffers, primitive.material.map(|material| material.value()));

    let has_alpha = colors.as_ref().is_some_and(|colors| colors.components == 4);
    let mut is_mirrored = Vec::with_capacity(used_vertices.len());
    for &index in &used_vertices {
        let position = positions.get(index).ok_or_else(|| {
            Error::new(format!("a triangle names vertex {index} of a primitive with {}", positions.base.count))
        })?;
        let matrix = vertex_matrix(index)?;
        is_mirrored.push(matrix.determinant() < 0.0);
        let normal_matrix = DMat3::from_mat4(matrix).inverse().transpose();
        let normal = normals.as_ref().and_then(|normals| normals.get(index));
        let normal = normal.map_or(Vec3::ZERO, |normal| (normal_matrix * normal).normalize_or_zero().as_vec3());
        let color = colors.as_ref().and_then(|colors| colors.get(index)).unwrap_or(DVec4::ONE).as_vec4();
        let position = (matrix * position.extend(1.0)).truncate().as_vec3();
        let vertex = builder.add_vertex(position, normal, material.base_color * color.truncate());
        if has_alpha {
            builder.set_alpha(vertex, color.w);
        }
    }
    // A mirroring transform reverses the winding, so it is reversed again to keep the triangles facing outwards.
    for triangle in &mut builder.triangles[first_triangle..] {
        if is_mirrored[(triangle[0] - first_vertex) as usize] {
            triangle.swap(1, 2);
        }
    }

    let mut submesh = material.submesh;
    if let Some(texture) = material.texture
        && let Some(uvs) = optional(Semantic::TexCoords(texture.set))
    {
        let uv = |index| uvs.get(index).unwrap_or_default().truncate().truncate().as_vec2();
        builder.set_uvs(
            first_vertex,
            used_vertices.into_iter().map(|index| texture.transform.transform_point2(uv(index))),
        );
        submesh.sampler = texture.sampler;
        submesh.texture = texture.load(buffers, builder);
    }
    builder.end_submesh(submesh);
    Ok(())
}

/// Appends the primitive's `count` triangles. Returns the vertices that they use, which the caller must add in order.
///
/// Unused vertices are left out, because many primitives may share one long vertex buffer.
fn add_triangles(
    primitive: &Primitive,
    indices: Option<&Accessor>,
    count: usize,
    builder: &mut MeshBuilder,
) -> Vec<usize> {
    let first_vertex = builder.positions.len() as u32;
    let mut used_vertices = Vec::new();
    let mut new_indices = HashMap::new();
    for i in 0..count {
        let triangle = corners(primitive, i).map(|corner| {
            let index = indices.and_then(|indices| indices.get(corner)).map_or(corner, |index| index.x as usize);
            *new_indices.entry(index).or_insert_with(|| {
                used_vertices.push(index);
                first_vertex + used_vertices.len() as u32 - 1
            })
        });
        builder.triangles.push(triangle);
    }
    used_vertices
}

/// Whether more than half of `vertices` have a black colour.
fn are_mostly_black(colors: &Accessor, vertices: &[usize]) -> bool {
    let is_black = |index: usize| colors.get(index).is_some_and(|color| color.truncate().max_element() < 0.01);
    2 * vertices.iter().filter(|&&index| is_black(index)).count() > vertices.len()
}

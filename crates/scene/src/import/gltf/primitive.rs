//! One primitive's triangles, moved to where its node or its skin puts them.

use std::collections::HashMap;

use glam::{DMat3, DMat4, DVec4, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::material::BaseColor;
use super::root::{Root, item};
use crate::Error;
use crate::import::surface::Surface;

fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<usize> {
    primitive.attributes.get(&Valid(semantic)).map(|index| index.value())
}

/// How many triangles it claims. Points and lines have none.
pub(super) fn triangle_count(root: &Root, primitive: &Primitive) -> Result<usize, Error> {
    let Some(positions) = attribute(primitive, Semantic::Positions) else { return Ok(0) };
    let corners = primitive.indices.map_or(positions, |indices| indices.value());
    let corners = item(&root.accessors, corners, "accessor")?.count.0 as usize;
    Ok(match primitive.mode {
        Valid(Mode::Triangles) => corners / 3,
        Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        _ => 0,
    })
}

/// The places in the index list of triangle `i`'s corners.
fn corners(primitive: &Primitive, i: usize) -> [usize; 3] {
    match primitive.mode {
        Valid(Mode::TriangleStrip) => [i, i + 1 + i % 2, i + 2 - i % 2],
        Valid(Mode::TriangleFan) => [0, i + 1, i + 2],
        _ => [3 * i, 3 * i + 1, 3 * i + 2],
    }
}

/// `matrix_of` gives a vertex's matrix, by its index.
pub(super) fn add(
    buffers: &Buffers,
    primitive: &Primitive,
    matrix_of: impl Fn(usize) -> Result<DMat4, Error>,
    surface: &mut Surface,
) -> Result<(), Error> {
    let count = triangle_count(buffers.root, primitive)?;
    let Some(positions) = attribute(primitive, Semantic::Positions).filter(|_| count > 0) else { return Ok(()) };
    let positions = Accessor::new(buffers, positions)?;
    let indices = primitive.indices.map(|indices| Accessor::new(buffers, indices.value())).transpose()?;
    if !positions.has_data() {
        let extension = primitive.extensions.as_ref().and_then(|extensions| extensions.others.keys().next());
        return Err(Error::new(match extension {
            Some(name) => format!("needs {name}, which is not supported; export it without compression"),
            None => "has a primitive whose positions have no data".into(),
        }));
    }

    let optional = |semantic| Accessor::new(buffers, attribute(primitive, semantic)?).ok();
    let (normals, colors) = (optional(Semantic::Normals), optional(Semantic::Colors(0)));
    let vector = |accessor: &Option<Accessor>, index| accessor.as_ref()?.get(index).map(DVec4::truncate);
    let base = BaseColor::new(buffers, primitive.material.map(|material| material.value()));

    // Only vertices that a triangle uses are kept: primitives may share one long list.
    let (first, first_triangle) = (surface.positions.len() as u32, surface.triangles.len());
    let mut kept = Vec::new();
    let mut known = HashMap::new();
    for i in 0..count {
        let mut triangle = [0; 3];
        for (vertex, corner) in triangle.iter_mut().zip(corners(primitive, i)) {
            let index =
                indices.as_ref().and_then(|indices| indices.get(corner)).map_or(corner, |index| index.x as usize);
            *vertex = *known.entry(index).or_insert_with(|| {
                kept.push(index);
                first + kept.len() as u32 - 1
            });
        }
        surface.triangles.push(triangle);
    }

    // With no material to show them, colours that are mostly black are the weights of some game's own shader.
    let is_black = |&&index: &&usize| vector(&colors, index).is_some_and(|color| color.max_element() < 0.01);
    let are_weights = primitive.material.is_none() && 2 * kept.iter().filter(is_black).count() > kept.len();
    let colors = colors.filter(|_| !are_weights);

    let mut mirrored = Vec::with_capacity(kept.len());
    for &index in &kept {
        let position = positions.get(index).ok_or_else(|| {
            Error::new(format!("a triangle names vertex {index} of a primitive with {}", positions.count))
        })?;
        let matrix = matrix_of(index)?;
        mirrored.push(matrix.determinant() < 0.0);
        let normal_matrix = DMat3::from_mat4(matrix).inverse().transpose();
        let normal = vector(&normals, index).map_or(Vec3::ZERO, |n| (normal_matrix * n).normalize_or_zero().as_vec3());
        let color = vector(&colors, index).map_or(Vec3::ONE, |color| color.as_vec3());
        surface.vertex((matrix * position.with_w(1.0)).truncate().as_vec3(), normal, base.factor * color);
    }
    for triangle in &mut surface.triangles[first_triangle..] {
        if mirrored[(triangle[0] - first) as usize] {
            triangle.swap(1, 2);
        }
    }
    let mut part = base.part;
    if let Some(map) = base.map
        && let Some(uvs) = optional(Semantic::TexCoords(map.set))
    {
        let place = |index| uvs.get(index).unwrap_or_default().truncate().truncate().as_vec2();
        surface.map(first, kept.into_iter().map(|index| map.transform.transform_point2(place(index))));
        part.texture = map.texture(buffers, surface);
    }
    surface.end_part(part);
    Ok(())
}

//! Triangulates a polygonal face.

use glam::{DVec2, DVec3, Vec3};

/// Appends triangles that cover the face and keep its winding.
///
/// The face may be concave. It may also have a hole, joined to its outline by an edge that it traverses both ways.
pub(super) fn triangulate(positions: &[Vec3], face: &[u32], triangles: &mut Vec<[u32; 3]>) {
    let ears =
        if face.len() > 3 { concave_outline(positions, face).and_then(|outline| clip_ears(&outline)) } else { None };
    match ears {
        Some(ears) => triangles.extend(ears.into_iter().map(|ear| ear.map(|corner| face[corner]))),
        None => triangles.extend((2..face.len()).map(|i| [face[0], face[i - 1], face[i]])),
    }
}

/// The face in 2D, wound counter-clockwise. `None` if a triangle fan covers the face, or if it has no area.
fn concave_outline(positions: &[Vec3], face: &[u32]) -> Option<Vec<DVec2>> {
    let corner = |i: usize| positions[face[i] as usize].as_dvec3() - positions[face[0] as usize].as_dvec3();
    let fan_normals = || (2..face.len()).map(|i| corner(i - 1).cross(corner(i)));
    let normal = fan_normals().sum::<DVec3>().try_normalize()?;
    if fan_normals().all(|triangle_normal| triangle_normal.dot(normal) >= 0.0) {
        return None;
    }
    // Dropping an axis, unlike projecting onto the plane, keeps collinear corners exactly collinear.
    let dropped_axis = normal.abs().max_position();
    let flatten =
        |p: DVec3| DVec2::new(p[(dropped_axis + 1) % 3], p[(dropped_axis + 2) % 3] * normal[dropped_axis].signum());
    Some((0..face.len()).map(|i| flatten(corner(i))).collect())
}

/// Triangulates an outline by ear clipping. The triangles are counter-clockwise, and index into the outline.
fn clip_ears(outline: &[DVec2]) -> Option<Vec<[usize; 3]>> {
    let coordinates: Vec<f64> = outline.iter().flat_map(DVec2::to_array).collect();
    let corners = earcutr::earcut(&coordinates, &[], 2).ok().filter(|corners| !corners.is_empty())?;
    let counter_clockwise = |&[a, b, c]: &[usize; 3]| {
        if (outline[b] - outline[a]).perp_dot(outline[c] - outline[a]) < 0.0 { [a, c, b] } else { [a, b, c] }
    };
    Some(corners.as_chunks().0.iter().map(counter_clockwise).collect())
}

//! STL, binary and text.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::Path;

use glam::Vec3;

use super::builder::{MeshBuilder, check_triangle_count};
use super::lines::{decode, lines};
use crate::Error;
use crate::error::quoted;

const HEADER: usize = 80;
const FIRST_TRIANGLE: usize = HEADER + 4;
const TRIANGLE_BYTES: usize = 50;

pub(super) fn parse(bytes: Vec<u8>, _folder: &Path, builder: &mut MeshBuilder) -> Result<(), Error> {
    // STL repeats a corner for each triangle that meets there. Its normals are the faces' own, so none are kept.
    let mut known = HashMap::new();
    let mut add = |corners: [Vec3; 3]| {
        let triangle = corners.map(|corner| {
            let bits = (corner + Vec3::ZERO).to_array().map(f32::to_bits);
            *known.entry(bits).or_insert_with(|| builder.add_vertex(corner, Vec3::ZERO, Vec3::ONE))
        });
        builder.triangles.push(triangle);
        check_triangle_count(builder.triangles.len())
    };

    // Many binary files also start with "solid", so the length is the better sign.
    let claimed = bytes.get(HEADER..).and_then(<[u8]>::first_chunk).map(|count| u32::from_le_bytes(*count) as usize);
    let held = bytes.len().saturating_sub(FIRST_TRIANGLE) / TRIANGLE_BYTES;
    if let Some(claimed) = claimed.filter(|&claimed| claimed <= held) {
        return binary(bytes, if claimed == 0 { held } else { claimed }, &mut add);
    }
    let text = decode(&bytes);
    let starts_with = |word: &str| text.trim_start().get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    if (starts_with("solid") || starts_with("facet")) && !text.trim_end_matches('\0').contains('\0') {
        return ascii(&text, &mut add);
    }
    Err(Error::new(match claimed {
        Some(claimed) => format!("is cut short or not STL: its header claims {claimed} triangles, and it holds {held}"),
        None => "is too short to be an STL file".into(),
    }))
}

type Add<'a> = &'a mut dyn FnMut([Vec3; 3]) -> Result<(), Error>;

fn binary(mut bytes: Vec<u8>, count: usize, add: Add) -> Result<(), Error> {
    check_triangle_count(count)?;
    // Keeps stl_io from taking the header for text, and fills in the count that streaming writers leave at 0.
    bytes[..HEADER].fill(b'\n');
    bytes[HEADER..FIRST_TRIANGLE].copy_from_slice(&(count as u32).to_le_bytes());
    let failed = |error: std::io::Error| Error::new(format!("is not valid STL: {error}"));
    let mut bytes = Cursor::new(bytes);
    for triangle in stl_io::create_stl_reader(&mut bytes).map_err(failed)? {
        add(triangle.map_err(failed)?.vertices.map(|vertex| Vec3::from(vertex.0)))?;
    }
    Ok(())
}

/// stl_io stops after the first solid and accepts one layout of lines, so text is read word by word here.
fn ascii(text: &str, add: Add) -> Result<(), Error> {
    let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
    let mut corners = Vec::new();
    let mut in_facet = None;
    for (line, content) in lines(text) {
        let fail = |message: String| Error::new(message).on_line(line);
        let mut words = content.split_whitespace();
        while let Some(word) = words.next() {
            if is(word, "facet") || is(word, "loop") {
                in_facet = Some(line);
            } else if is(word, "vertex") && in_facet.is_some() {
                let mut corner = Vec3::ZERO;
                for axis in 0..3 {
                    let word = words.next().ok_or_else(|| fail("a vertex needs three numbers".into()))?;
                    let number = word.parse().ok().filter(|number: &f32| number.is_finite());
                    corner[axis] = number.ok_or_else(|| fail(format!("{} is not a finite number", quoted(word))))?;
                }
                corners.push(corner);
            } else if is(word, "endloop") {
                let triangle = corners.as_slice().try_into();
                add(triangle.map_err(|_| fail(format!("a facet needs 3 vertices, not {}", corners.len())))?)?;
                corners.clear();
                in_facet = None;
            } else if is(word, "solid") || is(word, "endsolid") {
                // A name may hold any word, up to the first facet.
                words.find(|word| is(word, "outer"));
            }
        }
    }
    in_facet.map_or(Ok(()), |line| Err(Error::new("is cut short inside a facet").on_line(line)))
}

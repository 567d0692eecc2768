//! Imports STL, in its binary and its text form.

use std::collections::HashMap;
use std::path::Path;

use glam::Vec3;

use super::builder::{MeshBuilder, check_triangle_count};
use super::lines::{decode, lines, read_vector};
use crate::Error;

/// A binary file starts with this many bytes of free text, followed by a 32-bit triangle count.
const HEADER_BYTES: usize = 80;
const FIRST_TRIANGLE_OFFSET: usize = HEADER_BYTES + 4;
/// A binary triangle is a normal and three corners, each of three 32-bit floats, and then two bytes of attributes.
const TRIANGLE_BYTES: usize = 50;

/// Appends every triangle of the file to `builder`.
pub(super) fn parse(bytes: Vec<u8>, _folder: &Path, builder: &mut MeshBuilder) -> Result<(), Error> {
    let mut welder = Welder { builder, vertices: HashMap::new() };
    let claimed =
        bytes.get(HEADER_BYTES..).and_then(<[u8]>::first_chunk).map(|count| u32::from_le_bytes(*count) as usize);
    let (records, _) = bytes.get(FIRST_TRIANGLE_OFFSET..).unwrap_or_default().as_chunks::<TRIANGLE_BYTES>();

    // Many binary files start with "solid", as text files do. So a file is binary if it is long enough for its count.
    match claimed {
        // A program that streams its output may leave the count at 0.
        Some(0) => return parse_binary(records, &mut welder),
        Some(count) if count <= records.len() => return parse_binary(&records[..count], &mut welder),
        _ => {}
    }
    let text = decode(&bytes);
    let starts_with =
        |word: &str| text.trim_start().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if (starts_with("solid") || starts_with("facet")) && !text.trim_end_matches('\0').contains('\0') {
        return parse_text(&text, &mut welder);
    }
    Err(Error::new(match claimed {
        Some(count) => {
            format!("is cut short or not STL: its header claims {count} triangles, and it holds {}", records.len())
        }
        None => "is too short to be an STL file".into(),
    }))
}

/// Adds triangles to a mesh, and merges corners at the same position, which STL repeats for each triangle.
struct Welder<'a> {
    builder: &'a mut MeshBuilder,
    /// The index of each vertex, by the bits of its position.
    vertices: HashMap<[u32; 3], u32>,
}

impl Welder<'_> {
    fn add_triangle(&mut self, corners: [Vec3; 3]) -> Result<(), Error> {
        let triangle = corners.map(|corner| {
            // Adding zero turns −0 into 0.
            let bits = (corner + Vec3::ZERO).to_array().map(f32::to_bits);
            // STL has only face normals, so the vertices get none.
            *self.vertices.entry(bits).or_insert_with(|| self.builder.add_vertex(corner, Vec3::ZERO, Vec3::ONE))
        });
        self.builder.triangles.push(triangle);
        check_triangle_count(self.builder.triangles.len())
    }
}

fn parse_binary(records: &[[u8; TRIANGLE_BYTES]], welder: &mut Welder) -> Result<(), Error> {
    check_triangle_count(records.len())?;
    for record in records {
        let (floats, _attributes) = record.as_chunks::<4>();
        let vector =
            |first: usize| Vec3::from_array(std::array::from_fn(|axis| f32::from_le_bytes(floats[first + axis])));
        welder.add_triangle([vector(3), vector(6), vector(9)])?;
    }
    Ok(())
}

/// Reads word by word, so that any layout of lines and any number of solids is accepted.
fn parse_text(text: &str, welder: &mut Welder) -> Result<(), Error> {
    let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
    let mut corners = Vec::new();
    // The line on which the unfinished facet starts, if there is one.
    let mut facet_line = None;
    for (line, content) in lines(text) {
        let mut words = content.split_whitespace();
        while let Some(word) = words.next() {
            if is(word, "facet") || is(word, "loop") {
                facet_line = Some(line);
            } else if is(word, "vertex") && facet_line.is_some() {
                corners.push(read_vector(&mut words).map_err(|error| error.on_line(line))?);
            } else if is(word, "endloop") {
                let [a, b, c] = corners[..] else {
                    return Err(Error::new(format!("a facet needs 3 vertices, not {}", corners.len())).on_line(line));
                };
                welder.add_triangle([a, b, c])?;
                corners.clear();
                facet_line = None;
            } else if is(word, "solid") || is(word, "endsolid") {
                // A solid's name may contain keywords. It is skipped to the end of the line, or to the first facet's
                // loop.
                words.find(|word| is(word, "outer"));
            }
        }
    }
    match facet_line {
        Some(line) => Err(Error::new("is cut short inside a facet").on_line(line)),
        None => Ok(()),
    }
}

//! Parses the text of an OBJ file.
//!
//! Exporters write many variants of the format, so the parser refuses only what would make the geometry wrong. It skips
//! unknown statements, points and lines, and tolerates bad normals, texture coordinates and colours.

use std::num::NonZeroU32;
use std::str::SplitWhitespace;

use glam::{Vec2, Vec3};

use crate::error::quoted;
use crate::import::builder::check_triangle_count;
use crate::import::lines::{finite_number, lines, read_vector};
use crate::{Error, limits};

/// Later `usemtl` statements are ignored. Each change of material starts a part, which costs memory and a draw call.
const MAX_MATERIAL_CHANGES: usize = 100_000;
/// Later `mtllib` statements are ignored. Each costs at least one file access.
const MAX_LIBRARIES: usize = 64;
/// The most positions in a file. The same limit applies to texture coordinates and to normals.
const MAX_VERTICES: usize = 3 * limits::TRIANGLES;

/// An index into the positions, texture coordinates or normals, counted from 1 as in the file.
type Index = NonZeroU32;

/// One corner of a face.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    position: Index,
    pub uv: Option<Index>,
    pub normal: Option<Index>,
}

/// A `usemtl` statement.
pub(super) struct MaterialChange {
    /// The index of the first face that has the material.
    pub first_face: usize,
    pub name: String,
}

/// The contents of an OBJ file. Every index in its faces is in range.
#[derive(Default)]
pub(super) struct Obj {
    positions: Vec<Vec3>,
    /// An sRGB colour for each position. Empty unless the file's first position has a colour.
    colors: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The corners of all the faces, in order.
    corners: Vec<Corner>,
    /// How many corners each face has, which is at least 3.
    face_sizes: Vec<u32>,
    pub material_changes: Vec<MaterialChange>,
    /// The argument of each `mtllib` statement.
    pub libraries: Vec<String>,
}

impl Obj {
    /// An error has the line of its statement, which for a continued statement is the last line.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut parser = Parser::default();
        let mut statement = String::new();
        let mut lines = lines(text).peekable();
        while let Some((line, content)) = lines.next() {
            let content = content.trim();
            if let Some(start) = content.strip_suffix('\\')
                && is_continued(&statement, content)
            {
                statement.push_str(start);
                statement.push(' ');
                if lines.peek().is_some() {
                    continue;
                }
            } else {
                statement.push_str(content);
            }
            parser.statement(&statement, line).map_err(|error| error.on_line(line))?;
            statement.clear();
        }
        parser.finish()
    }

    /// The corners of each face.
    pub fn faces(&self) -> impl Iterator<Item = &[Corner]> {
        let mut rest = self.corners.as_slice();
        self.face_sizes.iter().map(move |&size| {
            let (face, after) = rest.split_at(size as usize);
            rest = after;
            face
        })
    }

    pub fn position(&self, corner: Corner) -> Vec3 {
        self.positions[offset(corner.position)]
    }

    /// The corner's colour in sRGB. `None` if the file has no vertex colours.
    pub fn color(&self, corner: Corner) -> Option<Vec3> {
        self.colors.get(offset(corner.position)).copied()
    }

    /// Zero if the corner has no texture coordinates.
    pub fn uv(&self, corner: Corner) -> Vec2 {
        corner.uv.map_or(Vec2::ZERO, |index| self.uvs[offset(index)])
    }

    /// Zero if the corner has no normal.
    pub fn normal(&self, corner: Corner) -> Vec3 {
        corner.normal.map_or(Vec3::ZERO, |index| self.normals[offset(index)])
    }
}

/// Converts an index to one that counts from 0.
fn offset(index: Index) -> usize {
    index.get() as usize - 1
}

/// Whether a line that ends in a backslash continues on the next. `earlier` is the statement before this line.
///
/// Only geometry is continued, because a comment or a Windows path may end in a backslash too.
fn is_continued(earlier: &str, line: &str) -> bool {
    let starts_geometry = matches!(line.split_whitespace().next(), Some("v" | "vt" | "vn" | "f" | "l" | "p"));
    (starts_geometry || !earlier.is_empty()) && !line.contains('#')
}

#[derive(Default)]
struct Parser {
    obj: Obj,
    triangle_count: usize,
    /// The highest position index in any face. A face may come before its positions, so this is checked at the end.
    max_position: usize,
    /// The first line that has `max_position`.
    max_position_line: usize,
}

impl Parser {
    fn statement(&mut self, statement: &str, line: usize) -> Result<(), Error> {
        let (keyword, arguments) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        let before_comment = arguments.split_once('#').map_or(arguments, |(before, _)| before);
        let words = before_comment.split_whitespace();
        let obj = &mut self.obj;
        match keyword {
            "v" => self.position(words)?,
            "vt" => obj.uvs.push(Vec2::from(numbers_or_zero(words))),
            "vn" => obj.normals.push(Vec3::from(numbers_or_zero(words))),
            "f" => self.face(words, line)?,
            // The name of a material or a file may contain `#`.
            "usemtl" if obj.material_changes.len() < MAX_MATERIAL_CHANGES => {
                obj.material_changes
                    .push(MaterialChange { first_face: obj.face_sizes.len(), name: arguments.trim().into() });
            }
            "mtllib" if obj.libraries.len() < MAX_LIBRARIES => obj.libraries.push(arguments.trim().into()),
            _ => {}
        }
        if self.obj.positions.len().max(self.obj.uvs.len()).max(self.obj.normals.len()) > MAX_VERTICES {
            return Err(Error::new(format!("has more than the limit of {MAX_VERTICES} vertices")));
        }
        Ok(())
    }

    fn position(&mut self, mut words: SplitWhitespace) -> Result<(), Error> {
        let obj = &mut self.obj;
        let is_first = obj.positions.is_empty();
        obj.positions.push(read_vector(&mut words)?);
        // Three more numbers are a colour. A single one is a weight for curves, which is ignored.
        let color: [Option<f32>; 3] = std::array::from_fn(|_| words.next().and_then(finite_number));
        let has_colors = if is_first { color.iter().all(Option::is_some) } else { !obj.colors.is_empty() };
        if has_colors {
            obj.colors.push(Vec3::from(color.map(|channel| channel.unwrap_or(1.0))));
        }
        Ok(())
    }

    fn face(&mut self, words: SplitWhitespace, line: usize) -> Result<(), Error> {
        let size = words.clone().count();
        if size < 3 {
            return Ok(());
        }
        if size > limits::FACE_CORNERS {
            return Err(Error::new(format!("a face has more than the limit of {} corners", limits::FACE_CORNERS)));
        }
        self.triangle_count += size - 2;
        check_triangle_count(self.triangle_count)?;

        for word in words {
            let corner = self.corner(word).ok_or_else(|| Error::new(format!("{} names no vertex", quoted(word))))?;
            if corner.position.get() as usize > self.max_position {
                self.max_position = corner.position.get() as usize;
                self.max_position_line = line;
            }
            self.obj.corners.push(corner);
        }
        self.obj.face_sizes.push(size as u32);
        Ok(())
    }

    /// Parses `position/uv/normal`. The last two are optional, and are dropped if they are out of range.
    fn corner(&self, word: &str) -> Option<Corner> {
        let mut fields = word.split('/');
        let position = parse_index(fields.next()?, self.obj.positions.len())?;
        let mut optional = |count: usize| parse_index(fields.next()?, count).filter(|&index| offset(index) < count);
        let uv = optional(self.obj.uvs.len());
        let normal = optional(self.obj.normals.len());
        Some(Corner { position, uv, normal })
    }

    fn finish(self) -> Result<Obj, Error> {
        let count = self.obj.positions.len();
        if self.max_position > count {
            let message = format!("a face names vertex {}, and the file has {count}", self.max_position);
            return Err(Error::new(message).on_line(self.max_position_line));
        }
        Ok(self.obj)
    }
}

/// The first `N` words as numbers, with zero for any that is missing or not finite.
fn numbers_or_zero<const N: usize>(mut words: SplitWhitespace) -> [f32; N] {
    std::array::from_fn(|_| words.next().and_then(finite_number).unwrap_or(0.0))
}

/// Parses an index. A negative one counts back from the end of the `count` items so far, so −1 is the last.
fn parse_index(word: &str, count: usize) -> Option<Index> {
    let written = i64::from(word.parse::<i32>().ok()?);
    let index = if written < 0 { count as i64 + 1 + written } else { written };
    Index::new(index.try_into().ok()?)
}

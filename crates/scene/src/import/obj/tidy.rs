//! Rewrites OBJ and MTL text as the strict subset that tobj reads.
//!
//! tobj refuses much that exporters write, and its errors have no line. So faults are found here.

use std::fmt::Write;
use std::path::Path;

use crate::error::quoted;
use crate::import::builder::check_triangle_count;
use crate::import::lines::lines;
use crate::{Error, files, limits};

/// tobj holds a part's faces at some 100 bytes each, so long parts are cut.
const FACES_IN_A_PART: usize = 100_000;
/// Each change of material starts a part. Later changes are left out.
const MATERIAL_CHANGES: usize = 100_000;
const LIBRARIES: usize = 64;

#[derive(Default)]
pub(super) struct Tidied {
    pub text: String,
    /// What each `mtllib` line names.
    pub libraries: Vec<String>,
    /// How many positions, texture coordinates and normals have come so far.
    counts: [usize; 3],
    colored: bool,
    triangles: usize,
    faces_in_part: usize,
    material_changes: usize,
    /// The highest position that a face names, and its line. It may come before the position does.
    highest: (usize, usize),
}

pub(super) fn obj(text: &str) -> Result<Tidied, Error> {
    let mut tidied = Tidied { text: "mtllib all\n".into(), ..Tidied::default() };
    let mut joined = String::new();
    // The empty line at the end closes a continuation on the last one.
    for (line, content) in lines(text).chain([(0, "")]) {
        let content = content.trim();
        // A comment or a Windows path may end in a backslash too.
        let is_geometry = !joined.is_empty()
            || matches!(content.split_whitespace().next(), Some("v" | "vt" | "vn" | "f" | "l" | "p"));
        if let Some(start) = content.strip_suffix('\\').filter(|_| is_geometry && !content.contains('#')) {
            joined.extend([start, " "]);
            continue;
        }
        joined.push_str(content);
        tidied.statement(&joined, line).map_err(|error| if line > 0 { error.on_line(line) } else { error })?;
        joined.clear();
    }
    let ((highest, line), count) = (tidied.highest, tidied.counts[0]);
    if highest > count {
        return Err(Error::new(format!("a face names vertex {highest}, and the file has {count}")).on_line(line));
    }
    Ok(tidied)
}

impl Tidied {
    fn statement(&mut self, statement: &str, line: usize) -> Result<(), Error> {
        let (keyword, rest) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        let words = rest.split('#').next().unwrap_or_default().split_whitespace();
        match keyword {
            "v" => self.position(words)?,
            "vt" => self.attribute("vt", 1, words),
            "vn" => self.attribute("vn", 2, words),
            "f" => self.face(words, line)?,
            "usemtl" if self.material_changes < MATERIAL_CHANGES && self.may_cut() => {
                self.material_changes += 1;
                self.text.extend(["usemtl _", rest.trim(), "\n"]);
            }
            "mtllib" if self.libraries.len() < LIBRARIES => self.libraries.push(rest.trim().into()),
            _ => {}
        }
        if self.counts.iter().any(|&count| count > 3 * limits::TRIANGLES) {
            return Err(Error::new(format!("has more than the limit of {} vertices", 3 * limits::TRIANGLES)));
        }
        Ok(())
    }

    /// A part can end only when every position that its faces name has come.
    fn may_cut(&self) -> bool {
        self.highest.0 <= self.counts[0]
    }

    fn position<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) -> Result<(), Error> {
        self.text.push('v');
        for _ in 0..3 {
            let word = words.next().ok_or_else(|| Error::new("a vertex needs three numbers"))?;
            if !is_number(word) {
                return Err(Error::new(format!("{} is not a finite number", quoted(word))));
            }
            self.text.extend([" ", word]);
        }
        // One number more is a weight for curves. Three more are a colour, which tobj wants on all or none.
        let color = [(); 3].map(|()| words.next().filter(|word| is_number(word)));
        self.colored |= self.counts[0] == 0 && color.iter().all(Option::is_some);
        if self.colored {
            self.text.extend(color.into_iter().flat_map(|channel| [" ", channel.unwrap_or("1")]));
        }
        self.text.push('\n');
        self.counts[0] += 1;
        Ok(())
    }

    /// Texture coordinates and normals only change the looks, so a bad one becomes zero.
    fn attribute<'a>(&mut self, keyword: &str, slot: usize, mut words: impl Iterator<Item = &'a str>) {
        self.text.push_str(keyword);
        for _ in 0..=slot {
            self.text.extend([" ", words.next().filter(|word| is_number(word)).unwrap_or("0")]);
        }
        self.text.push('\n');
        self.counts[slot] += 1;
    }

    fn face<'a>(&mut self, words: impl Iterator<Item = &'a str> + Clone, line: usize) -> Result<(), Error> {
        let corners = words.clone().count();
        if corners < 3 {
            return Ok(());
        }
        if corners > limits::FACE_CORNERS {
            return Err(Error::new(format!("a face has more than the limit of {} corners", limits::FACE_CORNERS)));
        }
        self.triangles += corners - 2;
        check_triangle_count(self.triangles)?;

        self.text.push('f');
        for corner in words {
            let mut written = corner.split('/');
            let [position, uv, normal] = self.counts.map(|count| absolute(written.next()?, count));
            let position = position.ok_or_else(|| Error::new(format!("{} names no vertex", quoted(corner))))?;
            self.highest = self.highest.max((position, line));
            let _ = write!(self.text, " {position}");
            for (index, count) in [(uv, self.counts[1]), (normal, self.counts[2])] {
                self.text.push('/');
                if let Some(index) = index.filter(|&index| index <= count) {
                    let _ = write!(self.text, "{index}");
                }
            }
        }
        self.text.push('\n');

        self.faces_in_part += 1;
        if self.faces_in_part >= FACES_IN_A_PART && self.may_cut() {
            self.faces_in_part = 0;
            self.text.push_str("o part\n");
        }
        Ok(())
    }
}

fn is_number(word: &str) -> bool {
    word.parse().is_ok_and(f32::is_finite)
}

/// An index counted from 1. A negative one counts back from the last of `count`.
fn absolute(written: &str, count: usize) -> Option<usize> {
    let index = i64::from(written.parse::<i32>().ok()?);
    usize::try_from(if index < 0 { count as i64 + 1 + index } else { index }).ok().filter(|&index| index > 0)
}

/// Appends each material's name, colour, opacity and texture. Names get a prefix, since tobj refuses an empty one.
pub(super) fn mtl(text: &str, folder: &Path, library: &mut String) {
    for (_, content) in lines(text) {
        let (keyword, rest) = content.trim().split_once(char::is_whitespace).unwrap_or((content.trim(), ""));
        let rest = rest.trim();
        let color: Vec<&str> = rest.split_whitespace().take(3).filter(|word| is_number(word)).collect();
        let _ = match keyword {
            "newmtl" => writeln!(library, "newmtl _{rest}"),
            "Kd" if color.len() == 3 => writeln!(library, "Kd {}", color.join(" ")),
            "d" if is_number(rest) => writeln!(library, "d {rest}"),
            // Exporters name the colour's own image here, so that image's opacity is the mask.
            "map_d" => writeln!(library, "map_d mask"),
            "map_Kd" if !rest.is_empty() => {
                // Options such as `-s 1 1 1` come before the name.
                let name = if rest.starts_with('-') { rest.rsplit(' ').next().unwrap_or(rest) } else { rest };
                writeln!(library, "map_Kd {}", files::resolve(folder, name).display())
            }
            _ => Ok(()),
        };
    }
}

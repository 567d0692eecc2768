//! Values as a file spells them.

use glam::{Vec2, Vec3};
use topple_physics::Layers;

use crate::document::{Data, Node, Value};
use crate::{Color, limits};

/// A value that is not of the kind wanted.
pub(crate) struct Mismatch<'a> {
    pub node: &'a Node,
    /// Completes "must be …".
    pub wanted: String,
}

pub(crate) type Read<'a, T> = Result<T, Mismatch<'a>>;

pub(super) fn wanted<'a, T>(node: &'a Node, wanted: impl Into<String>) -> Read<'a, T> {
    Err(Mismatch { node, wanted: wanted.into() })
}

/// `unit` is the size of the file's unit in the API's: 1, or a degree in radians.
pub(crate) trait Plain: Sized {
    fn read(node: &Node, unit: f64) -> Read<'_, Self>;

    /// `None` if the key is left out.
    fn write(&self, unit: f64) -> Option<Data>;
}

/// `false` and `null` take away what a key gave.
pub(super) fn is_off(node: &Node) -> bool {
    matches!(node.value, Value::Bool(false) | Value::Null)
}

impl<T: Plain> Plain for Option<T> {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        T::read(node, unit).map(Some).or_else(|mismatch| if is_off(node) { Ok(None) } else { Err(mismatch) })
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.as_ref()?.write(unit)
    }
}

impl Plain for bool {
    fn read(node: &Node, _: f64) -> Read<'_, Self> {
        if let Value::Bool(value) = node.value { Ok(value) } else { wanted(node, "true or false") }
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Bool(*self))
    }
}

impl Plain for f32 {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        if let Value::Number(number) = node.value { Ok((number * unit) as f32) } else { wanted(node, "a number") }
    }

    /// The fewest digits that read back as the same bits.
    fn write(&self, unit: f64) -> Option<Data> {
        let exact = f64::from(*self) / unit;
        let mut rounded = (0..10).filter_map(|digits| format!("{exact:.digits$e}").parse::<f64>().ok());
        Some(Data::Number(rounded.find(|number| (number * unit) as f32 == *self).unwrap_or(exact)))
    }
}

/// A whole number from 0 to `most`. It may be written `3.0`.
fn whole(node: &Node, most: u64) -> Read<'_, u64> {
    match node.value {
        Value::Number(number) if number.fract() == 0.0 && (0.0..=most as f64).contains(&number) => Ok(number as u64),
        _ if most < 100 => wanted(node, format!("a whole number from 0 to {most}")),
        _ => wanted(node, "a whole number, not negative and not huge"),
    }
}

impl Plain for u32 {
    fn read(node: &Node, _: f64) -> Read<'_, Self> {
        whole(node, u32::MAX.into()).map(|number| number as u32)
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Number((*self).into()))
    }
}

impl Plain for u64 {
    fn read(node: &Node, _: f64) -> Read<'_, Self> {
        whole(node, u64::MAX)
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Number(*self as f64))
    }
}

/// A name. Paths are read where their file is.
impl Plain for String {
    fn read(node: &Node, _: f64) -> Read<'_, Self> {
        match node.text() {
            Some(text) if (1..=limits::NAME_BYTES).contains(&text.len()) => Ok(text.into()),
            Some(_) => wanted(node, format!("text of 1 to {} bytes", limits::NAME_BYTES)),
            None => wanted(node, "text in quotes"),
        }
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Text(self.clone()))
    }
}

impl<T: Plain> Plain for Vec<T> {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        let Value::List(items, _) = &node.value else { return wanted(node, "a list") };
        items.iter().map(|item| T::read(item, unit)).collect()
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.iter().map(|item| item.write(unit)).collect::<Option<_>>().map(Data::List)
    }
}

impl<T: Plain + Copy + Default, const N: usize> Plain for [T; N] {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        if node.items().len() != N {
            return wanted(node, format!("a list of {N} numbers"));
        }
        let mut array = [T::default(); N];
        for (slot, item) in array.iter_mut().zip(node.items()) {
            *slot = T::read(item, unit)?;
        }
        Ok(array)
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.to_vec().write(unit)
    }
}

impl Plain for Vec2 {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        Plain::read(node, unit).map(Self::from_array)
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.to_array().write(unit)
    }
}

impl Plain for Vec3 {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        Plain::read(node, unit).map(Self::from_array)
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.to_array().write(unit)
    }
}

/// One number or three.
pub(super) struct Scale(pub Vec3);

impl Plain for Scale {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        let scale = f32::read(node, unit).map(Vec3::splat).or_else(|_| Vec3::read(node, unit));
        scale.map(Self).or_else(|mismatch| wanted(mismatch.node, "a number or a list of 3 numbers"))
    }

    fn write(&self, unit: f64) -> Option<Data> {
        if self.0 == Vec3::splat(self.0.x) { self.0.x.write(unit) } else { self.0.write(unit) }
    }
}

impl Plain for Layers {
    fn read(node: &Node, _: f64) -> Read<'_, Self> {
        match &node.value {
            Value::List(items, _) => items.iter().map(|item| whole(item, 31).map(|layer| layer as u32)).collect(),
            Value::Text(text) if text.eq_ignore_ascii_case("all") => Ok(Self::ALL),
            _ => wanted(node, "a list of layers from 0 to 31, or \"all\""),
        }
    }

    fn write(&self, unit: f64) -> Option<Data> {
        if *self == Self::ALL { Some(Data::Text("all".into())) } else { self.iter().collect::<Vec<_>>().write(unit) }
    }
}

impl Plain for Color {
    fn read(node: &Node, unit: f64) -> Read<'_, Self> {
        let channels = || <[f32; 3]>::read(node, unit).ok().filter(|rgb| rgb.iter().all(|c| (0.0..=1.0).contains(c)));
        let color = node.text().and_then(Self::from_hex).or_else(|| channels().map(Self));
        color.map_or_else(|| wanted(node, "\"#rrggbb\" or 3 numbers from 0 to 1"), Ok)
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.exact_hex().map(Data::Text).or_else(|| self.0.map(|channel| channel.clamp(0.0, 1.0)).write(unit))
    }
}

/// One of a few words, in any letter case and with or without its underscores.
pub(super) fn choose<'a, T: Copy>(node: &'a Node, choices: &[(&str, T)]) -> Read<'a, T> {
    let letters = |word| str::chars(word).filter(|c| !"_- ".contains(*c)).map(|c| c.to_ascii_lowercase());
    let chosen = node.text().and_then(|text| choices.iter().find(|(word, _)| letters(word).eq(letters(text))));
    let words = || choices.iter().map(|(word, _)| format!("\"{word}\"")).collect::<Vec<_>>().join(", ");
    chosen.map_or_else(|| wanted(node, format!("one of {}", words())), |(_, value)| Ok(*value))
}

//! Converts single values between their types in the API and their form in a scene file.

use glam::{Vec2, Vec3};
use topple_physics::Layers;

use crate::document::{Data, Node, Value};
use crate::{Color, limits};

/// A value in the file that does not have the expected type or range.
pub(crate) struct Mismatch<'a> {
    pub node: &'a Node,
    /// What was expected, to complete the message "must be …".
    pub expected: String,
}

pub(crate) type ReadResult<'a, T> = Result<T, Mismatch<'a>>;

pub(super) fn expected<'a, T>(node: &'a Node, expected: impl Into<String>) -> ReadResult<'a, T> {
    Err(Mismatch { node, expected: expected.into() })
}

/// A type that can be the value of a key.
///
/// A number in the API is the number in the file times `unit`. That is 1, or for an angle one degree in radians.
pub(crate) trait SceneValue: Sized {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self>;

    /// Returns `None` if the key is to be left out.
    fn write(&self, unit: f64) -> Option<Data>;
}

/// Whether a value is `false` or `null`, which removes an optional value or component.
pub(super) fn is_off(node: &Node) -> bool {
    matches!(node.value, Value::Bool(false) | Value::Null)
}

impl<T: SceneValue> SceneValue for Option<T> {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        T::read(node, unit).map(Some).or_else(|mismatch| if is_off(node) { Ok(None) } else { Err(mismatch) })
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.as_ref()?.write(unit)
    }
}

impl SceneValue for bool {
    fn read(node: &Node, _: f64) -> ReadResult<'_, Self> {
        if let Value::Bool(value) = node.value { Ok(value) } else { expected(node, "true or false") }
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Bool(*self))
    }
}

impl SceneValue for f32 {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        if let Value::Number(number) = node.value { Ok((number * unit) as f32) } else { expected(node, "a number") }
    }

    /// Writes the fewest digits that read back as the same `f32`.
    fn write(&self, unit: f64) -> Option<Data> {
        let exact = f64::from(*self) / unit;
        let mut rounded = (0..10).filter_map(|digits| format!("{exact:.digits$e}").parse::<f64>().ok());
        Some(Data::Number(rounded.find(|number| (number * unit) as f32 == *self).unwrap_or(exact)))
    }
}

/// Reads a whole number from 0 to `max`. It may be written as a decimal, such as `3.0`.
fn whole_number(node: &Node, max: u64) -> ReadResult<'_, u64> {
    match node.value {
        Value::Number(number) if number.fract() == 0.0 && (0.0..=max as f64).contains(&number) => Ok(number as u64),
        _ if max < 100 => expected(node, format!("a whole number from 0 to {max}")),
        _ => expected(node, "a whole number, not negative and not huge"),
    }
}

impl SceneValue for u32 {
    fn read(node: &Node, _: f64) -> ReadResult<'_, Self> {
        whole_number(node, u32::MAX.into()).map(|number| number as u32)
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Number((*self).into()))
    }
}

impl SceneValue for u64 {
    fn read(node: &Node, _: f64) -> ReadResult<'_, Self> {
        whole_number(node, u64::MAX)
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Number(*self as f64))
    }
}

/// A name, with a limit on its length.
impl SceneValue for String {
    fn read(node: &Node, _: f64) -> ReadResult<'_, Self> {
        match node.text() {
            Some(text) if (1..=limits::NAME_BYTES).contains(&text.len()) => Ok(text.into()),
            Some(_) => expected(node, format!("text of 1 to {} bytes", limits::NAME_BYTES)),
            None => expected(node, "text in quotes"),
        }
    }

    fn write(&self, _: f64) -> Option<Data> {
        Some(Data::Text(self.clone()))
    }
}

impl<T: SceneValue> SceneValue for Vec<T> {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        let Value::List(items, _) = &node.value else { return expected(node, "a list") };
        items.iter().map(|item| T::read(item, unit)).collect()
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.iter().map(|item| item.write(unit)).collect::<Option<_>>().map(Data::List)
    }
}

impl<T: SceneValue + Copy + Default, const N: usize> SceneValue for [T; N] {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        if node.items().len() != N {
            return expected(node, format!("a list of {N} numbers"));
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

impl SceneValue for Vec2 {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        SceneValue::read(node, unit).map(Self::from_array)
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.to_array().write(unit)
    }
}

impl SceneValue for Vec3 {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        SceneValue::read(node, unit).map(Self::from_array)
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.to_array().write(unit)
    }
}

/// A scale, which is written as one number if it is uniform, and otherwise as three.
pub(super) struct Scale(pub Vec3);

impl SceneValue for Scale {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        let scale = f32::read(node, unit).map(Vec3::splat).or_else(|_| Vec3::read(node, unit));
        scale.map(Self).or_else(|mismatch| expected(mismatch.node, "a number or a list of 3 numbers"))
    }

    fn write(&self, unit: f64) -> Option<Data> {
        if self.0 == Vec3::splat(self.0.x) { self.0.x.write(unit) } else { self.0.write(unit) }
    }
}

impl SceneValue for Layers {
    fn read(node: &Node, _: f64) -> ReadResult<'_, Self> {
        match &node.value {
            Value::List(items, _) => {
                items.iter().map(|item| whole_number(item, 31).map(|layer| layer as u32)).collect()
            }
            Value::Text(text) if text.eq_ignore_ascii_case("all") => Ok(Self::ALL),
            _ => expected(node, "a list of layers from 0 to 31, or \"all\""),
        }
    }

    fn write(&self, unit: f64) -> Option<Data> {
        if *self == Self::ALL { Some(Data::Text("all".into())) } else { self.iter().collect::<Vec<_>>().write(unit) }
    }
}

impl SceneValue for Color {
    fn read(node: &Node, unit: f64) -> ReadResult<'_, Self> {
        let channels = || <[f32; 3]>::read(node, unit).ok().filter(|rgb| rgb.iter().all(|c| (0.0..=1.0).contains(c)));
        let color = node.text().and_then(Self::from_hex).or_else(|| channels().map(Self));
        color.map_or_else(|| expected(node, "\"#rrggbb\" or 3 numbers from 0 to 1"), Ok)
    }

    fn write(&self, unit: f64) -> Option<Data> {
        self.exact_hex().map(Data::Text).or_else(|| self.0.map(|channel| channel.clamp(0.0, 1.0)).write(unit))
    }
}

/// Reads one of the words in `choices`. Letter case, underscores, hyphens and spaces are ignored.
pub(super) fn choose<'a, T: Copy>(node: &'a Node, choices: &[(&str, T)]) -> ReadResult<'a, T> {
    let letters = |word| str::chars(word).filter(|c| !"_- ".contains(*c)).map(|c| c.to_ascii_lowercase());
    let chosen = node.text().and_then(|text| choices.iter().find(|(word, _)| letters(word).eq(letters(text))));
    let words = || choices.iter().map(|(word, _)| format!("\"{word}\"")).collect::<Vec<_>>().join(", ");
    chosen.map_or_else(|| expected(node, format!("one of {}", words())), |(_, value)| Ok(*value))
}

//! The colour of an entity.

/// The colour to draw an entity in, in place of its model's colours. Physics ignores this component.
///
/// The values are red, green and blue from 0 to 1, in sRGB as a colour picker shows them.
///
/// ```
/// let orange = topple_scene::Color::from_hex("#ff8000").unwrap();
/// assert_eq!(orange.0, [1.0, 128.0 / 255.0, 0.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("albedo_color", "Colour"))]
pub struct Color(pub [f32; 3]);

impl Color {
    /// Reads `#rrggbb` or `#rgb`. The `#` is optional.
    pub fn from_hex(text: &str) -> Option<Self> {
        let digits: Vec<u32> =
            text.strip_prefix('#').unwrap_or(text).chars().map(|c| c.to_digit(16)).collect::<Option<_>>()?;
        let bytes = match digits[..] {
            [r, g, b] => [r * 17, g * 17, b * 17],
            [r0, r1, g0, g1, b0, b1] => [r0 * 16 + r1, g0 * 16 + g1, b0 * 16 + b1],
            _ => return None,
        };
        Some(Self(bytes.map(|byte| byte as f32 / 255.0)))
    }

    /// The colour as `#rrggbb`, or `None` if that would lose precision.
    pub(crate) fn exact_hex(self) -> Option<String> {
        let [r, g, b] = self.0.map(|channel| (channel * 255.0).round() as u8);
        Some(format!("#{r:02x}{g:02x}{b:02x}")).filter(|hex| Self::from_hex(hex) == Some(self))
    }

    /// The colour in linear RGB, for lighting.
    pub fn linear(self) -> [f32; 3] {
        self.0.map(srgb_to_linear)
    }
}

pub(crate) fn srgb_to_linear(channel: f32) -> f32 {
    if channel <= 0.04045 { channel / 12.92 } else { ((channel + 0.055) / 1.055).powf(2.4) }
}

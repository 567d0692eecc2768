// Draws an outline around the selection's mask.

@group(1) @binding(0) var mask: texture_2d<f32>;

@vertex
fn vs_main(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(screen_triangle(index), 0.0, 1.0);
}

fn covered(at: vec2<f32>) -> f32 {
    return textureLoad(mask, vec2<i32>(clamp(at, vec2(0.0), globals.size - 1.0)), 0).r;
}

@fragment
fn fs_main(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let r = 2.0 * globals.pixels_per_point;
    let d = r * 0.7;
    let near = covered(at.xy + vec2(r, 0.0)) + covered(at.xy - vec2(r, 0.0))
        + covered(at.xy + vec2(0.0, r)) + covered(at.xy - vec2(0.0, r))
        + covered(at.xy + vec2(d, d)) + covered(at.xy - vec2(d, d))
        + covered(at.xy + vec2(d, -d)) + covered(at.xy - vec2(d, -d));
    return vec4(1.0, 0.62, 0.15, saturate(near * 0.5) * (1.0 - covered(at.xy)));
}

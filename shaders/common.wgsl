// Prepended to every other shader.

struct Globals {
    view_projection: mat4x4<f32>,
    inverse_view_projection: mat4x4<f32>,
    light_projection: mat4x4<f32>,
    eye: vec3<f32>,
    // Width in metres of one texel of the shadow map.
    shadow_texel: f32,
    to_sun: vec3<f32>,
    // Distance from the eye to the point that it looks at.
    focus_distance: f32,
    size: vec2<f32>,
    pixels_per_point: f32,
    grid_cell: f32,
    forward: vec3<f32>,
    // 1 in an orthographic view, else 0.
    orthographic: f32,
}

@group(0) @binding(0) var<uniform> globals: Globals;

const HORIZON = vec3(0.36, 0.43, 0.52);

// The target is not an sRGB texture, because egui wants to sample gamma-encoded values.
fn encode_srgb(linear: vec3<f32>) -> vec3<f32> {
    let c = saturate(linear);
    return select(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, 12.92 * c, c < vec3(0.0031308));
}

fn vector_to_eye(position: vec3<f32>) -> vec3<f32> {
    return select(globals.eye - position, -globals.forward * globals.focus_distance, globals.orthographic > 0.0);
}

// Whether the view is orthographic and along the ground.
fn is_side_view() -> bool {
    return globals.orthographic > 0.0 && abs(globals.forward.y) < 0.5;
}

// Projects a position after moving it towards the eye, so that lines and the grid do not z-fight with faces.
fn project_with_bias(position: vec3<f32>, fraction: f32) -> vec4<f32> {
    return globals.view_projection * vec4(position + vector_to_eye(position) * fraction, 1.0);
}

fn screen_triangle(index: u32) -> vec2<f32> {
    return vec2(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
}

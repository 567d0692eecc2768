// The sky, and the grid. That lies on the plane y = 0, except in a side view, where it stands behind everything.

const X_AXIS = vec4(0.90, 0.35, 0.35, 0.55);
const Y_AXIS = vec4(0.45, 0.80, 0.35, 0.55);
const Z_AXIS = vec4(0.35, 0.55, 0.95, 0.55);

struct Point {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
}

@vertex
fn vs_sky(@builtin(vertex_index) index: u32) -> Point {
    let corner = screen_triangle(index);
    // Depth runs from 1 at the eye to 0 at infinity, so unprojecting depth 0 gives a direction.
    let direction = globals.inverse_view_projection * vec4(corner, 0.0, 1.0);
    return Point(vec4(corner, 0.0, 1.0), direction.xyz);
}

@fragment
fn fs_sky(in: Point) -> @location(0) vec4<f32> {
    let height = select(normalize(in.position).y, -1.0, globals.orthographic > 0.0);
    let above = mix(HORIZON, vec3(0.09, 0.19, 0.42), sqrt(saturate(height * 1.4)));
    let below = mix(vec3(0.040, 0.047, 0.062), HORIZON, exp(min(height, 0.0) * 14.0));
    return vec4(encode_srgb(select(below, above, height > 0.0)), 1.0);
}

fn grid_radius() -> f32 {
    return max(globals.focus_distance, abs(globals.eye.y)) * 5.0;
}

// A position's two coordinates on the grid.
fn on_grid(position: vec3<f32>) -> vec2<f32> {
    let upright = select(position.xy, position.zy, abs(globals.forward.x) > 0.5);
    return select(position.xz, upright, is_side_view());
}

@vertex
fn vs_grid(@builtin(vertex_index) index: u32) -> Point {
    let corner = (vec2(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0) * grid_radius();
    var position = vec3(globals.eye.x + corner.x, 0.0, globals.eye.z + corner.y);
    if is_side_view() {
        let right = cross(globals.forward, vec3(0.0, 1.0, 0.0));
        position = globals.eye + globals.forward * globals.focus_distance * 100.0 + right * corner.x;
        position.y += corner.y;
    }
    return Point(project_with_bias(position, 0.001), position);
}

// The coverage of grid lines one point wide. They fade out before they get dense enough to cause moire.
fn grid_lines(at: vec2<f32>, pixel: vec2<f32>, cell: f32) -> f32 {
    let pixels_to_line = abs(fract(at / cell + 0.5) - 0.5) * cell / pixel;
    let coverage = saturate(1.0 - pixels_to_line) * (1.0 - smoothstep(vec2(0.04), vec2(0.3), pixel / cell));
    return max(coverage.x, coverage.y);
}

@fragment
fn fs_grid(in: Point) -> @location(0) vec4<f32> {
    let at = on_grid(in.position);
    let pixel = fwidth(at) * globals.pixels_per_point;
    let cell = globals.grid_cell;
    var color = vec4(0.80, 0.84, 0.92, max(0.13 * grid_lines(at, pixel, cell), 0.28 * grid_lines(at, pixel, cell * 10.0)));
    let axis = saturate(1.2 - abs(at) / pixel);
    let first_axis = select(X_AXIS, Z_AXIS, is_side_view() && abs(globals.forward.x) > 0.5);
    color = mix(color, first_axis, axis.y);
    color = mix(color, select(Z_AXIS, Y_AXIS, is_side_view()), axis.x);
    return vec4(color.rgb, color.a * (1.0 - smoothstep(0.3, 1.0, distance(at, on_grid(globals.eye)) / grid_radius())));
}

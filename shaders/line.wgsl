// Lines as screen-space quads, since hardware lines are one pixel wide on any display.

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) color: vec4<f32>,
}

// Clips the end `a` to the near plane, if it lies behind that plane.
fn clipped(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    let depth_a = a.w - a.z;
    let depth_b = b.w - b.z;
    if depth_a < 0.0 && depth_b > 0.0 {
        return mix(a, b, depth_a / (depth_a - depth_b));
    }
    return a;
}

@vertex
fn vs_main(
    @builtin(vertex_index) index: u32,
    @location(0) start: vec3<f32>,
    @location(1) end: vec3<f32>,
    @location(2) color: vec4<f32>,
) -> Fragment {
    let a = clipped(project_with_bias(start, 0.003), project_with_bias(end, 0.003));
    let b = clipped(project_with_bias(end, 0.003), project_with_bias(start, 0.003));
    let along = (b.xy / b.w - a.xy / a.w) * globals.size;
    let across = vec2(-along.y, along.x) / max(length(along), 1e-6);
    let clip = select(a, b, index >= 2u);
    let offset = across * (f32(index & 1u) * 2.0 - 1.0) * 1.5 * globals.pixels_per_point / globals.size;
    return Fragment(vec4(clip.xy + offset * clip.w, clip.zw), color);
}

@fragment
fn fs_main(in: Fragment) -> @location(0) vec4<f32> {
    return in.color;
}

// Instanced meshes: the lit pass, the shadow pass and the mask of the selection.

@group(1) @binding(0) var shadow_map: texture_depth_2d;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;
@group(2) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(1) var image_sampler: sampler;

struct Input {
    @location(0) position: vec3<f32>,
    // w: the end of a capsule that the vertex belongs to, +1 or -1.
    @location(1) normal: vec4<f32>,
    @location(2) color: vec3<f32>,
    @location(3) x_axis: vec3<f32>,
    @location(4) y_axis: vec3<f32>,
    @location(5) z_axis: vec3<f32>,
    // w: how far the two ends of a capsule are moved from its centre.
    @location(6) origin: vec4<f32>,
    @location(7) tint: vec4<f32>,
    @location(8) uv: vec2<f32>,
    // The material's opacity, its alpha cutoff, whether it blends, and whether it is one-sided.
    @location(9) material: vec4<f32>,
}

struct Surface {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) color: vec4<f32>,
    @location(3) uv: vec2<f32>,
    // As in Input, except that w is the visible side: 1 for the front, -1 for the back, 0 for both.
    @location(4) material: vec4<f32>,
}

fn world_position(in: Input) -> vec3<f32> {
    let local = in.position + vec3(0.0, in.normal.w * in.origin.w, 0.0);
    return mat3x3(in.x_axis, in.y_axis, in.z_axis) * local + in.origin.xyz;
}

@vertex
fn vs_shadow(in: Input) -> @builtin(position) vec4<f32> {
    return globals.light_projection * vec4(world_position(in), 1.0);
}

@vertex
fn vs_main(in: Input) -> Surface {
    let position = world_position(in);
    // The cofactor matrix transforms normals correctly under non-uniform scale, and needs no inverse.
    let cofactor = mat3x3(cross(in.y_axis, in.z_axis), cross(in.z_axis, in.x_axis), cross(in.x_axis, in.y_axis));
    let normal = normalize(cofactor * in.normal.xyz);
    // A side view cuts a floor open, so it needs the back faces too.
    let side = select(in.material.w * sign(dot(in.x_axis, cofactor[0])), 0.0, is_side_view());
    let material = vec4(in.material.xyz, side);
    let color = vec4(in.color, 1.0) * in.tint;
    return Surface(globals.view_projection * vec4(position, 1.0), position, normal, color, in.uv, material);
}

@vertex
fn vs_textured_shadow(in: Input) -> Surface {
    let clip = globals.light_projection * vec4(world_position(in), 1.0);
    return Surface(clip, vec3(0.0), vec3(0.0), in.tint, in.uv, vec4(in.material.xyz, 0.0));
}

// Returns the texture's colour, and in alpha how much of the pixel the material covers.
fn sample_material(in: Surface, front: bool) -> vec4<f32> {
    let texel = textureSample(image, image_sampler, in.uv);
    let opacity = texel.a * in.material.x;
    // An opacity that equals the cutoff is opaque, so the edge lies a little below it.
    let edge = in.material.y - 1e-3;
    let masked = select(1.0, saturate((opacity - edge) / max(fwidth(opacity), 1e-3) + 0.5), in.material.y > 0.0);
    let is_visible = in.material.w * select(-1.0, 1.0, front) > -0.5;
    return vec4(texel.rgb, select(0.0, select(masked, opacity, in.material.z > 0.5), is_visible));
}

fn sunlight(position: vec3<f32>, normal: vec3<f32>) -> f32 {
    let light = (globals.light_projection * vec4(position + normal * globals.shadow_texel, 1.0)).xyz;
    let uv = light.xy * vec2(0.5, -0.5) + 0.5;
    let step = 0.7 / f32(textureDimensions(shadow_map).x);
    let lit = textureSampleCompareLevel(shadow_map, shadow_sampler, uv + vec2(step, step * 0.4), light.z)
        + textureSampleCompareLevel(shadow_map, shadow_sampler, uv - vec2(step, step * 0.4), light.z)
        + textureSampleCompareLevel(shadow_map, shadow_sampler, uv + vec2(-step * 0.4, step), light.z)
        + textureSampleCompareLevel(shadow_map, shadow_sampler, uv - vec2(-step * 0.4, step), light.z);
    return mix(lit * 0.25, 1.0, smoothstep(0.9, 1.0, max(abs(light.x), abs(light.y))));
}

fn shade(in: Surface, front: bool, base: vec4<f32>) -> vec4<f32> {
    let to_eye = normalize(vector_to_eye(in.position));
    // Open meshes are visible from both sides. Mirroring flips both the winding and the cofactor, which cancels out.
    let normal = normalize(in.normal) * select(-1.0, 1.0, front);
    let sun = max(dot(normal, globals.to_sun), 0.0) * sunlight(in.position, normal);
    let sky = mix(vec3(0.17, 0.16, 0.16), vec3(0.30, 0.34, 0.42), normal.y * 0.5 + 0.5);
    let fill = 0.14 * max(dot(normal, to_eye), 0.0);
    let shine = 0.12 * sun * pow(max(dot(normal, normalize(globals.to_sun + to_eye)), 0.0), 48.0);
    let color = base.rgb * (sky + fill + sun * vec3(0.86, 0.80, 0.70)) + shine;
    return vec4(encode_srgb(color), base.a);
}

@fragment
fn fs_main(in: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4<f32> {
    return shade(in, front, in.color);
}

@fragment
fn fs_textured(in: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4<f32> {
    return shade(in, front, in.color * sample_material(in, front));
}

@fragment
fn fs_textured_shadow(in: Surface) {
    if sample_material(in, true).a < 0.5 {
        discard;
    }
}

@fragment
fn fs_textured_mask(in: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4<f32> {
    if sample_material(in, front).a < 0.05 {
        discard;
    }
    return vec4(1.0);
}

@fragment
fn fs_mask() -> @location(0) vec4<f32> {
    return vec4(1.0);
}

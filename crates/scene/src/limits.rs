//! Size limits for scene and mesh files. Loading stops with an error before it allocates memory beyond a limit.
//!
//! [`topple_physics::limits`] bounds the values, and the depth of a hierarchy.

/// Bytes in a scene file.
pub const SCENE_BYTES: u64 = 64 << 20;
/// Values, keys and punctuation marks in a scene file. An entity with a body and a collider takes about 50.
pub const SCENE_TOKENS: usize = 16_000_000;
/// Entities in a scene. The same limit applies to joints and to actions.
pub const ENTITIES: usize = 250_000;
/// Levels of prefab files nested in one another, the scene file included.
pub const NESTING: usize = 16;
/// Entities and joints in all the distinct prefab files that a scene uses, at any depth.
pub const PIECES: usize = 1_000_000;
/// Bytes in a name.
pub const NAME_BYTES: usize = 1024;

/// Bytes in a mesh file. The buffers of a glTF file may take as much again.
pub const MESH_BYTES: u64 = 256 << 20;
/// Triangles in a mesh or a heightfield. A glTF mesh counts once for each node or GPU instance that shows it.
pub const TRIANGLES: usize = 4_000_000;
/// Triangles in all the distinct meshes and heightfields of a scene.
pub const SCENE_TRIANGLES: usize = 8_000_000;
/// Corners of one OBJ face.
pub const FACE_CORNERS: usize = 10_000;
/// JSON objects in a glTF file. The same limit applies to the nodes and to the primitives in its scene.
pub const GLTF_OBJECTS: usize = 1_000_000;
/// Weights in a skin, over all its vertices.
pub const SKIN_WEIGHTS: usize = 32_000_000;
/// Keyframe values in a glTF file. Animation channels beyond the limit are left out, with a warning.
pub const KEYFRAMES: usize = 16_000_000;
/// Morph targets of one primitive whose weights are not zero.
pub const MORPH_TARGETS: usize = 256;
/// Textures in a mesh file. Any more are left out, with a warning.
pub const TEXTURES: usize = 256;
/// Pixels along a side of a texture. A larger texture is left out, with a warning.
pub const TEXTURE_SIDE: usize = 8192;

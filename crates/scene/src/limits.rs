//! How large a file may be. Past a limit, loading stops with an error before it takes the memory.
//!
//! [`topple_physics::limits`] bounds the values, and the depth of a hierarchy.

/// Bytes in a scene file.
pub const SCENE_BYTES: u64 = 64 << 20;
/// Values, keys and punctuation marks in a scene file. An entity with a body and a collider takes about 50.
pub const SCENE_TOKENS: usize = 16_000_000;
/// Entities in a scene, and likewise joints and actions.
pub const ENTITIES: usize = 250_000;
/// Dynamic bodies and characters that start inside one another: one, and those of at least half its size that it
/// overlaps.
pub const BODIES_IN_ONE_PLACE: usize = 1000;
/// Contacts, in all, of the dynamic bodies and characters that start inside more others than a packed pile allows.
pub const CROWDED_PAIRS: usize = 600_000;
/// Pairs of shapes, at least one of them a dynamic body's or a character's, whose bounding boxes overlap at the start.
pub const NEARBY_PAIRS: usize = 10_000_000;
/// Files that are placed one inside another, the scene itself included.
pub const NESTING: usize = 16;
/// Entities and joints in all the distinct files that a scene places, at any depth.
pub const PIECES: usize = 1_000_000;
/// Bytes in a name.
pub const NAME_BYTES: usize = 1024;

/// Bytes in a mesh file. The buffers of a glTF file may take as much again.
pub const MESH_BYTES: u64 = 256 << 20;
/// Triangles in a mesh or a heightfield, with every placed copy counted.
pub const TRIANGLES: usize = 4_000_000;
/// Triangles in all the distinct meshes and heightfields of a scene.
pub const SCENE_TRIANGLES: usize = 8_000_000;
/// Corners of one OBJ face.
pub const FACE_CORNERS: usize = 10_000;
/// JSON objects in a glTF file, and likewise nodes and primitives placed in its scene.
pub const GLTF_OBJECTS: usize = 1_000_000;
/// Weights in a skin, over all its vertices.
pub const SKIN_WEIGHTS: usize = 32_000_000;
/// Keyframe values in a glTF file. Channels past it are left out, which is no error.
pub const KEYFRAMES: usize = 16_000_000;
/// Pixels along a side of a texture. A larger one is left out, which is no error.
pub const TEXTURE_SIDE: usize = 8192;

//! Imports mesh files: glTF, GLB, OBJ and STL.

mod builder;
mod gltf;
mod lines;
mod material;
mod obj;
mod polygon;
mod stl;
mod texture;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use topple_physics::{Mesh, Shape};

pub(crate) use self::gltf::{index, list, unique_names};
use crate::{Error, Skin, Warning, files, limits};
use builder::MeshBuilder;
pub use material::{AlphaMode, FilterMode, Materials, Sampler, Submesh, WrapMode};
pub use texture::{Image, Texture};

/// True if the path ends in `.gltf`, `.glb`, `.obj` or `.stl`, in any letter case.
pub fn is_mesh_file(path: impl AsRef<Path>) -> bool {
    matches!(files::extension(path.as_ref()).as_str(), "gltf" | "glb" | "obj" | "stl")
}

pub(crate) fn is_gltf(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "gltf" | "glb")
}

pub(crate) type Tree = gltf::Tree<Model>;
pub(crate) type TreeNode = gltf::TreeNode<Model>;

/// Reads a glTF file node by node. Nodes with the same mesh share it, and all meshes share the textures.
pub(crate) fn read_tree(path: &Path) -> Result<Tree, Error> {
    let tree = read_bytes(path).and_then(|bytes| Tree::parse(&bytes, path, Model::from_builder));
    let mut tree = tree.map_err(|error| error.in_file(path))?;
    for node in &mut tree.nodes {
        if let Some(model) = &mut node.mesh {
            model.origin.node = Some(node.name.as_str().into());
        }
    }
    Ok(tree)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = files::read(path, limits::MESH_BYTES)?;
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::new("is a Git LFS pointer and not the mesh; run `git lfs pull`"));
    }
    Ok(bytes)
}

/// A mesh that was loaded from a file: the [`Mesh`] for physics, the data that a renderer needs, and the file's path.
///
/// Put it on an entity beside its `Mesh`, so that a saved scene refers to the file. Clones share their data.
///
/// ```no_run
/// use topple_physics::{Collider, RigidBody, Transform};
///
/// let barrel = topple_scene::Model::load("barrel.glb")?;
/// let mut world = hecs::World::new();
/// world.spawn((Transform::IDENTITY, barrel.mesh().clone(), barrel, RigidBody::dynamic(), Collider::mesh_box()));
/// # Ok::<(), topple_scene::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("MeshFilter", "MeshInstance3D", "GLTFDocument", "gltf", "obj", "stl"))]
pub struct Model {
    data: Arc<ModelData>,
    origin: Origin,
}

/// Which part of its file a model represents.
#[derive(Clone, Default, PartialEq)]
struct Origin {
    node: Option<Arc<str>>,
    is_stand_in: bool,
}

struct ModelData {
    /// The mesh file, followed by the files that it refers to.
    files: Vec<PathBuf>,
    mesh: Mesh,
    skin: Option<Skin>,
    normals: Vec<Vec3>,
    materials: Materials,
    warnings: Vec<Warning>,
}

impl Model {
    /// Reads a file's whole default scene as one mesh, with node transforms applied and in the file's own units.
    ///
    /// A missing texture or material library is not an error. See [`warnings`](Self::warnings).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::read(path).map_err(|error| error.in_file(path))
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let parse = match files::extension(path).as_str() {
            "gltf" | "glb" => gltf::parse,
            "obj" => obj::parse,
            "stl" => stl::parse,
            _ => return Err(Error::new("is not a glTF, GLB, OBJ or STL file; export it as one of those")),
        };
        let mut builder = MeshBuilder::default();
        builder.files.push(path.to_owned());
        parse(read_bytes(path)?, files::folder_of(path), &mut builder)?;
        builder.warnings.extend(builder.textures.warnings());
        Self::from_builder(builder)
    }

    fn from_builder(mut builder: MeshBuilder) -> Result<Self, Error> {
        builder.end_submesh(Submesh::DEFAULT);
        let MeshBuilder { positions, normals, materials, triangles, files, skin, warnings, .. } = builder;
        if triangles.is_empty() {
            return Err(Error::new("holds no triangles"));
        }
        let mesh = Mesh::new(positions, triangles).map_err(|error| Error::new(error.to_string()))?;
        let warnings = warnings.into_iter().map(|message| Warning::about(&files[0], message)).collect();
        let data = Arc::new(ModelData { files, mesh, skin, normals, materials, warnings });
        Ok(Self { data, origin: Origin::default() })
    }

    /// A magenta unit cube in place of a file or node that could not be read. It is saved as that file or node.
    pub(crate) fn stand_in(path: &Path, node: Option<&str>) -> Self {
        let cube = Shape::Cuboid { size: Vec3::ONE }.to_mesh().expect("a box has a mesh");
        let mut builder =
            MeshBuilder { triangles: cube.triangles().into(), files: vec![path.into()], ..MeshBuilder::default() };
        let magenta = Vec3::new(1.0, 0.0, 1.0);
        for &corner in cube.positions() {
            builder.add_vertex(corner, Vec3::ZERO, magenta);
        }
        let model = Self::from_builder(builder).expect("a box has triangles");
        Self { data: model.data, origin: Origin { node: node.map(Arc::from), is_stand_in: true } }
    }

    /// The name of the glTF node that the model is the mesh of. `None` if the model is a whole file.
    ///
    /// A node's mesh is in that node's local space.
    pub fn node(&self) -> Option<&str> {
        self.origin.node.as_deref()
    }

    /// Whether the model is the box that [`Scene::load_lenient`](crate::Scene::load_lenient) uses in place of a file
    /// that cannot be read.
    pub fn is_stand_in(&self) -> bool {
        self.origin.is_stand_in
    }

    /// The path that the model was loaded from.
    pub fn path(&self) -> &Path {
        &self.data.files[0]
    }

    /// The model's own path, followed by the paths of the buffers, material libraries and textures that it refers to.
    pub fn files(&self) -> &[PathBuf] {
        &self.data.files
    }

    /// The model's positions and triangles.
    pub fn mesh(&self) -> &Mesh {
        &self.data.mesh
    }

    /// The skeleton, weights and animations of a skinned glTF file.
    pub fn skin(&self) -> Option<&Skin> {
        self.data.skin.as_ref()
    }

    /// A unit normal for each position of the mesh. A normal is zero if the file has none, and calls for flat shading.
    pub fn normals(&self) -> &[Vec3] {
        &self.data.normals
    }

    /// The model's materials and textures.
    pub fn materials(&self) -> &Materials {
        &self.data.materials
    }

    /// What [`load`](Self::load) left out of the file's textures and animations, with one warning for each reason.
    pub fn warnings(&self) -> &[Warning] {
        &self.data.warnings
    }
}

/// Two models are equal if they are clones of the same loaded model. Their contents are not compared.
impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.data, &other.data) && self.origin == other.origin
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.path()).finish()
    }
}

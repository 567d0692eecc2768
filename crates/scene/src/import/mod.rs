//! Mesh files: glTF, GLB, OBJ and STL.

mod gltf;
mod lines;
mod obj;
mod paint;
mod polygon;
mod stl;
mod surface;
mod texture;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use topple_physics::{Mesh, Shape};

pub(crate) use self::gltf::{index, list, unique};
use crate::{Error, Skin, files, limits};
pub use paint::{AlphaMode, Paint, Part};
use surface::Surface;
pub use texture::{Image, Texture};

/// True if the path ends in `.gltf`, `.glb`, `.obj` or `.stl`, in any letter case.
pub fn is_mesh_file(path: impl AsRef<Path>) -> bool {
    matches!(files::extension(path.as_ref()).as_str(), "gltf" | "glb" | "obj" | "stl")
}

pub(crate) fn is_gltf(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "gltf" | "glb")
}

pub(crate) type Tree = gltf::Tree<Model>;

/// A glTF file node by node. Nodes with the same mesh share it, and all share the textures.
pub(crate) fn tree(path: &Path) -> Result<Tree, Error> {
    let tree = read_bytes(path).and_then(|bytes| Tree::parse(&bytes, path, Model::from_surface));
    let mut tree = tree.map_err(|error| error.in_file(path))?;
    for node in &mut tree.nodes {
        node.mesh.iter_mut().for_each(|model| model.1.node = Some(node.name.as_str().into()));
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

/// A mesh as it came from a file: the [`Mesh`] for physics, what a renderer needs to draw it, and its path.
///
/// As a component it sits beside its `Mesh`, and lets a saved scene name the file. Clones share their data.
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
pub struct Model(Arc<Data>, Origin);

/// How much of its file a model is.
#[derive(Clone, Default, PartialEq)]
struct Origin {
    node: Option<Arc<str>>,
    is_stand_in: bool,
}

struct Data {
    /// The mesh file first, then the files that it names.
    files: Vec<PathBuf>,
    mesh: Mesh,
    skin: Option<Skin>,
    normals: Vec<Vec3>,
    paint: Paint,
}

impl Model {
    /// Reads a file's whole default scene, with node transforms applied and in the file's own units.
    /// Missing textures and materials are no error.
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
        let mut surface = Surface::default();
        surface.files.push(path.to_owned());
        parse(read_bytes(path)?, files::folder_of(path), &mut surface)?;
        Self::from_surface(surface)
    }

    fn from_surface(mut surface: Surface) -> Result<Self, Error> {
        surface.end_part(Part::PLAIN);
        let Surface { positions, normals, paint, triangles, files, skin, .. } = surface;
        if triangles.is_empty() {
            return Err(Error::new("holds no triangles"));
        }
        let mesh = Mesh::new(positions, triangles).map_err(|error| Error::new(error.to_string()))?;
        Ok(Self(Arc::new(Data { files, mesh, skin, normals, paint }), Origin::default()))
    }

    /// A unit box that is saved as the file, or the node of it, that could not be read.
    pub(crate) fn stand_in(path: &Path, node: Option<&str>) -> Self {
        let cube = Shape::Cuboid { size: Vec3::ONE }.to_mesh().expect("a box has a mesh");
        let mut surface =
            Surface { triangles: cube.triangles().into(), files: vec![path.into()], ..Surface::default() };
        cube.positions().iter().for_each(|&corner| _ = surface.vertex(corner, Vec3::ZERO, Vec3::new(1.0, 0.0, 1.0)));
        let model = Self::from_surface(surface).expect("a box has triangles");
        Self(model.0, Origin { node: node.map(Arc::from), is_stand_in: true })
    }

    /// The node of a glTF file whose mesh it is, in that node's own space. `None` if it is the whole file.
    pub fn node(&self) -> Option<&str> {
        self.1.node.as_deref()
    }

    /// Whether it is the box that [`Scene::load_lenient`](crate::Scene::load_lenient) gives for a file that it
    /// cannot read.
    pub fn is_stand_in(&self) -> bool {
        self.1.is_stand_in
    }

    /// The path that it was loaded from.
    pub fn path(&self) -> &Path {
        &self.0.files[0]
    }

    /// That path, and those of the buffers, materials and textures that the file names.
    pub fn files(&self) -> &[PathBuf] {
        &self.0.files
    }

    /// The positions and triangles.
    pub fn mesh(&self) -> &Mesh {
        &self.0.mesh
    }

    /// The skeleton, weights and animations of a skinned glTF file.
    pub fn skin(&self) -> Option<&Skin> {
        self.0.skin.as_ref()
    }

    /// A unit normal for each position of the mesh. It is zero where the file has none: shade those flat.
    pub fn normals(&self) -> &[Vec3] {
        &self.0.normals
    }

    /// Its materials and textures.
    pub fn paint(&self) -> &Paint {
        &self.0.paint
    }
}

/// Models are equal if they are clones of one load.
impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) && self.1 == other.1
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.path()).finish()
    }
}

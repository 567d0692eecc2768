//! Imports a glTF file as a tree of nodes, each with its mesh in its local space.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::{DMat4, Vec3};
use serde_json::Value;
use topple_physics::{Mesh, Transform};

use super::buffers::Buffers;
use super::nodes::Visit;
use super::root::{Node, Root, check_object_count, item};
use super::skin::Skinning;
use super::{animation, extensions, glb, names, nodes, primitive};
use crate::error::quoted;
use crate::import::builder::{MeshBuilder, check_triangle_count};
use crate::import::lines::decode;
use crate::import::texture::TextureCache;
use crate::{Error, files, limits};

/// A shear up to this, in a node's local units, comes from an exporter's rounding and not from the author.
const MAX_ROUNDING: f64 = 1e-3;

/// The node hierarchy of a glTF file. `M` is the type that each mesh is imported as.
pub(crate) struct Tree<M> {
    /// The nodes of the default scene. Parents come before their children.
    pub nodes: Vec<TreeNode<M>>,
    /// Every mesh of the file, because a collider may refer to one that no node shows. `None` if it has no triangles.
    pub meshes: Vec<Result<Option<M>, Error>>,
    /// The file's top-level `extensions` object.
    pub extensions: Value,
    /// The total over all the meshes that were read.
    pub triangle_count: usize,
    /// The buffer files that were read.
    pub files: Vec<PathBuf>,
    /// How many channels the file's animations have.
    pub channel_count: usize,
    /// One message for each reason that textures are left out.
    pub warnings: Vec<String>,
    /// Every node of the file, because a collider may refer to one that is not in the scene.
    source_nodes: Vec<SourceNode<M>>,
}

/// A node as the file has it. Its indices are the file's.
struct SourceNode<M> {
    /// In the node's local space, with its skin, morph weights and GPU instances applied.
    mesh: Result<Option<M>, Error>,
    children: Vec<usize>,
    local_matrix: DMat4,
}

/// One node of a [`Tree`].
pub(crate) struct TreeNode<M> {
    /// Unique in the tree.
    pub name: String,
    /// The node's name in the file, which may be empty or repeated.
    pub source_name: String,
    /// The name of the node's mesh in the file, or an empty string.
    pub mesh_name: String,
    /// The node's index in the file. `None` if the file has only meshes.
    pub source: Option<usize>,
    /// The index in the file of the node's mesh.
    pub mesh_index: Option<usize>,
    /// An index into [`Tree::nodes`].
    pub parent: Option<usize>,
    /// Relative to the parent.
    pub transform: Transform,
    /// Relative to the origin of the file.
    pub world: Transform,
    /// What `world` lacks of the node's true world matrix, such as a shear. It applies before `world`, and is baked
    /// into `mesh` already.
    pub shear: Option<DMat4>,
    /// How many animation channels move the node.
    pub channel_count: usize,
    /// The node's world scale is zero on every axis.
    pub is_collapsed: bool,
    pub mesh: Option<M>,
    /// Why the node's mesh could not be read.
    pub mesh_error: Option<Error>,
    /// The node's `extensions` object.
    pub extensions: Value,
}

/// Reads the meshes of one file, and checks their total size against the limits.
struct MeshReader<'a, F> {
    buffers: &'a Buffers<'a>,
    path: &'a Path,
    textures: TextureCache,
    /// The world matrix of each node, for skinning. Empty if the file has no skins.
    world_matrices: Vec<Option<DMat4>>,
    triangle_count: usize,
    primitive_count: usize,
    /// Converts a complete mesh to the tree's mesh type.
    finish: F,
}

impl<M: Clone> Tree<M> {
    /// Reads the file at `path` from its `bytes`. `finish` converts each mesh that has triangles.
    pub(in crate::import) fn parse(
        bytes: &[u8],
        path: &Path,
        finish: impl FnMut(MeshBuilder) -> Result<M, Error>,
    ) -> Result<Self, Error> {
        let (json, binary) = glb::split(bytes)?;
        let root = Root::read(&decode(json))?;
        extensions::check_required(&root.extensions_required)?;
        let buffers = Buffers::new(&root, binary, files::folder_of(path));
        let world_matrices = if root.skins.is_empty() { Vec::new() } else { nodes::world_matrices(&root)? };
        let mut reader = MeshReader {
            buffers: &buffers,
            path,
            textures: TextureCache::default(),
            world_matrices,
            triangle_count: 0,
            primitive_count: 0,
            finish,
        };

        let meshes: Vec<_> = (0..root.meshes.len())
            .map(|mesh| reader.read_mesh(mesh, None, DMat4::IDENTITY, &[DMat4::IDENTITY]))
            .collect();
        let source_node = |(index, node): (usize, &Node)| SourceNode {
            mesh: reader.read_local_mesh(index, &meshes),
            children: node.children.clone(),
            local_matrix: nodes::local_matrix(node),
        };
        let source_nodes: Vec<_> = root.nodes.iter().enumerate().map(source_node).collect();
        let mut nodes = reader.read_nodes(&meshes, &source_nodes)?;
        assign_names(&mut nodes);
        Ok(Self {
            nodes,
            meshes,
            extensions: root.extensions.clone(),
            triangle_count: reader.triangle_count,
            files: buffers.files().collect(),
            channel_count: animation::channels(&root).count(),
            warnings: reader.textures.warnings(),
            source_nodes,
        })
    }

    /// Merges the meshes of the file's node `top` and of its descendants, in the local space of `top`.
    ///
    /// Each triangle and each descendant is subtracted from `budget`. Returns `None` if there are no triangles, or if
    /// the budget runs out.
    pub fn merged_mesh(
        &self,
        top: usize,
        mesh_of: impl Fn(&M) -> &Mesh,
        budget: &mut usize,
    ) -> Result<Option<Mesh>, Error> {
        if item(&self.source_nodes, top, "node")?.children.is_empty() {
            return Ok(self.source_mesh(top)?.map(&mesh_of).cloned());
        }
        let mut positions = Vec::new();
        let mut triangles = Vec::new();
        let mut pending = vec![(top, DMat4::IDENTITY)];
        let mut seen = HashSet::from([top]);
        while let Some((node, matrix)) = pending.pop() {
            let children = &self.source_nodes[node].children;
            let mesh = self.source_mesh(node)?.map(&mesh_of);
            let cost = children.len() + mesh.map_or(0, |mesh| mesh.triangles().len());
            if cost > *budget {
                return Ok(None);
            }
            *budget -= cost;
            if let Some(mesh) = mesh {
                let first_vertex = positions.len() as u32;
                let winding = if matrix.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
                triangles.extend(
                    mesh.triangles().iter().map(|triangle| winding.map(|corner| first_vertex + triangle[corner])),
                );
                positions
                    .extend(mesh.positions().iter().map(|p| (matrix * p.as_dvec3().extend(1.0)).truncate().as_vec3()));
            }
            for &child in children {
                if seen.insert(child) {
                    pending.push((child, matrix * item(&self.source_nodes, child, "node")?.local_matrix));
                }
            }
        }
        Ok(Mesh::new(positions, triangles).ok())
    }

    /// The mesh of the node with this index in the file, as the node poses it, before any transform.
    pub fn source_mesh(&self, node: usize) -> Result<Option<&M>, Error> {
        item(&self.source_nodes, node, "node")?.mesh.as_ref().map(Option::as_ref).map_err(Error::clone)
    }
}

impl<M: Clone, F: FnMut(MeshBuilder) -> Result<M, Error>> MeshReader<'_, F> {
    /// Reads one copy of a mesh for each of `matrices`, and transforms them all by `to_local`.
    ///
    /// `node` gives the morph weights and the skin, whose joints replace that matrix for each skinned primitive.
    /// Returns `None` if there are no triangles.
    fn read_mesh(
        &mut self,
        mesh: usize,
        node: Option<usize>,
        to_local: DMat4,
        matrices: &[DMat4],
    ) -> Result<Option<M>, Error> {
        let root = self.buffers.root;
        let primitives = &item(&root.meshes, mesh, "mesh")?.primitives;
        let skin = node.and_then(|node| root.nodes[node].skin);
        let morph_weights = root.morph_weights(node, mesh);
        let mut builder = MeshBuilder {
            textures: self.textures.clone(),
            files: vec![self.path.to_owned()],
            ..MeshBuilder::default()
        };
        for &matrix in matrices {
            for primitive in primitives {
                self.triangle_count =
                    self.triangle_count.saturating_add(primitive::triangle_count(self.buffers, primitive)?);
                self.primitive_count += 1;
                check_triangle_count(self.triangle_count)?;
                check_object_count(self.primitive_count)?;
                let skinning = match skin {
                    Some(skin) => Skinning::new(self.buffers, skin, &self.world_matrices, primitive)?,
                    None => None,
                };
                let vertex_matrix = |vertex| match &skinning {
                    Some(skinning) => Ok(to_local * skinning.matrix(vertex)?),
                    None => Ok(to_local * matrix),
                };
                primitive::add(self.buffers, primitive, morph_weights, vertex_matrix, &mut builder)?;
            }
        }
        if builder.triangles.is_empty() { Ok(None) } else { (self.finish)(builder).map(Some) }
    }

    /// Reads the mesh of a node whose world matrix is `world_matrix`, and transforms it from world space by `to_local`.
    fn read_node_mesh(&mut self, node: usize, world_matrix: DMat4, to_local: DMat4) -> Result<Option<M>, Error> {
        let Some(mesh) = self.buffers.root.nodes[node].mesh else { return Ok(None) };
        check_object_count(self.primitive_count)?;
        let instances = nodes::instance_matrices(self.buffers, node)?;
        let matrices: Vec<DMat4> = instances.into_iter().map(|instance| world_matrix * instance).collect();
        self.read_mesh(mesh, Some(node), to_local, &matrices)
    }

    /// The [`SourceNode::mesh`] of a node. It is shared with `meshes` unless the node poses it.
    fn read_local_mesh(&mut self, index: usize, meshes: &[Result<Option<M>, Error>]) -> Result<Option<M>, Error> {
        let node = &self.buffers.root.nodes[index];
        let Some(mesh) = node.mesh else { return Ok(None) };
        if !node.poses_its_mesh() {
            return item(meshes, mesh, "mesh")?.clone();
        }
        // Only skinned vertices are in world space.
        let world_matrix = node.skin.and_then(|_| *self.world_matrices.get(index)?).unwrap_or(DMat4::IDENTITY);
        self.read_node_mesh(index, world_matrix, world_matrix.inverse())
    }

    /// Reads the nodes of the scene, without their unique names. `meshes` has each mesh of the file, untransformed.
    fn read_nodes(
        &mut self,
        meshes: &[Result<Option<M>, Error>],
        source_nodes: &[SourceNode<M>],
    ) -> Result<Vec<TreeNode<M>>, Error> {
        let root = self.buffers.root;
        let mesh_name =
            |mesh: Option<usize>| mesh.and_then(|mesh| root.meshes.get(mesh)?.name.clone()).unwrap_or_default();
        let mut tree: Vec<TreeNode<M>> = Vec::new();
        let Some(scene_roots) = nodes::scene_roots(root)? else {
            // A file with no nodes gets one node for each mesh.
            for (index, mesh) in meshes.iter().enumerate() {
                tree.push(TreeNode { mesh: mesh.clone()?, ..TreeNode::new(String::new(), mesh_name(Some(index))) });
            }
            return Ok(tree);
        };

        // For each node of the file, the index in `tree` of its latest visit, and its depth there.
        let mut tree_indices = vec![0; root.nodes.len()];
        let mut depths = vec![0; root.nodes.len()];
        let mut channel_counts: HashMap<usize, usize> = HashMap::new();
        for (node, _) in animation::channels(root).filter_map(animation::target) {
            *channel_counts.entry(node).or_default() += 1;
        }
        nodes::walk(root, scene_roots, |visit| {
            let node = &root.nodes[visit.node];
            let parent = visit.parent.map(|parent| tree_indices[parent]);
            let depth = visit.parent.map_or(1, |parent| depths[parent] + 1);
            tree_indices[visit.node] = tree.len();
            depths[visit.node] = depth;
            check_size(tree.len() + 1, depth, node.name())?;

            let transform = valid_transform(nodes::local_transform(node));
            let world = parent.map_or(transform, |parent| tree[parent].world * transform);
            let is_collapsed = (0..3).all(|axis| visit.world_matrix.col(axis).length_squared() == 0.0);
            let to_local = to_matrix(world).inverse();
            let shear = to_local * visit.world_matrix;
            let is_exact = is_exact(world, visit);
            let mesh = if is_collapsed {
                Ok(None)
            } else if is_exact {
                source_nodes[visit.node].mesh.clone()
            } else {
                // A `Transform` cannot hold a shear or a zero scale, so they are baked into the mesh.
                self.read_node_mesh(visit.node, visit.world_matrix, to_local)
            };
            tree.push(TreeNode {
                source: Some(visit.node),
                mesh_index: node.mesh,
                parent,
                transform,
                world,
                shear: (!is_exact && !shear.abs_diff_eq(DMat4::IDENTITY, MAX_ROUNDING)).then_some(shear),
                channel_count: channel_counts.get(&visit.node).copied().unwrap_or(0),
                is_collapsed,
                mesh_error: mesh.as_ref().err().cloned(),
                mesh: mesh.unwrap_or(None),
                extensions: node.extensions.as_ref().map_or(Value::Null, |extensions| extensions.others.clone().into()),
                ..TreeNode::new(node.name().into(), mesh_name(node.mesh))
            });
            Ok(())
        })?;
        Ok(tree)
    }
}

impl<M> TreeNode<M> {
    fn new(source_name: String, mesh_name: String) -> Self {
        Self {
            name: String::new(),
            source_name,
            mesh_name,
            source: None,
            mesh_index: None,
            parent: None,
            transform: Transform::IDENTITY,
            world: Transform::IDENTITY,
            shear: None,
            channel_count: 0,
            is_collapsed: false,
            mesh: None,
            mesh_error: None,
            extensions: Value::Null,
        }
    }

    /// The names that the file gives the node and its mesh.
    pub fn source_names(&self) -> [&str; 2] {
        [&self.source_name, &self.mesh_name]
    }

    /// The node's name before it is made unique.
    fn base_name(&self) -> &str {
        self.source_names().into_iter().find(|name| !name.is_empty()).unwrap_or("node")
    }
}

fn check_size(node_count: usize, depth: usize, name: &str) -> Result<(), Error> {
    if node_count > limits::ENTITIES {
        return Err(Error::new(format!("has more than the limit of {} nodes for an instance", limits::ENTITIES)));
    }
    let max_depth = topple_physics::limits::DEPTH;
    if depth > max_depth {
        return Err(Error::new(format!("the depth of node {} is past the limit of {max_depth}", quoted(name))));
    }
    Ok(())
}

/// The transform if physics accepts it, or else the transform without its scale, or else the identity.
fn valid_transform(transform: Transform) -> Transform {
    [transform, transform.with_scale(Vec3::ONE)]
        .into_iter()
        .find(|candidate| candidate.validate().is_ok())
        .unwrap_or_default()
}

fn to_matrix(transform: Transform) -> DMat4 {
    let rotation = transform.rotation.as_dquat().normalize();
    DMat4::from_scale_rotation_translation(transform.scale.as_dvec3(), rotation, transform.position.as_dvec3())
}

/// Whether the transform `world` equals the world matrix of the visited node, to within rounding.
fn is_exact(world: Transform, visit: Visit) -> bool {
    let matrix = to_matrix(world);
    (0..4).all(|i| matrix.col(i).distance(visit.world_matrix.col(i)) <= 1e-5 * matrix.col(i).length())
}

/// Gives every node a unique name.
///
/// A repeated name is prefixed with its parent's. Numbering is the last resort, because a new export may reorder nodes.
fn assign_names<M>(nodes: &mut [TreeNode<M>]) {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for node in &*nodes {
        *counts.entry(node.base_name()).or_default() += 1;
    }
    let mut paths: Vec<String> = Vec::with_capacity(nodes.len());
    for node in &*nodes {
        let path = match node.parent {
            Some(parent) if counts[node.base_name()] > 1 => format!("{}/{}", paths[parent], node.base_name()),
            _ => node.base_name().into(),
        };
        paths.push(names::truncate(&path).into());
    }
    let names = names::unique_names(paths.iter().map(String::as_str), "node");
    for (node, name) in nodes.iter_mut().zip(names) {
        node.name = name;
    }
}

//! A file as its tree of nodes, each with its mesh in its own space.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::{DMat4, Vec3};
use serde_json::Value;
use topple_physics::{Mesh, Transform};

use super::buffers::Buffers;
use super::root::{Root, check_objects, item};
use super::skin::Skinning;
use super::{extensions, glb, names, nodes, primitive};
use crate::error::quoted;
use crate::import::lines::decode;
use crate::import::surface::{Surface, check_triangles};
use crate::import::texture::Textures;
use crate::{Error, files, limits};

/// `M` is what has been made of each mesh.
pub(crate) struct Tree<M> {
    /// Those of the default scene, each after its parent.
    pub nodes: Vec<TreeNode<M>>,
    /// All the meshes of the file, since a collider may name any. `None` for one that has no triangles.
    pub meshes: Vec<Result<Option<M>, Error>>,
    pub extensions: Value,
    pub triangles: usize,
    /// The buffers that were read.
    pub files: Vec<PathBuf>,
    /// All the nodes of the file, since a collider may name any: its mesh, its children and its matrix.
    sources: Vec<(Option<usize>, Vec<usize>, DMat4)>,
}

pub(crate) struct TreeNode<M> {
    /// Unique in the tree.
    pub name: String,
    /// Its name and its mesh's, as the file has them.
    pub labels: [String; 2],
    /// Its index in the file.
    pub source: Option<usize>,
    pub parent: Option<usize>,
    pub transform: Transform,
    /// Relative to the top of the tree.
    pub world: Transform,
    /// It is scaled to nothing.
    pub is_collapsed: bool,
    pub mesh: Option<M>,
    /// Why its mesh could not be read.
    pub failure: Option<Error>,
    pub extensions: Value,
}

/// Reads meshes, and keeps count of their size.
struct Reader<'a, F> {
    buffers: &'a Buffers<'a>,
    path: &'a Path,
    textures: Textures,
    joints: Vec<Option<DMat4>>,
    triangles: usize,
    primitives: usize,
    finish: F,
}

impl<M: Clone> Tree<M> {
    pub(in crate::import) fn parse(
        bytes: &[u8],
        path: &Path,
        finish: impl FnMut(Surface) -> Result<M, Error>,
    ) -> Result<Self, Error> {
        let (json, binary) = glb::split(bytes)?;
        let root = Root::read(&decode(json))?;
        extensions::check_required(&root.extensions_required)?;
        let buffers = Buffers::new(&root, binary, files::folder_of(path));
        let joints = if root.skins.is_empty() { Vec::new() } else { nodes::world_matrices(&root)? };
        let mut reader = Reader {
            buffers: &buffers,
            path,
            textures: Textures::default(),
            joints,
            triangles: 0,
            primitives: 0,
            finish,
        };

        let meshes: Vec<_> =
            (0..root.meshes.len()).map(|mesh| reader.read(mesh, None, DMat4::IDENTITY, &[DMat4::IDENTITY])).collect();
        let mut nodes = reader.nodes(&meshes)?;
        name(&mut nodes);
        Ok(Self {
            nodes,
            meshes,
            extensions: root.extensions.clone(),
            triangles: reader.triangles,
            files: buffers.files().collect(),
            sources: root.nodes.iter().map(|n| (n.mesh, n.children.clone(), nodes::local_matrix(n))).collect(),
        })
    }

    /// The triangles of a node of the file and of all below it, in its own space. `None` if it has none, or more than
    /// there is `room` for.
    pub fn geometry(&self, top: usize, mesh_of: impl Fn(&M) -> &Mesh, room: &mut usize) -> Result<Option<Mesh>, Error> {
        let own = |node: usize| match item(&self.sources, node, "node")?.0 {
            Some(mesh) => Ok(item(&self.meshes, mesh, "mesh")?.as_ref().map_err(Error::clone)?.as_ref().map(&mesh_of)),
            None => Ok::<_, Error>(None),
        };
        if item(&self.sources, top, "node")?.1.is_empty() {
            return Ok(own(top)?.cloned());
        }
        let (mut positions, mut triangles) = (Vec::new(), Vec::new());
        let (mut pending, mut seen) = (vec![(top, DMat4::IDENTITY)], HashSet::from([top]));
        while let Some((node, matrix)) = pending.pop() {
            let (children, mesh) = (&self.sources[node].1, own(node)?);
            let Some(left) = room.checked_sub(children.len() + mesh.map_or(0, |mesh| mesh.triangles().len())) else {
                return Ok(None);
            };
            *room = left;
            if let Some(mesh) = mesh {
                let (first, order) =
                    (positions.len() as u32, if matrix.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] });
                triangles.extend(mesh.triangles().iter().map(|triangle| order.map(|corner| first + triangle[corner])));
                positions
                    .extend(mesh.positions().iter().map(|p| (matrix * p.as_dvec3().extend(1.0)).truncate().as_vec3()));
            }
            for &child in children.iter().filter(|&&child| seen.insert(child)) {
                pending.push((child, matrix * item(&self.sources, child, "node")?.2));
            }
        }
        Ok(Mesh::new(positions, triangles).ok())
    }
}

impl<M: Clone, F: FnMut(Surface) -> Result<M, Error>> Reader<'_, F> {
    /// A mesh with each of `copies` placed, or its skin posed, and then moved by `into`.
    fn read(&mut self, mesh: usize, skin: Option<usize>, into: DMat4, copies: &[DMat4]) -> Result<Option<M>, Error> {
        let primitives = &item(&self.buffers.root.meshes, mesh, "mesh")?.primitives;
        let mut surface =
            Surface { textures: self.textures.clone(), files: vec![self.path.to_owned()], ..Surface::default() };
        for (copy, primitive) in copies.iter().flat_map(|copy| primitives.iter().map(move |each| (copy, each))) {
            self.triangles = self.triangles.saturating_add(primitive::triangle_count(self.buffers.root, primitive)?);
            self.primitives += 1;
            check_triangles(self.triangles).and(check_objects(self.primitives))?;
            let skinning = skin.map_or(Ok(None), |skin| Skinning::new(self.buffers, skin, &self.joints, primitive))?;
            let matrix = |vertex| Ok(into * skinning.as_ref().map_or(Ok(*copy), |skinning| skinning.matrix(vertex))?);
            primitive::add(self.buffers, primitive, matrix, &mut surface)?;
        }
        (!surface.triangles.is_empty()).then(|| (self.finish)(surface)).transpose()
    }

    fn nodes(&mut self, meshes: &[Result<Option<M>, Error>]) -> Result<Vec<TreeNode<M>>, Error> {
        let root = self.buffers.root;
        let mesh_name =
            |mesh: Option<usize>| mesh.and_then(|mesh| root.meshes.get(mesh)?.name.clone()).unwrap_or_default();
        let Some(tops) = nodes::tops(root)? else {
            let alone = |(index, mesh): (usize, &Result<_, _>)| {
                Ok(TreeNode { mesh: mesh.clone()?, ..TreeNode::new([String::new(), mesh_name(Some(index))]) })
            };
            return meshes.iter().enumerate().map(alone).collect();
        };

        let mut tree: Vec<TreeNode<M>> = Vec::new();
        // Each node's last place in the tree, and its depth there.
        let mut latest = vec![(0, 0); root.nodes.len()];
        nodes::walk(root, tops, |index, parent, matrix| {
            let (node, above) = (&root.nodes[index], parent.map(|parent| latest[parent]));
            latest[index] = (tree.len(), above.map_or(1, |(_, depth)| depth + 1));
            check_size(tree.len() + 1, latest[index].1, node.name())?;

            let whole = nodes::local_transform(node);
            let transform = [whole, whole.with_scale(Vec3::ONE)].into_iter().find(|each| each.validate().is_ok());
            let transform = transform.unwrap_or_default();
            let world = above.map_or(transform, |(parent, _)| tree[parent].world * transform);
            let is_collapsed = (0..3).all(|axis| matrix.col(axis).length_squared() == 0.0);

            // A transform has no shear and no scale of zero, so what it lacks goes into the mesh.
            let [scale, position] = [world.scale, world.position].map(|vector| vector.as_dvec3());
            let placed = DMat4::from_scale_rotation_translation(scale, world.rotation.as_dquat().normalize(), position);
            let is_near = |axis| {
                let (ours, theirs) = (placed.col(axis), matrix.col(axis));
                ours.distance(theirs) <= 1e-5 * ours.length()
            };
            let copies = nodes::copies(self.buffers, index)?;
            let mesh = match node.mesh.filter(|_| !is_collapsed) {
                None => Ok(None),
                Some(mesh) if node.skin.is_none() && copies == [DMat4::IDENTITY] && (0..4).all(is_near) => {
                    item(meshes, mesh, "mesh")?.clone()
                }
                Some(mesh) => {
                    let copies: Vec<DMat4> = copies.into_iter().map(|copy| matrix * copy).collect();
                    self.read(mesh, node.skin, placed.inverse(), &copies)
                }
            };
            tree.push(TreeNode {
                source: Some(index),
                parent: above.map(|(parent, _)| parent),
                transform,
                world,
                is_collapsed,
                failure: mesh.as_ref().err().cloned(),
                mesh: mesh.unwrap_or(None),
                extensions: node.extensions.as_ref().map_or(Value::Null, |all| all.others.clone().into()),
                ..TreeNode::new([node.name().into(), mesh_name(node.mesh)])
            });
            Ok(())
        })?;
        Ok(tree)
    }
}

impl<M> TreeNode<M> {
    fn new(labels: [String; 2]) -> Self {
        Self {
            name: String::new(),
            labels,
            source: None,
            parent: None,
            transform: Transform::IDENTITY,
            world: Transform::IDENTITY,
            is_collapsed: false,
            mesh: None,
            failure: None,
            extensions: Value::Null,
        }
    }

    fn label(&self) -> &str {
        self.labels.iter().find(|label| !label.is_empty()).map_or("node", |label| label)
    }
}

fn check_size(nodes: usize, depth: usize, name: &str) -> Result<(), Error> {
    if nodes > limits::ENTITIES {
        return Err(Error::new(format!("has more than the limit of {} nodes for an instance", limits::ENTITIES)));
    }
    let most = topple_physics::limits::DEPTH;
    if depth > most {
        return Err(Error::new(format!("the depth of node {} is past the limit of {most}", quoted(name))));
    }
    Ok(())
}

/// A name that repeats is told apart by its parent's, and only then by its order, which a new export may change.
fn name<M>(nodes: &mut [TreeNode<M>]) {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    nodes.iter().for_each(|node| *counts.entry(node.label()).or_default() += 1);
    let mut paths: Vec<String> = Vec::with_capacity(nodes.len());
    for node in &*nodes {
        let path = match node.parent.filter(|_| counts[node.label()] > 1) {
            Some(parent) => format!("{}/{}", paths[parent], node.label()),
            None => node.label().into(),
        };
        paths.push(names::cut(&path).into());
    }
    let names = names::unique(paths.iter().map(String::as_str), "node");
    nodes.iter_mut().zip(names).for_each(|(node, name)| node.name = name);
}

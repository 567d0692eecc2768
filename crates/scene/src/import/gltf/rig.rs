//! Gathers a file's [`Skin`] while its vertices are read, so that the two are in the same order.

use std::collections::{HashMap, HashSet};

use glam::{DMat4, DVec4, Vec3};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::nodes::{self, Placed};
use super::root::list;
use super::skin::Skinning;
use super::{animation, names};
use crate::skin::{Bone, BoundVertex, Skin};
use crate::{Error, limits};

pub(super) struct Rig {
    skin: Skin,
    /// For each node, its own bone.
    own: Vec<Option<usize>>,
    /// For each node, the nearest bone at or above it, and where that bone is.
    nearest: Vec<Option<(usize, DMat4)>>,
    /// The binding of each joint that has been met, by its skin and its place in that.
    joints: HashMap<(usize, usize), u32>,
    bound: HashSet<usize>,
}

/// What the vertices of one primitive are read from.
pub(super) struct Part<'a> {
    positions: Option<Accessor<'a>>,
    normals: Option<Accessor<'a>>,
    /// Where it is if it has no joints, and its binding to the bone that carries it.
    matrix: DMat4,
    binding: Option<u32>,
}

impl Rig {
    pub fn new(buffers: &Buffers, meshes: &[Placed]) -> Result<Self, Error> {
        let root = buffers.root;
        let order = nodes::top_down(root)?;
        let skins: HashSet<usize> = meshes.iter().filter_map(|placed| placed.skin).collect();
        let joints = skins.iter().filter_map(|&skin| root.skins.get(skin)).flat_map(|skin| skin.joints.iter().copied());
        let channels = list(&root.animations).iter().flat_map(|animation| list(&animation["channels"]));
        let animated: HashSet<usize> = channels.filter_map(animation::target).map(|(node, _)| node).collect();

        let mut is_bone: HashSet<usize> = joints.collect();
        let rigid = meshes.iter().filter(|placed| placed.skin.is_none());
        let mut carriers: HashSet<usize> = rigid.filter_map(|placed| placed.node).collect();
        for &(node, parent, _) in order.iter().rev() {
            if carriers.contains(&node) {
                carriers.extend(parent);
                is_bone.extend(animated.get(&node));
            }
            if is_bone.contains(&node) {
                is_bone.extend(parent);
            }
        }

        let in_order = order.iter().filter(|(node, ..)| is_bone.contains(node));
        let mut names = names::unique(in_order.map(|&(node, ..)| root.nodes[node].name()), "bone").into_iter();
        let (mut bones, mut own, mut nearest) =
            (Vec::new(), vec![None; root.nodes.len()], vec![None; root.nodes.len()]);
        for &(node, parent, matrix) in &order {
            nearest[node] = parent.and_then(|parent| nearest[parent]);
            if is_bone.contains(&node) {
                (own[node], nearest[node]) = (Some(bones.len()), Some((bones.len(), matrix)));
                bones.push(Bone {
                    name: names.next().unwrap_or_default(),
                    parent: parent.and_then(|parent| own[parent]),
                    rest: nodes::local_transform(&root.nodes[node]),
                    bind: matrix.as_mat4(),
                });
            }
        }
        let skin = Skin { bones, clips: animation::clips(buffers, &own), ..Skin::default() };
        Ok(Self { skin, own, nearest, joints: HashMap::new(), bound: HashSet::new() })
    }

    pub fn part<'a>(&mut self, buffers: &'a Buffers, primitive: &Primitive, placed: &Placed) -> Part<'a> {
        let open = |semantic| Accessor::new(buffers, primitive.attributes.get(&Valid(semantic))?.value()).ok();
        let carrier = placed.node.and_then(|node| self.nearest[node]).filter(|(_, at)| at.determinant() != 0.0);
        let binding = carrier.map(|(bone, at)| self.bind(bone, at.inverse()));
        Part { positions: open(Semantic::Positions), normals: open(Semantic::Normals), matrix: placed.matrix, binding }
    }

    fn bind(&mut self, bone: usize, matrix: DMat4) -> u32 {
        self.skin.bindings.push((bone, matrix.as_mat4()));
        self.skin.bindings.len() as u32 - 1
    }

    /// Adds the next vertex of the model, which is `vertex` of its primitive.
    pub fn add(&mut self, part: &Part, skinning: Option<&Skinning>, vertex: usize) -> Result<(), Error> {
        let read =
            |accessor: &Option<Accessor>| accessor.as_ref().and_then(|all| all.get(vertex)).unwrap_or(DVec4::ZERO);
        let (mut position, mut normal) = (read(&part.positions).truncate(), read(&part.normals).truncate());
        let first = self.skin.influences.len();
        if let Some(skinning) = skinning {
            for (joint, weight) in skinning.weights(vertex)? {
                let binding = self.joint(skinning, joint)?;
                self.skin.influences.push((binding, weight as f32));
            }
        } else {
            position = (part.matrix * position.extend(1.0)).truncate();
            normal = (part.matrix.inverse().transpose() * normal.extend(0.0)).truncate();
            self.skin.influences.extend(part.binding.map(|binding| (binding, 1.0)));
        }
        let influences = first..self.skin.influences.len();
        if influences.end > limits::SKIN_WEIGHTS {
            return Err(Error::new(format!("has more than the limit of {} skin weights", limits::SKIN_WEIGHTS)));
        }
        let normal = normal.try_normalize().map_or(Vec3::ZERO, |normal| normal.as_vec3());
        self.skin.vertices.push(BoundVertex { position: position.as_vec3(), normal, influences });
        Ok(())
    }

    fn joint(&mut self, skinning: &Skinning, joint: usize) -> Result<u32, Error> {
        if let Some(&binding) = self.joints.get(&(skinning.index, joint)) {
            return Ok(binding);
        }
        let (node, inverse_bind) = skinning.binding(joint)?;
        let bone = self.own.get(node).copied().flatten();
        let bone = bone.ok_or_else(|| Error::new(format!("has a cycle of nodes, at or above node {node}")))?;
        if self.bound.insert(bone) && inverse_bind.determinant() != 0.0 {
            self.skin.bones[bone].bind = inverse_bind.inverse().as_mat4();
        }
        let binding = self.bind(bone, inverse_bind);
        self.joints.insert((skinning.index, joint), binding);
        Ok(binding)
    }

    /// `None` if no vertex has joints.
    pub fn finish(self) -> Option<Skin> {
        (!self.joints.is_empty()).then_some(self.skin)
    }
}

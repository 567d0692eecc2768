//! Builds a file's [`Skin`] while its vertices are read, so that the skin and the mesh list them in the same order.

use std::collections::{HashMap, HashSet};

use glam::{DMat4, Vec3};
use gltf::json::mesh::{Primitive, Semantic};

use super::buffers::Buffers;
use super::morph::MorphedAttribute;
use super::nodes::{self, MeshInstance, Visit};
use super::root::Root;
use super::skin::Skinning;
use super::{animation, names};
use crate::skin::{Binding, Bone, BoundVertex, Influence, Skin};
use crate::{Error, limits};

/// A [`Skin`] under construction.
pub(super) struct SkinBuilder {
    skin: Skin,
    /// For each node of the file, its bone, if it is one.
    node_bones: Vec<Option<usize>>,
    /// For each node of the file, its own bone or else that of its nearest ancestor.
    nearest_bones: Vec<Option<PosedBone>>,
    /// The binding of each joint that a vertex has used, by the index of the glTF skin and of the joint in that skin.
    joint_bindings: HashMap<(usize, usize), u32>,
    /// The bones that have a joint binding. The first binding of a bone sets its bind matrix.
    bound_bones: HashSet<usize>,
}

/// A bone, and its world matrix in the file's pose.
#[derive(Clone, Copy)]
struct PosedBone {
    bone: usize,
    world_matrix: DMat4,
}

/// The source of the vertices of one primitive.
pub(super) struct PrimitiveVertices<'a> {
    positions: Option<MorphedAttribute<'a>>,
    normals: Option<MorphedAttribute<'a>>,
    /// The primitive's world matrix. It applies only if the primitive has no joints.
    matrix: DMat4,
    /// The binding to the bone that the primitive's node is attached to. It applies only if there are no joints.
    rigid_binding: Option<u32>,
}

/// The nodes that become bones: the joints of the skins in use, the animated nodes at or above a rigid mesh, and all
/// their ancestors. `order` has every node, with parents first.
fn find_bone_nodes(root: &Root, instances: &[MeshInstance], order: &[Visit]) -> HashSet<usize> {
    let animated: HashSet<usize> =
        animation::channels(root).filter_map(animation::target).map(|(node, _)| node).collect();
    let skins: HashSet<usize> = instances.iter().filter_map(|instance| instance.skin).collect();
    let mut bone_nodes: HashSet<usize> =
        skins.iter().filter_map(|&skin| root.skins.get(skin)).flat_map(|skin| skin.joints.iter().copied()).collect();
    let mut above_rigid_mesh: HashSet<usize> =
        instances.iter().filter(|instance| instance.skin.is_none()).filter_map(|instance| instance.node).collect();

    for &Visit { node, parent, .. } in order.iter().rev() {
        if above_rigid_mesh.contains(&node) && animated.contains(&node) {
            bone_nodes.insert(node);
        }
        let Some(parent) = parent else { continue };
        if above_rigid_mesh.contains(&node) {
            above_rigid_mesh.insert(parent);
        }
        if bone_nodes.contains(&node) {
            bone_nodes.insert(parent);
        }
    }
    bone_nodes
}

impl SkinBuilder {
    /// Reads the bones and the animations, and adds to `warnings` what it leaves out. The skin has no vertices yet.
    pub fn new(buffers: &Buffers, instances: &[MeshInstance], warnings: &mut Vec<String>) -> Result<Self, Error> {
        let root = buffers.root;
        let order = nodes::top_down(root)?;
        let bone_nodes = find_bone_nodes(root, instances, &order);
        let bone_visits = order.iter().filter(|visit| bone_nodes.contains(&visit.node));
        let mut names = names::unique_names(bone_visits.map(|visit| root.nodes[visit.node].name()), "bone").into_iter();

        let mut bones = Vec::new();
        let mut node_bones = vec![None; root.nodes.len()];
        let mut nearest_bones = vec![None; root.nodes.len()];
        for &Visit { node, parent, world_matrix } in &order {
            nearest_bones[node] = parent.and_then(|parent| nearest_bones[parent]);
            if bone_nodes.contains(&node) {
                node_bones[node] = Some(bones.len());
                nearest_bones[node] = Some(PosedBone { bone: bones.len(), world_matrix });
                bones.push(Bone {
                    name: names.next().unwrap_or_default(),
                    parent: parent.and_then(|parent| node_bones[parent]),
                    rest: nodes::local_transform(&root.nodes[node]),
                    bind: world_matrix.as_mat4(),
                });
            }
        }
        let skin = Skin { bones, clips: animation::clips(buffers, &node_bones, warnings), ..Skin::default() };
        Ok(Self { skin, node_bones, nearest_bones, joint_bindings: HashMap::new(), bound_bones: HashSet::new() })
    }

    /// Prepares to add the vertices of one primitive of a mesh instance.
    pub fn begin_primitive<'a>(
        &mut self,
        buffers: &'a Buffers,
        primitive: &Primitive,
        instance: &MeshInstance,
    ) -> PrimitiveVertices<'a> {
        let weights = buffers.root.morph_weights(instance.node, instance.mesh);
        let open = |semantic| MorphedAttribute::new(buffers, primitive, semantic, weights).ok().flatten();
        let nearest_bone = instance.node.and_then(|node| self.nearest_bones[node]);
        let rigid_binding = nearest_bone
            .filter(|posed| posed.world_matrix.determinant() != 0.0)
            .map(|posed| self.add_binding(posed.bone, posed.world_matrix.inverse()));
        PrimitiveVertices {
            positions: open(Semantic::Positions),
            normals: open(Semantic::Normals),
            matrix: instance.matrix,
            rigid_binding,
        }
    }

    /// Adds the next vertex of the model. `vertex` is its index in its primitive.
    pub fn add_vertex(
        &mut self,
        source: &PrimitiveVertices,
        skinning: Option<&Skinning>,
        vertex: usize,
    ) -> Result<(), Error> {
        let read = |attribute: &Option<MorphedAttribute>| {
            attribute.as_ref().and_then(|attribute| attribute.get(vertex)).unwrap_or_default()
        };
        let mut position = read(&source.positions);
        let mut normal = read(&source.normals);
        let first_influence = self.skin.influences.len();
        if let Some(skinning) = skinning {
            for (joint, weight) in skinning.weights(vertex)? {
                let binding = self.joint_binding(skinning, joint)?;
                self.skin.influences.push(Influence { binding, weight: weight as f32 });
            }
        } else {
            position = (source.matrix * position.extend(1.0)).truncate();
            normal = (source.matrix.inverse().transpose() * normal.extend(0.0)).truncate();
            if let Some(binding) = source.rigid_binding {
                self.skin.influences.push(Influence { binding, weight: 1.0 });
            }
        }
        let influences = first_influence..self.skin.influences.len();
        if influences.end > limits::SKIN_WEIGHTS {
            return Err(Error::new(format!("has more than the limit of {} skin weights", limits::SKIN_WEIGHTS)));
        }
        let normal = normal.try_normalize().map_or(Vec3::ZERO, |normal| normal.as_vec3());
        self.skin.vertices.push(BoundVertex { position: position.as_vec3(), normal, influences });
        Ok(())
    }

    /// The finished skin, or `None` if no vertex has joints.
    pub fn finish(self) -> Option<Skin> {
        (!self.joint_bindings.is_empty()).then_some(self.skin)
    }

    fn add_binding(&mut self, bone: usize, inverse_bind: DMat4) -> u32 {
        self.skin.bindings.push(Binding { bone, inverse_bind: inverse_bind.as_mat4() });
        self.skin.bindings.len() as u32 - 1
    }

    /// The binding for one joint of a glTF skin. It is added on first use.
    fn joint_binding(&mut self, skinning: &Skinning, joint: usize) -> Result<u32, Error> {
        if let Some(&binding) = self.joint_bindings.get(&(skinning.skin_index, joint)) {
            return Ok(binding);
        }
        let (node, inverse_bind) = skinning.joint(joint)?;
        let bone = self.node_bones.get(node).copied().flatten();
        let bone = bone.ok_or_else(|| Error::new(format!("has a cycle of nodes, at or above node {node}")))?;
        if self.bound_bones.insert(bone) && inverse_bind.determinant() != 0.0 {
            self.skin.bones[bone].bind = inverse_bind.inverse().as_mat4();
        }
        let binding = self.add_binding(bone, inverse_bind);
        self.joint_bindings.insert((skinning.skin_index, joint), binding);
        Ok(binding)
    }
}

//! The parts of a ragdoll in a level: which bone an entity is, its joint, its twin on the other side, and its skin.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::ragdoll::RagdollDesc;
use topple_physics::{Joint, Parent, RigidBody, Transform};
use topple_scene::{Model, Piece, RagdollSource};

/// Follows a bone's name in the name of its joint.
const JOINT_SUFFIX: &str = " joint";

/// One body of a ragdoll.
#[derive(Clone)]
pub(crate) struct RagdollPart {
    pub body: Entity,
    /// The entity that has the skinned model.
    pub root: Entity,
    desc: Arc<RagdollDesc>,
    index: usize,
}

/// The ragdoll that `body` is a child of.
fn root_of(world: &World, body: Entity) -> Option<Entity> {
    let parent = world.get::<&Parent>(body).ok()?.0;
    world.satisfies::<&RagdollSource>(parent).then_some(parent)
}

/// Whether a piece is called `name`, in its own ragdoll or in a prefab that holds the ragdoll.
fn is_named(piece: &Piece, name: &str) -> bool {
    piece.name().strip_suffix(name).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('/'))
}

/// A bone's name with its side cut out, and whether that side is the left. The side is a word or a lone letter, as in
/// `LeftArm`, `calf.l` or `R_Hand`.
fn without_side(name: &str) -> Option<(String, bool)> {
    let name = name.to_ascii_lowercase();
    let is_letter = |character: char| character.is_alphabetic();
    let word = ["left", "right"].into_iter().find_map(|word| name.match_indices(word).next());
    let is_lone = |&(at, _): &(usize, &str)| !name[..at].ends_with(is_letter) && !name[at + 1..].starts_with(is_letter);
    let (at, side) = word.or_else(|| name.match_indices(['l', 'r']).find(is_lone))?;
    Some((format!("{}*{}", &name[..at], &name[at + side.len()..]), side.starts_with('l')))
}

/// Some exporters end each bone's name with a number of its own, as in `LeftLeg_015` and `RightLeg_019`.
fn without_serial(name: &str) -> &str {
    name.rsplit_once('_').filter(|(_, serial)| serial.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem)
}

/// The index in `names` of the bone that mirrors the one at `index`.
fn twin_index(names: &[&str], index: usize) -> Option<usize> {
    let (own, is_left) = without_side(names[index])?;
    let other_side = |name: &&str| without_side(name).filter(|(_, side)| *side != is_left).map(|(name, _)| name);
    let others: Vec<Option<String>> = names.iter().map(other_side).collect();
    let exact = others.iter().position(|other| other.as_ref() == Some(&own));
    exact.or_else(|| others.iter().position(|other| other.as_deref().map(without_serial) == Some(without_serial(&own))))
}

impl RagdollPart {
    /// The part that `entity` is the body of, or the joint of.
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        let piece = world.get::<&Piece>(entity).ok()?;
        let body = match world.get::<&Joint>(entity) {
            Ok(joint) => piece.name().ends_with(JOINT_SUFFIX).then_some(joint.a)?,
            Err(_) => entity,
        };
        let root = root_of(world, body)?;
        let desc = world.get::<&Model>(root).ok()?.skin()?.fitted().clone().ok()?;
        let piece = world.get::<&Piece>(body).ok()?;
        let index = desc.parts.iter().position(|part| is_named(&piece, &desc.bones[part.bone].name))?;
        Some(Self { body, root, desc, index })
    }

    pub fn bone_name(&self) -> &str {
        &self.desc.bones[self.desc.parts[self.index].bone].name
    }

    /// The joint to the parent part.
    pub fn joint(&self, world: &World) -> Option<Entity> {
        let mut joints = world.query::<(Entity, &Joint, &Piece)>();
        let found =
            joints.iter().find(|(_, joint, piece)| joint.a == self.body && piece.name().ends_with(JOINT_SUFFIX));
        found.map(|(entity, ..)| entity)
    }

    /// The same part on the other side of the body.
    pub fn twin(&self, world: &World) -> Option<Self> {
        let names: Vec<&str> = self.desc.parts.iter().map(|part| &*self.desc.bones[part.bone].name).collect();
        let index = twin_index(&names, self.index)?;
        let mut bodies = world.query::<(Entity, &Parent, &Piece)>().with::<&RigidBody>();
        let (body, ..) =
            bodies.iter().find(|(_, parent, piece)| parent.0 == self.root && is_named(piece, names[index]))?;
        Some(Self { body, index, ..self.clone() })
    }

    /// Where the part is in the model's rest pose.
    pub fn rest_pose(&self) -> Transform {
        self.desc.pose(&[]).parts()[self.index]
    }

    /// The vertices of the skin that follow this part more than any other, in the part's own space.
    pub fn vertices(&self, world: &World) -> Vec<Vec3> {
        let Ok(model) = world.get::<&Model>(self.root) else { return Vec::new() };
        let Some(skin) = model.skin() else { return Vec::new() };
        let rest = self.rest_pose();
        let is_own = |&(vertex, _): &(usize, &Vec3)| {
            let strongest = skin.weights(vertex).max_by(|a, b| a.1.total_cmp(&b.1));
            strongest.is_some_and(|(bone, _)| self.desc.bones[bone].part == Some(self.index))
        };
        let own = model.mesh().positions().iter().enumerate().filter(is_own);
        own.map(|(_, &position)| rest.rotation.inverse() * (position - rest.position)).collect()
    }
}

/// The entity that mirrors the body or the joint of a part.
pub(super) fn twin_of(world: &World, entity: Entity) -> Option<Entity> {
    let part = RagdollPart::of(world, entity)?;
    let twin = part.twin(world)?;
    if entity == part.body { Some(twin.body) } else { twin.joint(world) }
}

/// The skeletons of the ragdolls: each part maps to the part that it hangs from, and each joint to its part.
pub(crate) fn skeleton_parents(world: &World) -> HashMap<Entity, Entity> {
    let mut parents = HashMap::new();
    for (entity, joint, piece) in &mut world.query::<(Entity, &Joint, &Piece)>() {
        let Some(root) = root_of(world, joint.a) else { continue };
        parents.insert(entity, joint.a);
        if let Some(parent) = joint.b
            && piece.name().ends_with(JOINT_SUFFIX)
            && root_of(world, parent) == Some(root)
        {
            parents.insert(joint.a, parent);
        }
    }
    parents
}

#[cfg(test)]
mod tests {
    #[test]
    fn twins_are_found_by_the_usual_names() {
        let pairs = [
            ["calf.l", "calf.r"],
            ["arm_upper.L", "arm_upper.R"],
            ["mixamorig:LeftUpLeg", "mixamorig:RightUpLeg"],
            ["leg-left", "leg-right"],
            ["Bip01 L Calf", "Bip01 R Calf"],
            ["b_LeftLeg01_015", "b_RightLeg01_019"],
            ["b_LeftLeg02_016", "b_RightLeg02_020"],
            ["toe_l_1", "toe_r_1"],
            ["toe_l_2", "toe_r_2"],
        ];
        let names = [pairs.as_flattened(), &["pelvis", "tail.l"]].concat();
        for index in 0..names.len() {
            let expected = (index < 2 * pairs.len()).then_some(index ^ 1);
            assert_eq!(super::twin_index(&names, index), expected, "{}", names[index]);
        }
    }
}

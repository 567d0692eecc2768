//! Fits a ragdoll to a skeleton, by its shape and not by the names of its bones.
//!
//! The bones become a [`tree`] of segments. [`anatomy`] tells the trunk from the limbs, and [`merge`] removes the
//! segments that are not worth a body. Each segment that is left gets a [`shape`] and a joint with [`limits`].

mod anatomy;
mod limits;
mod merge;
mod shape;
mod tree;

use hecs::World;

use self::anatomy::Anatomy;
use self::tree::Tree;
use super::desc::{Part, RagdollDesc};
use super::skeleton::Skeleton;
use crate::overlap::Convex;
use crate::{Invalid, Transform};

/// The most bodies in a ragdoll, which bounds its cost in a step.
const MAX_PARTS: usize = 24;
/// The greatest ratio between the two masses at a joint. The solver converges more slowly as the ratio grows.
const MAX_JOINT_MASS_RATIO: f32 = 4.0;
/// The greatest ratio between any two masses of a ragdoll, which also helps the solver to converge.
const MAX_MASS_RATIO: f32 = 12.0;
/// A fraction of the model's size. Two parts that are closer than this count as touching.
const TOUCH_DISTANCE: f32 = 0.004;
/// Two parts that touch in more than this fraction of the poses do not collide, or they would fight the animations.
const MAX_TOUCHING_FRACTION: f32 = 0.15;

impl RagdollDesc {
    /// Fits a ragdoll of `mass` kilograms to a skeleton. Small bones are merged, which leaves at most 24 bodies.
    ///
    /// It is an error if no vertex follows a bone, or if a value is not finite. The cost is about that of the
    /// vertices' convex hull, so fit a model once and spawn it many times.
    pub fn fit(skeleton: &Skeleton, mass: f32) -> Result<Self, Invalid> {
        skeleton.validate()?;
        let (tree, anatomy) = simplify_to_max_parts(&Tree::new(skeleton)?);

        // The segment of each part.
        let segments = tree.subtree(tree.root);
        let part_of = |segment: usize| segments.iter().position(|&other| other == segment);
        let mut parts = Vec::with_capacity(segments.len());
        for &segment in &segments {
            let (collider, volume) = shape::fit(&tree, segment)?;
            let joint = tree[segment].parent.and_then(|parent| {
                let parent_part = part_of(parent)?;
                Some(limits::joint(&tree, &anatomy, segment, parent, parent_part))
            });
            parts.push(Part { bone: segment, mass: volume, collider, joint });
        }
        limit_mass_ratios(&mut parts);

        let mut bones = skeleton.bones.clone();
        for bone in 0..bones.len() {
            // A bone that is in no segment goes with its parent's part.
            let part = segments.iter().position(|&segment| tree[segment].bones.contains(&bone));
            bones[bone].part = part.or_else(|| bones[bones[bone].parent?].part);
        }

        let mut desc = Self { bones, parts, ignored_pairs: Vec::new() };
        desc.ignored_pairs = touching_pairs(&desc, &skeleton.poses, tree.size);
        desc.with_mass(mass)
    }
}

/// Simplifies a copy of the tree, more and more coarsely, until at most [`MAX_PARTS`] segments are left.
fn simplify_to_max_parts(full_tree: &Tree) -> (Tree, Anatomy) {
    let mut coarseness = 1.0;
    loop {
        let mut tree = full_tree.clone();
        let anatomy = merge::simplify(&mut tree, coarseness);
        if tree.subtree(tree.root).len() <= MAX_PARTS {
            return (tree, anatomy);
        }
        coarseness *= 1.2;
    }
}

/// Scales the masses so that the greatest is 1, and raises the light ones until both limits on their ratios hold.
fn limit_mass_ratios(parts: &mut [Part]) {
    let heaviest = parts.iter().fold(0.0, |max: f32, part| max.max(part.mass));
    for part in &mut *parts {
        part.mass = (part.mass / heaviest).max(1.0 / MAX_MASS_RATIO);
    }
    // One pass runs from the leaves to the root, and one back.
    for child in (0..parts.len()).rev().chain(0..parts.len()) {
        let Some(joint) = parts[child].joint else { continue };
        let min_mass = parts[child].mass.max(parts[joint.parent].mass) / MAX_JOINT_MASS_RATIO;
        for part in [child, joint.parent] {
            parts[part].mass = parts[part].mass.max(min_mass);
        }
    }
}

/// The pairs of parts that share no joint, and that touch at rest or in many of the poses.
fn touching_pairs(desc: &RagdollDesc, poses: &[Vec<Transform>], size: f32) -> Vec<[usize; 2]> {
    let at_rest = posed_shapes(desc, &[]);
    let posed: Vec<_> = poses.iter().map(|pose| posed_shapes(desc, pose)).collect();
    let mut pairs = Vec::new();
    for (b, part) in desc.parts.iter().enumerate() {
        for a in (0..b).filter(|&a| part.joint.is_none_or(|joint| joint.parent != a)) {
            let touches = |shapes: &[Option<Convex>]| match (&shapes[a], &shapes[b]) {
                (Some(a), Some(b)) => a.distance(b).distance < TOUCH_DISTANCE * size,
                _ => false,
            };
            let touching_poses = posed.iter().filter(|shapes| touches(shapes)).count();
            if touches(&at_rest) || touching_poses as f32 > MAX_TOUCHING_FRACTION * poses.len() as f32 {
                pairs.push([a, b]);
            }
        }
    }
    pairs
}

/// The shape of each part, placed as the pose `bones` has it.
fn posed_shapes(desc: &RagdollDesc, bones: &[Transform]) -> Vec<Option<Convex>> {
    let mut world = World::new();
    let shape = |(part, &transform): (&Part, &Transform)| {
        let entity = world.spawn((transform, part.collider.clone()));
        Convex::of(&world, entity).ok()
    };
    desc.parts.iter().zip(desc.pose(bones).parts()).map(shape).collect()
}

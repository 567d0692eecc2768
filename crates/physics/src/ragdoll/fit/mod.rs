//! Fits a ragdoll to a skeleton, by its form and not by its names.
//!
//! The bones become a [`tree`] of segments, [`anatomy`] tells the trunk from the limbs, [`merge`] does away with the
//! segments that are not worth a body, and each that is left gets a [`shape`] and [`limits`].

mod anatomy;
mod limits;
mod merge;
mod shape;
mod tree;

use hecs::World;

use self::tree::Tree;
use super::desc::{Part, RagdollDesc};
use super::skeleton::Skeleton;
use crate::overlap::Convex;
use crate::{Invalid, Transform};

const MOST_PARTS: usize = 24;
/// The greatest ratio of two masses at a joint, and in the whole. The solver's effort grows with them.
const JOINT_RATIO: f32 = 4.0;
const WHOLE_RATIO: f32 = 12.0;
/// Parts that start closer than this share of the model's size do not collide.
const CLEARANCE: f32 = 0.004;
/// Nor do those that are so close in more than this share of the poses, or they would fight the animations.
const USUAL: f32 = 0.15;

impl RagdollDesc {
    /// Makes a body for each bone that matters, at most 24, with `mass` kilograms in all.
    ///
    /// It is an error if no vertex follows a bone, or if a value is not finite. The cost is about that of the
    /// vertices' convex hull, so fit a model once and spawn it many times.
    pub fn fit(skeleton: &Skeleton, mass: f32) -> Result<Self, Invalid> {
        skeleton.validate()?;
        let whole = Tree::new(skeleton)?;
        let mut coarseness = 1.0;
        let (tree, anatomy) = loop {
            let mut tree = whole.clone();
            let anatomy = merge::simplify(&mut tree, coarseness);
            if tree.below(tree.root).len() <= MOST_PARTS {
                break (tree, anatomy);
            }
            coarseness *= 1.2;
        };

        let order = tree.below(tree.root);
        let index_of = |segment: usize| order.iter().position(|&known| known == segment);
        let part = |&segment: &usize| {
            let (collider, volume) = shape::fit(&tree, segment)?;
            let parent = tree[segment].parent.and_then(|parent| Some((parent, index_of(parent)?)));
            let joint = parent.map(|(parent, index)| limits::joint(&tree, &anatomy, segment, parent, index));
            Ok(Part { bone: segment, mass: volume, collider, joint })
        };
        let parts = order.iter().map(part).collect::<Result<_, Invalid>>()?;
        let mut desc = Self { bones: skeleton.bones.clone(), parts, ignored_pairs: Vec::new() };
        for bone in 0..desc.bones.len() {
            let own = order.iter().position(|&segment| tree[segment].bones.contains(&bone));
            desc.bones[bone].part = own.or_else(|| desc.bones[desc.bones[bone].parent?].part);
        }
        even_out(&mut desc.parts);
        desc.ignored_pairs = overlapping(&desc, &skeleton.poses, tree.size);
        desc.with_mass(mass)
    }
}

/// Makes the lightest parts heavier, until the ratios are sane.
fn even_out(parts: &mut [Part]) {
    let heaviest = parts.iter().fold(0.0, |most: f32, part| most.max(part.mass));
    parts.iter_mut().for_each(|part| part.mass = (part.mass / heaviest).max(1.0 / WHOLE_RATIO));
    for child in (0..parts.len()).rev().chain(0..parts.len()) {
        let Some(joint) = parts[child].joint else { continue };
        let least = parts[child].mass.max(parts[joint.parent].mass) / JOINT_RATIO;
        [child, joint.parent].into_iter().for_each(|end| parts[end].mass = parts[end].mass.max(least));
    }
}

/// The pairs with no joint between them that touch at rest, or in many of the poses.
fn overlapping(desc: &RagdollDesc, poses: &[Vec<Transform>], size: f32) -> Vec<[usize; 2]> {
    let count = desc.parts.len();
    let is_loose = |&[a, b]: &[usize; 2]| desc.parts[b].joint.is_none_or(|joint| joint.parent != a);
    let pairs: Vec<[usize; 2]> = (0..count).flat_map(|b| (0..b).map(move |a| [a, b])).filter(is_loose).collect();
    let touching = |bones: &[Transform]| -> Vec<bool> {
        let mut world = World::new();
        let place = |(part, &at): (&Part, &Transform)| {
            let entity = world.spawn((at, part.collider.clone()));
            Convex::of(&world, entity).ok()
        };
        let forms: Vec<_> = desc.parts.iter().zip(desc.pose(bones).parts()).map(place).collect();
        let gap = |&[a, b]: &[usize; 2]| Some(forms[a].as_ref()?.distance(forms[b].as_ref()?).distance);
        pairs.iter().map(|pair| gap(pair).is_some_and(|gap| gap < CLEARANCE * size)).collect()
    };
    let (at_rest, posed) = (touching(&[]), poses.iter().map(|pose| touching(pose)).collect::<Vec<_>>());
    let is_usual = |pair: usize| posed.iter().filter(|pose| pose[pair]).count() as f32 > USUAL * poses.len() as f32;
    (0..pairs.len()).filter(|&pair| at_rest[pair] || is_usual(pair)).map(|pair| pairs[pair]).collect()
}

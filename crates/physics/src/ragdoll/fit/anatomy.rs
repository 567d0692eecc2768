//! Tells the trunk from the limbs, legs from arms, and the front from the back.
//!
//! The thresholds here are heuristics. Those that multiply `tree.size` are fractions of the model's longest side.

use glam::Vec3;

use super::tree::Tree;

/// The body part that a segment belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Spine,
    Neck,
    /// Anything else that hangs from the body: a tail, an ear or a cape.
    Tail,
    /// The number is the depth in the limb: 0 for the upper arm, 1 for the forearm, and so on.
    Arm(usize),
    /// The number is the depth in the limb: 0 for the thigh, 1 for the shin, and so on.
    Leg(usize),
}

/// The axes and the limbs of a model.
pub(super) struct Anatomy {
    pub up: Vec3,
    pub forward: Vec3,
    /// At right angles to `up` and `forward`. It may point to the left or to the right.
    pub side: Vec3,
    /// A point in the model's plane of symmetry.
    centre: Vec3,
    /// The top segment of each limb, legs included.
    pub limbs: Vec<usize>,
    /// The top segment of each leg.
    legs: Vec<usize>,
    head: Option<usize>,
}

impl Anatomy {
    pub fn of(tree: &Tree) -> Self {
        let pairs = mirrored_pairs(tree);
        let paired = pairs.as_flattened();
        let centre = match paired.len() {
            0 => tree[tree.root].origin,
            count => paired.iter().map(|&segment| tree[segment].origin).sum::<Vec3>() / count as f32,
        };
        let up = tree.up;
        let side = side_axis(tree, &pairs);
        // A glTF model should face +Z, so that is assumed unless its shape says otherwise.
        let forward = side.cross(up) * side.cross(up).z.signum();
        let mut anatomy = Self { up, forward, side, centre, limbs: Vec::new(), legs: Vec::new(), head: None };

        let mut trunk = vec![tree.root];
        for segment in tree.subtree(tree.root).into_iter().skip(1) {
            if !tree[segment].parent.is_some_and(|parent| trunk.contains(&parent)) {
                continue;
            }
            if paired.contains(&segment) || anatomy.is_off_centre(tree, segment) {
                anatomy.limbs.push(segment);
            } else {
                trunk.push(segment);
            }
        }
        let ground = lowest_height(tree, tree.root) + 0.05 * tree.size;
        anatomy.legs = anatomy.limbs.iter().copied().filter(|&limb| lowest_height(tree, limb) < ground).collect();
        anatomy.head = anatomy.find_head(tree, &trunk);
        if anatomy.forward_evidence(tree) < -0.01 * tree.size {
            anatomy.forward = -forward;
        }
        anatomy
    }

    pub fn is_quadruped(&self) -> bool {
        self.legs.len() > 2
    }

    /// The signed distance of a point from the plane of symmetry, along `side`.
    pub fn side_offset(&self, point: Vec3) -> f32 {
        (point - self.centre).dot(self.side)
    }

    /// Whether a point is ahead of the mean position of the tops of the legs.
    pub fn is_in_front(&self, tree: &Tree, point: Vec3) -> bool {
        self.legs.iter().map(|&leg| (point - tree[leg].origin).dot(self.forward)).sum::<f32>() > 0.0
    }

    pub fn role(&self, tree: &Tree, segment: usize) -> Role {
        let is_in_subtree = |other: usize| other == segment || tree.ancestors(other).any(|above| above == segment);
        let mut path_to_root = std::iter::once(segment).chain(tree.ancestors(segment)).enumerate();
        match path_to_root.find(|(_, above)| self.limbs.contains(above)) {
            Some((depth, limb)) if self.legs.contains(&limb) => Role::Leg(depth),
            Some((_, limb)) if self.is_ear(tree, limb) => Role::Tail,
            Some((depth, _)) => Role::Arm(depth),
            None if self.limbs.iter().any(|&limb| !self.is_ear(tree, limb) && is_in_subtree(limb)) => Role::Spine,
            None if self.head.is_some_and(is_in_subtree) => Role::Neck,
            None => Role::Tail,
        }
    }

    /// Whether a branch lies to one side of the plane of symmetry, as a limb with no mirror image does.
    fn is_off_centre(&self, tree: &Tree, top: usize) -> bool {
        let is_beyond = |point: Vec3, fraction: f32| self.side_offset(point).abs() > fraction * tree.size;
        is_beyond(tree.subtree_centre(top), 0.04)
            && tree.chain(top).iter().take(2).any(|&segment| is_beyond(tree[segment].origin, 0.03))
    }

    /// Of the segments in which the trunk ends, the highest on a biped and the largest on a quadruped.
    fn find_head(&self, tree: &Tree, trunk: &[usize]) -> Option<usize> {
        let is_end = |&segment: &usize| {
            segment != tree.root && !tree[segment].children.iter().any(|child| trunk.contains(child))
        };
        let score = |end: usize| if self.is_quadruped() { tree[end].volume } else { tree[end].centre.dot(self.up) };
        trunk.iter().copied().filter(is_end).max_by(|&a, &b| score(a).total_cmp(&score(b)))
    }

    /// How far along `forward` a quadruped's head is from its legs, or a biped's feet are from its ankles.
    ///
    /// A negative distance means that the model faces the other way.
    fn forward_evidence(&self, tree: &Tree) -> f32 {
        let evidence = |&leg: &usize| match self.head {
            Some(head) if self.is_quadruped() => (tree[head].centre - tree[leg].origin).dot(self.forward),
            _ => self.sole_offset(tree, leg),
        };
        self.legs.iter().map(evidence).sum::<f32>() / self.legs.len().max(1) as f32
    }

    /// How far along `forward` the middle of a leg's sole is from its ankle.
    fn sole_offset(&self, tree: &Tree, leg: usize) -> f32 {
        let sole_top = lowest_height(tree, leg) + 0.03 * tree.size;
        let ankle = tree.chain(leg).into_iter().take(3).next_back().map_or(Vec3::ZERO, |last| tree[last].origin);
        let mut heel = f32::MAX;
        let mut toe = f32::MIN;
        for point in tree.subtree_points(leg).filter(|point| point.dot(self.up) < sole_top) {
            let offset = (point - ankle).dot(self.forward);
            heel = heel.min(offset);
            toe = toe.max(offset);
        }
        0.5 * (heel + toe)
    }

    /// Whether a limb is an ear or a horn: it hangs from the head, and the model is a quadruped or has arms elsewhere.
    fn is_ear(&self, tree: &Tree, limb: usize) -> bool {
        let is_on_head = self.head.is_some() && tree[limb].parent == self.head;
        let is_arm_elsewhere = |other: &usize| tree[*other].parent != tree[limb].parent && !self.legs.contains(other);
        is_on_head && (self.is_quadruped() || self.limbs.iter().any(is_arm_elsewhere))
    }
}

/// The height of the lowest point in the subtree of `top`.
fn lowest_height(tree: &Tree, top: usize) -> f32 {
    tree.subtree_points(top).fold(f32::MAX, |lowest, point| lowest.min(point.dot(tree.up)))
}

/// The horizontal direction in which the mirrored pairs lie apart. With no pairs, the one nearest to X.
fn side_axis(tree: &Tree, pairs: &[[usize; 2]]) -> Vec3 {
    let mut sum = Vec3::ZERO;
    for &[a, b] in pairs {
        let across = (tree[a].origin - tree[b].origin).reject_from_normalized(tree.up);
        sum += across * across.dot(sum).signum();
    }
    sum.try_normalize().or(Vec3::X.reject_from_normalized(tree.up).try_normalize()).unwrap_or(Vec3::Y)
}

/// The pairs of siblings that mirror each other: their branches are alike in size, and lie side by side.
fn mirrored_pairs(tree: &Tree) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    let mut to_visit = vec![tree.root];
    while let Some(parent) = to_visit.pop() {
        let children = &tree[parent].children;
        let lengths: Vec<f32> = children.iter().map(|&child| tree.bone_vector(child).length()).collect();
        let extents: Vec<f32> = children.iter().map(|&child| tree.extent(child)).collect();
        // Each candidate, with how much its two branches differ.
        let mut candidates: Vec<(f32, [usize; 2])> = Vec::new();
        for b in 0..children.len() {
            for a in 0..b {
                let length_error = relative_difference(lengths[a], lengths[b]);
                let extent_error = relative_difference(extents[a], extents[b]);
                if length_error < 0.1 && extent_error < 0.2 && are_side_by_side(tree, children[a], children[b]) {
                    candidates.push((length_error + extent_error, [children[a], children[b]]));
                }
            }
        }
        candidates.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let mut unpaired = children.clone();
        for (_, pair) in candidates {
            if pair.iter().all(|segment| unpaired.contains(segment)) {
                unpaired.retain(|child| !pair.contains(child));
                pairs.push(pair);
            }
        }
        to_visit.extend(unpaired);
    }
    pairs
}

fn relative_difference(a: f32, b: f32) -> f32 {
    (a - b).abs() / a.max(b)
}

/// Whether two branches start at about the same height, and have their centres at about the same height.
fn are_side_by_side(tree: &Tree, a: usize, b: usize) -> bool {
    let between_origins = tree[a].origin - tree[b].origin;
    let between_centres = tree.subtree_centre(a) - tree.subtree_centre(b);
    between_origins.dot(tree.up).abs() <= 0.3 * between_origins.length()
        && between_centres.dot(tree.up).abs() < 0.2 * tree.size
}

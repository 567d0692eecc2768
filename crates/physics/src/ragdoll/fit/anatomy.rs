//! Tells the trunk from the limbs, legs from arms, and the front from the back.

use glam::Vec3;

use super::tree::Tree;

/// What a segment is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Spine,
    Neck,
    /// Anything else that hangs from the body: a tail, an ear, a cape.
    Tail,
    /// With the number of segments above it in its limb.
    Arm(usize),
    Leg(usize),
}

pub(super) struct Anatomy {
    /// Three axes at right angles. `side` may point to the left or to the right.
    pub up: Vec3,
    pub forward: Vec3,
    pub side: Vec3,
    /// A point in the plane that mirrors it.
    middle: Vec3,
    /// The top segment of each limb.
    pub limbs: Vec<usize>,
    legs: Vec<usize>,
    head: Option<usize>,
}

impl Anatomy {
    pub fn of(tree: &Tree) -> Self {
        let (up, pairs) = (tree.up, pairs(tree));
        let across = pairs.iter().map(|&[a, b]| (tree[a].origin - tree[b].origin).reject_from_normalized(up));
        let side = across.fold(Vec3::ZERO, |sum, next| sum + next * next.dot(sum).signum()).try_normalize();
        let ends = pairs.as_flattened();
        let middle = match ends.len() {
            0 => tree[tree.root].origin,
            count => ends.iter().map(|&end| tree[end].origin).sum::<Vec3>() / count as f32,
        };
        let side = side.or(Vec3::X.reject_from_normalized(up).try_normalize()).unwrap_or(Vec3::Y);
        // A glTF model should face +Z, and it is taken to unless its form says otherwise.
        let forward = side.cross(up) * side.cross(up).z.signum();
        let mut anatomy = Self { up, forward, side, middle, limbs: Vec::new(), legs: Vec::new(), head: None };

        let mut trunk = vec![tree.root];
        for segment in tree.below(tree.root).into_iter().skip(1) {
            let is_aside = |point: Vec3, share: f32| anatomy.aside(point).abs() > share * tree.size;
            let sticks_out = is_aside(tree.middle_below(segment), 0.04)
                && tree.chain(segment).iter().take(2).any(|&link| is_aside(tree[link].origin, 0.03));
            if tree[segment].parent.is_some_and(|parent| trunk.contains(&parent)) {
                if ends.contains(&segment) || sticks_out { &mut anatomy.limbs } else { &mut trunk }.push(segment);
            }
        }
        let lowest = |top: usize| tree.points_below(top).fold(f32::MAX, |least, point| least.min(point.dot(up)));
        let ground = lowest(tree.root) + 0.05 * tree.size;
        anatomy.legs = anatomy.limbs.iter().copied().filter(|&limb| lowest(limb) < ground).collect();

        let is_end = |end: &&usize| **end != tree.root && !tree[**end].children.iter().any(|next| trunk.contains(next));
        let upright = !anatomy.is_on_all_fours();
        let claim = |end: usize| if upright { tree[end].centre.dot(up) } else { tree[end].volume };
        anatomy.head = trunk.iter().filter(is_end).copied().max_by(|&a, &b| claim(a).total_cmp(&claim(b)));
        if anatomy.lead(tree) < -0.01 * tree.size {
            anatomy.forward = -forward;
        }
        anatomy
    }

    pub fn is_on_all_fours(&self) -> bool {
        self.legs.len() > 2
    }

    /// How far a point is from the plane that mirrors the body, along `side`.
    pub fn aside(&self, point: Vec3) -> f32 {
        (point - self.middle).dot(self.side)
    }

    /// Whether a point is ahead of the middle of the legs.
    pub fn is_in_front(&self, tree: &Tree, point: Vec3) -> bool {
        self.legs.iter().map(|&leg| (point - tree[leg].origin).dot(self.forward)).sum::<f32>() > 0.0
    }

    /// How far along `forward` the head of a beast leads its hips, or the toes of a biped its ankles.
    fn lead(&self, tree: &Tree) -> f32 {
        let lead = |&leg: &usize| match self.head.filter(|_| self.is_on_all_fours()) {
            Some(head) => (tree[head].centre - tree[leg].origin).dot(self.forward),
            None => {
                let points: Vec<Vec3> = tree.points_below(leg).collect();
                let sole = points.iter().fold(f32::MAX, |least, point| least.min(point.dot(self.up)));
                let foot = points.iter().filter(|point| point.dot(self.up) < sole + 0.03 * tree.size);
                let ankle =
                    tree.chain(leg).into_iter().take(3).next_back().map_or(Vec3::ZERO, |last| tree[last].origin);
                let ahead = foot.map(|point| (*point - ankle).dot(self.forward));
                let (heel, toe) = ahead.fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at), high.max(at)));
                0.5 * (heel + toe)
            }
        };
        self.legs.iter().map(lead).sum::<f32>() / self.legs.len().max(1) as f32
    }

    pub fn role(&self, tree: &Tree, segment: usize) -> Role {
        let mut line = std::iter::once(segment).chain(tree.ancestors(segment)).enumerate();
        let carries = |other: &usize| *other == segment || tree.ancestors(*other).any(|above| above == segment);
        let on_head = |limb: &usize| self.head.is_some() && tree[*limb].parent == self.head && self.is_ear(tree, *limb);
        match line.find(|(_, above)| self.limbs.contains(above)) {
            Some((depth, limb)) if self.legs.contains(&limb) => Role::Leg(depth),
            Some((_, limb)) if on_head(&limb) => Role::Tail,
            Some((depth, _)) => Role::Arm(depth),
            None if self.limbs.iter().filter(|limb| !on_head(limb)).any(carries) => Role::Spine,
            None if self.head.iter().any(carries) => Role::Neck,
            None => Role::Tail,
        }
    }

    /// Whether a limb on the trunk's last segment is no arm, since there are others lower down that are not legs.
    fn is_ear(&self, tree: &Tree, limb: usize) -> bool {
        let is_arm = |other: &usize| tree[*other].parent != tree[limb].parent && !self.legs.contains(other);
        self.is_on_all_fours() || self.limbs.iter().any(is_arm)
    }
}

/// Siblings that mirror each other: alike in their bones' lengths, and side by side.
fn pairs(tree: &Tree) -> Vec<[usize; 2]> {
    let mut found = Vec::new();
    let mut open = vec![tree.root];
    while let Some(parent) = open.pop() {
        let children = &tree[parent].children;
        let forms: Vec<[f32; 2]> =
            children.iter().map(|&child| [tree.span(child).length(), tree.reach(child)]).collect();
        let mut matches: Vec<(f32, [usize; 2])> = Vec::new();
        for (a, b) in (0..children.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let unlike = |n: usize| (forms[a][n] - forms[b][n]).abs() / forms[a][n].max(forms[b][n]);
            let apart = tree[children[a]].origin - tree[children[b]].origin;
            let rise = tree.middle_below(children[a]) - tree.middle_below(children[b]);
            let is_level =
                apart.dot(tree.up).abs() <= 0.3 * apart.length() && rise.dot(tree.up).abs() < 0.2 * tree.size;
            if is_level && unlike(0) < 0.1 && unlike(1) < 0.2 {
                matches.push((unlike(0) + unlike(1), [children[a], children[b]]));
            }
        }
        matches.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut single = children.clone();
        for (_, pair) in matches {
            if pair.iter().all(|end| single.contains(end)) {
                single.retain(|child| !pair.contains(child));
                found.push(pair);
            }
        }
        open.extend(single);
    }
    found
}

//! The bones that have flesh on them, as one tree.

use std::ops::Index;

use glam::{Quat, Vec3};
use topple_gjk::{Hull, Pose, Support};

use crate::ragdoll::bulk::centroid;
use crate::ragdoll::skeleton::{Skeleton, matrices, rigid};
use crate::{Invalid, Transform};

/// A vertex belongs to each bone that has this much of the weight of its heaviest.
const SHARE: f32 = 0.6;

/// Bones that move as one. It goes by the index of the bone that it turns about.
#[derive(Clone)]
pub(super) struct Segment {
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub bones: Vec<usize>,
    pub origin: Vec3,
    /// A point that the bone points at.
    pub tip: Vec3,
    /// The corners of its vertices' hull, and that hull's centre and volume.
    pub points: Vec<Vec3>,
    pub centre: Vec3,
    pub volume: f32,
}

/// All of it is in the model's space, at rest.
#[derive(Clone)]
pub(super) struct Tree {
    segments: Vec<Segment>,
    pub root: usize,
    pub rest: Vec<Transform>,
    /// For each pose, how it turns each bone away from rest.
    turns: Vec<Vec<Quat>>,
    pub up: Vec3,
    /// The longest side of the model's box.
    pub size: f32,
}

impl Index<usize> for Tree {
    type Output = Segment;

    fn index(&self, segment: usize) -> &Segment {
        &self.segments[segment]
    }
}

/// Stands for their hull.
struct Points<'a>(&'a [Vec3]);

impl Support for Points<'_> {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.0.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    }
}

impl Segment {
    fn wrap(&mut self) {
        if let Ok(hull) = Hull::new(&self.points) {
            (self.points, self.centre, self.volume) = (hull.vertices().to_vec(), centroid(&hull), hull.volume());
        }
    }

    fn has_flesh(&self) -> bool {
        !self.points.is_empty()
    }

    /// Zero for a point inside it.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        let dot = Points(&[Vec3::ZERO]);
        topple_gjk::distance(&Points(&self.points), &Pose::IDENTITY, &dot, &Pose::from_position(point))
            .distance
            .max(0.0)
    }
}

impl Tree {
    pub fn new(skeleton: &Skeleton) -> Result<Self, Invalid> {
        let posed = |pose: &[Transform]| matrices(&skeleton.bones, pose).iter().map(rigid).collect::<Vec<_>>();
        let rest = posed(&[]);
        rest.iter().try_for_each(Transform::validate)?;
        let turn = |(now, rest): (&Transform, &Transform)| now.rotation * rest.rotation.inverse();
        let turns = skeleton.poses.iter().map(|pose| posed(pose).iter().zip(&rest).map(turn).collect()).collect();
        let bare = |(bone, place): (usize, &Transform)| Segment {
            parent: skeleton.bones[bone].parent,
            children: Vec::new(),
            bones: vec![bone],
            origin: place.position,
            tip: place.position,
            points: Vec::new(),
            centre: place.position,
            volume: 0.0,
        };
        let mut segments: Vec<Segment> = rest.iter().enumerate().map(bare).collect();
        for &(vertex, bone, _) in skeleton.weights.iter().filter(|entry| entry.2 >= SHARE) {
            segments[bone].points.push(vertex);
        }
        for bone in 0..segments.len() {
            segments[bone].wrap();
            segments[bone].parent.into_iter().for_each(|parent| segments[parent].children.push(bone));
        }
        let points: Vec<Vec3> = segments.iter().flat_map(|segment| segment.points.iter().copied()).collect();
        let size = if points.is_empty() { 0.0 } else { Points(&points).bounds().size().max_element() };
        if size < 1e-6 {
            return Err(Invalid::new("skeleton", "must have vertices that follow its bones, and not all in one place"));
        }

        let mut tree = Self { segments, root: 0, rest, turns, up: skeleton.up.normalize(), size };
        tree.merge_twist_bones();
        (0..tree.segments.len()).for_each(|bone| tree.segments[bone].tip = tree.tip_of(bone));
        tree.drop_bare_bones();
        tree.join_up();
        Ok(tree)
    }

    /// A segment and all that hangs from it, each after its parent.
    pub fn below(&self, top: usize) -> Vec<usize> {
        let (mut found, mut next) = (vec![top], 0);
        while let Some(&segment) = found.get(next) {
            found.extend(&self[segment].children);
            next += 1;
        }
        found
    }

    pub fn ancestors(&self, segment: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self[segment].parent, |&above| self[above].parent)
    }

    /// Those of a segment and of all that hangs from it.
    pub fn points_below(&self, top: usize) -> impl Iterator<Item = Vec3> {
        self.below(top).into_iter().flat_map(|segment| self[segment].points.iter().copied())
    }

    /// How far those points get from its origin.
    pub fn reach(&self, top: usize) -> f32 {
        self.points_below(top).fold(0.0, |most, point| most.max(point.distance(self[top].origin)))
    }

    /// The middle of their box.
    pub fn middle_below(&self, top: usize) -> Vec3 {
        let points: Vec<Vec3> = self.points_below(top).collect();
        if points.is_empty() { self[top].origin } else { Points(&points).bounds().center() }
    }

    /// From its origin to that of its only child, or else to its tip.
    pub fn span(&self, segment: usize) -> Vec3 {
        let end = if let [only] = self[segment].children[..] { self[only].origin } else { self[segment].tip };
        end - self[segment].origin
    }

    /// A segment and those that follow it with no fork.
    pub fn chain(&self, top: usize) -> Vec<usize> {
        let next = |&segment: &usize| if let [only] = self[segment].children[..] { Some(only) } else { None };
        std::iter::successors(Some(top), next).collect()
    }

    /// How a segment is bent away from the line of its parent, at rest and then in each pose. Each is an axis that
    /// the parent carries, scaled by the angle.
    pub fn bends(&self, segment: usize, parent: usize) -> impl Iterator<Item = Vec3> {
        let (upper, lower) = (self[segment].origin - self[parent].origin, self.span(segment));
        let turns = self.turns.iter().map(move |turns| turns[parent].inverse() * turns[segment]);
        std::iter::once(Quat::IDENTITY).chain(turns).filter_map(move |turn| {
            let (upper, lower) = (upper.try_normalize()?, (turn * lower).try_normalize()?);
            Some(upper.cross(lower).normalize_or_zero() * upper.angle_between(lower))
        })
    }

    /// Makes a segment part of its parent, which takes its children.
    pub fn merge_up(&mut self, segment: usize) {
        let Some(parent) = self[segment].parent else { return };
        self.lift_out(segment);
        let Segment { bones, points, .. } = &mut self.segments[segment];
        let (bones, points) = (std::mem::take(bones), std::mem::take(points));
        let into = &mut self.segments[parent];
        into.bones.extend(bones);
        into.points.extend(points);
        into.wrap();
    }

    /// The same for all that hangs from it too.
    pub fn merge_all_up(&mut self, top: usize) {
        self.below(top).into_iter().for_each(|segment| self.merge_up(segment));
    }

    fn lift_out(&mut self, segment: usize) {
        let (parent, children) =
            (self.segments[segment].parent.take(), std::mem::take(&mut self.segments[segment].children));
        children.iter().for_each(|&child| self.segments[child].parent = parent);
        if let Some(parent) = parent {
            self.segments[parent].children.retain(|&child| child != segment);
            self.segments[parent].children.extend(children);
        }
    }

    /// A twist bone lies along its parent, beside the bone that goes on from there. It may have all the weights.
    fn merge_twist_bones(&mut self) {
        for bone in 0..self.segments.len() {
            let Some(parent) = self[bone].parent else { continue };
            let start = self[parent].origin;
            let lies_along = |&sibling: &usize| {
                let line = self[sibling].origin - start;
                let off = |point: Vec3| {
                    let along = ((point - start).dot(line) / line.length_squared()).clamp(0.0, 1.0);
                    point.distance(start + line * along) / line.length()
                };
                sibling != bone
                    && off(self[bone].origin) < 0.05
                    && off(self.middle_below(bone)) < 0.2
                    && self.reach(bone) < 1.3 * line.length()
                    && self.reach(sibling) > 0.0
            };
            if self.ancestors(bone).any(|above| self[above].has_flesh()) && self[parent].children.iter().any(lies_along)
            {
                self.merge_all_up(bone);
            }
        }
    }

    /// The child that lies most nearly beyond the bone's vertices, or else the far end of those.
    fn tip_of(&self, bone: usize) -> Vec3 {
        let Segment { origin, centre, .. } = self[bone];
        let aim = |point: &Vec3| (*point - origin).normalize_or_zero().dot((centre - origin).normalize_or_zero());
        let ends = self[bone].children.iter().map(|&child| self[child].origin).filter(|end| aim(end) > 0.8);
        ends.max_by(|a, b| aim(a).total_cmp(&aim(b))).unwrap_or(2.0 * centre - origin)
    }

    fn drop_bare_bones(&mut self) {
        for bone in 0..self.segments.len() {
            if !self[bone].has_flesh() {
                self.lift_out(bone);
            }
        }
    }

    /// Rigs hang limbs, and even feet, from control bones. Each such branch is joined to the flesh nearest to it.
    fn join_up(&mut self) {
        let is_top = |&bone: &usize| self[bone].parent.is_none() && self[bone].has_flesh();
        let mut loose: Vec<usize> = (0..self.segments.len()).filter(is_top).collect();
        let bulk = |top: usize| self.below(top).into_iter().map(|segment| self[segment].volume).sum::<f32>();
        loose.sort_by(|&a, &b| bulk(b).total_cmp(&bulk(a)));
        self.root = loose.remove(0);
        // For each loose branch, its nearest segment among those joined so far.
        let mut nearest: Vec<(usize, f32, usize)> = loose.iter().map(|&top| (top, f32::INFINITY, self.root)).collect();
        let mut joined = self.root;
        loop {
            for host in self.below(joined) {
                for (top, gap, best) in &mut nearest {
                    let origin = self[*top].origin;
                    let own = self[host].distance_to(origin) + 0.1 * self[host].centre.distance(origin);
                    if own < *gap {
                        (*gap, *best) = (own, host);
                    }
                }
            }
            let Some(next) = (0..nearest.len()).min_by(|&a, &b| nearest[a].1.total_cmp(&nearest[b].1)) else { return };
            let (top, _, host) = nearest.remove(next);
            self.segments[top].parent = Some(host);
            self.segments[host].children.push(top);
            joined = top;
        }
    }
}

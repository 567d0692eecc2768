//! The bones that have vertices, joined into one tree of segments.

use std::ops::Index;

use glam::{Quat, Vec3};
use topple_gjk::{Hull, Pose, Support};

use crate::ragdoll::mass::centroid;
use crate::ragdoll::skeleton::{Skeleton, model_matrices, rigid_transform};
use crate::{Invalid, Transform};

/// A vertex belongs to each bone that has at least this fraction of its greatest weight. So the vertices around a joint
/// belong to both bones, and their shapes leave no gap.
const MIN_RELATIVE_WEIGHT: f32 = 0.6;

/// Bones that move as one body. A segment's index is that of the bone about which it rotates.
#[derive(Clone)]
pub(super) struct Segment {
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub bones: Vec<usize>,
    pub origin: Vec3,
    /// A point at which the bone points.
    pub tip: Vec3,
    /// The corners of the convex hull of the segment's vertices.
    pub points: Vec<Vec3>,
    /// The centroid of that hull.
    pub centre: Vec3,
    /// The volume of that hull.
    pub volume: f32,
}

/// A skeleton's segments. All positions are those of the rest pose, in the model's space.
#[derive(Clone)]
pub(super) struct Tree {
    /// One for each bone. A segment that was merged or removed keeps its slot, with no parent and no children.
    segments: Vec<Segment>,
    pub root: usize,
    /// Each bone's rest transform.
    pub rest: Vec<Transform>,
    /// For each of the skeleton's poses, each bone's rotation away from rest.
    pose_rotations: Vec<Vec<Quat>>,
    pub up: Vec3,
    /// The longest side of the model's bounding box.
    pub size: f32,
}

impl Index<usize> for Tree {
    type Output = Segment;

    fn index(&self, segment: usize) -> &Segment {
        &self.segments[segment]
    }
}

/// The convex hull of some points, as a GJK shape.
struct PointCloud<'a>(&'a [Vec3]);

impl Support for PointCloud<'_> {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.0.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    }
}

impl Segment {
    /// The segment of a single bone, with no vertices or children yet.
    fn new(bone: usize, parent: Option<usize>, origin: Vec3) -> Self {
        Self {
            parent,
            children: Vec::new(),
            bones: vec![bone],
            origin,
            tip: origin,
            points: Vec::new(),
            centre: origin,
            volume: 0.0,
        }
    }

    /// Reduces `points` to the corners of their hull, and updates `centre` and `volume`.
    fn update_hull(&mut self) {
        if let Ok(hull) = Hull::new(&self.points) {
            self.points = hull.vertices().to_vec();
            self.centre = centroid(&hull);
            self.volume = hull.volume();
        }
    }

    fn has_vertices(&self) -> bool {
        !self.points.is_empty()
    }

    /// The distance from the segment's hull to `point`, or zero if the point is inside.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        let hull = PointCloud(&self.points);
        let single_point = PointCloud(&[Vec3::ZERO]);
        topple_gjk::distance(&hull, &Pose::IDENTITY, &single_point, &Pose::from_position(point)).distance.max(0.0)
    }
}

/// A branch that is not yet attached to the tree, and the nearest attached segment found so far.
struct DetachedBranch {
    top: usize,
    nearest: usize,
    distance: f32,
}

impl Tree {
    pub fn new(skeleton: &Skeleton) -> Result<Self, Invalid> {
        let model_transforms = |pose: &[Transform]| -> Vec<Transform> {
            model_matrices(&skeleton.bones, pose).iter().map(rigid_transform).collect()
        };
        let rest = model_transforms(&[]);
        rest.iter().try_for_each(Transform::validate)?;
        let rotations_from_rest = |pose: &Vec<Transform>| -> Vec<Quat> {
            let posed = model_transforms(pose);
            posed.iter().zip(&rest).map(|(posed, rest)| posed.rotation * rest.rotation.inverse()).collect()
        };
        let pose_rotations = skeleton.poses.iter().map(rotations_from_rest).collect();

        let new_segment = |bone: usize| Segment::new(bone, skeleton.bones[bone].parent, rest[bone].position);
        let mut segments: Vec<Segment> = (0..rest.len()).map(new_segment).collect();
        for weight in skeleton.weights.iter().filter(|weight| weight.relative_weight >= MIN_RELATIVE_WEIGHT) {
            segments[weight.bone].points.push(weight.position);
        }
        for bone in 0..segments.len() {
            segments[bone].update_hull();
            if let Some(parent) = segments[bone].parent {
                segments[parent].children.push(bone);
            }
        }
        let points: Vec<Vec3> = segments.iter().flat_map(|segment| segment.points.iter().copied()).collect();
        let size = if points.is_empty() { 0.0 } else { PointCloud(&points).bounds().size().max_element() };
        if size < 1e-6 {
            return Err(Invalid::new("skeleton", "must have vertices that follow its bones, and not all in one place"));
        }

        let mut tree = Self { segments, root: 0, rest, pose_rotations, up: skeleton.up.normalize(), size };
        tree.merge_twist_bones();
        for bone in 0..tree.segments.len() {
            tree.segments[bone].tip = tree.find_tip(bone);
        }
        tree.remove_bones_without_vertices();
        tree.attach_detached_branches();
        Ok(tree)
    }

    /// The segment `top` and all its descendants, each after its parent.
    pub fn subtree(&self, top: usize) -> Vec<usize> {
        let mut found = vec![top];
        let mut next = 0;
        while let Some(&segment) = found.get(next) {
            found.extend(&self[segment].children);
            next += 1;
        }
        found
    }

    /// A segment's ancestors, from its parent to the root.
    pub fn ancestors(&self, segment: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self[segment].parent, |&ancestor| self[ancestor].parent)
    }

    /// A segment's child, if it has exactly one.
    pub fn only_child(&self, segment: usize) -> Option<usize> {
        if let [child] = self[segment].children[..] { Some(child) } else { None }
    }

    /// The points of the segment `top` and of all its descendants.
    pub fn subtree_points(&self, top: usize) -> impl Iterator<Item = Vec3> {
        self.subtree(top).into_iter().flat_map(|segment| self[segment].points.iter().copied())
    }

    /// The greatest distance from the origin of `top` to a point of its subtree.
    pub fn extent(&self, top: usize) -> f32 {
        self.subtree_points(top).fold(0.0, |max, point| max.max(point.distance(self[top].origin)))
    }

    /// The centre of the bounding box of the subtree of `top`.
    pub fn subtree_centre(&self, top: usize) -> Vec3 {
        let points: Vec<Vec3> = self.subtree_points(top).collect();
        if points.is_empty() { self[top].origin } else { PointCloud(&points).bounds().center() }
    }

    /// The vector from a segment's origin to the origin of its only child, or else to its tip.
    pub fn bone_vector(&self, segment: usize) -> Vec3 {
        let end = self.only_child(segment).map_or(self[segment].tip, |child| self[child].origin);
        end - self[segment].origin
    }

    /// The segment `top` and its descendants, as far as the first segment that does not have exactly one child.
    pub fn chain(&self, top: usize) -> Vec<usize> {
        std::iter::successors(Some(top), |&segment| self.only_child(segment)).collect()
    }

    /// How a segment is bent away from the line of its parent: first at rest, and then in each pose.
    ///
    /// Each bend is an axis scaled by the angle, as seen with the parent in its rest pose.
    pub fn bends(&self, segment: usize, parent: usize) -> impl Iterator<Item = Vec3> {
        let upper_bone = self[segment].origin - self[parent].origin;
        let lower_bone = self.bone_vector(segment);
        let rotations = self.pose_rotations.iter().map(move |pose| pose[parent].inverse() * pose[segment]);
        std::iter::once(Quat::IDENTITY).chain(rotations).filter_map(move |rotation| {
            let upper = upper_bone.try_normalize()?;
            let lower = (rotation * lower_bone).try_normalize()?;
            Some(upper.cross(lower).normalize_or_zero() * upper.angle_between(lower))
        })
    }

    /// Gives a segment's bones, points and children to its parent.
    pub fn merge_into_parent(&mut self, segment: usize) {
        let Some(parent) = self[segment].parent else { return };
        self.unlink(segment);
        let bones = std::mem::take(&mut self.segments[segment].bones);
        let points = std::mem::take(&mut self.segments[segment].points);
        let parent = &mut self.segments[parent];
        parent.bones.extend(bones);
        parent.points.extend(points);
        parent.update_hull();
    }

    /// Merges the segment `top` and all its descendants into the parent of `top`.
    pub fn merge_subtree_into_parent(&mut self, top: usize) {
        for segment in self.subtree(top) {
            self.merge_into_parent(segment);
        }
    }

    /// Takes a segment out of the tree, and gives its children to its parent.
    fn unlink(&mut self, segment: usize) {
        let parent = self.segments[segment].parent.take();
        let children = std::mem::take(&mut self.segments[segment].children);
        for &child in &children {
            self.segments[child].parent = parent;
        }
        if let Some(parent) = parent {
            self.segments[parent].children.retain(|&child| child != segment);
            self.segments[parent].children.extend(children);
        }
    }

    /// Merges each twist bone into its parent.
    ///
    /// A twist bone lies along its parent, between the parent's origin and a sibling that continues the limb. It may
    /// have all the vertices there, and the parent none.
    fn merge_twist_bones(&mut self) {
        for bone in 0..self.segments.len() {
            let Some(parent) = self[bone].parent else { continue };
            let start = self[parent].origin;
            let lies_along_line_to = |&sibling: &usize| {
                let line = self[sibling].origin - start;
                // The distance from the line segment, as a fraction of its length.
                let relative_distance = |point: Vec3| {
                    let fraction = ((point - start).dot(line) / line.length_squared()).clamp(0.0, 1.0);
                    point.distance(start + line * fraction) / line.length()
                };
                sibling != bone
                    && relative_distance(self[bone].origin) < 0.05
                    && relative_distance(self.subtree_centre(bone)) < 0.2
                    && self.extent(bone) < 1.3 * line.length()
                    && self.extent(sibling) > 0.0
            };
            let is_in_body = self.ancestors(bone).any(|ancestor| self[ancestor].has_vertices());
            if is_in_body && self[parent].children.iter().any(lies_along_line_to) {
                self.merge_subtree_into_parent(bone);
            }
        }
    }

    /// The origin of the child that is best in line with a bone's vertices, or else the far end of those vertices.
    fn find_tip(&self, bone: usize) -> Vec3 {
        let Segment { origin, centre, .. } = self[bone];
        let alignment = |point: &Vec3| (*point - origin).normalize_or_zero().dot((centre - origin).normalize_or_zero());
        let child_origins = self[bone].children.iter().map(|&child| self[child].origin);
        let in_line = child_origins.filter(|point| alignment(point) > 0.8);
        in_line.max_by(|a, b| alignment(a).total_cmp(&alignment(b))).unwrap_or(2.0 * centre - origin)
    }

    fn remove_bones_without_vertices(&mut self) {
        for bone in 0..self.segments.len() {
            if !self[bone].has_vertices() {
                self.unlink(bone);
            }
        }
    }

    /// Makes the largest branch the root, and attaches each other branch to the segment nearest to it.
    ///
    /// Rigs hang limbs, and even feet, from control bones. Those have no vertices, so removing them detaches the limbs.
    fn attach_detached_branches(&mut self) {
        let is_top = |&bone: &usize| self[bone].parent.is_none() && self[bone].has_vertices();
        let mut tops: Vec<usize> = (0..self.segments.len()).filter(is_top).collect();
        let volume = |top: usize| self.subtree(top).into_iter().map(|segment| self[segment].volume).sum::<f32>();
        tops.sort_by(|&a, &b| volume(b).total_cmp(&volume(a)));
        self.root = tops.remove(0);
        let mut detached: Vec<DetachedBranch> =
            tops.iter().map(|&top| DetachedBranch { top, nearest: self.root, distance: f32::INFINITY }).collect();
        let mut last_attached = self.root;
        loop {
            for segment in self.subtree(last_attached) {
                for branch in &mut detached {
                    let origin = self[branch.top].origin;
                    // The second term decides between segments that both contain the origin.
                    let distance = self[segment].distance_to(origin) + 0.1 * self[segment].centre.distance(origin);
                    if distance < branch.distance {
                        branch.distance = distance;
                        branch.nearest = segment;
                    }
                }
            }
            let closest = (0..detached.len()).min_by(|&a, &b| detached[a].distance.total_cmp(&detached[b].distance));
            let Some(closest) = closest else { return };
            let DetachedBranch { top, nearest, .. } = detached.remove(closest);
            self.segments[top].parent = Some(nearest);
            self.segments[nearest].children.push(top);
            last_attached = top;
        }
    }
}

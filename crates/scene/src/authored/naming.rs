//! Physics from node names: Godot's suffixes and Unreal's prefixes. Also the default collider of any other mesh.

use std::collections::{HashMap, HashSet};

use glam::{Quat, Vec3};
use topple_physics::{Collider, Mesh, RigidBody, Shape, Transform};

use super::draft::Draft;
use super::shapes::Geometry;

/// What one of Godot's name suffixes asks for.
#[derive(Clone, Copy, PartialEq)]
enum Suffix {
    StaticCollider {
        is_convex: bool,
        is_drawn: bool,
    },
    DynamicBody,
    /// The mesh is for navigation or for occlusion culling, and is neither drawn nor solid.
    NoMesh,
    Skip,
}

const SUFFIXES: [(&str, Suffix); 8] = [
    ("col", Suffix::StaticCollider { is_convex: false, is_drawn: true }),
    ("colonly", Suffix::StaticCollider { is_convex: false, is_drawn: false }),
    ("convcol", Suffix::StaticCollider { is_convex: true, is_drawn: true }),
    ("convcolonly", Suffix::StaticCollider { is_convex: true, is_drawn: false }),
    ("rigid", Suffix::DynamicBody),
    ("navmesh", Suffix::NoMesh),
    ("occonly", Suffix::NoMesh),
    ("noimp", Suffix::Skip),
];

/// A primitive shape that matches a mesh.
struct FittedShape {
    shape: Shape,
    /// From the shape's axes to the mesh's.
    rotation: Quat,
}

/// Fits one kind of primitive to a mesh. `None` if the mesh is not that shape along its local axes.
type Fit = fn(&Mesh) -> Option<FittedShape>;

/// Unreal's name prefixes. A mesh that its primitive does not fit becomes a convex hull, as a `UCX_` mesh always does.
const PREFIXES: [(&str, Fit); 4] =
    [("UCX_", |_| None), ("UBX_", fit_cuboid), ("USP_", fit_sphere), ("UCP_", fit_capsule)];
const PREFIX_LENGTH: usize = 4;

fn suffix(name: &str) -> Option<Suffix> {
    // A modelling tool or the author may have put a number after the suffix.
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || "._ ".contains(c));
    let (_, last_word) = unnumbered.rsplit_once(['-', '_', '$'])?;
    SUFFIXES.iter().find(|(word, _)| last_word.eq_ignore_ascii_case(word)).map(|(_, suffix)| *suffix)
}

fn prefix(name: &str) -> Option<Fit> {
    PREFIXES.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, fit)| *fit)
}

/// Whether a node with this name gets a collider from its mesh.
pub(super) fn implies_collider(name: &str) -> bool {
    prefix(name).is_some() || matches!(suffix(name), Some(Suffix::StaticCollider { .. } | Suffix::DynamicBody))
}

/// Adds the physics that the names ask for. Returns, for each node, whether it is to be left out of the prefab.
///
/// `has_extensions` is whether the file uses a physics extension.
pub(super) fn read(draft: &mut Draft, has_extensions: bool) -> Vec<bool> {
    let nodes = &draft.tree.nodes;
    let mut is_skipped = vec![false; nodes.len()];
    let mut has_authored_colliders = has_extensions;
    for (index, node) in nodes.iter().enumerate() {
        let suffix = node.source_names().into_iter().find_map(suffix);
        is_skipped[index] = suffix == Some(Suffix::Skip) || node.parent.is_some_and(|parent| is_skipped[parent]);
        let spec = &mut draft.entities[index];
        // Physics from an extension takes precedence over the name.
        if is_skipped[index] || spec.collider.is_some() || spec.body.is_some() {
            continue;
        }
        match (suffix, spec.mesh.clone()) {
            (Some(Suffix::StaticCollider { is_convex, is_drawn }), Some(mesh)) => {
                has_authored_colliders = true;
                if !is_drawn {
                    spec.model = None;
                }
                draft.add_collider(index, Geometry::from_mesh(mesh, is_convex), false);
            }
            (Some(Suffix::StaticCollider { .. }), None) => {
                draft.warn(index, "its name asks for a collider, and it has no mesh");
            }
            (Some(Suffix::DynamicBody), mesh) => {
                spec.body = Some(RigidBody::dynamic());
                spec.collider = mesh.map(|_| Collider::mesh_hull());
            }
            (Some(Suffix::NoMesh), _) => {
                spec.mesh = None;
                spec.model = None;
            }
            _ => {}
        }
    }

    let unreal_targets = read_unreal_colliders(draft, &is_skipped);
    if !has_authored_colliders {
        for node in (0..nodes.len()).filter(|node| !unreal_targets.contains(node)) {
            add_default_collider(draft, node);
        }
    }
    is_skipped
}

/// Gives a collider to a node that has a mesh and no collider.
fn add_default_collider(draft: &mut Draft, node: usize) {
    if draft.entities[node].mesh.is_none() || draft.entities[node].collider.is_some() {
        return;
    }
    draft.entities[node].collider = match draft.owning_body(node) {
        None => Some(Collider::triangles()),
        // The body's own mesh is its shape, so the meshes below it are only drawn.
        Some(body) if draft.entities[body].mesh.is_some() => None,
        Some(_) => Some(Collider::mesh_hull()),
    };
}

/// Finds the drawn node that an Unreal collision mesh belongs to.
///
/// A mesh may occur many times under one name, each time with its own collision meshes as siblings or children.
#[derive(Default)]
struct UnrealTargets<'a> {
    /// The first node with each name, by that name and the parent that its collision meshes may have.
    nearby: HashMap<(&'a str, Option<usize>), usize>,
    /// The first node with each name.
    anywhere: HashMap<&'a str, usize>,
}

impl<'a> UnrealTargets<'a> {
    fn add(&mut self, name: &'a str, node: usize, parent: Option<usize>) {
        self.nearby.entry((name, parent)).or_insert(node);
        self.nearby.entry((name, Some(node))).or_insert(node);
        self.anywhere.entry(name).or_insert(node);
    }

    /// `name` follows the collision mesh's prefix. Numbers such as `_01` are removed from its end until a node matches.
    fn find(&self, mut name: &'a str, parent: Option<usize>) -> Option<usize> {
        loop {
            if let Some(&node) = self.nearby.get(&(name, parent)).or(self.anywhere.get(name)) {
                return Some(node);
            }
            let (stem, number) = name.rsplit_once(['_', '.'])?;
            if !number.bytes().all(|byte| byte.is_ascii_digit()) {
                return None;
            }
            name = stem;
        }
    }
}

/// Turns each mesh with an Unreal prefix into a collider. Returns the nodes that those colliders belong to.
fn read_unreal_colliders(draft: &mut Draft, is_skipped: &[bool]) -> HashSet<usize> {
    let nodes = &draft.tree.nodes;
    let kept_nodes = || nodes.iter().enumerate().filter(|&(index, _)| !is_skipped[index]);
    let mut candidates = UnrealTargets::default();
    for (index, node) in kept_nodes().filter(|(_, node)| prefix(&node.source_name).is_none()) {
        candidates.add(&node.source_name, index, node.parent);
    }
    let parents: HashSet<usize> = nodes.iter().filter_map(|node| node.parent).collect();

    let mut targets = HashSet::new();
    for (index, node) in kept_nodes() {
        let Some(fit) = prefix(&node.source_name) else { continue };
        let Some(mesh) = draft.entities[index].mesh.clone() else { continue };
        let is_leaf = !parents.contains(&index);
        match candidates.find(&node.source_name[PREFIX_LENGTH..], node.parent) {
            Some(target) => {
                targets.insert(target);
                // The collision mesh replaces the hull that a `-rigid` suffix gave the target.
                if draft.entities[target].body.is_some()
                    && suffix(&nodes[target].source_name) == Some(Suffix::DynamicBody)
                {
                    draft.entities[target].collider = None;
                }
                if is_leaf && node.parent != Some(target) {
                    reparent(draft, index, target);
                }
            }
            None => draft.warn(index, "no node has the name that follows its prefix, so it is a collider on its own"),
        }
        replace_mesh_with_collider(draft, index, mesh, fit, is_leaf);
    }
    targets
}

/// Makes a node a child of `parent` with the same world transform, unless that would need a shear.
fn reparent(draft: &mut Draft, node: usize, parent: usize) {
    let world = draft.tree.nodes[node].world;
    let parent = &draft.tree.nodes[parent];
    let local = world.relative_to(&parent.world);
    let keeps_pose = (parent.world * local).to_matrix().abs_diff_eq(world.to_matrix(), 1e-3);
    if keeps_pose && local.validate().is_ok() {
        draft.entities[node].parent = Some(parent.name.clone());
        draft.entities[node].transform = local;
    }
}

/// Gives a node the primitive that fits its mesh, or else the mesh's hull, and stops drawing the mesh.
fn replace_mesh_with_collider(draft: &mut Draft, node: usize, mesh: Mesh, fit: Fit, is_leaf: bool) {
    let spec = &mut draft.entities[node];
    spec.mesh = None;
    spec.model = None;
    // Rotating a node that has children would move them too.
    if let Some(FittedShape { shape, rotation }) = fit(&mesh)
        && (is_leaf || rotation == Quat::IDENTITY)
    {
        let collider = Collider::new(shape).with_offset(rotation.inverse() * mesh.aabb().center());
        if collider.validate().is_ok() {
            if rotation != Quat::IDENTITY {
                spec.transform = spec.transform * Transform::IDENTITY.with_rotation(rotation);
            }
            spec.collider = Some(collider);
            return;
        }
    }
    spec.collider = Some(Collider::new(Shape::Hull(mesh)));
}

/// Fits if the mesh's hull fills more than 98% of its bounding box.
fn fit_cuboid(mesh: &Mesh) -> Option<FittedShape> {
    let size = mesh.aabb().size();
    let fits = mesh.hull().volume() > 0.98 * size.element_product();
    fits.then_some(FittedShape { shape: Shape::Cuboid { size }, rotation: Quat::IDENTITY })
}

/// Fits if the three sides of the mesh's bounding box are within 20% of one another.
fn fit_sphere(mesh: &Mesh) -> Option<FittedShape> {
    let size = mesh.aabb().size();
    let fits = size.min_element() > 0.8 * size.max_element();
    let shape = Shape::Sphere { radius: size.max_element() / 2.0 };
    fits.then_some(FittedShape { shape, rotation: Quat::IDENTITY })
}

/// Fits if the two shorter sides of the mesh's bounding box are within 20% of each other.
fn fit_capsule(mesh: &Mesh) -> Option<FittedShape> {
    let size = mesh.aabb().size();
    let long_axis = size.max_position();
    let width = size[(long_axis + 1) % 3];
    let depth = size[(long_axis + 2) % 3];
    let fits = width.min(depth) > 0.8 * width.max(depth);
    let shape = Shape::Capsule { radius: width.max(depth) / 2.0, height: size[long_axis] };
    fits.then(|| FittedShape { shape, rotation: Quat::from_rotation_arc(Vec3::Y, Vec3::AXES[long_axis]) })
}

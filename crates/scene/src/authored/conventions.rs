//! Physics that is said by names: Godot's suffixes and Unreal's prefixes. And that of a mesh which says nothing.

use std::collections::{HashMap, HashSet};

use glam::{Quat, Vec3};
use topple_physics::{Collider, Mesh, RigidBody, Shape, Transform};

use super::draft::Draft;
use super::shapes::of_mesh;

#[derive(Clone, Copy, PartialEq)]
enum Suffix {
    Collides { is_convex: bool, is_drawn: bool },
    Rigid,
    Skipped,
}

const SUFFIXES: [(&str, Suffix); 6] = [
    ("col", Suffix::Collides { is_convex: false, is_drawn: true }),
    ("colonly", Suffix::Collides { is_convex: false, is_drawn: false }),
    ("convcol", Suffix::Collides { is_convex: true, is_drawn: true }),
    ("convcolonly", Suffix::Collides { is_convex: true, is_drawn: false }),
    ("rigid", Suffix::Rigid),
    ("noimp", Suffix::Skipped),
];

/// Fits a shape to a mesh, and says how it lies. `None` if the mesh is not that shape, along its own axes.
type Fit = fn(&Mesh) -> Option<(Shape, Quat)>;

const PREFIXES: [(&str, Fit); 4] = [("UCX_", |_| None), ("UBX_", cuboid), ("USP_", sphere), ("UCP_", capsule)];

/// A name without the number that a modeller or its author put after it.
fn unnumbered(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || "._ ".contains(c))
}

fn suffix(name: &str) -> Option<Suffix> {
    let (_, last) = unnumbered(name).rsplit_once(['-', '_', '$'])?;
    SUFFIXES.iter().find(|(word, _)| last.eq_ignore_ascii_case(word)).map(|(_, suffix)| *suffix)
}

fn prefix(name: &str) -> Option<Fit> {
    PREFIXES.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, fit)| *fit)
}

/// Whether a name makes a collider of its mesh.
pub(super) fn is_physics(name: &str) -> bool {
    prefix(name).is_some() || suffix(name).is_some_and(|suffix| suffix != Suffix::Skipped)
}

/// `has_extensions` is whether the file has physics of that kind. Says of each node whether it is to be left out.
pub(super) fn read(draft: &mut Draft, has_extensions: bool) -> Vec<bool> {
    let nodes = &draft.tree.nodes;
    let (mut is_skipped, mut is_authored) = (vec![false; nodes.len()], has_extensions);
    for (index, node) in nodes.iter().enumerate() {
        let suffix = node.labels.iter().find_map(|label| suffix(label));
        is_skipped[index] = suffix == Some(Suffix::Skipped) || node.parent.is_some_and(|parent| is_skipped[parent]);
        let (spec, mesh) = (&draft.entities[index], draft.entities[index].mesh.clone());
        // What an extension says of a node comes first.
        if is_skipped[index] || spec.collider.is_some() || spec.body.is_some() {
            continue;
        }
        match (suffix, mesh) {
            (Some(Suffix::Collides { is_convex, is_drawn }), Some(mesh)) => {
                is_authored = true;
                let (shape, mesh) = of_mesh(mesh, is_convex);
                draft.add_collider(index, shape, mesh, false);
                draft.entities[index].model.take_if(|_| !is_drawn);
            }
            (Some(Suffix::Collides { .. }), None) => {
                draft.warn(index, "its name asks for a collider, and it has no mesh")
            }
            (Some(Suffix::Rigid), mesh) => {
                draft.entities[index].body = Some(RigidBody::dynamic());
                draft.entities[index].collider = mesh.map(|_| Collider::mesh_hull());
            }
            _ => {}
        }
    }

    let covered = unreal(draft, &is_skipped);
    for index in (0..nodes.len()).filter(|index| !is_authored && !covered.contains(index)) {
        if draft.entities[index].mesh.is_some() && draft.entities[index].collider.is_none() {
            // Under a body that has a shape, a mesh is only its look.
            draft.entities[index].collider = match draft.body_of(index) {
                None => Some(Collider::triangles()),
                Some(body) => draft.entities[body].mesh.is_none().then(Collider::mesh_hull),
            };
        }
    }
    is_skipped
}

/// Makes a collider of each mesh with a prefix, and gives the nodes that those are for.
fn unreal(draft: &mut Draft, is_skipped: &[bool]) -> HashSet<usize> {
    let nodes = &draft.tree.nodes;
    let drawn =
        || nodes.iter().zip(0..).filter(|&(node, index)| !is_skipped[index] && prefix(&node.labels[0]).is_none());
    // A mesh may be placed many times under one name, each time with its own colliders beside it or under it.
    let mut by_place = HashMap::new();
    for (node, index) in drawn() {
        for place in [Some(node.parent), Some(Some(index)), None] {
            by_place.entry((&*node.labels[0], place)).or_insert(index);
        }
    }
    let parents: HashSet<usize> = nodes.iter().filter_map(|node| node.parent).collect();

    let mut covered = HashSet::new();
    for (index, node) in nodes.iter().enumerate().filter(|&(index, _)| !is_skipped[index]) {
        let Some((fit, mesh)) = prefix(&node.labels[0]).zip(draft.entities[index].mesh.clone()) else { continue };
        let whole = &node.labels[0][4..];
        let shorter =
            |name: &&'_ str| name.rfind(['_', '.']).filter(|&at| name[at + 1..].bytes().all(|b| b.is_ascii_digit()));
        let mut names = std::iter::successors(Some(whole), |name| shorter(name).map(|end| &name[..end]));
        let target =
            names.find_map(|name| by_place.get(&(name, Some(node.parent))).or(by_place.get(&(name, None)))).copied();

        let is_leaf = !parents.contains(&index);
        match target {
            Some(target) => {
                covered.insert(target);
                if draft.entities[target].body.is_some() && suffix(&nodes[target].labels[0]) == Some(Suffix::Rigid) {
                    draft.entities[target].collider = None;
                }
                // So that it goes where its mesh goes, unless that would take a shear.
                let local = node.world.relative_to(&nodes[target].world);
                let is_same = (nodes[target].world * local).to_matrix().abs_diff_eq(node.world.to_matrix(), 1e-3);
                if is_leaf && node.parent != Some(target) && is_same && local.validate().is_ok() {
                    (draft.entities[index].parent, draft.entities[index].transform) =
                        (Some(nodes[target].name.clone()), local);
                }
            }
            None => draft.warn(index, "no node has the name that follows its prefix, so it is a collider on its own"),
        }

        let spec = &mut draft.entities[index];
        (spec.mesh, spec.model) = (None, None);
        let fitted = fit(&mesh).filter(|(_, turn)| is_leaf || *turn == Quat::IDENTITY).and_then(|(shape, turn)| {
            let collider = Collider::new(shape).with_offset(turn.inverse() * mesh.aabb().center());
            collider.validate().is_ok().then_some((collider, turn))
        });
        if let Some((_, turn)) = fitted.as_ref().filter(|(_, turn)| *turn != Quat::IDENTITY) {
            spec.transform = spec.transform * Transform::IDENTITY.with_rotation(*turn);
        }
        spec.collider = Some(fitted.map_or_else(|| Collider::new(Shape::Hull(mesh)), |(collider, _)| collider));
    }
    covered
}

fn cuboid(mesh: &Mesh) -> Option<(Shape, Quat)> {
    let size = mesh.aabb().size();
    (mesh.hull().volume() > 0.98 * size.element_product()).then_some((Shape::Cuboid { size }, Quat::IDENTITY))
}

fn sphere(mesh: &Mesh) -> Option<(Shape, Quat)> {
    let size = mesh.aabb().size();
    (size.min_element() > 0.8 * size.max_element())
        .then(|| (Shape::Sphere { radius: size.max_element() / 2.0 }, Quat::IDENTITY))
}

fn capsule(mesh: &Mesh) -> Option<(Shape, Quat)> {
    let size = mesh.aabb().size();
    let long = size.max_position();
    let [a, b] = [1, 2].map(|step| size[(long + step) % 3]);
    let shape = Shape::Capsule { radius: a.max(b) / 2.0, height: size[long] };
    (a.min(b) > 0.8 * a.max(b)).then(|| (shape, Quat::from_rotation_arc(Vec3::Y, Vec3::AXES[long])))
}

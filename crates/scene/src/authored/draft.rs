//! The entities and joints of a glTF file, while they are being made.

use std::collections::{HashMap, HashSet};

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use topple_physics::{BodyKind, Collider, Mesh, Shape};

use crate::assets::Assets;
use crate::document::{self, Fault, Format, Node};
use crate::error::quoted;
use crate::import::{Tree, index, unique};
use crate::schema::{EntitySpec, JointSpec};

pub(super) const KHR: &str = "KHR_physics_rigid_bodies";
pub(super) const OMI: &str = "OMI_physics_body";

pub(crate) struct Authored {
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// One for each thing that cannot be honoured.
    pub warnings: Vec<String>,
}

pub(super) struct Draft<'a> {
    pub tree: &'a Tree,
    /// One for each node, and then those that hold a collider for which a node has no room.
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// The place in the tree of each node of the file that is in it.
    sources: HashMap<usize, usize>,
    warnings: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let entities = tree.nodes.iter().map(|node| EntitySpec {
            parent: node.parent.map(|parent| tree.nodes[parent].name.clone()),
            transform: node.transform,
            mesh: node.mesh.as_ref().map(|model| model.mesh().clone()),
            model: node.mesh.clone(),
            ..EntitySpec::named(node.name.clone())
        });
        let sources = tree.nodes.iter().zip(0..).filter_map(|(node, index)| Some((node.source?, index))).collect();
        let warnings = tree.nodes.is_empty().then(|| "its scene has no nodes".into()).into_iter().collect();
        Self { tree, entities: entities.collect(), joints: Vec::new(), sources, warnings }
    }

    pub fn warn(&mut self, node: usize, message: impl std::fmt::Display) {
        self.warnings.push(format!("node {}: {message}", quoted(&self.tree.nodes[node].name)));
    }

    /// The node that an index in the file names, if the scene has it.
    pub fn node(&self, source: &Value) -> Option<usize> {
        self.sources.get(&index(source)?).copied()
    }

    /// The nearest node with a body, at or above this one.
    pub fn body_of(&self, node: usize) -> Option<usize> {
        let mut ancestry = std::iter::successors(Some(node), |&node| self.tree.nodes[node].parent);
        ancestry.find(|&node| self.entities[node].body.is_some())
    }

    pub fn is_dynamic(&self, node: usize) -> bool {
        self.body_of(node)
            .and_then(|body| self.entities[body].body.as_ref())
            .is_some_and(|b| b.kind == BodyKind::Dynamic)
    }

    /// Sets a key of one of an entity's components, as a scene file would. One that is refused is a warning.
    pub fn set(&mut self, node: usize, entity: usize, component: &str, key: &str, value: impl Into<Value>) {
        let value: Value = value.into();
        if value.is_null() {
            return;
        }
        let mut spec = self.entities[entity].clone();
        let read = |table: &Node, assets: &mut Assets| spec.read(table, assets).and_then(|()| spec.validate(table));
        match as_table(&json!({ component: { key: value } }), read) {
            Ok(()) => self.entities[entity] = spec,
            Err(why) => self.warn(node, format!("its `{key}` is left out: {why}")),
        }
    }

    /// Gives a node a collider, and says which entity has it: a new child, if the node has another collider or mesh.
    /// `mesh` is that of a collider of triangles.
    pub fn add_collider(&mut self, node: usize, shape: Shape, mesh: Option<Mesh>, sensor: bool) -> Option<usize> {
        let (shape, mesh) = match mesh {
            Some(mesh) if sensor || self.is_dynamic(node) => {
                let what = if sensor { "a trigger" } else { "a dynamic body" };
                self.warn(node, format!("{what} cannot be a mesh of triangles, so it has their convex hull"));
                (Shape::Hull(mesh), None)
            }
            mesh => (shape, mesh),
        };
        let own = &self.entities[node];
        // A scene file need not spell out the points of the entity's own mesh.
        let is_own_hull = matches!(&shape, Shape::Hull(points) if own.mesh.as_ref() == Some(points));
        let is_full = own.collider.is_some() || (mesh.is_some() && own.mesh.is_some() && mesh != own.mesh);
        let collider = Collider::new(if is_own_hull && !is_full { Shape::MeshHull } else { shape }).with_sensor(sensor);
        if let Err(invalid) = collider.validate() {
            self.warn(node, format!("its collider is left out: {invalid}"));
            return None;
        }
        let mut entity = node;
        if is_full {
            let name = format!("{} {}", own.name, if sensor { "trigger" } else { "collider" });
            let child = EntitySpec { parent: Some(own.name.clone()), ..EntitySpec::named(name) };
            entity = self.entities.len();
            self.entities.push(child);
        }
        let spec = &mut self.entities[entity];
        (spec.collider, spec.mesh) = (Some(collider), spec.mesh.take().or(mesh));
        Some(entity)
    }

    pub fn finish(mut self, is_skipped: &[bool]) -> Authored {
        // The nodes come first, so they keep their names.
        let names = unique(self.entities.iter().map(|spec| &*spec.name), "node");
        let added = self.entities.iter_mut().zip(names).skip(self.tree.nodes.len());
        added.for_each(|(spec, name)| spec.name = name);
        let skipped = self.tree.nodes.iter().zip(is_skipped).filter(|(_, is_skipped)| **is_skipped);
        let skipped: HashSet<&String> = skipped.map(|(node, _)| &node.name).collect();
        let stay = |own: &String, other: &Option<String>| {
            !skipped.contains(own) && other.iter().all(|name| !skipped.contains(name))
        };
        self.entities.retain(|spec| stay(&spec.name, &spec.parent));
        self.joints.retain(|spec| stay(&spec.a, &spec.b));
        Authored { entities: self.entities, joints: self.joints, warnings: self.warnings }
    }
}

/// Hands keys to `read` as a table of a scene file, so that they are checked as any others are.
pub(super) fn as_table<T>(
    keys: &Value,
    read: impl FnOnce(&Node, &mut Assets) -> Result<T, Fault>,
) -> Result<T, String> {
    let table = document::parse(&keys.to_string(), Format::Json);
    table.and_then(|table| read(&table, &mut Assets::default())).map_err(|fault| fault.message)
}

pub(super) fn number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32)
}

pub(super) fn vector(value: &Value) -> Option<Vec3> {
    Some(Vec3::new(number(&value[0])?, number(&value[1])?, number(&value[2])?))
}

pub(super) fn rotation(value: &Value) -> Option<Quat> {
    vector(value)?.extend(number(&value[3])?).try_normalize().map(Quat::from_vec4)
}

/// The item of a list that `at` is the index of.
pub(super) fn item<'a>(list: &'a Value, at: &Value) -> Option<&'a Value> {
    list.get(index(at)?)
}

//! The entities and joints of a glTF file, while they are being built.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};
use topple_physics::{BodyKind, Collider, Mesh, Shape};

use super::json::read_as_table;
use super::shapes::{self, Geometry};
use crate::error::quoted;
use crate::import::{Tree, index, unique_names};
use crate::schema::{EntitySpec, JointSpec};

/// The entities and joints that a glTF file describes.
pub(crate) struct Authored {
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// One message for each kind of thing in the file that is skipped or approximated.
    pub warnings: Vec<String>,
}

/// An [`Authored`] under construction. In its methods, `node` is an index into the tree's nodes.
pub(super) struct Draft<'a> {
    pub tree: &'a Tree,
    /// One entity for each node, at the node's index, followed by the children that hold extra colliders.
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// The index in the tree of each node of the scene, by its index in the file.
    nodes_by_source: HashMap<usize, usize>,
    /// The nodes that have a collider, on their own entity or on an added child.
    nodes_with_colliders: HashSet<usize>,
    /// Whether each mesh that has been tested is convex, by its id.
    are_convex: HashMap<u64, bool>,
    /// The warnings that are about no node.
    pub file_warnings: Vec<String>,
    /// The other warnings, by their message.
    node_warnings: HashMap<String, WarnedNodes>,
}

/// The nodes that have the same warning.
struct WarnedNodes {
    /// How many different warnings came before this one.
    order: usize,
    nodes: BTreeSet<usize>,
}

impl<'a> Draft<'a> {
    /// Starts with an entity for each node, with its transform and mesh but no physics.
    pub fn new(tree: &'a Tree) -> Self {
        let entities = tree.nodes.iter().map(|node| EntitySpec {
            parent: node.parent.map(|parent| tree.nodes[parent].name.clone()),
            transform: node.transform,
            mesh: node.mesh.as_ref().map(|model| model.mesh().clone()),
            model: node.mesh.clone(),
            ..EntitySpec::named(node.name.clone())
        });
        let nodes_by_source =
            tree.nodes.iter().zip(0..).filter_map(|(node, index)| Some((node.source?, index))).collect();
        let mut file_warnings = Vec::new();
        if tree.nodes.is_empty() {
            file_warnings.push("its scene has no nodes".into());
        }
        Self {
            tree,
            entities: entities.collect(),
            joints: Vec::new(),
            nodes_by_source,
            nodes_with_colliders: HashSet::new(),
            are_convex: HashMap::new(),
            file_warnings,
            node_warnings: HashMap::new(),
        }
    }

    /// Warns about a node. All the nodes with the same message share one warning.
    pub fn warn(&mut self, node: usize, message: impl Into<String>) {
        let new = WarnedNodes { order: self.node_warnings.len(), nodes: BTreeSet::new() };
        self.node_warnings.entry(message.into()).or_insert(new).nodes.insert(node);
    }

    /// The warnings about nodes in the order that they came, and then those about the file.
    fn warnings(&self) -> Vec<String> {
        let mut node_warnings = Vec::from_iter(&self.node_warnings);
        node_warnings.sort_by_key(|(_, warned)| warned.order);
        let describe = |(message, warned): (&String, &WarnedNodes)| {
            let first = quoted(&self.tree.nodes[*warned.nodes.first()?].name);
            Some(match warned.nodes.len() - 1 {
                0 => format!("node {first}: {message}"),
                others => format!("node {first} and {others} more: {message}"),
            })
        };
        node_warnings.into_iter().filter_map(describe).chain(self.file_warnings.iter().cloned()).collect()
    }

    /// Converts a node index in the file's JSON to an index in the tree. `None` if the node is not in the scene.
    pub fn resolve_node(&self, reference: &Value) -> Option<usize> {
        self.nodes_by_source.get(&index(reference)?).copied()
    }

    /// The node, followed by its ancestors from the nearest up.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.tree.nodes[node].parent)
    }

    /// Whether the node has a collider or a trigger.
    pub fn has_collider(&self, node: usize) -> bool {
        self.entities[node].collider.is_some() || self.nodes_with_colliders.contains(&node)
    }

    /// The node itself if it has a body, or else its nearest ancestor that has one.
    pub fn owning_body(&self, node: usize) -> Option<usize> {
        self.lineage(node).find(|&node| self.entities[node].body.is_some())
    }

    /// Whether the node belongs to a dynamic body.
    pub fn is_dynamic(&self, node: usize) -> bool {
        let body = self.owning_body(node).and_then(|owner| self.entities[owner].body.as_ref());
        body.is_some_and(|body| body.kind == BodyKind::Dynamic)
    }

    /// Sets one key of a component of `entity`, as a scene file would.
    ///
    /// A null value is ignored. An invalid value is skipped, with a warning about `node`.
    pub fn set(&mut self, node: usize, entity: usize, component: &str, key: &str, value: Value) {
        if value.is_null() {
            return;
        }
        let mut spec = self.entities[entity].clone();
        let result = read_as_table(&json!({ component: { key: value } }), |table, assets| {
            spec.read(table, assets)?;
            spec.validate(table)
        });
        match result {
            Ok(()) => self.entities[entity] = spec,
            Err(reason) => self.warn(node, format!("its `{key}` is left out: {reason}")),
        }
    }

    /// Adds a collider to a node, and returns the index of the entity that holds it. `None` if it is invalid.
    ///
    /// The collider goes on a new child if the node already has a collider, or has a different mesh.
    pub fn add_collider(&mut self, node: usize, geometry: Geometry, is_sensor: bool) -> Option<usize> {
        let Geometry { shape, triangles } = match geometry.triangles {
            Some(mesh) if is_sensor || self.is_dynamic(node) => self.as_hulls(node, mesh),
            _ => geometry,
        };
        let spec = &self.entities[node];
        let has_other_mesh = triangles.is_some() && spec.mesh.is_some() && triangles != spec.mesh;
        let needs_child = spec.collider.is_some() || has_other_mesh;
        // `MeshHull` is saved without its points, so it is used for the hull of the entity's own mesh.
        let is_hull_of_own_mesh = matches!(&shape, Shape::Hull(points) if spec.mesh.as_ref() == Some(points));
        let shape = if is_hull_of_own_mesh && !needs_child { Shape::MeshHull } else { shape };
        let collider = Collider::new(shape).with_sensor(is_sensor);
        if let Err(invalid) = collider.validate() {
            self.warn(node, format!("its collider is left out: {invalid}"));
            return None;
        }

        let entity =
            if needs_child { self.add_child(node, if is_sensor { "trigger" } else { "collider" }) } else { node };
        self.nodes_with_colliders.insert(node);
        let spec = &mut self.entities[entity];
        spec.collider = Some(collider);
        if spec.mesh.is_none() {
            spec.mesh = triangles;
        }
        Some(entity)
    }

    /// The shape for a mesh on a dynamic body or a trigger, which need a volume: its hull, or several if it is concave.
    fn as_hulls(&mut self, node: usize, mesh: Mesh) -> Geometry {
        if *self.are_convex.entry(mesh.id()).or_insert_with(|| shapes::is_convex(&mesh)) {
            return Geometry::from_mesh(mesh, true);
        }
        self.warn(node, "its concave mesh is cut into convex hulls in the first step, which can take seconds");
        Geometry { shape: Shape::Decomposed, triangles: Some(mesh) }
    }

    /// Adds an empty child called `NAME suffix` to a node, and returns its index.
    fn add_child(&mut self, node: usize, suffix: &str) -> usize {
        let parent = self.entities[node].name.clone();
        let name = format!("{parent} {suffix}");
        self.entities.push(EntitySpec { parent: Some(parent), ..EntitySpec::named(name) });
        self.entities.len() - 1
    }

    /// Makes the names unique, and drops the skipped nodes with their children and joints.
    pub fn finish(mut self, is_skipped: &[bool]) -> Authored {
        // The nodes come first and keep their names. Only the added children can be renamed.
        let names = unique_names(self.entities.iter().map(|spec| &*spec.name), "node");
        for (spec, name) in self.entities.iter_mut().zip(names).skip(self.tree.nodes.len()) {
            spec.name = name;
        }
        let skipped_nodes = self.tree.nodes.iter().zip(is_skipped).filter(|(_, is_skipped)| **is_skipped);
        let skipped_names: HashSet<&String> = skipped_nodes.map(|(node, _)| &node.name).collect();
        let is_kept = |name: &String| !skipped_names.contains(name);
        self.entities.retain(|spec| is_kept(&spec.name) && spec.parent.as_ref().is_none_or(is_kept));
        self.joints.retain(|spec| is_kept(&spec.a) && spec.b.as_ref().is_none_or(is_kept));
        Authored { warnings: self.warnings(), entities: self.entities, joints: self.joints }
    }
}

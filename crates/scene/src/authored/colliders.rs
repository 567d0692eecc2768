//! Converts a node's `collider` and `trigger` to colliders, with their materials and collision filters.

use std::collections::HashMap;

use serde_json::Value;
use topple_physics::{Layers, Mesh};

use super::draft::Draft;
use super::json::{KHR, OMI, item};
use super::shapes::{self, Geometry, ShapeError};
use crate::import::{Tree, index, list};
use crate::{Error, Model, limits};

/// The friction of a physics material that gives none, as the extensions specify.
const DEFAULT_FRICTION: f64 = 0.6;
/// The highest layer that [`Layers`] has.
const MAX_LAYER: u32 = 31;

/// Reads the colliders of one file. In its methods, `family` is [`KHR`] or [`OMI`].
pub(super) struct ColliderReader<'a> {
    tree: &'a Tree,
    /// The layer of each collision system, counted from 1. Layer 0 is for colliders that are in no system.
    layers: HashMap<&'a str, u32>,
    /// The merged mesh of each node that a collider has referred to, by the node's index in the file.
    merged_meshes: HashMap<usize, Result<Option<Mesh>, Error>>,
    /// How many more triangles the merged meshes may have in total.
    triangle_budget: usize,
}

impl<'a> ColliderReader<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let filters = [KHR, OMI].into_iter().flat_map(|family| list(&tree.extensions[family]["collisionFilters"]));
        let mut layers = HashMap::new();
        for system in filters.flat_map(|filter| list(&filter["collisionSystems"])).filter_map(Value::as_str) {
            let next_layer = layers.len() as u32 + 1;
            layers.entry(system).or_insert(next_layer);
        }
        Self { tree, layers, merged_meshes: HashMap::new(), triangle_budget: limits::TRIANGLES }
    }

    /// Adds the colliders of one node to the draft.
    pub fn read(&mut self, draft: &mut Draft, node: usize) -> Result<(), Error> {
        let tree_node = &self.tree.nodes[node];
        if tree_node.is_collapsed {
            return Ok(());
        }
        // A node may describe the same collider in both families, so only one is read.
        let family = if tree_node.extensions[KHR].is_object() { KHR } else { OMI };
        for (key, is_sensor) in [("collider", false), ("trigger", true)] {
            let collider = &tree_node.extensions[family][key];
            let Some(geometry) = self.geometry(collider, family) else { continue };
            if let Some(entity) = add_or_warn(draft, node, geometry, is_sensor)? {
                self.set_material(draft, node, entity, &collider["physicsMaterial"], family);
                self.set_filter(draft, node, entity, &collider["collisionFilter"], family);
            }
        }
        self.read_early_omi(draft, node)
    }

    /// Reads the early versions of the OMI extensions, in which a node refers to its shape directly.
    fn read_early_omi(&self, draft: &mut Draft, node: usize) -> Result<(), Error> {
        let tree = self.tree;
        let tree_node = &tree.nodes[node];
        for (extension, key, list_key) in
            [("OMI_collider", "collider", "colliders"), ("OMI_physics_shape", "shape", "shapes")]
        {
            let Some(reference) = tree_node.extensions[extension].get(key) else { continue };
            let shape = item(&tree.extensions[extension][list_key], reference);
            let is_in_trigger =
                tree_node.parent.is_some_and(|parent| tree.nodes[parent].extensions[OMI]["type"] == "trigger");
            let is_sensor = is_in_trigger || shape.is_some_and(|shape| shape["isTrigger"] == true);
            add_or_warn(draft, node, self.shape(shape, false), is_sensor)?;
        }
        Ok(())
    }

    fn shape(&self, shape: Option<&Value>, is_khr: bool) -> Result<Geometry, ShapeError> {
        shapes::read(self.tree, shape.ok_or("it names a shape that the file lacks")?, is_khr)
    }

    /// The geometry of a `collider` or `trigger` object. `None` if it has none, as for a compound trigger.
    fn geometry(&mut self, collider: &Value, family: &str) -> Option<Result<Geometry, ShapeError>> {
        let geometry = collider.get("geometry").unwrap_or(collider);
        let is_convex = geometry["convexHull"] == true;
        if let Some(reference) = geometry.get("shape").filter(|reference| **reference != -1) {
            let extension = if family == KHR { "KHR_implicit_shapes" } else { "OMI_physics_shape" };
            Some(self.shape(item(&self.tree.extensions[extension]["shapes"], reference), family == KHR))
        } else if let Some(reference) = geometry.get("mesh") {
            Some(shapes::mesh(self.tree, reference).map(|mesh| Geometry::from_mesh(mesh, is_convex)))
        } else if let Some(reference) = geometry.get("node") {
            Some(self.merged_mesh(reference).map(|mesh| Geometry::from_mesh(mesh, is_convex)))
        } else if collider.get("geometry").is_some() {
            Some(Err("its `geometry` has no `shape`, `mesh` or `node`".into()))
        } else {
            None
        }
    }

    /// The triangles of a node and its descendants. `reference` is the node's index in the file.
    fn merged_mesh(&mut self, reference: &Value) -> Result<Mesh, ShapeError> {
        let mut mesh = None;
        if let Some(source) = index(reference) {
            let merge = || self.tree.merged_mesh(source, Model::mesh, &mut self.triangle_budget);
            mesh = self.merged_meshes.entry(source).or_insert_with(merge).clone().map_err(ShapeError::Unreadable)?;
        }
        Ok(mesh.ok_or("it names a node with no triangles, or too many")?)
    }

    /// An item of one of the extension's top-level lists. An index beyond the end of the list gives a warning.
    fn shared_item(
        &self,
        draft: &mut Draft,
        node: usize,
        family: &str,
        list_key: &str,
        reference: &Value,
    ) -> Option<&'a Value> {
        let found = item(&self.tree.extensions[family][list_key], reference);
        if found.is_none() && index(reference).is_some() {
            draft.warn(node, format!("the file's `{list_key}` has no item {reference}"));
        }
        found
    }

    /// Applies a physics material to the collider of `entity`.
    fn set_material(&self, draft: &mut Draft, node: usize, entity: usize, reference: &Value, family: &str) {
        let Some(material) = self.shared_item(draft, node, family, "physicsMaterials", reference) else { return };
        let friction = |key: &str| material.get(key).cloned().unwrap_or(DEFAULT_FRICTION.into());
        let combine_rule = |key: &str| match material[key].as_str() {
            Some("average") => Value::Null,
            Some("minimum") => "min".into(),
            Some("maximum") => "max".into(),
            _ => material[key].clone(),
        };
        for (key, value) in [
            ("friction", friction("dynamicFriction")),
            ("static_friction", friction("staticFriction")),
            ("restitution", material["restitution"].clone()),
            ("friction_combine", combine_rule("frictionCombine")),
            ("restitution_combine", combine_rule("restitutionCombine")),
        ] {
            draft.set(node, entity, "collider", key, value);
        }
    }

    /// Applies a collision filter to the collider of `entity`.
    fn set_filter(&self, draft: &mut Draft, node: usize, entity: usize, reference: &Value, family: &str) {
        let Some(filter) = self.shared_item(draft, node, family, "collisionFilters", reference) else { return };
        let mut exceeds_max_layer = false;
        let mut read_layers = |key: &str| {
            let systems = filter[key].as_array()?;
            let layers = systems.iter().filter_map(|system| self.layers.get(system.as_str()?).copied());
            exceeds_max_layer |= layers.clone().any(|layer| layer > MAX_LAYER);
            Some(layers.filter(|&layer| layer <= MAX_LAYER).collect::<Layers>())
        };
        let memberships = read_layers("collisionSystems").filter(|&layers| layers != Layers::NONE);
        let included = read_layers("collideWithSystems").unwrap_or(Layers::ALL);
        let excluded = read_layers("notCollideWithSystems").unwrap_or(Layers::NONE);
        if let Some(collider) = &mut draft.entities[entity].collider {
            collider.layers = memberships.unwrap_or(Layers::DEFAULT);
            collider.collides_with = Layers(included.0 & !excluded.0);
        }
        if exceeds_max_layer {
            draft.warn(node, "there are layers for only 31 collision systems, and its filter names a later one");
        }
    }
}

/// Adds a collider, and returns the index of its entity. An unusable shape gives a warning and `None`.
fn add_or_warn(
    draft: &mut Draft,
    node: usize,
    geometry: Result<Geometry, ShapeError>,
    is_sensor: bool,
) -> Result<Option<usize>, Error> {
    match geometry {
        Ok(geometry) => Ok(draft.add_collider(node, geometry, is_sensor)),
        Err(ShapeError::Unreadable(error)) => Err(error),
        Err(ShapeError::Unusable(reason)) => {
            draft.warn(node, format!("its {} is left out: {reason}", if is_sensor { "trigger" } else { "collider" }));
            Ok(None)
        }
    }
}

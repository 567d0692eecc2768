//! Converts a node's `collider` and `trigger` to colliders, with their materials and collision filters.

use std::collections::HashMap;

use serde_json::Value;
use topple_physics::Mesh;

use super::draft::Draft;
use super::filters::{self, MAX_SYSTEMS};
use super::json::{KHR, OMI, item};
use super::shapes::{self, Geometry, ShapeError};
use crate::import::{Tree, TreeNode, index};
use crate::{Error, Model, limits};

/// The friction of a physics material that gives none, as the extensions specify.
const DEFAULT_FRICTION: f64 = 0.6;

/// Reads the colliders of one file. In its methods, `family` is [`KHR`] or [`OMI`].
pub(super) struct ColliderReader<'a> {
    tree: &'a Tree,
    collision_systems: &'a [String],
    /// The merged mesh of each node that a collider has referred to, by the node's index in the file.
    merged_meshes: HashMap<usize, Result<Option<Mesh>, Error>>,
    /// How many more triangles the merged and the sheared meshes may have in total.
    triangle_budget: usize,
}

impl<'a> ColliderReader<'a> {
    pub fn new(tree: &'a Tree, collision_systems: &'a [String]) -> Self {
        Self { tree, collision_systems, merged_meshes: HashMap::new(), triangle_budget: limits::TRIANGLES }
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
            let Some(geometry) = self.geometry(tree_node, collider, family) else { continue };
            let geometry = geometry.and_then(|geometry| self.as_drawn(tree_node, geometry));
            if let Some(entity) = add_or_warn(draft, node, geometry, is_sensor)? {
                self.set_material(draft, node, entity, &collider["physicsMaterial"], family);
                self.set_filter(draft, node, entity, &collider["collisionFilter"], family);
            }
        }
        self.read_early_omi(draft, node)
    }

    /// Reads the early versions of the OMI extensions, in which a node refers to its shape directly.
    fn read_early_omi(&mut self, draft: &mut Draft, node: usize) -> Result<(), Error> {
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
            let geometry = self.shape(shape, false).and_then(|geometry| self.as_drawn(tree_node, geometry));
            add_or_warn(draft, node, geometry, is_sensor)?;
        }
        Ok(())
    }

    fn shape(&self, shape: Option<&Value>, is_khr: bool) -> Result<Geometry, ShapeError> {
        shapes::read(self.tree, shape.ok_or("it names a shape that the file lacks")?, is_khr)
    }

    /// The geometry of a `collider` or `trigger` object. `None` if it has none, as for a compound trigger.
    fn geometry(&mut self, node: &TreeNode, collider: &Value, family: &str) -> Option<Result<Geometry, ShapeError>> {
        let geometry = collider.get("geometry").unwrap_or(collider);
        let is_convex = geometry["convexHull"] == true;
        if let Some(reference) = geometry.get("shape").filter(|reference| **reference != -1) {
            let extension = if family == KHR { "KHR_implicit_shapes" } else { "OMI_physics_shape" };
            Some(self.shape(item(&self.tree.extensions[extension]["shapes"], reference), family == KHR))
        } else if let Some(reference) = geometry.get("mesh") {
            // The node's skin and morph weights apply to a collider of the mesh that it shows.
            let own_mesh = self.own_mesh(node).filter(|_| node.mesh_index == index(reference));
            let mesh = own_mesh.cloned().map_or_else(|| shapes::mesh(self.tree, reference), Ok);
            Some(mesh.map(|mesh| Geometry::from_mesh(mesh, is_convex)))
        } else if let Some(reference) = geometry.get("node") {
            Some(self.merged_mesh(reference).map(|mesh| Geometry::from_mesh(mesh, is_convex)))
        } else if collider.get("geometry").is_some() {
            Some(Err("its `geometry` has no `shape`, `mesh` or `node`".into()))
        } else {
            None
        }
    }

    /// The mesh that a node shows, before any shear.
    fn own_mesh(&self, node: &TreeNode) -> Option<&'a Mesh> {
        self.tree.source_mesh(node.source?).ok()?.map(Model::mesh)
    }

    /// The geometry with the node's shear baked in, as it is in the node's mesh. A sheared primitive becomes a hull.
    fn as_drawn(&mut self, node: &TreeNode, geometry: Geometry) -> Result<Geometry, ShapeError> {
        let is_convex = geometry.triangles.is_none();
        if let Some(model) = &node.mesh
            && geometry.mesh().is_some_and(|mesh| Some(mesh) == self.own_mesh(node))
        {
            return Ok(Geometry::from_mesh(model.mesh().clone(), is_convex));
        }
        let Some(shear) = node.shear else { return Ok(geometry) };
        // Only an invalid shape has no mesh. It gets its warning when it is added.
        let Some(mesh) = geometry.mesh().cloned().or_else(|| geometry.shape.to_mesh()) else { return Ok(geometry) };
        let cost = mesh.triangles().len().max(mesh.positions().len());
        self.triangle_budget = self.triangle_budget.checked_sub(cost).ok_or("the colliders have too many triangles")?;

        let positions =
            mesh.positions().iter().map(|point| (shear * point.as_dvec3().extend(1.0)).truncate().as_vec3());
        let winding = if shear.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        let triangles = mesh.triangles().iter().map(|triangle| winding.map(|corner| triangle[corner]));
        let sheared = Mesh::new(positions.collect(), triangles.collect()).map_err(|invalid| invalid.to_string())?;
        Ok(Geometry::from_mesh(sheared, is_convex))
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
        // glTF ranks the rules as average, minimum, maximum, multiply. Topple's own order has the last two right.
        let priority = |key: &str| match material[key].as_str() {
            Some("average") => 2.into(),
            Some("minimum") => 1.into(),
            _ => Value::Null,
        };
        for (key, value) in [
            ("friction", friction("dynamicFriction")),
            ("static_friction", friction("staticFriction")),
            ("restitution", material["restitution"].clone()),
            ("friction_combine", combine_rule("frictionCombine")),
            ("restitution_combine", combine_rule("restitutionCombine")),
            ("friction_priority", priority("frictionCombine")),
            ("restitution_priority", priority("restitutionCombine")),
        ] {
            draft.set(node, entity, "collider", key, value);
        }
    }

    /// Applies a collision filter to the collider of `entity`.
    fn set_filter(&self, draft: &mut Draft, node: usize, entity: usize, reference: &Value, family: &str) {
        let Some(filter) = self.shared_item(draft, node, family, "collisionFilters", reference) else { return };
        let filter = filters::read(filter, self.collision_systems);
        if let Some(collider) = &mut draft.entities[entity].collider {
            collider.layers = filter.layers;
            collider.collides_with = filter.collides_with;
        }
        if filter.is_incomplete {
            let reason = format!("a scene has layers for only {MAX_SYSTEMS} collision systems");
            draft.warn(node, format!("{reason}, and its filter names a later one"));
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

//! A node's `collider` and `trigger`, with their materials and filters.

use std::collections::HashMap;

use serde_json::Value;
use topple_physics::{Layers, Mesh};

use super::draft::{Draft, KHR, OMI, item};
use super::shapes::{self, Geometry, Lack};
use crate::import::{Tree, index, list};
use crate::{Error, Model, limits};

/// A material's friction, if it gives none.
const FRICTION: f64 = 0.6;

pub(super) struct Reader<'a> {
    tree: &'a Tree,
    /// The layer of each collision system, from 1. Layer 0 is for what is in none.
    systems: HashMap<&'a str, u32>,
    /// The triangles of each node that a collider has named, and how many more there is room for.
    geometries: HashMap<usize, Result<Option<Mesh>, Error>>,
    room: usize,
}

impl<'a> Reader<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let filters = [KHR, OMI].into_iter().flat_map(|family| list(&tree.extensions[family]["collisionFilters"]));
        let mut systems = HashMap::new();
        for name in filters.flat_map(|filter| list(&filter["collisionSystems"])).filter_map(Value::as_str) {
            let next = systems.len() as u32 + 1;
            systems.entry(name).or_insert(next);
        }
        Self { tree, systems, geometries: HashMap::new(), room: limits::TRIANGLES }
    }

    pub fn read(&mut self, draft: &mut Draft, node: usize) -> Result<(), Error> {
        let (tree, own) = (self.tree, &self.tree.nodes[node]);
        if own.is_collapsed {
            return Ok(());
        }
        // A file may say the same in both families.
        let family = if own.extensions[KHR].is_object() { KHR } else { OMI };
        for (key, sensor) in [("collider", false), ("trigger", true)] {
            let part = &own.extensions[family][key];
            let Some(geometry) = self.geometry(part, family) else { continue };
            if let Some(entity) = add(draft, node, geometry, sensor)? {
                self.material(draft, node, entity, &part["physicsMaterial"], family);
                self.filter(draft, node, entity, &part["collisionFilter"], family);
            }
        }

        // In the first versions of OMI's, the node names its shape itself.
        for (extension, key, all) in
            [("OMI_collider", "collider", "colliders"), ("OMI_physics_shape", "shape", "shapes")]
        {
            let Some(at) = own.extensions[extension].get(key) else { continue };
            let shape = item(&tree.extensions[extension][all], at);
            let is_trigger = |node: usize| tree.nodes[node].extensions[OMI]["type"] == "trigger";
            let sensor = shape.is_some_and(|shape| shape["isTrigger"] == true) || own.parent.is_some_and(is_trigger);
            add(draft, node, self.shape(shape, false), sensor)?;
        }
        Ok(())
    }

    fn shape(&self, shape: Option<&Value>, is_khr: bool) -> Result<Geometry, Lack> {
        shapes::read(self.tree, shape.ok_or("it names a shape that the file lacks")?, is_khr)
    }

    /// `None` if it has none, as when it only groups the nodes below it.
    fn geometry(&mut self, part: &Value, family: &str) -> Option<Result<Geometry, Lack>> {
        let (tree, geometry) = (self.tree, part.get("geometry").unwrap_or(part));
        let is_convex = geometry["convexHull"] == true;
        Some(if let Some(at) = geometry.get("shape").filter(|at| **at != -1) {
            let shapes = if family == KHR { "KHR_implicit_shapes" } else { "OMI_physics_shape" };
            self.shape(item(&tree.extensions[shapes]["shapes"], at), family == KHR)
        } else if let Some(at) = geometry.get("mesh") {
            shapes::mesh(tree, at).map(|mesh| shapes::of_mesh(mesh, is_convex))
        } else if let Some(at) = geometry.get("node") {
            let (known, room) = (&mut self.geometries, &mut self.room);
            let mesh =
                index(at).map(|at| known.entry(at).or_insert_with(|| tree.geometry(at, Model::mesh, room)).clone());
            let mesh = mesh.unwrap_or(Ok(None)).map_err(Lack::Unreadable);
            mesh.and_then(|mesh| {
                Ok(shapes::of_mesh(mesh.ok_or("it names a node with no triangles, or too many")?, is_convex))
            })
        } else {
            part.get("geometry")?;
            Err("its `geometry` has no `shape`, `mesh` or `node`".into())
        })
    }

    /// An item of one of the extension's lists. An index past its end is a warning.
    fn listed(&self, draft: &mut Draft, node: usize, family: &str, name: &str, at: &Value) -> Option<&'a Value> {
        let found = item(&self.tree.extensions[family][name], at);
        if found.is_none() && index(at).is_some() {
            draft.warn(node, format!("the file's `{name}` has no item {at}"));
        }
        found
    }

    fn material(&self, draft: &mut Draft, node: usize, entity: usize, at: &Value, family: &str) {
        let Some(material) = self.listed(draft, node, family, "physicsMaterials", at) else { return };
        let friction = |key: &str| material.get(key).cloned().unwrap_or(FRICTION.into());
        let rule = |key: &str| match material[key].as_str() {
            Some("average") => Value::Null,
            Some("minimum") => "min".into(),
            Some("maximum") => "max".into(),
            _ => material[key].clone(),
        };
        for (key, value) in [
            ("friction", friction("dynamicFriction")),
            ("static_friction", friction("staticFriction")),
            ("restitution", material["restitution"].clone()),
            ("friction_combine", rule("frictionCombine")),
            ("restitution_combine", rule("restitutionCombine")),
        ] {
            draft.set(node, entity, "collider", key, value);
        }
    }

    fn filter(&self, draft: &mut Draft, node: usize, entity: usize, at: &Value, family: &str) {
        let Some(filter) = self.listed(draft, node, family, "collisionFilters", at) else { return };
        let mut is_past = false;
        let mut layers = |key: &str| {
            let numbers = filter[key].as_array()?.iter().filter_map(|name| self.systems.get(name.as_str()?));
            Some(
                numbers
                    .inspect(|&&layer| is_past |= layer > 31)
                    .copied()
                    .filter(|&layer| layer <= 31)
                    .collect::<Layers>(),
            )
        };
        let (own, with, without) =
            (layers("collisionSystems"), layers("collideWithSystems"), layers("notCollideWithSystems"));
        if let Some(collider) = &mut draft.entities[entity].collider {
            collider.layers = own.filter(|&own| own != Layers::NONE).unwrap_or(Layers::DEFAULT);
            collider.collides_with = Layers(with.unwrap_or(Layers::ALL).0 & !without.unwrap_or(Layers::NONE).0);
        }
        if is_past {
            draft.warn(node, "there are layers for only 31 collision systems, and its filter names a later one");
        }
    }
}

fn add(draft: &mut Draft, node: usize, geometry: Result<Geometry, Lack>, sensor: bool) -> Result<Option<usize>, Error> {
    match geometry {
        Ok((shape, mesh)) => Ok(draft.add_collider(node, shape, mesh, sensor)),
        Err(Lack::Unreadable(error)) => Err(error),
        Err(Lack::Unusable(why)) => {
            draft.warn(node, format!("its {} is left out: {why}", if sensor { "trigger" } else { "collider" }));
            Ok(None)
        }
    }
}

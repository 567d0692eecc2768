//! The keys of `[[entity]]`.

use glam::Vec3;
use topple_physics::{Collider, Invalid, Mesh, RigidBody, Transform};

use super::keys::{invalid_value_error, most_specific_error};
use super::value::{Scale, SceneValue, is_off};
use super::{KeyVisitor, shape};
use crate::assets::Assets;
use crate::document::{Data, KeyValue, Node, TextError, Value};
use crate::{Color, Instance, Model, RagdollSource, files};

macro_rules! entity_spec {
    ($($key:ident: $extra:ident,)*) => {
        /// An entity as a scene file describes it: its components, with names in place of other entities.
        #[derive(Clone, Default, PartialEq)]
        pub(crate) struct EntitySpec {
            pub name: String,
            pub parent: Option<String>,
            pub ignores: Option<Vec<String>>,
            pub transform: Transform,
            pub mesh: Option<Mesh>,
            pub model: Option<Model>,
            pub instance: Option<Instance>,
            pub ragdoll: Option<RagdollSource>,
            pub color: Option<Color>,
            pub body: Option<RigidBody>,
            pub collider: Option<Collider>,
            $(pub $key: Option<topple_physics::$extra>,)*
        }

        impl EntitySpec {
            fn visit_extras(&mut self, keys: &mut KeyVisitor) {
                $(keys.component(stringify!($key), &mut self.$key);)*
            }

            /// The key of each physics component that the entity has, and the result of validating the component.
            fn validations(&self) -> impl Iterator<Item = (&'static str, Result<(), Invalid>)> {
                let validations = [
                    ("body", self.body.as_ref().map(RigidBody::validate)),
                    ("collider", self.collider.as_ref().map(Collider::validate)),
                    $((stringify!($key), self.$key.as_ref().map(|extra| extra.validate())),)*
                ];
                validations.into_iter().filter_map(|(key, result)| Some((key, result?)))
            }
        }
    };
}
topple_physics::with_extras!(entity_spec);

impl EntitySpec {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// Applies the keys of a table to the entity. Values that the table does not mention are unchanged.
    pub fn read(&mut self, table: &Node, assets: &mut Assets) -> Result<(), TextError> {
        let was_body_with_mesh = self.is_body_with_mesh();
        KeyVisitor::read(table, assets, |keys| self.visit(keys))?;
        // An entity that becomes a body with a mesh gets a default collider.
        if self.is_body_with_mesh() && !was_body_with_mesh && table.get("collider").is_none() {
            self.collider.get_or_insert_with(Collider::mesh_box);
        }
        Ok(())
    }

    /// Checks a table that will be applied to an entity that is not known yet. It is an error if it fits no shape.
    pub fn check_keys(table: &Node, assets: &mut Assets) -> Result<(), TextError> {
        if let Some(instance) = table.get("instance") {
            return Err(TextError::new(instance.start, "`instance` can be given only to a new entity"));
        }
        let mut errors = Vec::new();
        for collider in shape::one_collider_per_kind() {
            match (Self { collider: Some(collider), ..Self::default() }).read(table, assets) {
                Err(error) if !error.is_invalid_value => errors.push(error),
                _ => return Ok(()),
            }
            // The entity's present shape matters only to a `collider` table that has no `shape`.
            if table.get("collider").is_none_or(|collider| collider.get("shape").is_some()) {
                break;
            }
        }
        Err(most_specific_error(errors))
    }

    /// The entity's keys, with those at their default marked.
    pub fn write(&self, assets: &mut Assets) -> Vec<KeyValue> {
        KeyVisitor::write(assets, self, &Self::default(), |keys, spec| spec.visit(keys))
    }

    fn is_body_with_mesh(&self) -> bool {
        self.body.is_some() && self.mesh.is_some()
    }

    fn visit(&mut self, keys: &mut KeyVisitor) {
        keys.key("name", &mut self.name);
        keys.key("parent", &mut self.parent);
        keys.key("position", &mut self.transform.position);
        keys.key("rotation", &mut self.transform.rotation);
        let mut scale = Scale(self.transform.scale);
        keys.key("scale", &mut scale);
        self.transform.scale = scale.0;
        self.visit_instance(keys);
        self.visit_mesh(keys);
        self.visit_ragdoll(keys);
        keys.key("color", &mut self.color);
        keys.component("body", &mut self.body);
        if keys.node("collider").and_then(|collider| collider.get("shape")).is_some_and(|shape| !is_off(shape)) {
            // A `collider` table with a `shape` replaces the old collider, and is not merged with it.
            self.collider = None;
        }
        keys.component("collider", &mut self.collider);
        // Without `collider = false`, a body with a mesh would get a default collider when it is loaded.
        keys.write_key("collider", |_| {
            (self.is_body_with_mesh() && self.collider.is_none()).then_some(Data::Bool(false))
        });
        self.visit_extras(keys);
        keys.key("ignores", &mut self.ignores);
    }

    fn visit_instance(&mut self, keys: &mut KeyVisitor) {
        keys.write_key("instance", |assets| {
            Some(Data::Text(files::relative(&assets.folder, self.instance.as_ref()?.path())))
        });
        let Some(node) = keys.node("instance") else { return };
        self.instance = node.text().map(|path| Instance::new(files::resolve(&keys.assets.folder, path)));
        if self.instance.is_none() && !is_off(node) {
            keys.fail("instance", format!("`instance` must be a path in quotes, not {}", node.describe()));
        }
    }

    fn visit_ragdoll(&mut self, keys: &mut KeyVisitor) {
        let visit = |keys: &mut KeyVisitor, ragdoll: &mut RagdollSource| _ = keys.key("mass", &mut ragdoll.mass);
        keys.write_key("ragdoll", |assets| {
            let ragdoll = self.ragdoll.filter(|ragdoll| !ragdoll.is_nested)?;
            Some(Data::Table(KeyVisitor::write(assets, &ragdoll, &RagdollSource::default(), visit)))
        });
        let Some(node) = keys.node("ragdoll") else { return };
        self.ragdoll = (!is_off(node)).then(|| self.ragdoll.unwrap_or_default());
        if let Some(ragdoll) = &mut self.ragdoll
            && let Err(error) = KeyVisitor::read(node, keys.assets, |keys| visit(keys, ragdoll))
        {
            keys.report(error.context("ragdoll"));
        }
    }

    /// Refuses a `ragdoll` key that has an invalid mass, or that conflicts with another component. It needs no model.
    pub fn validate_ragdoll_keys(&self, table: &Node) -> Result<(), TextError> {
        let Some(ragdoll) = self.ragdoll else { return Ok(()) };
        let node = table.get("ragdoll").unwrap_or(table);
        let conflicts = [
            ("body", self.body.is_some()),
            ("collider", self.collider.is_some()),
            ("character", self.character.is_some()),
            ("instance", self.instance.is_some()),
        ];
        if let Some((key, _)) = conflicts.into_iter().find(|(_, is_present)| *is_present) {
            return Err(TextError::new(node.start, format!("a `ragdoll` has bodies of its own, and takes no `{key}`")));
        }
        let body = RigidBody::dynamic().with_mass(ragdoll.mass);
        body.validate().map_err(|invalid| invalid_value_error(node, &invalid).context("ragdoll"))
    }

    /// Refuses a `ragdoll` key that is invalid, or whose entity has no skinned model that a ragdoll can be fitted to.
    pub fn validate_ragdoll(&self, table: &Node) -> Result<(), TextError> {
        let Some(ragdoll) = self.ragdoll else { return Ok(()) };
        self.validate_ragdoll_keys(table)?;
        let node = table.get("ragdoll").unwrap_or(table);
        match self.model.as_ref().map(|model| (model.skin(), model.is_stand_in())) {
            Some((Some(skin), _)) => skin
                .ragdoll(ragdoll.mass)
                .map(drop)
                .map_err(|invalid| invalid_value_error(node, &invalid).context("ragdoll")),
            Some((None, true)) => Ok(()),
            _ => Err(TextError::new(node.start, "a `ragdoll` needs a `mesh` that is a glTF file with a skin")),
        }
    }

    /// `mesh` is a path, a table with a file and a node, or a table with positions and triangles.
    fn visit_mesh(&mut self, keys: &mut KeyVisitor) {
        keys.write_key("mesh", |assets| {
            let mesh = self.mesh.as_ref()?;
            Some(match self.model.as_ref().filter(|model| model.mesh() == mesh) {
                Some(model) => {
                    let file = Data::Text(files::relative(&assets.folder, model.path()));
                    match model.node() {
                        Some(node) => Data::Table(vec![
                            KeyValue::new("file", file),
                            KeyValue::new("node", Data::Text(node.into())),
                        ]),
                        None => file,
                    }
                }
                None => Data::Table(vec![
                    KeyValue::new("positions", mesh.positions().to_vec().write(1.0)?),
                    KeyValue::new("triangles", mesh.triangles().to_vec().write(1.0)?),
                ]),
            })
        });
        let Some(node) = keys.node("mesh") else { return };
        self.set_model(None);
        match &node.value {
            Value::Text(path) => match keys.assets.model(path, None) {
                Ok(model) => self.set_model(Some(model)),
                Err(error) => keys.fail("mesh", format!("mesh {error}")),
            },
            Value::Table(..) => {
                let read = |keys: &mut KeyVisitor| {
                    if keys.has("file") || keys.has("node") {
                        self.set_model(read_node_model(keys));
                    } else {
                        self.mesh = read_inline_mesh(keys);
                    }
                };
                if let Err(error) = KeyVisitor::read(node, keys.assets, read) {
                    keys.report(error.context("mesh"));
                }
            }
            _ if is_off(node) => {}
            _ => keys.fail("mesh", format!("`mesh` must be a path in quotes, not {}", node.describe())),
        }
    }

    /// Sets the model, and the mesh to that model's.
    fn set_model(&mut self, model: Option<Model>) {
        self.mesh = model.as_ref().map(|model| model.mesh().clone());
        self.model = model;
    }

    /// Refuses an entity that the simulation would refuse. Errors point into `table`, which the entity was read from.
    pub fn validate(&self, table: &Node) -> Result<(), TextError> {
        self.transform.validate().map_err(|invalid| invalid_value_error(table, &invalid))?;
        for (name, result) in self.validations() {
            result.map_err(|invalid| invalid_value_error(table.get(name).unwrap_or(table), &invalid).context(name))?;
        }

        self.validate_ragdoll(table)?;

        let offset_of = |name| table.get(name).unwrap_or(table).start;
        if self.mesh.is_none() && self.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh()) {
            let message =
                "its collider is made from a `mesh`, and it has none; add one, or give a `shape` such as \"box\"";
            return Err(TextError::new(offset_of("collider"), message));
        }
        if self.field.is_some() && self.collider.is_none() {
            return Err(TextError::new(offset_of("field"), "a `field` needs a `collider` for its region"));
        }
        Ok(())
    }
}

fn read_node_model(keys: &mut KeyVisitor) -> Option<Model> {
    keys.require(&["file", "node"], "it");
    let file = keys.get::<String>("file");
    let node = keys.get::<String>("node");
    keys.assets.model(&file?, Some(&node?)).map_err(|error| keys.fail("file", error.to_string())).ok()
}

fn read_inline_mesh(keys: &mut KeyVisitor) -> Option<Mesh> {
    keys.require(&["positions", "triangles"], "it");
    let positions = keys.get::<Vec<Vec3>>("positions");
    let triangles = keys.get("triangles");
    let mesh = keys.check_valid("positions", Mesh::new(positions?, triangles?))?;
    keys.assets.count_inline_mesh(&mesh).map_err(|reason| keys.fail("triangles", format!("it {reason}"))).ok()?;
    Some(keys.assets.deduplicate(mesh))
}

//! The keys of `[[entity]]`.

use glam::Vec3;
use topple_physics::{Collider, Invalid, Mesh, RigidBody, Transform};

use super::keys::refusal;
use super::plain::{Plain, Scale, is_off};
use super::{Keys, shape};
use crate::assets::Assets;
use crate::document::{Data, Fault, Key, Node, Value};
use crate::{Color, Instance, Model, Ragdolled, files};

macro_rules! entity_spec {
    ($($key:ident: $extra:ident,)*) => {
        /// All that a file says of an entity.
        #[derive(Clone, Default, PartialEq)]
        pub(crate) struct EntitySpec {
            pub name: String,
            pub parent: Option<String>,
            pub transform: Transform,
            pub mesh: Option<Mesh>,
            pub model: Option<Model>,
            pub instance: Option<Instance>,
            pub ragdoll: Option<Ragdolled>,
    pub color: Option<Color>,
            pub body: Option<RigidBody>,
            pub collider: Option<Collider>,
            $(pub $key: Option<topple_physics::$extra>,)*
        }

        impl EntitySpec {
            fn extra_keys(&mut self, keys: &mut Keys) {
                $(keys.component(stringify!($key), &mut self.$key);)*
            }

            /// The key of each component that it has, and what the simulation says of that.
            fn verdicts(&self) -> impl Iterator<Item = (&'static str, Result<(), Invalid>)> {
                let verdicts = [
                    ("body", self.body.as_ref().map(RigidBody::validate)),
                    ("collider", self.collider.as_ref().map(Collider::validate)),
                    $((stringify!($key), self.$key.as_ref().map(|extra| extra.validate())),)*
                ];
                verdicts.into_iter().filter_map(|(key, verdict)| Some((key, verdict?)))
            }
        }
    };
}
topple_physics::with_extras!(entity_spec);

impl EntitySpec {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// Lays a table's keys over it.
    pub fn read(&mut self, table: &Node, assets: &mut Assets) -> Result<(), Fault> {
        let had_both = self.is_body_with_mesh();
        Keys::read(table, assets, |keys| self.keys(keys))?;
        if self.is_body_with_mesh() && !had_both && table.get("collider").is_none() {
            self.collider.get_or_insert_with(Collider::mesh_box);
        }
        Ok(())
    }

    /// Finds the faults that a table has whatever entity it is laid over.
    pub fn try_keys(table: &Node, assets: &mut Assets) -> Result<(), Fault> {
        if let Some(instance) = table.get("instance") {
            return Err(Fault::new(instance.start, "`instance` can be given only to a new entity"));
        }
        let mut faults = Vec::new();
        for collider in shape::of_each_form() {
            match (Self { collider: Some(collider), ..Self::default() }).read(table, assets) {
                Err(fault) if !fault.is_value => faults.push(fault),
                _ => return Ok(()),
            }
            if table.get("collider").is_none_or(|collider| collider.get("shape").is_some()) {
                break;
            }
        }
        // The form that has the key says what is wrong with its value.
        let telling = faults.iter().position(|fault| !fault.message.contains("does not apply"));
        Err(faults.swap_remove(telling.unwrap_or(0)))
    }

    pub fn write(&self, assets: &mut Assets) -> Vec<Key> {
        Keys::write(assets, self, &Self::default(), |keys, spec| spec.keys(keys))
    }

    fn is_body_with_mesh(&self) -> bool {
        self.body.is_some() && self.mesh.is_some()
    }

    fn keys(&mut self, keys: &mut Keys) {
        keys.key("name", &mut self.name);
        keys.key("parent", &mut self.parent);
        keys.key("position", &mut self.transform.position);
        keys.key("rotation", &mut self.transform.rotation);
        let mut scale = Scale(self.transform.scale);
        keys.key("scale", &mut scale);
        self.transform.scale = scale.0;
        self.instance_key(keys);
        self.mesh_key(keys);
        self.ragdoll_key(keys);
        keys.key("color", &mut self.color);
        keys.component("body", &mut self.body);
        if keys.node("collider").and_then(|collider| collider.get("shape")).is_some_and(|shape| !is_off(shape)) {
            // A collider that is given a shape is a new one.
            self.collider = None;
        }
        keys.component("collider", &mut self.collider);
        keys.put("collider", |_| (self.is_body_with_mesh() && self.collider.is_none()).then_some(Data::Bool(false)));
        self.extra_keys(keys);
    }

    fn instance_key(&mut self, keys: &mut Keys) {
        keys.put("instance", |assets| {
            Some(Data::Text(files::relative(&assets.folder, self.instance.as_ref()?.path())))
        });
        let Some(node) = keys.node("instance") else { return };
        self.instance = node.text().map(|path| Instance::new(files::resolve(&keys.assets.folder, path)));
        if self.instance.is_none() && !is_off(node) {
            keys.fail("instance", format!("`instance` must be a path in quotes, not {}", node.describe()));
        }
    }

    fn ragdoll_key(&mut self, keys: &mut Keys) {
        let list = |keys: &mut Keys, ragdoll: &mut Ragdolled| _ = keys.key("mass", &mut ragdoll.mass);
        keys.put("ragdoll", |assets| {
            let ragdoll = self.ragdoll.filter(|ragdoll| !ragdoll.is_nested)?;
            Some(Data::Table(Keys::write(assets, &ragdoll, &Ragdolled::default(), list)))
        });
        let Some(node) = keys.node("ragdoll") else { return };
        self.ragdoll = (!is_off(node)).then(|| self.ragdoll.unwrap_or_default());
        if let Some(ragdoll) = &mut self.ragdoll
            && let Err(fault) = Keys::read(node, keys.assets, |keys| list(keys, ragdoll))
        {
            keys.report(fault.within("ragdoll"));
        }
    }

    /// Refuses a `ragdoll` with a bad mass, or beside a key that it excludes. This needs no model.
    pub fn validate_ragdoll_keys(&self, table: &Node) -> Result<(), Fault> {
        let Some(ragdoll) = self.ragdoll else { return Ok(()) };
        let node = table.get("ragdoll").unwrap_or(table);
        let others = [
            ("body", self.body.is_some()),
            ("collider", self.collider.is_some()),
            ("character", self.character.is_some()),
            ("instance", self.instance.is_some()),
        ];
        if let Some((key, _)) = others.into_iter().find(|other| other.1) {
            return Err(Fault::new(node.start, format!("a `ragdoll` has bodies of its own, and takes no `{key}`")));
        }
        let body = RigidBody::dynamic().with_mass(ragdoll.mass);
        body.validate().map_err(|invalid| refusal(node, &invalid).within("ragdoll"))
    }

    /// Refuses a `ragdoll` that cannot be made.
    pub fn validate_ragdoll(&self, table: &Node) -> Result<(), Fault> {
        let Some(ragdoll) = self.ragdoll else { return Ok(()) };
        self.validate_ragdoll_keys(table)?;
        let node = table.get("ragdoll").unwrap_or(table);
        match self.model.as_ref().map(|model| (model.skin(), model.is_stand_in())) {
            Some((Some(skin), _)) => {
                skin.ragdoll(ragdoll.mass).map(drop).map_err(|invalid| refusal(node, &invalid).within("ragdoll"))
            }
            Some((None, true)) => Ok(()),
            _ => Err(Fault::new(node.start, "a `ragdoll` needs a `mesh` that is a glTF file with a skin")),
        }
    }

    /// `mesh` is a path, a node of a file, or the points and triangles themselves.
    fn mesh_key(&mut self, keys: &mut Keys) {
        keys.put("mesh", |assets| {
            let mesh = self.mesh.as_ref()?;
            Some(match self.model.as_ref().filter(|model| model.mesh() == mesh) {
                Some(model) => {
                    let file = Data::Text(files::relative(&assets.folder, model.path()));
                    match model.node() {
                        Some(node) => {
                            Data::Table(vec![Key::new("file", file), Key::new("node", Data::Text(node.into()))])
                        }
                        None => file,
                    }
                }
                None => Data::Table(vec![
                    Key::new("positions", mesh.positions().to_vec().write(1.0)?),
                    Key::new("triangles", mesh.triangles().to_vec().write(1.0)?),
                ]),
            })
        });
        let Some(node) = keys.node("mesh") else { return };
        (self.mesh, self.model) = (None, None);
        match &node.value {
            Value::Text(path) => match keys.assets.model(path, None) {
                Ok(model) => (self.mesh, self.model) = (Some(model.mesh().clone()), Some(model)),
                Err(error) => keys.fail("mesh", format!("mesh {error}")),
            },
            Value::Table(..) => {
                let read = |keys: &mut Keys| match keys.has("file") || keys.has("node") {
                    true => {
                        (self.mesh, self.model) = node_mesh(keys).map(|model| (model.mesh().clone(), model)).unzip()
                    }
                    false => self.mesh = written_mesh(keys),
                };
                if let Err(fault) = Keys::read(node, keys.assets, read) {
                    keys.report(fault.within("mesh"));
                }
            }
            _ if is_off(node) => {}
            _ => keys.fail("mesh", format!("`mesh` must be a path in quotes, not {}", node.describe())),
        }
    }

    /// Refuses what the simulation would not take. `table` is where it was read from.
    pub fn validate(&self, table: &Node) -> Result<(), Fault> {
        self.transform.validate().map_err(|invalid| refusal(table, &invalid))?;
        for (name, verdict) in self.verdicts() {
            verdict.map_err(|invalid| refusal(table.get(name).unwrap_or(table), &invalid).within(name))?;
        }

        self.validate_ragdoll(table)?;

        let at = |name| table.get(name).unwrap_or(table).start;
        if self.mesh.is_none() && self.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh()) {
            let message =
                "its collider is made from a `mesh`, and it has none; add one, or give a `shape` such as \"box\"";
            return Err(Fault::new(at("collider"), message));
        }
        if self.field.is_some() && self.collider.is_none() {
            return Err(Fault::new(at("field"), "a `field` needs a `collider` for its region"));
        }
        Ok(())
    }
}

fn node_mesh(keys: &mut Keys) -> Option<Model> {
    keys.require(&["file", "node"], "it");
    let (file, node) = (keys.get::<String>("file"), keys.get::<String>("node"));
    keys.assets.model(&file?, Some(&node?)).map_err(|error| keys.fail("file", error.to_string())).ok()
}

fn written_mesh(keys: &mut Keys) -> Option<Mesh> {
    keys.require(&["positions", "triangles"], "it");
    let (positions, triangles) = (keys.get::<Vec<Vec3>>("positions"), keys.get("triangles"));
    let mesh = keys.accept("positions", Mesh::new(positions?, triangles?))?;
    keys.assets.count_written(&mesh).map_err(|reason| keys.fail("triangles", format!("it {reason}"))).ok()?;
    Some(keys.assets.share(mesh))
}

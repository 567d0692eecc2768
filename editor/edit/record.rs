//! Copies of the components that the editor knows. Undo, reset and duplicate are built on these copies.

use std::collections::BTreeMap;

use hecs::{Component, Entity, EntityBuilder, EntityRef, World};
use topple_physics::{Collider, Ignores, Joint, Mesh, Name, Parent, RigidBody, Transform};
use topple_scene::{Color, Instance, Model, Piece, RagdollSource};

use crate::{Hidden, Visual};

/// Names the original of a duplicate. A game's own components cannot be cloned, so they are taken from a fresh set-up
/// of the original.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CopyOf(pub Entity);

/// Declares [`Record`] and its per-component methods from one list of fields.
macro_rules! record {
    ($($field:ident: $type:ty,)*) => {
        /// A copy of one entity's components.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Record {
            $(pub $field: Option<$type>,)*
        }

        impl PartialEq for Record {
            fn eq(&self, other: &Self) -> bool {
                $(equal_with_nan(&self.$field, &other.$field))&&*
            }
        }

        impl From<EntityRef<'_>> for Record {
            fn from(entity: EntityRef) -> Self {
                Self { $($field: entity.get::<&$type>().map(|component| <$type>::clone(&component)),)* }
            }
        }

        impl Record {
            fn add_to(&self, builder: &mut EntityBuilder) {
                $(if let Some(component) = &self.$field {
                    builder.add(<$type>::clone(component));
                })*
            }

            /// Takes from `new` each component in which that differs from `old`.
            pub(super) fn take_changed_components(&mut self, old: &Self, new: &Self) {
                $(if !equal_with_nan(&old.$field, &new.$field) {
                    self.$field.clone_from(&new.$field);
                })*
            }

            /// Writes the components in which `self` differs from `old`, and leaves the others as they are now.
            fn write_changes(&self, old: &Self, world: &mut World, entity: Entity) {
                $(if !equal_with_nan(&self.$field, &old.$field) {
                    write(world, entity, self.$field.clone());
                })*
            }
        }
    };
}

macro_rules! record_with {
    ($($key:ident: $extra:ident,)*) => {
        record! {
            name: Name,
            transform: Transform,
            parent: Parent,
            mesh: Mesh,
            model: Model,
            instance: Instance,
            ragdoll: RagdollSource,
            piece: Piece,
            color: Color,
            visual: Visual,
            hidden: Hidden,
            body: RigidBody,
            collider: Collider,
            $($key: topple_physics::$extra,)*
            joint: Joint,
            ignores: Ignores,
            copy_of: CopyOf,
        }
    };
}
topple_physics::with_extras!(record_with);

/// Equality in which NaN equals NaN, so that a NaN from gameplay code does not look like an edit in every frame.
#[expect(clippy::eq_op, reason = "only a value that holds a NaN differs from itself")]
fn equal_with_nan<T: PartialEq + std::fmt::Debug>(a: &T, b: &T) -> bool {
    a == b || (a != a && format!("{a:?}") == format!("{b:?}"))
}

fn write<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
    match component {
        Some(component) => _ = world.insert_one(entity, component),
        None => _ = world.remove_one::<T>(entity),
    }
}

impl Record {
    /// Whether the entity's model has a skin that a ragdoll can be fitted to.
    pub fn is_skinned(&self) -> bool {
        self.model.as_ref().and_then(Model::skin).is_some_and(|skin| skin.fitted().is_ok())
    }

    /// Makes the entity a ragdoll. A ragdoll has its own bodies, so the entity's body, collider and field are removed.
    pub fn make_ragdoll(&mut self) {
        self.ragdoll = Some(RagdollSource::default());
        self.body = None;
        self.collider = None;
        self.field = None;
    }

    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        world.entity(entity).ok().map(Self::from)
    }

    /// Remaps the references to other entities: the parent, the joint's bodies and those that it ignores.
    pub fn map_entities(&mut self, mut map: impl FnMut(Entity) -> Entity) {
        self.parent = self.parent.map(|parent| Parent(map(parent.0)));
        for ignored in self.ignores.iter_mut().flat_map(|ignores| &mut ignores.0) {
            *ignored = map(*ignored);
        }
        if let Some(joint) = &mut self.joint {
            joint.a = map(joint.a);
            joint.b = joint.b.map(map);
        }
    }

    pub fn builder(&self) -> EntityBuilder {
        let mut builder = EntityBuilder::new();
        self.add_to(&mut builder);
        builder
    }

    pub fn spawn(&self, world: &mut World) -> Entity {
        world.spawn(self.builder().build())
    }

    fn spawn_at(&self, world: &mut World, entity: Entity) {
        world.spawn_at(entity, self.builder().build());
    }

    /// Gives `entity` the components that only drawing and saving need, which the physics history does not store.
    pub fn restore_appearance(&self, world: &mut World, entity: Entity) {
        let Self { model, instance, ragdoll, piece, color, visual, hidden, .. } = self.clone();
        let kept = Self { model, instance, ragdoll, piece, color, visual, hidden, ..Self::default() };
        kept.write_changes(&Self::default(), world, entity);
    }
}

/// One entity before and after an edit. `None` means that the entity did not exist.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub entity: Entity,
    pub before: Option<Record>,
    pub after: Option<Record>,
}

impl Change {
    pub fn reversed(&self) -> Self {
        Self { entity: self.entity, before: self.after.clone(), after: self.before.clone() }
    }

    /// Whether the change spawns or despawns the entity.
    pub fn is_structural(&self) -> bool {
        self.before.is_none() || self.after.is_none()
    }

    /// Applies the change. A respawned entity gets its old handle, so that children, joints and the scene still refer
    /// to it.
    pub fn apply(&self, world: &mut World) {
        match (&self.before, &self.after) {
            (_, None) => _ = world.despawn(self.entity),
            (Some(before), Some(after)) => after.write_changes(before, world, self.entity),
            (None, Some(after)) if world.contains(self.entity) => {
                after.write_changes(&Record::default(), world, self.entity)
            }
            (None, Some(after)) => after.spawn_at(world, self.entity),
        }
    }

    /// Whether the change would respawn the entity over another one that has since taken its id, which can happen in a
    /// run.
    pub fn is_blocked(&self, slots: &BTreeMap<u32, Entity>) -> bool {
        self.before.is_none() && slots.get(&self.entity.id()).is_some_and(|&other| other != self.entity)
    }
}

/// A copy of every entity of a world.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Snapshot(pub BTreeMap<Entity, Record>);

impl Snapshot {
    pub fn of(world: &World) -> Self {
        Self(world.iter().map(|entity| (entity.entity(), Record::from(entity))).collect())
    }

    /// A new world with the same entities under the same ids.
    pub fn to_world(&self) -> World {
        let mut world = World::new();
        for (&entity, record) in &self.0 {
            record.spawn_at(&mut world, entity);
        }
        world
    }

    /// Copies a world directly. The result equals `Snapshot::of(world).to_world()`.
    pub fn copy(world: &World) -> World {
        let mut copy = World::new();
        for entity in world.iter() {
            Record::from(entity).spawn_at(&mut copy, entity.entity());
        }
        copy
    }

    /// The changes that turn `self` into `other`, with despawns first.
    pub fn changes_to(&self, other: &Self) -> Vec<Change> {
        let removed = self.0.keys().filter(|entity| !other.0.contains_key(entity));
        let changed = other.0.keys().filter(|entity| self.0.get(entity) != other.0.get(entity));
        let change =
            |&entity| Change { entity, before: self.0.get(&entity).cloned(), after: other.0.get(&entity).cloned() };
        removed.chain(changed).map(change).collect()
    }
}

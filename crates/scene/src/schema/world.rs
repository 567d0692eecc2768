//! Converts between an [`EntitySpec`] and the components of an entity in a world.

use hecs::{Component, Entity, EntityBuilder, World};
use topple_physics::{Ignores, Name, Parent, TransformComponent};

use super::EntitySpec;

macro_rules! components {
    ($($key:ident: $extra:ident,)*) => {
        impl EntitySpec {
            /// Copies an entity's components. `parent` and `ignores` are left empty, for the caller to fill in.
            pub fn capture<P: TransformComponent>(world: &World, entity: Entity) -> Self {
                fn copy<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
                    world.get::<&T>(entity).ok().map(|component| T::clone(&component))
                }
                Self {
                    name: copy::<Name>(world, entity).unwrap_or_default().0,
                    parent: None,
                    ignores: None,
                    transform: world.get::<&P>(entity).map(|transform| transform.to_transform()).unwrap_or_default(),
                    mesh: copy(world, entity),
                    model: copy(world, entity),
                    instance: copy(world, entity),
                    ragdoll: copy(world, entity),
                    color: copy(world, entity),
                    body: copy(world, entity),
                    collider: copy(world, entity),
                    $($key: copy(world, entity),)*
                }
            }

            /// Spawns the entity without its [`Parent`] and [`Ignores`], whose entities may not have been spawned yet.
            pub fn spawn<P: TransformComponent>(&self, world: &mut World, builder: &mut EntityBuilder) -> Entity {
                fn add<T: Component + Clone>(builder: &mut EntityBuilder, component: &Option<T>) {
                    if let Some(component) = component {
                        builder.add(component.clone());
                    }
                }
                builder.add(Name::new(&self.name)).add(P::from_transform(self.transform));
                add(builder, &self.mesh);
                add(builder, &self.model);
                add(builder, &self.instance);
                add(builder, &self.ragdoll);
                add(builder, &self.color);
                add(builder, &self.body);
                add(builder, &self.collider);
                $(add(builder, &self.$key);)*
                world.spawn(builder.build())
            }

            /// Changes an existing entity's components to match, as gameplay code would. Equal ones are not touched.
            pub fn apply_to<P: TransformComponent>(self, world: &mut World, entity: Entity) {
                set_component(world, entity, Some(Name(self.name)));
                if let Ok(transform) = world.query_one_mut::<&mut P>(entity)
                    && transform.to_transform() != self.transform
                {
                    transform.set_transform(self.transform);
                }
                set_component(world, entity, self.mesh);
                set_component(world, entity, self.model);
                set_component(world, entity, self.ragdoll);
                set_component(world, entity, self.color);
                set_component(world, entity, self.body);
                set_component(world, entity, self.collider);
                $(set_component(world, entity, self.$key);)*
            }

            pub fn set_parent(world: &mut World, entity: Entity, parent: Option<Entity>) {
                set_component(world, entity, parent.map(Parent));
            }
        }
    };
}
topple_physics::with_extras!(components);

impl EntitySpec {
    /// The names of what `entity` ignores. Those for which `name_of` has none are left out.
    pub fn capture_ignores(
        world: &World,
        entity: Entity,
        name_of: impl Fn(Entity) -> Option<String>,
    ) -> Option<Vec<String>> {
        Some(world.get::<&Ignores>(entity).ok()?.0.iter().copied().filter_map(name_of).collect())
    }

    pub fn set_ignores(world: &mut World, entity: Entity, ignored: Option<Vec<Entity>>) {
        set_component(world, entity, ignored.map(Ignores));
    }
}

/// Inserts, replaces or removes a component, unless the entity already matches.
fn set_component<T: Component + PartialEq>(world: &mut World, entity: Entity, component: Option<T>) {
    if world.get::<&T>(entity).ok().as_deref() == component.as_ref() {
        return;
    }
    // These fail only if the entity has been despawned, which leaves nothing to change.
    match component {
        Some(component) => _ = world.insert_one(entity, component),
        None => _ = world.remove_one::<T>(entity),
    }
}

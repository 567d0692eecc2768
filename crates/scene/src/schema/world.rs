//! An entity's description to and from its components.

use hecs::{Component, Entity, EntityBuilder, World};
use topple_physics::{Name, Parent, TransformComponent};

use super::EntitySpec;

macro_rules! components {
    ($($key:ident: $extra:ident,)*) => {
        impl EntitySpec {
            /// What an entity has now. Its parent is left for the caller to name.
            pub fn capture<P: TransformComponent>(world: &World, entity: Entity) -> Self {
                fn copy<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
                    world.get::<&T>(entity).ok().map(|component| T::clone(&component))
                }
                Self {
                    name: copy::<Name>(world, entity).unwrap_or_default().0,
                    parent: None,
                    transform: world.get::<&P>(entity).map(|own| own.to_transform()).unwrap_or_default(),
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

            /// Spawns it with all but its [`Parent`], which may not be there yet.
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

            /// Writes the components that differ from the entity's, as gameplay code would.
            pub fn assign<P: TransformComponent>(self, world: &mut World, entity: Entity) {
                put(world, entity, Some(Name(self.name)));
                if let Ok(own) = world.query_one_mut::<&mut P>(entity)
                    && own.to_transform() != self.transform
                {
                    own.set_transform(self.transform);
                }
                put(world, entity, self.mesh);
                put(world, entity, self.model);
                put(world, entity, self.ragdoll);
                put(world, entity, self.color);
                put(world, entity, self.body);
                put(world, entity, self.collider);
                $(put(world, entity, self.$key);)*
            }

            pub fn set_parent(world: &mut World, entity: Entity, parent: Option<Entity>) {
                put(world, entity, parent.map(Parent));
            }
        }
    };
}
topple_physics::with_extras!(components);

fn put<T: Component + PartialEq>(world: &mut World, entity: Entity, component: Option<T>) {
    if world.get::<&T>(entity).ok().as_deref() == component.as_ref() {
        return;
    }
    // Either fails only if the entity is gone, and then there is nothing to change.
    match component {
        Some(component) => _ = world.insert_one(entity, component),
        None => _ = world.remove_one::<T>(entity),
    }
}

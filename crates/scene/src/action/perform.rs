//! Runs one action.

use std::collections::HashSet;

use hecs::{Component, Entity, EntityBuilder, World};
use topple_physics::{
    Character, Collider, Field, Filter, Hit, Joint, Name, Parent, PhysicsSystem, RigidBody, Transform,
    TransformComponent, Vehicle, despawn_tree, limits,
};

use super::lookup::NameLookup;
use super::ragdoll::RagdollEdit;
use super::table::{Action, BodyCommand, Command, ComponentKind, Ray, WorldCommand};
use crate::assets::Assets;
use crate::document::Node;
use crate::error::quoted;
use crate::kind::Kind;
use crate::prefab::PrefabData;
use crate::schema::{EntitySpec, JointSpec};

/// A result that running an action reports to the caller.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// A ray was cast.
    #[non_exhaustive]
    Ray {
        /// The ray's name.
        name: String,
        /// What the ray hit, or `None` for a miss.
        hit: Option<Hit>,
    },
    /// An action could not run, for example because its entity has been despawned.
    ///
    /// An invalid value is not reported here, but by the physics system.
    #[non_exhaustive]
    Problem {
        /// The name of the action's entity or joint. `None` if the action has no target.
        entity: Option<String>,
        /// What went wrong.
        message: String,
    },
}

/// Runs the actions of one step.
pub(super) struct Executor<'a, T> {
    pub world: &'a mut World,
    pub physics: &'a mut PhysicsSystem<T>,
    pub assets: &'a mut Assets,
    pub lookup: &'a mut NameLookup,
    pub step: u64,
    pub outcomes: Vec<Outcome>,
    /// The bodies that have had a [`BodyCommand`] other than a teleport since the physics system was last synced.
    pub unsynced_bodies: HashSet<Entity>,
}

/// Why an action could not run.
pub(super) struct Failure {
    /// The name of the entity or joint that the action was for, or an empty string.
    pub name: String,
    pub reason: String,
}

impl<T: TransformComponent> Executor<'_, T> {
    /// Runs the commands of an action, up to the first that fails.
    pub fn perform(&mut self, action: &Action) -> Result<(), Failure> {
        if let Some((kind, name)) = &action.target {
            let failure = |reason| Failure { name: name.clone(), reason };
            let entity = self.find(*kind, name).map_err(failure)?;
            for command in &action.commands {
                self.run_command(*kind, entity, command).map_err(failure)?;
            }
        }
        for command in &action.world_commands {
            self.run_world_command(action, command).map_err(|reason| {
                let name = match command {
                    WorldCommand::Spawn(table) | WorldCommand::Join(table) => table.get("name").and_then(Node::text),
                    _ => None,
                };
                Failure { name: name.unwrap_or_default().to_owned(), reason }
            })?;
        }
        Ok(())
    }

    fn run_world_command(&mut self, action: &Action, command: &WorldCommand) -> Result<(), String> {
        let repeats = action.steps.start() != action.steps.end();
        match command {
            WorldCommand::Spawn(table) => self.spawn(table, action.prefab.as_deref(), repeats)?,
            WorldCommand::Join(table) => self.join(table, repeats)?,
            WorldCommand::Gravity(gravity) => self.physics.set_gravity(*gravity).map_err(|error| error.to_string())?,
            WorldCommand::Simulate(on) => self.physics.set_simulating(*on),
            WorldCommand::Ray(ray) => self.cast_ray(ray)?,
        }
        Ok(())
    }

    fn find(&mut self, kind: Kind, name: &str) -> Result<Entity, String> {
        let found = self.lookup.resolve::<T>(self.world, kind, name);
        found.ok_or_else(|| format!("there is no {} named {} at this step", kind.key(), quoted(name)))
    }

    fn find_optional(&mut self, name: Option<&String>) -> Result<Option<Entity>, String> {
        name.map(|name| self.find(Kind::Entity, name)).transpose()
    }

    /// The entities that `spec` ignores.
    fn find_ignored(&mut self, spec: &EntitySpec) -> Result<Option<Vec<Entity>>, String> {
        let Some(names) = &spec.ignores else { return Ok(None) };
        names.iter().map(|name| self.find(Kind::Entity, name)).collect::<Result<_, _>>().map(Some)
    }

    fn find_end_b(&mut self, spec: &JointSpec) -> Result<Option<Entity>, String> {
        spec.b.as_ref().map(|name| self.find(spec.end_kind(), name)).transpose()
    }

    /// Refuses a name that is in use by anything other than `owner`.
    fn check_name_is_free(&mut self, kind: Kind, name: &str, owner: Option<Entity>) -> Result<(), String> {
        match self.lookup.find::<T>(self.world, kind, name) {
            Some(other) if Some(other) != owner => Err(format!("the name {} is in use", quoted(name))),
            _ => Ok(()),
        }
    }

    /// The name for a new entity or joint.
    ///
    /// If the action repeats or gives no name, a name that is in use gets the suffix `@step`, then `@step.1` and so
    /// on. Otherwise a name that is in use is an error.
    fn new_name(&mut self, kind: Kind, name: String, table: &Node, repeats: bool) -> Result<String, String> {
        if !repeats && table.get("name").is_some() {
            self.check_name_is_free(kind, &name, None)?;
            return Ok(name);
        }
        let step = self.step;
        let mut candidate = name.clone();
        let mut attempt = 0;
        while self.lookup.find::<T>(self.world, kind, &candidate).is_some() {
            candidate = if attempt == 0 { format!("{name}@{step}") } else { format!("{name}@{step}.{attempt}") };
            attempt += 1;
        }
        Ok(candidate)
    }

    /// A component of an entity. `what` names the component in the error.
    fn get<C: Component>(&mut self, entity: Entity, what: &str) -> Result<&mut C, String> {
        self.world.query_one_mut::<&mut C>(entity).map_err(|_| format!("it has no {what}"))
    }

    fn run_command(&mut self, kind: Kind, entity: Entity, command: &Command) -> Result<(), String> {
        match command {
            Command::Set(table) if kind == Kind::Joint => self.set_joint(entity, table)?,
            Command::Set(table) => self.set(entity, table)?,
            Command::Translate(offset) => {
                let component = self.get::<T>(entity, "transform")?;
                let mut transform = component.to_transform();
                transform.position += *offset;
                component.set_transform(transform);
            }
            Command::Body(command) => self.run_body_command(entity, *command)?,
            Command::Walk(velocity) => self.get::<Character>(entity, "character")?.walk = *velocity,
            Command::Jump => self.get::<Character>(entity, "character")?.jump(),
            &Command::Drive(controls) => {
                let vehicle = self.get::<Vehicle>(entity, "vehicle")?;
                [vehicle.throttle, vehicle.brake, vehicle.steer, vehicle.handbrake] = controls;
            }
            // Removing a component that is absent is not an error.
            Command::Remove(ComponentKind::Collider) => _ = self.world.remove_one::<Collider>(entity),
            Command::Remove(ComponentKind::Body) => _ = self.world.remove_one::<RigidBody>(entity),
            Command::Remove(ComponentKind::Character) => _ = self.world.remove_one::<Character>(entity),
            Command::Remove(ComponentKind::Field) => _ = self.world.remove_one::<Field>(entity),
            Command::Remove(ComponentKind::Vehicle) => _ = self.world.remove_one::<Vehicle>(entity),
            Command::Remove(ComponentKind::Waves) => _ = self.world.remove_one::<topple_physics::Waves>(entity),
            Command::Despawn => despawn_tree(self.world, entity),
        }
        Ok(())
    }

    /// The nearest entity with a rigid body at or above `entity`. If there is none, `entity` itself.
    fn owning_body(&self, entity: Entity) -> Entity {
        let parent = |entity: &Entity| self.world.get::<&Parent>(*entity).ok().map(|parent| parent.0);
        let mut ancestors = std::iter::successors(Some(entity), parent).take(limits::DEPTH + 1);
        ancestors.find(|&entity| self.world.satisfies::<&RigidBody>(entity)).unwrap_or(entity)
    }

    fn run_body_command(&mut self, entity: Entity, command: BodyCommand) -> Result<(), String> {
        let owner = self.owning_body(entity);
        if !matches!(command, BodyCommand::Teleport) {
            self.unsynced_bodies.insert(owner);
        }
        let body = self.get::<RigidBody>(owner, "body")?;
        match command {
            BodyCommand::Impulse(impulse, None) => body.apply_impulse(impulse),
            BodyCommand::Impulse(impulse, Some(point)) => body.apply_impulse_at(impulse, point),
            BodyCommand::Force(force, None) => body.apply_force(force),
            BodyCommand::Force(force, Some(point)) => body.apply_force_at(force, point),
            BodyCommand::AngularImpulse(impulse) => body.apply_angular_impulse(impulse),
            BodyCommand::Torque(torque) => body.apply_torque(torque),
            BodyCommand::Sleep(true) => body.sleep(),
            BodyCommand::Sleep(false) => body.wake(),
            BodyCommand::Teleport => body.teleport(),
        }
        Ok(())
    }

    fn set(&mut self, entity: Entity, table: &Node) -> Result<(), String> {
        // A sync applies edits before impulses and forces. Syncing here keeps the actions in the file's order.
        if self.unsynced_bodies.contains(&self.owning_body(entity)) {
            self.physics.sync(self.world);
            self.unsynced_bodies.clear();
        }
        let mut spec = EntitySpec::capture::<T>(self.world, entity);
        let ragdoll = RagdollEdit::begin(self.world, entity, table, &mut spec);
        spec.read(table, self.assets).map_err(|error| error.message)?;
        ragdoll.validate(&mut spec, self.assets).map_err(|error| error.message)?;
        self.check_name_is_free(Kind::Entity, &spec.name, Some(entity))?;
        let ignored = self.find_ignored(&spec)?;
        if table.get("parent").is_some() {
            let parent = self.find_optional(spec.parent.as_ref())?;
            EntitySpec::set_parent(self.world, entity, parent);
        }
        if table.get("ignores").is_some() {
            EntitySpec::set_ignores(self.world, entity, ignored);
        }
        self.lookup.add(Kind::Entity, spec.name.clone(), entity);
        spec.apply_to::<T>(self.world, entity);
        if ragdoll.finish::<T>(self.world) {
            self.lookup.invalidate();
        }
        Ok(())
    }

    fn set_joint(&mut self, entity: Entity, table: &Node) -> Result<(), String> {
        let old = *self.get::<Joint>(entity, "joint")?;
        let name = self.get::<Name>(entity, "name")?.0.clone();
        let mut spec = JointSpec::capture(self.world, name, String::new(), None, old);
        spec.read(table, self.assets).map_err(|error| error.message)?;
        self.check_name_is_free(Kind::Joint, &spec.name, Some(entity))?;
        let a = if spec.a.is_empty() { old.a } else { self.find(spec.end_kind(), &spec.a)? };
        let b = if table.get("b").is_none() { old.b } else { self.find_end_b(&spec)? };
        let joint = spec.to_joint(self.world, a, b);
        *self.get::<Joint>(entity, "joint")? = joint;
        self.get::<Name>(entity, "name")?.0.clone_from(&spec.name);
        self.lookup.add(Kind::Joint, spec.name, entity);
        Ok(())
    }

    fn spawn(&mut self, table: &Node, prefab: Option<&PrefabData>, repeats: bool) -> Result<(), String> {
        let mut spec = EntitySpec::named("spawned".into());
        spec.read(table, self.assets).and_then(|()| spec.validate_ragdoll(table)).map_err(|error| error.message)?;
        let parent = self.find_optional(spec.parent.as_ref())?;
        let ignored = self.find_ignored(&spec)?;
        spec.name = self.new_name(Kind::Entity, spec.name, table, repeats)?;
        let entity = spec.spawn::<T>(self.world, &mut EntityBuilder::new());
        EntitySpec::set_parent(self.world, entity, parent);
        EntitySpec::set_ignores(self.world, entity, ignored);
        if let Some(prefab) = prefab.or(spec.ragdoll_prefab().as_deref()) {
            let root_transform = Transform::in_world::<T>(self.world, entity).unwrap_or_default();
            let spawned = prefab.spawn::<T>(self.world, entity, &spec.name, &root_transform);
            for kind in Kind::ALL {
                for &piece in &spawned[kind] {
                    let name = self.get::<Name>(piece, "name")?.0.clone();
                    self.lookup.add(kind, name, piece);
                }
            }
        }
        self.lookup.add(Kind::Entity, spec.name, entity);
        Ok(())
    }

    fn join(&mut self, table: &Node, repeats: bool) -> Result<(), String> {
        let spec = JointSpec::from_table("joined".into(), table, self.assets).map_err(|error| error.message)?;
        let a = self.find(spec.end_kind(), &spec.a)?;
        let b = self.find_end_b(&spec)?;
        let joint = spec.to_joint(self.world, a, b);
        let name = self.new_name(Kind::Joint, spec.name, table, repeats)?;
        let entity = self.world.spawn((Name::new(&name), joint));
        self.lookup.add(Kind::Joint, name, entity);
        Ok(())
    }

    fn cast_ray(&mut self, ray: &Ray) -> Result<(), String> {
        self.physics.sync(self.world);
        let filter = Filter::default().with_layers(ray.layers);
        // The direction is normalised in doubles, so that a tiny or huge length neither underflows nor overflows.
        let direction = ray.direction.as_dvec3().try_normalize().filter(|_| ray.origin.is_finite());
        let past = ray.at_step.map(|step| self.physics.at_step(step)).transpose().map_err(|error| {
            format!(
                "ray {}: `at_step`: {error}; the config's `history`, or its `query_history`, says how many are kept",
                quoted(&ray.name)
            )
        })?;
        let hit = direction.and_then(|d| match past {
            Some(past) => past.cast_ray(ray.origin, d.as_vec3(), ray.max_distance, &filter),
            None => self.physics.cast_ray(ray.origin, d.as_vec3(), ray.max_distance, &filter),
        });
        self.outcomes.push(Outcome::Ray { name: ray.name.clone(), hit });
        direction
            .map(drop)
            .ok_or_else(|| format!("ray {} needs a finite `origin` and `direction`, not zero", quoted(&ray.name)))
    }
}

//! Carries out one action.

use std::collections::HashSet;

use hecs::{Component, Entity, EntityBuilder, World};
use topple_physics::{
    Character, Collider, Field, Filter, Hit, Joint, Name, Parent, PhysicsSystem, RigidBody, Transform,
    TransformComponent, Vehicle, despawn_tree, limits,
};

use super::names::{Directory, Kind};
use super::ragdoll::RagdollEdit;
use super::table::{Action, Deed, Part, Push, Ray, WorldDeed};
use crate::assets::Assets;
use crate::document::Node;
use crate::error::quoted;
use crate::prefab::Pieces;
use crate::schema::{EntitySpec, JointSpec};

/// What an action has to tell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// A ray was cast.
    #[non_exhaustive]
    Ray {
        /// The ray's name.
        name: String,
        /// `None` is a miss.
        hit: Option<Hit>,
    },
    /// An action could not be done, as when its entity is gone. Bad values are the physics system's to report.
    #[non_exhaustive]
    Problem {
        /// The name of the entity or joint that it was for. `None` if it was for the whole world.
        entity: Option<String>,
        /// What went wrong.
        message: String,
    },
}

/// What the actions of one step work on.
pub(super) struct Stage<'a, T> {
    pub world: &'a mut World,
    pub physics: &'a mut PhysicsSystem<T>,
    pub assets: &'a mut Assets,
    pub directory: &'a mut Directory,
    pub step: u64,
    pub outcomes: Vec<Outcome>,
    /// The bodies that have been pushed since the last sync.
    pub pushed: HashSet<Entity>,
}

impl<T: TransformComponent> Stage<'_, T> {
    /// A failure gives the name that the action was for, and the reason.
    pub fn perform(&mut self, action: &Action) -> Result<(), (String, String)> {
        if let Some((kind, name)) = &action.target {
            let done = self
                .find(*kind, name)
                .and_then(|entity| action.deeds.iter().try_for_each(|deed| self.deed(*kind, entity, deed)));
            done.map_err(|reason| (name.clone(), reason))?;
        }
        let repeats = action.steps.start() != action.steps.end();
        for deed in &action.world_deeds {
            let (table, done) = match deed {
                WorldDeed::Spawn(table) => (Some(table), self.spawn(table, action.pieces.as_deref(), repeats)),
                WorldDeed::Join(table) => (Some(table), self.join(table, repeats)),
                WorldDeed::Gravity(gravity) => (None, self.physics.set_gravity(*gravity).map_err(|e| e.to_string())),
                WorldDeed::Simulate(on) => {
                    self.physics.set_simulating(*on);
                    (None, Ok(()))
                }
                WorldDeed::Ray(ray) => (None, self.cast(ray)),
            };
            let name = || table.and_then(|table| table.get("name")?.text()).unwrap_or_default().to_owned();
            done.map_err(|reason| (name(), reason))?;
        }
        Ok(())
    }

    fn find(&mut self, kind: Kind, name: &str) -> Result<Entity, String> {
        let found = self.directory.resolve::<T>(self.world, kind, name);
        found.ok_or_else(|| format!("there is no {} named {} at this step", kind.word(), quoted(name)))
    }

    fn find_some(&mut self, name: Option<&String>) -> Result<Option<Entity>, String> {
        name.map(|name| self.find(Kind::Entity, name)).transpose()
    }

    /// Refuses a name that something other than `owner` has.
    fn check_free(&mut self, kind: Kind, name: &str, owner: Option<Entity>) -> Result<(), String> {
        match self.directory.find::<T>(self.world, kind, name) {
            Some(other) if Some(other) != owner => Err(format!("the name {} is in use", quoted(name))),
            _ => Ok(()),
        }
    }

    /// The name for something new. Those of an action that repeats, or gives no name, are told apart by their step.
    fn new_name(&mut self, kind: Kind, name: String, table: &Node, repeats: bool) -> Result<String, String> {
        if !repeats && table.get("name").is_some() {
            return self.check_free(kind, &name, None).map(|()| name);
        }
        let (mut free, mut tries) = (name.clone(), 0);
        while self.directory.find::<T>(self.world, kind, &free).is_some() {
            free = if tries == 0 { format!("{name}@{}", self.step) } else { format!("{name}@{}.{tries}", self.step) };
            tries += 1;
        }
        Ok(free)
    }

    fn get<C: Component>(&mut self, entity: Entity, what: &str) -> Result<&mut C, String> {
        self.world.query_one_mut::<&mut C>(entity).map_err(|_| format!("it has no {what}"))
    }

    fn deed(&mut self, kind: Kind, entity: Entity, deed: &Deed) -> Result<(), String> {
        match deed {
            Deed::Set(table) if kind == Kind::Joint => self.set_joint(entity, table)?,
            Deed::Set(table) => self.set(entity, table)?,
            Deed::Translate(by) => {
                let own = self.get::<T>(entity, "transform")?;
                let mut transform = own.to_transform();
                transform.position += *by;
                own.set_transform(transform);
            }
            Deed::Push(push) => self.push(entity, *push)?,
            Deed::Walk(velocity) => self.get::<Character>(entity, "character")?.walk = *velocity,
            Deed::Jump => self.get::<Character>(entity, "character")?.jump(),
            &Deed::Drive(controls) => {
                let vehicle = self.get::<Vehicle>(entity, "vehicle")?;
                [vehicle.throttle, vehicle.brake, vehicle.steer, vehicle.handbrake] = controls;
            }
            // What is not there is as good as removed.
            Deed::Remove(Part::Collider) => _ = self.world.remove_one::<Collider>(entity),
            Deed::Remove(Part::Body) => _ = self.world.remove_one::<RigidBody>(entity),
            Deed::Remove(Part::Character) => _ = self.world.remove_one::<Character>(entity),
            Deed::Remove(Part::Field) => _ = self.world.remove_one::<Field>(entity),
            Deed::Remove(Part::Vehicle) => _ = self.world.remove_one::<Vehicle>(entity),
            Deed::Despawn => despawn_tree(self.world, entity),
        }
        Ok(())
    }

    /// The body that the entity is, or is a part of.
    fn owner(&self, entity: Entity) -> Entity {
        let parent = |entity: &Entity| self.world.get::<&Parent>(*entity).ok().map(|parent| parent.0);
        let mut ancestry = std::iter::successors(Some(entity), parent).take(limits::DEPTH + 1);
        ancestry.find(|&entity| self.world.satisfies::<&RigidBody>(entity)).unwrap_or(entity)
    }

    fn push(&mut self, entity: Entity, push: Push) -> Result<(), String> {
        let owner = self.owner(entity);
        if !matches!(push, Push::Teleport) {
            self.pushed.insert(owner);
        }
        let body = self.get::<RigidBody>(owner, "body")?;
        match push {
            Push::Impulse(impulse, None) => body.apply_impulse(impulse),
            Push::Impulse(impulse, Some(point)) => body.apply_impulse_at(impulse, point),
            Push::Force(force, None) => body.apply_force(force),
            Push::Force(force, Some(point)) => body.apply_force_at(force, point),
            Push::AngularImpulse(impulse) => body.apply_angular_impulse(impulse),
            Push::Torque(torque) => body.apply_torque(torque),
            Push::Sleep(true) => body.sleep(),
            Push::Sleep(false) => body.wake(),
            Push::Teleport => body.teleport(),
        }
        Ok(())
    }

    fn set(&mut self, entity: Entity, table: &Node) -> Result<(), String> {
        // The library takes a tick's pushes after its edits, and actions go in the file's order.
        if self.pushed.contains(&self.owner(entity)) {
            self.physics.sync(self.world);
            self.pushed.clear();
        }
        let mut spec = EntitySpec::capture::<T>(self.world, entity);
        let ragdoll = RagdollEdit::begin(self.world, entity, table, &mut spec);
        spec.read(table, self.assets).map_err(|fault| fault.message)?;
        ragdoll.validate(&mut spec, self.assets).map_err(|fault| fault.message)?;
        self.check_free(Kind::Entity, &spec.name, Some(entity))?;
        if table.get("parent").is_some() {
            let parent = self.find_some(spec.parent.as_ref())?;
            EntitySpec::set_parent(self.world, entity, parent);
        }
        self.directory.add(Kind::Entity, spec.name.clone(), entity);
        spec.assign::<T>(self.world, entity);
        if ragdoll.finish::<T>(self.world) {
            self.directory.begin_step();
        }
        Ok(())
    }

    fn set_joint(&mut self, entity: Entity, table: &Node) -> Result<(), String> {
        let old = *self.get::<Joint>(entity, "joint")?;
        let mut spec = JointSpec::new(self.get::<Name>(entity, "name")?.0.clone(), String::new(), None, old);
        spec.read(table, self.assets).map_err(|fault| fault.message)?;
        self.check_free(Kind::Joint, &spec.name, Some(entity))?;
        let a = if spec.a.is_empty() { old.a } else { self.find(Kind::Entity, &spec.a)? };
        let b = if table.get("b").is_none() { old.b } else { self.find_some(spec.b.as_ref())? };
        *self.get::<Joint>(entity, "joint")? = spec.between(a, b);
        self.get::<Name>(entity, "name")?.0.clone_from(&spec.name);
        self.directory.add(Kind::Joint, spec.name, entity);
        Ok(())
    }

    fn spawn(&mut self, table: &Node, pieces: Option<&Pieces>, repeats: bool) -> Result<(), String> {
        let mut spec = EntitySpec::named("spawned".into());
        spec.read(table, self.assets).and_then(|()| spec.validate_ragdoll(table)).map_err(|fault| fault.message)?;
        let parent = self.find_some(spec.parent.as_ref())?;
        spec.name = self.new_name(Kind::Entity, spec.name, table, repeats)?;
        let entity = spec.spawn::<T>(self.world, &mut EntityBuilder::new());
        EntitySpec::set_parent(self.world, entity, parent);
        if let Some(pieces) = pieces.or(spec.ragdoll_pieces().as_deref()) {
            let at = Transform::in_world::<T>(self.world, entity).unwrap_or_default();
            let spawned = pieces.spawn::<T>(self.world, entity, &spec.name, &at);
            for (kind, all) in [Kind::Entity, Kind::Joint].into_iter().zip(spawned) {
                for piece in all {
                    let name = self.get::<Name>(piece, "name")?.0.clone();
                    self.directory.add(kind, name, piece);
                }
            }
        }
        self.directory.add(Kind::Entity, spec.name, entity);
        Ok(())
    }

    fn join(&mut self, table: &Node, repeats: bool) -> Result<(), String> {
        let spec = JointSpec::from_table("joined".into(), table, self.assets).map_err(|fault| fault.message)?;
        let joint = spec.between(self.find(Kind::Entity, &spec.a)?, self.find_some(spec.b.as_ref())?);
        let name = self.new_name(Kind::Joint, spec.name, table, repeats)?;
        let entity = self.world.spawn((Name::new(&name), joint));
        self.directory.add(Kind::Joint, name, entity);
        Ok(())
    }

    fn cast(&mut self, ray: &Ray) -> Result<(), String> {
        self.physics.sync(self.world);
        let filter = Filter::default().with_layers(ray.layers);
        // In doubles, so that no length is too small or too large to give a direction.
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

//! The path that a thrown body would take.

use glam::Vec3;
use hecs::{DynamicBundle, Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bodies::{Bodies, Id};
use crate::{
    Aabb, Error, Event, Filter, Invalid, Parent, PhysicsSystem, PhysicsSystemConfig, SolverConfig, Transform,
    TransformComponent, px,
};

/// The predicted path of a body. See [`trajectory`](PhysicsSystem::trajectory).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trajectory {
    /// The body's position at the start, and after each step. The list ends early if the body falls asleep.
    pub points: Vec<Vec3>,
    /// Each contact that the body begins, in order.
    pub bounces: Vec<Bounce>,
}

/// Where a [`Trajectory`] meets a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounce {
    /// The index of the first of the [`points`](Trajectory::points) after the contact.
    pub index: usize,
    /// The collider's entity.
    pub entity: Entity,
    /// The contact point, in world space.
    pub point: Vec3,
    /// The unit normal, pointing out of the collider.
    pub normal: Vec3,
}

/// The longest trajectory, in seconds. It bounds the time and memory that one call takes.
const MAX_SECONDS: f32 = 600.0;
/// How far beyond the body's reach in one step colliders are copied, in metres. It covers a gain in speed in that step.
const COPY_MARGIN: f32 = 0.5;
/// The margin before the first step, in metres. It is wider, since a pending force is not yet in the body's velocity.
const FIRST_COPY_MARGIN: f32 = 10.0;

impl<T: TransformComponent> PhysicsSystem<T> {
    /// The path that an entity with these `components` would take in the next `seconds` if it were spawned now.
    /// The world and the simulation are not changed.
    ///
    /// The body is simulated alone, in steps of [`dt`](Self::dt), among the fields and the colliders that pass
    /// `filter`. All of those are treated as static.
    ///
    /// It is an error if the components have a bad value or make no dynamic body, or if `seconds` is not from 0 to 600.
    ///
    /// ```
    /// use topple_physics::{glam::Vec3, hecs::World, *};
    ///
    /// let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    /// let mut world = World::new();
    /// let floor = world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(99.0, 1.0, 99.0))));
    /// physics.sync(&mut world);
    ///
    /// let body = RigidBody::dynamic().with_velocity(Vec3::new(5.0, 4.0, 0.0));
    /// let grenade = (Transform::from_xyz(0.0, 1.5, 0.0), body, Collider::sphere(0.1).with_restitution(0.8));
    /// let path = physics.trajectory(grenade, 3.0, &Filter::default())?;
    /// assert_eq!(path.bounces[0].entity, floor);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "PredictProjectilePath", alias = "predict_path", alias = "arc")]
    pub fn trajectory(
        &self,
        components: impl DynamicBundle,
        seconds: f32,
        filter: &Filter<'_>,
    ) -> Result<Trajectory, Error> {
        if !(0.0..=MAX_SECONDS).contains(&seconds) {
            return Err(Invalid::new("seconds", format!("must be from 0 to {MAX_SECONDS}, not {seconds}")).into());
        }
        let mut sandbox = Sandbox::new(self)?;
        let thrown = sandbox.world.spawn(components);
        // A parent would be an entity of the real world, which the sandbox does not have.
        _ = sandbox.world.remove_one::<Parent>(thrown);
        sandbox.physics.sync(&mut sandbox.world);
        if let Some(problem) = sandbox.physics.problems().first() {
            return Err(Invalid { field: problem.field.clone(), reason: problem.reason.clone() }.into());
        }
        let Some((id, node)) = sandbox.physics.placed(thrown).filter(|(_, node)| node.dynamic().is_some()) else {
            return Err(Invalid::new("components", "must hold a transform and a dynamic body").into());
        };

        let mut trajectory = Trajectory { points: vec![node.world.position], bounces: Vec::new() };
        let steps = (seconds / self.dt()).round() as usize;
        for index in 1..=steps {
            sandbox.copy_surroundings(self, id, filter);
            sandbox.physics.fixed_update(&mut sandbox.world, self.dt())?;
            let events = sandbox.physics.events();
            trajectory.bounces.extend(events.iter().filter_map(|event| sandbox.bounce(event, thrown, index)));
            let node = &sandbox.physics.bodies()[id];
            trajectory.points.push(node.world.position);
            if node.awake().is_none() {
                break;
            }
        }
        Ok(trajectory)
    }
}

/// A separate simulation that holds the thrown body, and static copies of the colliders that it has come near.
struct Sandbox<T> {
    physics: PhysicsSystem<T>,
    world: World,
    /// The real colliders that have already been copied or rejected.
    visited: FxHashSet<Id>,
    /// The real entity of each copy.
    originals: FxHashMap<Entity, Entity>,
}

impl<T: TransformComponent> Sandbox<T> {
    fn new(real: &PhysicsSystem<T>) -> Result<Self, Error> {
        let settings = real.bodies().settings();
        let solver = SolverConfig { position_iterations: settings.iterations(), ..settings.solver };
        let config = PhysicsSystemConfig { gravity: real.gravity(), solver, all_events: true, ..Default::default() };
        let mut physics = PhysicsSystem::with_transform(config)?;
        physics.set_simulating(true);
        Ok(Self { physics, world: World::new(), visited: FxHashSet::default(), originals: FxHashMap::default() })
    }

    /// The bounce that an event stands for, if it is the start of a contact of the `thrown` body.
    fn bounce(&self, event: &Event, thrown: Entity, index: usize) -> Option<Bounce> {
        let Event::ContactBegin(contact) = event else { return None };
        let normal = if contact.b == thrown { contact.normal } else { -contact.normal };
        let entity = *self.originals.get(&contact.other(thrown)?)?;
        Some(Bounce { index, entity, point: contact.point, normal })
    }

    /// A box around everything that the sandbox's body `id` could reach in the next step.
    fn reachable_region(&self, id: Id, dt: f32) -> Aabb {
        let bodies = self.physics.bodies();
        let node = &bodies[id];
        let speed = node.dynamic().map_or(0.0, |body| body.velocity.length() + body.acceleration.length() * dt);
        let margin = if bodies.steps() == 0 { FIRST_COPY_MARGIN } else { COPY_MARGIN };
        let bounds = bodies.bounds(id).unwrap_or(Aabb { min: node.world.position, max: node.world.position });
        bounds.grown(2.0 * speed * dt + bounds.size().length() + margin)
    }

    /// Copies each real collider that the sandbox's body `id` could reach in the next step.
    fn copy_surroundings(&mut self, real: &PhysicsSystem<T>, id: Id, filter: &Filter<'_>) {
        let region = self.reachable_region(id, real.dt());
        let mut new_ids = Vec::new();
        real.bodies().scene().visit(region, px::QueryMask::EVERYTHING, |real_id| {
            if self.visited.insert(real_id) {
                new_ids.push(real_id);
            }
        });
        new_ids.sort_unstable();
        for real_id in new_ids {
            self.copy_collider(real.bodies(), real_id, filter);
        }
    }

    /// Spawns a static copy of a real collider, if it is solid and passes the filter, or if it has a field.
    fn copy_collider(&mut self, real: &Bodies, id: Id, filter: &Filter<'_>) {
        let node = &real[id];
        let Some(shapes) = &node.attached else { return };
        let collider = shapes.collider.clone();
        let is_obstacle = !collider.sensor
            && filter.accepts_unmasked(collider.layers, false, node.entity, real.owning_body(id).entity);
        if !is_obstacle && node.parts.field.is_none() {
            return;
        }
        // A character's capsule already includes the entity's scale.
        let transform: Transform = if node.parts.character.is_some() { node.world.rigid() } else { node.world };
        let mut builder = hecs::EntityBuilder::new();
        builder.add(T::from_transform(transform)).add(collider);
        if let Some(mesh) = &node.parts.mesh {
            builder.add(mesh.clone());
        }
        if let Some(field) = &node.parts.field {
            builder.add(**field);
        }
        if let Some(waves) = node.parts.waves.as_deref() {
            builder.add(waves.clone());
        }
        let copy = self.world.spawn(builder.build());
        self.originals.insert(copy, node.entity);
    }
}

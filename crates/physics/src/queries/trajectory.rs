//! The path that a thrown body would take.

use glam::Vec3;
use hecs::{DynamicBundle, Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bodies::Id;
use crate::{
    Aabb, Error, Event, Filter, Invalid, Parent, PhysicsSystem, PhysicsSystemConfig, SolverConfig, Transform,
    TransformComponent, px,
};

/// Where a body would go. See [`trajectory`](PhysicsSystem::trajectory).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trajectory {
    /// Its position at the start, and after each step. They end early if it falls asleep.
    pub points: Vec<Vec3>,
    /// Each contact that it begins, in order.
    pub bounces: Vec<Bounce>,
}

/// Where a [`Trajectory`] meets a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounce {
    /// The index of the first of the [`points`](Trajectory::points) after it.
    pub index: usize,
    /// The collider's entity.
    pub entity: Entity,
    /// In world space.
    pub point: Vec3,
    /// Out of the collider.
    pub normal: Vec3,
}

/// In seconds.
const LONGEST: f32 = 600.0;

impl<T: TransformComponent> PhysicsSystem<T> {
    /// The path that an entity with these `components` would take in the next `seconds`, were it spawned now. It
    /// changes nothing.
    ///
    /// The body is simulated alone, in steps of [`dt`](Self::dt), among the colliders that pass `filter` and the
    /// fields. They all stand still, and none gives way. It is an error if the components have a bad value or make no
    /// dynamic body, or if `seconds` is not from 0 to 600.
    ///
    /// ```
    /// use topple_physics::{glam::Vec3, hecs::World, *};
    ///
    /// let (mut physics, mut world) = (PhysicsSystem::new(PhysicsSystemConfig::default())?, World::new());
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
        if !(0.0..=LONGEST).contains(&seconds) {
            return Err(Invalid::new("seconds", format!("must be from 0 to {LONGEST}, not {seconds}")).into());
        }
        let mut trial = Trial::new(self)?;
        let thrown = trial.world.spawn(components);
        // Its parent would be one of another world.
        _ = trial.world.remove_one::<Parent>(thrown);
        trial.physics.sync(&mut trial.world);
        if let Some(problem) = trial.physics.problems().first() {
            return Err(Invalid { field: problem.field.clone(), reason: problem.reason.clone() }.into());
        }
        let Some((id, node)) = trial.physics.placed(thrown).filter(|(_, node)| node.dynamic().is_some()) else {
            return Err(Invalid::new("components", "must hold a transform and a dynamic body").into());
        };
        let mut path = Trajectory { points: vec![node.world.position], bounces: Vec::new() };
        for index in 1..=(seconds / self.dt()).round() as usize {
            trial.furnish(self, id, filter);
            trial.physics.fixed_update(&mut trial.world, self.dt())?;
            path.bounces.extend(trial.physics.events().iter().filter_map(|event| {
                let Event::ContactBegin(contact) = event else { return None };
                let normal = if contact.b == thrown { contact.normal } else { -contact.normal };
                let entity = *trial.originals.get(&contact.other(thrown)?)?;
                Some(Bounce { index, entity, point: contact.point, normal })
            }));
            let node = &trial.physics.bodies()[id];
            path.points.push(node.world.position);
            if node.awake().is_none() {
                break;
            }
        }
        Ok(path)
    }
}

/// A world of the thrown body, and of copies of what it has come near.
struct Trial<T> {
    physics: PhysicsSystem<T>,
    world: World,
    seen: FxHashSet<Id>,
    /// By copy.
    originals: FxHashMap<Entity, Entity>,
}

impl<T: TransformComponent> Trial<T> {
    fn new(real: &PhysicsSystem<T>) -> Result<Self, Error> {
        let settings = real.bodies().settings();
        let solver = SolverConfig { position_iterations: settings.iterations(), ..settings.solver };
        let config = PhysicsSystemConfig { gravity: real.gravity(), solver, all_events: true, ..Default::default() };
        let mut physics = PhysicsSystem::with_transform(config)?;
        physics.set_simulating(true);
        Ok(Self { physics, world: World::new(), seen: FxHashSet::default(), originals: FxHashMap::default() })
    }

    /// Copies in all that the body `id` could reach in the next step.
    fn furnish(&mut self, real: &PhysicsSystem<T>, id: Id, filter: &Filter<'_>) {
        let (own, bodies) = (self.physics.bodies(), real.bodies());
        let (node, dt) = (&own[id], real.dt());
        let speed = node.dynamic().map_or(0.0, |body| body.velocity.length() + body.acceleration.length() * dt);
        // A force that waits for the first step is not in its speed yet.
        let slack = if own.steps() == 0 { 10.0 } else { 0.5 };
        let bounds = own.bounds(id).unwrap_or(Aabb { min: node.world.position, max: node.world.position });
        let region = bounds.grown(2.0 * speed * dt + bounds.size().length() + slack);
        let mut near = Vec::new();
        bodies
            .scene()
            .visit(region, px::Mask::EVERYTHING, |other| near.extend(self.seen.insert(other).then_some(other)));
        near.sort_unstable();
        for other in near {
            let node = &bodies[other];
            let Some(collider) = node.built.as_ref().map(|built| built.collider.clone()) else { continue };
            let is_solid = !collider.sensor
                && filter.admits_collider(collider.layers, false, [node.entity, bodies.holder(other).entity]);
            if !is_solid && node.parts.field.is_none() {
                continue;
            }
            // A character's capsule has its scale in it already.
            let place: Transform = if node.parts.character.is_some() { node.world.rigid() } else { node.world };
            let mut copy = hecs::EntityBuilder::new();
            copy.add(T::from_transform(place)).add(collider);
            node.parts.mesh.iter().for_each(|mesh| _ = copy.add(mesh.clone()));
            node.parts.field.iter().for_each(|field| _ = copy.add(**field));
            self.originals.insert(self.world.spawn(copy.build()), node.entity);
        }
    }
}

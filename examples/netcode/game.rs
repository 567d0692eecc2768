//! The game's rules, which the server and every client run identically.

use std::hash::{DefaultHasher, Hash, Hasher};

use topple_physics::glam::Vec3;
use topple_physics::hecs::{Entity, World};
use topple_physics::*;

use crate::Result;

const DT: f32 = 1.0 / 60.0;
/// The number of ticks that a rewind or a shot can go back.
pub const HISTORY: u32 = 60;
const HIT_BOXES: Layers = Layers::layer(1);
const BLAST_RADIUS: f32 = 4.0;

#[derive(Clone, Copy, Hash)]
pub struct Player {
    pub seat: usize,
    pub wounds: u32,
}

#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grenade {
    thrower: usize,
    /// The ticks until the grenade explodes.
    fuse: u32,
}

/// A visual effect. It has no physics, and is not sent to a player who joins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spark {
    pub position: Vec3,
    pub ticks_left: u32,
}

/// What a player does in one tick.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Input {
    pub walk: Vec3,
    pub jump: bool,
    pub throw: Option<Vec3>,
    pub shot: Option<Shot>,
}

impl Input {
    /// The prediction of the next input: the same walk, and no one-off actions.
    pub fn repeated(self) -> Self {
        Self { walk: self.walk, ..Self::default() }
    }

    pub fn steer(&self, character: &mut Character) {
        character.walk = self.walk;
        if self.jump {
            character.jump();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shot {
    pub from: Vec3,
    pub direction: Vec3,
    /// The step that the shooter had on screen.
    pub seen_step: u64,
}

/// Everything that determines the outcome of one tick.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Tick {
    /// Each seat's input. A player is spawned with their first input.
    pub inputs: [Option<Input>; 2],
    /// Whether each seat's shot hit. Only the server decides this.
    pub hits: [bool; 2],
}

/// A tick that has been simulated.
#[derive(Clone, Copy)]
pub struct TickRecord {
    pub tick: Tick,
    /// The game's hash after the tick.
    pub hash: u64,
}

/// What a player needs to join.
#[derive(Clone)]
pub struct Welcome {
    pub save: Vec<u8>,
    players: Vec<(Entity, Player)>,
    grenades: Vec<(Entity, Grenade)>,
}

pub struct Game {
    pub world: World,
    pub physics: PhysicsSystem,
    scenery: Scenery,
}

pub fn grenade(from: Vec3, velocity: Vec3) -> (Transform, RigidBody, Collider) {
    let body = RigidBody::dynamic().with_velocity(velocity).with_angular_drag(3.0);
    (Transform::from_position(from + Vec3::Y * 1.5), body, Collider::sphere(0.12).with_restitution(0.7))
}

impl Game {
    /// Builds the level. The server and each client do so independently.
    pub fn new() -> Result<Self> {
        let mut config = PhysicsSystemConfig::default();
        config.exact = true;
        config.history = HISTORY;
        let mut physics = PhysicsSystem::new(config)?;
        let mut world = World::new();
        physics.rewind_component::<Player>();
        physics.rewind_component::<Grenade>();
        physics.rewind_component::<Spark>();

        world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(200.0, 1.0, 200.0))));
        for n in 0..400 {
            let transform = Transform::from_xyz((n % 20) as f32 * 9.0 - 85.5, 0.3, (n / 20) as f32 * 9.0 - 85.5);
            world.spawn((transform, Collider::cuboid(Vec3::splat(0.6))));
        }
        for n in 0..6 {
            let transform = Transform::from_xyz(0.0, 0.25 + 0.5 * (n / 3) as f32, 0.6 * (n % 3) as f32);
            world.spawn((transform, RigidBody::dynamic().with_mass(10.0), Collider::cuboid(Vec3::splat(0.5))));
        }
        physics.sync(&mut world);
        physics.set_simulating(true);
        Ok(Self { scenery: physics.scenery(), world, physics })
    }

    pub fn welcome(&self) -> Welcome {
        Welcome {
            save: self.physics.save(&self.world).to_bytes_without(&self.scenery),
            players: self.all(),
            grenades: self.all(),
        }
    }

    pub fn join(&mut self, welcome: &Welcome) -> Result<()> {
        let map = self.physics.load(&mut self.world, &Save::from_bytes_with(&welcome.save, &self.scenery)?)?;
        let local_entity = |entity| map.get(entity).ok_or("the save lacks an entity");
        for &(entity, player) in &welcome.players {
            self.world.insert_one(local_entity(entity)?, player)?;
        }
        for &(entity, grenade) in &welcome.grenades {
            self.world.insert_one(local_entity(entity)?, grenade)?;
        }
        // Record the new components, so that a rewind to this step restores them.
        self.physics.sync(&mut self.world);
        Ok(())
    }

    /// A copy of every component of type `C`, with its entity.
    pub fn all<C: hecs::Component + Copy>(&self) -> Vec<(Entity, C)> {
        self.world.query::<(Entity, &C)>().iter().map(|(entity, value)| (entity, *value)).collect()
    }

    /// The entity and the position of the player in a seat.
    pub fn player(&self, seat: usize) -> Option<(Entity, Vec3)> {
        let mut players = self.world.query::<(Entity, &Player, &Transform)>();
        players
            .iter()
            .find(|(_, player, _)| player.seat == seat)
            .map(|(entity, _, transform)| (entity, transform.position))
    }

    /// Whether a shot hits the other player's hit boxes, as they were at `step`.
    pub fn shot_hits(&self, seat: usize, shot: &Shot, step: u64) -> bool {
        let Some((own, _)) = self.player(seat) else { return false };
        let Some((other, _)) = self.player(1 - seat) else { return false };
        // A shot that is older than the history counts as a miss.
        let Ok(past) = self.physics.at_step(step) else { return false };
        let hit_boxes = Filter::default().with_layers(HIT_BOXES).with_sensors(true).excluding(own);
        past.cast_ray(shot.from, shot.direction, 100.0, &hit_boxes).is_some_and(|hit| hit.body == other)
    }

    pub fn play(&mut self, tick: &Tick) -> Result<()> {
        for (seat, input) in tick.inputs.iter().enumerate() {
            let Some(input) = input else { continue };
            let (entity, position) = self.player(seat).unwrap_or_else(|| self.spawn_player(seat));
            input.steer(&mut *self.world.get::<&mut Character>(entity)?);
            if let Some(velocity) = input.throw {
                let thrown = self.world.spawn(grenade(position, velocity));
                self.world.insert_one(thrown, Grenade { thrower: seat, fuse: 90 })?;
            }
            if tick.hits[seat]
                && let Some((other, hit_position)) = self.player(1 - seat)
            {
                self.world.get::<&mut Player>(other)?.wounds += 1;
                self.world.spawn((Spark { position: hit_position, ticks_left: 20 },));
            }
        }
        self.burn_fuses()?;
        for (entity, spark) in self.all::<Spark>() {
            match spark.ticks_left {
                0 => self.world.despawn(entity)?,
                _ => self.world.get::<&mut Spark>(entity)?.ticks_left -= 1,
            }
        }
        Ok(self.physics.fixed_update(&mut self.world, DT)?)
    }

    fn spawn_player(&mut self, seat: usize) -> (Entity, Vec3) {
        let position = Vec3::new([-3.0, 3.0][seat], 0.9, 0.0);
        let entity =
            self.world.spawn((Transform::from_position(position), Character::default(), Player { seat, wounds: 0 }));
        for (height, shape) in [(0.75, Collider::sphere(0.15)), (0.2, Collider::capsule(0.2, 0.8))] {
            let hit_box = shape.with_sensor(true).with_layers(HIT_BOXES).with_collides_with(Layers::NONE);
            self.world.spawn((Transform::from_xyz(0.0, height, 0.0), hit_box, Parent(entity)));
        }
        (entity, position)
    }

    fn burn_fuses(&mut self) -> Result<()> {
        // Sort, because each world stores entities in its own order, and the order of two blasts affects rounding.
        let mut grenades = self.all::<Grenade>();
        grenades.sort_by_key(|&(_, grenade)| grenade);
        for (entity, grenade) in grenades {
            if grenade.fuse > 0 {
                self.world.get::<&mut Grenade>(entity)?.fuse -= 1;
                continue;
            }
            let center = self.world.get::<&Transform>(entity)?.position;
            self.world.despawn(entity)?;
            self.explode(center);
        }
        Ok(())
    }

    /// Pushes the bodies and wounds the players within the blast radius.
    fn explode(&mut self, center: Vec3) {
        self.world.spawn((Spark { position: center, ticks_left: 40 },));
        for (transform, body, player) in
            self.world.query_mut::<(&Transform, Option<&mut RigidBody>, Option<&mut Player>)>()
        {
            let offset = transform.position - center;
            if offset.length() < BLAST_RADIUS {
                if let Some(body) = body {
                    body.apply_impulse((offset.normalize_or_zero() + Vec3::Y) * body.total_mass() * 2.0);
                }
                if let Some(player) = player {
                    player.wounds += 3;
                }
            }
        }
    }

    /// A hash of all the state that the server and the clients must agree on.
    pub fn hash(&self) -> u64 {
        let mut players: Vec<Player> = self.all().into_iter().map(|(_, player)| player).collect();
        let mut grenades: Vec<Grenade> = self.all().into_iter().map(|(_, grenade)| grenade).collect();
        players.sort_by_key(|player| player.seat);
        grenades.sort();
        let mut hasher = DefaultHasher::new();
        (self.physics.state_hash(), players, grenades).hash(&mut hasher);
        hasher.finish()
    }
}

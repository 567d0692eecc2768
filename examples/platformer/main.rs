//! A platformer: jump, ride, phase, walk on water and fly to the star, with the things that you find on the way.
//!
//! `cargo run --example platformer`

mod level;
#[cfg(test)]
mod tests;
mod things;

use std::error::Error;

use topple::glam::{Quat, Vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Character, Event, Filter, Layers, Name, Parent, Reach, Shape, Transform, despawn_tree, overlap};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick, Visual};

use level::{Checkpoint, GHOST_WALL, HERO, WATER};
use things::{Item, Launcher, Mover, Usable};

const SPEED: f32 = 5.0;
const SKIN: Color = Color([1.0, 0.42, 0.25]);
const GHOSTLY: Color = Color([0.85, 0.75, 1.0]);

struct Platformer {
    hero: Entity,
    inventory: Vec<Item>,
    /// Where the hero respawns after a fall.
    checkpoint: Vec3,
    falls: u32,
}

fn main() -> Result<(), topple::Error> {
    let camera = Camera::looking_at(level::START + Vec3::new(-4.0, 7.0, 21.0), level::START + Vec3::X * 3.0);
    Editor::game("Platformer", setup).with_camera(camera).show::<Item>().show::<Usable>().show::<Mover>().run()
}

fn setup() -> SetupResult<Platformer> {
    let mut world = World::new();
    level::build(&mut world)?;
    let mut character = Character::new(0.4, 1.6).with_jump_speed(7.5).with_air_jumps(1).with_layers(HERO);
    character.gravity_scale = 2.2;
    let hero = world.spawn((Name::new("hero"), Transform::from_position(level::START), character, SKIN));
    let visor = Visual(Shape::Cuboid { size: Vec3::new(0.5, 0.2, 0.3) });
    world.spawn((
        Name::new("visor"),
        Parent(hero),
        Transform::from_xyz(0.0, 0.4, 0.27),
        visor,
        Color([0.1, 0.12, 0.2]),
    ));
    Ok((world, Platformer { hero, inventory: Vec::new(), checkpoint: level::START, falls: 0 }))
}

impl Game for Platformer {
    fn tick(&mut self, tick: &mut Tick) {
        // An error means that a part has been deleted in the editor.
        if let Err(error) = self.play(tick) {
            tick.banner(error.to_string());
        }
        let coins = self.inventory.iter().filter(|&&item| item == Item::Coin).count();
        tick.text(format!("Coins {coins}    Falls {}", self.falls));
        tick.text("W A S D: walk    Space: jump, and again in the air");
        for hint in self.inventory.iter().filter_map(|item| item.hint()) {
            tick.text(hint);
        }
        if self.inventory.contains(&Item::Star) {
            tick.banner(format!("You have the star, and {coins} coins! Enter plays again."));
            if tick.input.pressed(Key::Enter) {
                tick.restart();
            }
        }
    }
}

impl Platformer {
    fn play(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        things::animate(tick);
        let position = self.steer(tick)?;
        tick.follow(position + Vec3::X * 3.0);
        self.launch(tick)?;
        self.pick_up(tick.world)?;
        self.use_nearest(tick)?;
        self.respawn_if_fallen(tick.world)
    }

    /// Applies the player's input to the hero, and returns the hero's position.
    fn steer(&self, tick: &mut Tick) -> Result<Vec3, Box<dyn Error>> {
        let input = tick.input;
        let (hero, transform, color) =
            tick.world.query_one_mut::<(&mut Character, &mut Transform, &mut Color)>(self.hero)?;
        let direction = Vec3::new(input.axis(Key::A, Key::D), 0.0, input.axis(Key::W, Key::S));
        hero.walk = direction.normalize_or_zero() * SPEED;
        if direction != Vec3::ZERO {
            transform.rotation = transform.rotation.slerp(Quat::from_rotation_y(direction.x.atan2(direction.z)), 0.25);
        }
        if input.pressed(Key::Space) {
            hero.jump();
        }
        // Phasing and walking on water only change which layers the hero collides with.
        let phasing = self.inventory.contains(&Item::Charm) && input.held(Key::Shift);
        let wall = if phasing { Layers::NONE } else { GHOST_WALL };
        let water = if self.inventory.contains(&Item::Boots) { WATER } else { Layers::NONE };
        hero.collides_with = Layers::DEFAULT | wall | water;
        *color = if phasing { GHOSTLY } else { SKIN };
        Ok(transform.position)
    }

    fn launch(&self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        for event in tick.physics.events() {
            if let Event::SensorBegin { sensor, other, .. } = *event
                && other == self.hero
                && let Ok(launcher) = tick.world.get::<&Launcher>(sensor)
            {
                tick.world.get::<&mut Character>(other)?.velocity = launcher.0;
            }
        }
        Ok(())
    }

    /// An item has a mesh and no collider: GJK tests its hull against the hero's capsule.
    fn pick_up(&mut self, world: &mut World) -> Result<(), Box<dyn Error>> {
        let items: Vec<_> =
            world.query_mut::<(Entity, &Item)>().into_iter().map(|(entity, &item)| (entity, item)).collect();
        for (entity, item) in items {
            if overlap::has_intersect(world, self.hero, entity)? {
                self.inventory.push(item);
                despawn_tree(world, entity);
            }
        }
        Ok(())
    }

    fn use_nearest(&self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let is_usable = |entity| tick.world.satisfies::<&Usable>(entity);
        let filter = Filter::default().matching(&is_usable);
        let reach = Reach::new(1.5).with_line_of_sight(Layers::DEFAULT);
        let Some(hit) = tick.physics.nearest_usable(tick.world, self.hero, reach, &filter) else { return Ok(()) };
        let usable = *tick.world.get::<&Usable>(hit.entity)?;
        let missing_item = usable.needs().filter(|item| !self.inventory.contains(item));
        let prompt = missing_item.map_or_else(|| format!("E: {}", usable.verb()), |item| format!("Needs the {item}"));
        tick.label(hit.point + Vec3::Y * 1.4, prompt);
        if missing_item.is_none() && tick.input.pressed(Key::E) {
            usable.operate(tick.world, hit.entity)?;
        }
        Ok(())
    }

    fn respawn_if_fallen(&mut self, world: &mut World) -> Result<(), Box<dyn Error>> {
        let ground = world.get::<&Character>(self.hero)?.ground();
        if let Some(checkpoint) = ground.and_then(|ground| world.get::<&Checkpoint>(ground.entity).ok()) {
            self.checkpoint = checkpoint.0;
        }
        let (hero, transform) = world.query_one_mut::<(&mut Character, &mut Transform)>(self.hero)?;
        if transform.position.y < self.checkpoint.y - 3.6 {
            transform.position = self.checkpoint;
            hero.velocity = Vec3::ZERO;
            self.falls += 1;
        }
        Ok(())
    }
}

//! A figure that walks by an animation, flinches where it is hit, and falls down the stairs.
//!
//! `cargo run --example ragdoll`

mod figure;
#[cfg(test)]
mod tests;

use std::error::Error;

use topple::glam::{Vec3, vec3};
use topple::hecs::{Entity, World};
use topple::physics::ragdoll::{Ragdoll, RagdollDesc, RagdollPose};
use topple::physics::{Collider, Event, Name, RigidBody, Transform};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick};

use figure::{Figure, WALK_SPEED};

/// Where the figure starts. It walks along the landing at y = 0 to the top of the stairs at z = 0.
const START_Z: f32 = -9.0;
const STAIR_COUNT: usize = 14;
const RISE: f32 = 0.2;
const TREAD: f32 = 0.25;
/// The fraction of its strength that a limb keeps when it is hit.
const STRENGTH_AFTER_HIT: f32 = 0.04;
/// The seconds that a limb takes to regain its full strength.
const RECOVERY_TIME: f32 = 1.2;

struct Walk {
    figure: Figure,
    ragdoll: Ragdoll,
    /// The drive strength of each part, from 0 to 1.
    strengths: Vec<f32>,
    hits: usize,
    has_fallen: bool,
}

fn main() -> Result<(), topple::Error> {
    let camera = Camera::looking_at(vec3(4.0, 2.0, START_Z + 2.5), vec3(0.0, 1.0, START_Z));
    Editor::game("Ragdoll", setup).with_camera(camera).run()
}

fn setup() -> SetupResult<Walk> {
    let mut world = World::new();
    let depth = STAIR_COUNT as f32 * RISE;
    let mut block = |name: String, top: f32, [from, to]: [f32; 2], width: f32| {
        let size = vec3(width, top + depth + 0.5, to - from);
        let transform = Transform::from_xyz(0.0, top - 0.5 * size.y, 0.5 * (from + to));
        world.spawn((Name(name), transform, Collider::cuboid(size).with_friction(0.2)));
    };
    block("floor".into(), -depth, [-20.0, 20.0], 30.0);
    block("landing".into(), 0.0, [START_Z - 2.0, 0.0], 4.0);
    for stair in (1..STAIR_COUNT).map(|stair| stair as f32) {
        block(format!("stair {stair}"), -stair * RISE, [(stair - 1.0) * TREAD, stair * TREAD], 4.0);
    }

    let figure = Figure::new();
    let desc = RagdollDesc::fit(&figure.skeleton, 70.0)?;
    let root = world.spawn((Name::new("walker"), Transform::IDENTITY));
    let pose = walk_pose(&figure, &desc, 0.0);
    let ragdoll = Ragdoll::spawn(&mut world, root, desc, &pose)?;
    let strengths = vec![1.0; ragdoll.parts().len()];
    for &part in ragdoll.parts() {
        world.insert_one(part, Color([1.0; 3]))?;
    }
    Ok((world, Walk { figure, ragdoll, strengths, hits: 0, has_fallen: false }))
}

/// The animation's pose in world space, `time` seconds into the walk.
fn walk_pose(figure: &Figure, desc: &RagdollDesc, time: f32) -> RagdollPose {
    desc.pose(&figure.walk(time)).placed(Transform::from_xyz(0.0, 0.03, START_Z + WALK_SPEED * time))
}

impl Game for Walk {
    fn tick(&mut self, tick: &mut Tick) {
        // An error means that a part has been deleted in the editor.
        if let Err(error) = self.play(tick) {
            tick.banner(error.to_string());
        }
        tick.text(format!("Hits {}", self.hits));
        tick.text("Space or a click: throw a ball    K: knock it out    Enter: start again");
        if tick.input.pressed(Key::Enter) {
            tick.restart();
        }
    }
}

impl Walk {
    fn play(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let pelvis = tick.world.get::<&Transform>(self.ragdoll.parts()[0])?.position;
        tick.follow(pelvis);
        self.throw(tick)?;
        self.take_hits(tick);
        if !self.has_fallen && (pelvis.z > -0.2 || tick.input.pressed(Key::K)) {
            self.has_fallen = true;
            self.ragdoll.go_limp(tick.world, tick.physics);
            // A push makes the figure fall forwards instead of collapsing on the spot.
            tick.world.get::<&mut RigidBody>(self.body("chest")?)?.apply_impulse(Vec3::Z * 110.0);
        }
        if !self.has_fallen {
            let now = walk_pose(&self.figure, self.ragdoll.desc(), tick.time());
            let before = walk_pose(&self.figure, self.ragdoll.desc(), tick.time() - tick.dt);
            self.ragdoll.drive(tick.world, tick.physics, &now.after(&before, tick.dt), |part| self.strengths[part])?;
        }
        for (&part, strength) in self.ragdoll.parts().iter().zip(&self.strengths) {
            tick.world.get::<&mut Color>(part)?.0 = vec3(0.9, 0.15, 0.1).lerp(vec3(0.9, 0.75, 0.5), *strength).into();
        }
        Ok(())
    }

    fn body(&self, bone: &str) -> Result<Entity, String> {
        self.ragdoll.body_of(bone).ok_or_else(|| format!("the figure has no {bone}"))
    }

    /// Throws a ball: along the pointer's ray on a click, or at the chest from the side on Space.
    fn throw(&self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let chest = tick.world.get::<&Transform>(self.body("chest")?)?.position;
        let clicked = tick.input.pointer().filter(|_| tick.input.pressed(Key::MouseLeft));
        let from_the_side = (chest + vec3(2.0, 0.25, 0.15), -Vec3::X);
        let ray = clicked.or(tick.input.pressed(Key::Space).then_some(from_the_side));
        if let Some((from, direction)) = ray {
            let body = RigidBody::dynamic().with_mass(4.0).with_velocity(direction * 14.0).with_events(true);
            tick.world.spawn((Name::new("ball"), Transform::from_position(from), body, Collider::sphere(0.11)));
        }
        Ok(())
    }

    /// Lets the parts regain strength, then weakens each part that was hit and all its descendants.
    fn take_hits(&mut self, tick: &Tick) {
        let recovery_factor = STRENGTH_AFTER_HIT.powf(-tick.dt / RECOVERY_TIME);
        for strength in &mut self.strengths {
            *strength = (*strength * recovery_factor).min(1.0);
        }
        for event in tick.physics.events() {
            let Event::ContactBegin(contact) = event else { continue };
            let hit_part = self.ragdoll.parts().iter().position(|&part| contact.other(part).is_some());
            if let Some(hit_part) = hit_part.filter(|_| contact.impulse > 5.0) {
                self.hits += 1;
                for (part, strength) in self.strengths.iter_mut().enumerate() {
                    if self.ragdoll.desc().hangs_from(part, hit_part) {
                        *strength = STRENGTH_AFTER_HIT;
                    }
                }
            }
        }
    }
}

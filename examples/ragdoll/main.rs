//! A figure that walks by an animation, flinches where it is hit, and falls down the stairs.
//!
//! `cargo run --release --example ragdoll`

mod figure;
#[cfg(test)]
mod tests;

use std::error::Error;

use topple::glam::{Vec3, vec3};
use topple::hecs::{Entity, World};
use topple::physics::ragdoll::{Ragdoll, RagdollDesc, RagdollPose};
use topple::physics::{Collider, Event, Name, RigidBody, Transform};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick};

use figure::{Figure, PACE};

/// The landing is at y = 0 and ends at z = 0, where the stairs go down.
const START: f32 = -9.0;
const STAIRS: usize = 14;
const RISE: f32 = 0.2;
const TREAD: f32 = 0.25;
/// The strength that a hit leaves a limb with, and the seconds in which it gets it all back.
const STUNNED: f32 = 0.04;
const RECOVERY: f32 = 1.2;

struct Walk {
    figure: Figure,
    doll: Ragdoll,
    /// Of each part.
    strengths: Vec<f32>,
    hits: usize,
    has_fallen: bool,
}

fn main() -> Result<(), topple::Error> {
    let camera = Camera::looking_at(vec3(4.0, 2.0, START + 2.5), vec3(0.0, 1.0, START));
    Editor::game("Ragdoll", setup).with_camera(camera).run()
}

fn setup() -> SetupResult<Walk> {
    let (mut world, depth) = (World::new(), STAIRS as f32 * RISE);
    let mut block = |name: String, top: f32, [from, to]: [f32; 2], width: f32| {
        let size = vec3(width, top + depth + 0.5, to - from);
        let place = Transform::from_xyz(0.0, top - 0.5 * size.y, 0.5 * (from + to));
        world.spawn((Name(name), place, Collider::cuboid(size).with_friction(0.2)));
    };
    block("floor".into(), -depth, [-20.0, 20.0], 30.0);
    block("landing".into(), 0.0, [START - 2.0, 0.0], 4.0);
    for stair in (1..STAIRS).map(|stair| stair as f32) {
        block(format!("stair {stair}"), -stair * RISE, [(stair - 1.0) * TREAD, stair * TREAD], 4.0);
    }

    let figure = Figure::new();
    let desc = RagdollDesc::fit(&figure.skeleton, 70.0)?;
    let (root, pose) = (world.spawn((Name::new("walker"), Transform::IDENTITY)), stride(&figure, &desc, 0.0));
    let doll = Ragdoll::spawn(&mut world, root, desc, &pose)?;
    let strengths = vec![1.0; doll.parts().len()];
    for &part in doll.parts() {
        world.insert_one(part, Color([1.0; 3]))?;
    }
    Ok((world, Walk { figure, doll, strengths, hits: 0, has_fallen: false }))
}

fn stride(figure: &Figure, desc: &RagdollDesc, time: f32) -> RagdollPose {
    desc.pose(&figure.walk(time)).placed(Transform::from_xyz(0.0, 0.03, START + PACE * time))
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
        let pelvis = tick.world.get::<&Transform>(self.doll.parts()[0])?.position;
        tick.follow(pelvis);
        self.throw(tick)?;
        self.take_hits(tick);
        if !self.has_fallen && (pelvis.z > -0.2 || tick.input.pressed(Key::K)) {
            self.has_fallen = true;
            self.doll.go_limp(tick.world, tick.physics);
            // It trips, and does not just sit down.
            tick.world.get::<&mut RigidBody>(self.body("chest")?)?.apply_impulse(Vec3::Z * 110.0);
        }
        if !self.has_fallen {
            let [now, before] = [0.0, tick.dt].map(|ago| stride(&self.figure, self.doll.desc(), tick.time() - ago));
            self.doll.drive(tick.world, tick.physics, &now.after(&before, tick.dt), |part| self.strengths[part])?;
        }
        for (&part, strength) in self.doll.parts().iter().zip(&self.strengths) {
            tick.world.get::<&mut Color>(part)?.0 = vec3(0.9, 0.15, 0.1).lerp(vec3(0.9, 0.75, 0.5), *strength).into();
        }
        Ok(())
    }

    fn body(&self, bone: &str) -> Result<Entity, String> {
        self.doll.body_of(bone).ok_or_else(|| format!("the figure has no {bone}"))
    }

    /// Along the pointer, or else from the side at the chest.
    fn throw(&self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let chest = tick.world.get::<&Transform>(self.body("chest")?)?.position;
        let clicked = tick.input.pointer().filter(|_| tick.input.pressed(Key::MouseLeft));
        let aimed = tick.input.pressed(Key::Space).then_some((chest + vec3(2.0, 0.25, 0.15), -Vec3::X));
        if let Some((from, way)) = clicked.or(aimed) {
            let body = RigidBody::dynamic().with_mass(4.0).with_velocity(way * 14.0).with_ccd(true).with_events(true);
            tick.world.spawn((Name::new("ball"), Transform::from_position(from), body, Collider::sphere(0.11)));
        }
        Ok(())
    }

    /// A hit weakens a part and all that hangs from it.
    fn take_hits(&mut self, tick: &Tick) {
        self.strengths
            .iter_mut()
            .for_each(|strength| *strength = (*strength * STUNNED.powf(-tick.dt / RECOVERY)).min(1.0));
        for event in tick.physics.events() {
            let Event::ContactBegin(contact) = event else { continue };
            let struck = self.doll.parts().iter().position(|&part| contact.other(part).is_some());
            if let Some(struck) = struck.filter(|_| contact.impulse > 5.0) {
                self.hits += 1;
                let limb = (0..self.strengths.len()).filter(|&part| self.doll.desc().hangs_from(part, struck));
                limb.for_each(|part| self.strengths[part] = STUNNED);
            }
        }
    }
}

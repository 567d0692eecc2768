//! Keeps what the game writes into the world while a step runs beside it, where the step's results would go.

use glam::Vec3;
use hecs::{Entity, World};

use super::Syncer;
use super::extras::{self, EachExtra};
use super::handle::{Bits, Handle, Seen};
use crate::bodies::{Id, Nodes, Output, Parts};
use crate::components::extra::Extra;
use crate::{RigidBody, Transform, TransformComponent};

/// A body's velocity, and then its angular velocity.
type Rates = [f32; 6];

/// Writes again what the game wrote into one component.
type Rewrite = Box<dyn FnOnce(&mut World) + Send + Sync>;

/// Says what the game has written into one component, if anything.
type Watch = Box<dyn FnOnce(&World) -> Option<Rewrite> + Send + Sync>;

#[derive(Default)]
pub(super) struct Writes {
    /// By id, as the step began.
    rates: Vec<Option<Rates>>,
    /// The components of those that the game wrote during the last such step.
    written: Vec<(Entity, [Option<f32>; 6])>,
    extras: Vec<Watch>,
}

fn rates(body: &RigidBody) -> Rates {
    let (linear, angular) = (body.velocity, body.angular_velocity);
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
}

fn set_rates(body: &mut RigidBody, new: impl Fn(usize, f32) -> f32) {
    let old = rates(body);
    let new: Rates = std::array::from_fn(|axis| new(axis, old[axis]));
    let own = &mut body.inner.properties;
    (own.velocity, own.angular_velocity) = (Vec3::from_slice(&new), Vec3::from_slice(&new[3..]));
}

/// The same number but for its last bit, or the other zero.
fn nudged(value: f32) -> f32 {
    if value == 0.0 { -value } else { f32::from_bits(value.to_bits() ^ 1) }
}

impl Syncer {
    /// Notes the world as a step begins.
    pub fn watch_writes(&mut self, world: &mut World, (nodes, output): (&Nodes, &mut Output)) {
        // A game that steers a body writes the same velocity again and again, which must show each time.
        for (entity, written) in self.writes.written.drain(..) {
            if let Ok((handle, body)) = world.query_one_mut::<(&Handle, &mut RigidBody)>(entity) {
                set_rates(body, |axis, value| if written[axis].is_some() { nudged(value) } else { value });
                output.changed.push(handle.id);
            }
        }
        self.writes.rates.clear();
        self.writes.rates.resize(nodes.end() as usize, None);
        for (handle, body) in world.query_mut::<(&Handle, &RigidBody)>() {
            self.writes.rates.get_mut(handle.id as usize).into_iter().for_each(|held| *held = Some(rates(body)));
        }
        self.writes.extras.clear();
        extras::each(&mut Watcher { world, watches: &mut self.writes.extras, changed: &mut output.changed });
    }

    /// As [`Self::publish`], but what the game has written since [`Self::watch_writes`] stays, and shows as an edit.
    pub fn publish_around_writes<T: TransformComponent>(&mut self, world: &mut World, output: (&Nodes, &mut Output)) {
        let mut moved: Vec<(Entity, Bits, Transform)> = Vec::new();
        for (entity, seen, component) in world.query_mut::<(Entity, &Seen, &T)>() {
            moved.extend(seen.has_moved(component).then(|| (entity, seen.transform, component.to_transform())));
        }
        for (entity, handle, body) in world.query_mut::<(Entity, &Handle, &RigidBody)>() {
            let Some(&Some(before)) = self.writes.rates.get(handle.id as usize) else { continue };
            let now = rates(body);
            if now.map(f32::to_bits) != before.map(f32::to_bits) {
                let written = |axis: usize| (now[axis].to_bits() != before[axis].to_bits()).then_some(now[axis]);
                self.writes.written.push((entity, std::array::from_fn(written)));
            }
        }
        let rewrites: Vec<Rewrite> = self.writes.extras.drain(..).filter_map(|watch| watch(world)).collect();

        self.publish::<T>(world, output);

        for (entity, seen, given) in moved {
            let Ok(component) = world.query_one_mut::<&mut T>(entity) else { continue };
            let (mut new, bits) = (component.to_transform(), Bits::of(&given));
            if bits.position != seen.position {
                new.position = given.position;
            }
            if bits.rotation != seen.rotation {
                new.rotation = given.rotation;
            }
            component.set_transform(new);
        }
        for &(entity, written) in &self.writes.written {
            if let Ok(body) = world.query_one_mut::<&mut RigidBody>(entity) {
                set_rates(body, |axis, value| written[axis].unwrap_or(value));
            }
        }
        rewrites.into_iter().for_each(|rewrite| rewrite(world));
    }
}

struct Watcher<'a> {
    world: &'a mut World,
    watches: &'a mut Vec<Watch>,
    changed: &'a mut Vec<Id>,
}

impl EachExtra for Watcher<'_> {
    fn visit<C: Extra>(&mut self, _: fn(&Parts) -> Option<&C>) {
        for (entity, handle, extra) in self.world.query_mut::<(Entity, &Handle, &mut C)>() {
            extra.hand_over();
            self.changed.push(handle.id);
            let before = extra.clone();
            self.watches.push(Box::new(move |world| {
                let written = world.get::<&C>(entity).ok().filter(|now| **now != before).map(|now| C::clone(&now))?;
                Some(Box::new(move |world: &mut World| {
                    world
                        .query_one_mut::<&mut C>(entity)
                        .into_iter()
                        .for_each(|own| own.keep_writes(&before, &written));
                }))
            }));
        }
    }
}

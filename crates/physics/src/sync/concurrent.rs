//! Keeps what the game writes between `begin_update` and `end_update`, which the step's results would overwrite.

use glam::Vec3;
use hecs::{Entity, World};

use super::Syncer;
use super::extras::{self, ExtraVisitor};
use super::handle::{Handle, LastSeen, TransformBits};
use crate::bodies::{Id, Nodes, Output, Parts};
use crate::components::extra::Extra;
use crate::{RigidBody, Transform, TransformComponent};

/// A body's linear velocity, and then its angular velocity.
type Velocities = [f32; 6];

/// Applies again what the game wrote into one extra.
type Reapply = Box<dyn FnOnce(&mut World) + Send + Sync>;

/// Compares one extra with its value at the start of the step. Returns `None` if the game has not written to it.
type DetectWrite = Box<dyn FnOnce(&World) -> Option<Reapply> + Send + Sync>;

/// What is needed to tell which values the game wrote during a step.
#[derive(Default)]
pub(super) struct ConcurrentWrites {
    /// By node id: the velocities at the start of the step.
    initial_velocities: Vec<Option<Velocities>>,
    /// The elements of the velocities that the game wrote during the last step.
    written_velocities: Vec<(Entity, [Option<f32>; 6])>,
    extras: Vec<DetectWrite>,
}

/// A transform that the game changed during a step.
struct WrittenTransform {
    entity: Entity,
    before: TransformBits,
    written: Transform,
}

fn velocities(body: &RigidBody) -> Velocities {
    let linear = body.velocity;
    let angular = body.angular_velocity;
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
}

/// Replaces each element of the velocities with `map(index, element)`, and does not mark the body as edited.
fn map_velocities(body: &mut RigidBody, map: impl Fn(usize, f32) -> f32) {
    let old = velocities(body);
    let new: Velocities = std::array::from_fn(|index| map(index, old[index]));
    body.inner.properties.velocity = Vec3::from_slice(&new[..3]);
    body.inner.properties.angular_velocity = Vec3::from_slice(&new[3..]);
}

/// The nearest number with other bits: `value` with its last bit flipped, or the zero of the other sign.
fn with_other_bits(value: f32) -> f32 {
    if value == 0.0 { -value } else { f32::from_bits(value.to_bits() ^ 1) }
}

impl Syncer {
    /// Records the values that the step will overwrite. Call it as the step begins.
    pub fn watch_writes(&mut self, world: &mut World, (nodes, output): (&Nodes, &mut Output)) {
        let writes = &mut self.concurrent;
        // A game that steers a body writes the same velocity in every step. Changing a bit makes the next write show.
        for (entity, written) in writes.written_velocities.drain(..) {
            if let Ok((handle, body)) = world.query_one_mut::<(&Handle, &mut RigidBody)>(entity) {
                let mark = |index: usize, value| if written[index].is_some() { with_other_bits(value) } else { value };
                map_velocities(body, mark);
                output.changed.push(handle.id);
            }
        }
        writes.initial_velocities.clear();
        writes.initial_velocities.resize(nodes.end() as usize, None);
        for (handle, body) in world.query_mut::<(&Handle, &RigidBody)>() {
            if let Some(initial) = writes.initial_velocities.get_mut(handle.id as usize) {
                *initial = Some(velocities(body));
            }
        }
        writes.extras.clear();
        extras::visit_each(&mut ExtraWatcher { world, detectors: &mut writes.extras, changed: &mut output.changed });
    }

    /// Publishes the step, but keeps what the game has written since [`Self::watch_writes`].
    ///
    /// The next collect finds those writes as edits.
    pub fn publish_keeping_writes<T: TransformComponent>(&mut self, world: &mut World, output: (&Nodes, &mut Output)) {
        let transforms = find_written_transforms::<T>(world);
        self.concurrent.find_written_velocities(world);
        let extras: Vec<Reapply> = self.concurrent.extras.drain(..).filter_map(|detect| detect(world)).collect();

        self.publish::<T>(world, output);

        for transform in transforms {
            transform.reapply::<T>(world);
        }
        for &(entity, written) in &self.concurrent.written_velocities {
            if let Ok(body) = world.query_one_mut::<&mut RigidBody>(entity) {
                map_velocities(body, |index, value| written[index].unwrap_or(value));
            }
        }
        for reapply in extras {
            reapply(world);
        }
    }
}

impl ConcurrentWrites {
    fn find_written_velocities(&mut self, world: &mut World) {
        for (entity, handle, body) in world.query_mut::<(Entity, &Handle, &RigidBody)>() {
            let Some(&Some(before)) = self.initial_velocities.get(handle.id as usize) else { continue };
            let now = velocities(body);
            if now.map(f32::to_bits) != before.map(f32::to_bits) {
                let written = |index: usize| (now[index].to_bits() != before[index].to_bits()).then_some(now[index]);
                self.written_velocities.push((entity, std::array::from_fn(written)));
            }
        }
    }
}

fn find_written_transforms<T: TransformComponent>(world: &mut World) -> Vec<WrittenTransform> {
    let mut found = Vec::new();
    for (entity, seen, component) in world.query_mut::<(Entity, &LastSeen, &T)>() {
        if seen.has_moved(component) {
            found.push(WrittenTransform { entity, before: seen.transform, written: component.to_transform() });
        }
    }
    found
}

impl WrittenTransform {
    /// Puts the position, the rotation or both back as the game wrote them. A publish never changes the scale.
    fn reapply<T: TransformComponent>(&self, world: &mut World) {
        let Ok(component) = world.query_one_mut::<&mut T>(self.entity) else { return };
        let mut transform = component.to_transform();
        let written_bits = TransformBits::of(&self.written);
        if written_bits.position != self.before.position {
            transform.position = self.written.position;
        }
        if written_bits.rotation != self.before.rotation {
            transform.rotation = self.written.rotation;
        }
        component.set_transform(transform);
    }
}

/// Makes a [`DetectWrite`] for each extra in the world.
struct ExtraWatcher<'a> {
    world: &'a mut World,
    detectors: &'a mut Vec<DetectWrite>,
    /// The nodes that the step's publish will write.
    changed: &'a mut Vec<Id>,
}

impl ExtraVisitor for ExtraWatcher<'_> {
    fn visit<C: Extra>(&mut self, _: fn(&Parts) -> Option<&C>) {
        for (entity, handle, extra) in self.world.query_mut::<(Entity, &Handle, &mut C)>() {
            extra.clear_consumed_inputs();
            self.changed.push(handle.id);
            let before = extra.clone();
            self.detectors.push(Box::new(move |world| detect_write(world, entity, before)));
        }
    }
}

fn detect_write<C: Extra>(world: &World, entity: Entity, before: C) -> Option<Reapply> {
    let now = world.get::<&C>(entity).ok()?;
    if *now == before {
        return None;
    }
    let written = C::clone(&now);
    Some(Box::new(move |world: &mut World| {
        if let Ok(extra) = world.query_one_mut::<&mut C>(entity) {
            extra.keep_writes(&before, &written);
        }
    }))
}

//! What is in a sensor.

use egui::Ui;
use glam::Vec3;
use hecs::Entity;
use topple_physics::{BodyKind, Character, Collider, Field, Filter, Reason, RigidBody, Shape, Transform};

use crate::edit::{Session, label};
use crate::panels::form;

const MOST_LISTED: usize = 12;

/// The colliders that it senses, oldest first.
fn contents(Session { world, physics, .. }: &Session, sensor: Entity) -> Vec<Entity> {
    let Some(bounds) = physics.bounds(sensor) else { return Vec::new() };
    let moves = |entity| {
        physics.body_of(entity).is_some_and(|body| {
            world.satisfies::<&Character>(body)
                || world.get::<&RigidBody>(body).is_ok_and(|body| body.kind != BodyKind::Static)
        })
    };
    let around = Shape::Cuboid { size: bounds.size().max(Vec3::splat(1e-3)) };
    let mut found = physics.overlap_shape(&around, &Transform::from_position(bounds.center()), &Filter::default());
    found.retain(|&other| {
        let verdict = (moves(sensor) || moves(other)).then(|| physics.explain(sensor, other));
        verdict.is_some_and(|verdict| verdict.reason == Reason::Sensor && verdict.gap <= Some(0.0))
    });
    found.sort_unstable_by_key(|entity| entity.id());
    found
}

/// Returns the entity that was clicked.
pub(super) fn show(ui: &mut Ui, session: &Session, entity: Entity) -> Option<Entity> {
    let is_sensor = |collider: hecs::Ref<Collider>| collider.sensor || session.world.satisfies::<&Field>(entity);
    let inside = session.world.get::<&Collider>(entity).is_ok_and(is_sensor).then(|| contents(session, entity))?;
    form::fact(ui, "In this sensor", if inside.is_empty() { "nothing".to_owned() } else { inside.len().to_string() });
    let mut clicked = None;
    if !inside.is_empty() {
        ui.horizontal_wrapped(|ui| {
            for &other in inside.iter().take(MOST_LISTED) {
                clicked = clicked.or(ui.small_button(label(&session.world, other)).clicked().then_some(other));
            }
            if inside.len() > MOST_LISTED {
                ui.weak(format!("and {} more", inside.len() - MOST_LISTED));
            }
        });
    }
    clicked
}

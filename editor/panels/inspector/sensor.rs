//! The list of colliders inside a selected sensor.

use egui::Ui;
use glam::Vec3;
use hecs::Entity;
use topple_physics::{BodyKind, Character, Collider, Field, Filter, Reason, RigidBody, Shape, Transform};

use crate::edit::{Session, label};
use crate::panels::form;

const MAX_LISTED: usize = 12;

/// The colliders that `sensor` detects, oldest first.
fn contents(Session { world, physics, .. }: &Session, sensor: Entity) -> Vec<Entity> {
    let Some(bounds) = physics.bounds(sensor) else { return Vec::new() };
    let can_move = |entity| {
        physics.body_of(entity).is_some_and(|body| {
            world.satisfies::<&Character>(body)
                || world.get::<&RigidBody>(body).is_ok_and(|body| body.kind != BodyKind::Static)
        })
    };
    let bounding_box = Shape::Cuboid { size: bounds.size().max(Vec3::splat(1e-3)) };
    let mut found =
        physics.overlap_shape(&bounding_box, &Transform::from_position(bounds.center()), &Filter::default());
    found.retain(|&other| {
        let explanation = (can_move(sensor) || can_move(other)).then(|| physics.explain(sensor, other));
        explanation.is_some_and(|explanation| explanation.reason == Reason::Sensor && explanation.gap <= Some(0.0))
    });
    found.sort_unstable_by_key(|entity| entity.id());
    found
}

/// Lists the contents of `entity` if it is a sensor. Returns the listed entity that was clicked.
pub(super) fn show(ui: &mut Ui, session: &Session, entity: Entity) -> Option<Entity> {
    let is_sensor = |collider: hecs::Ref<Collider>| collider.sensor || session.world.satisfies::<&Field>(entity);
    let inside = session.world.get::<&Collider>(entity).is_ok_and(is_sensor).then(|| contents(session, entity))?;
    form::read_only(
        ui,
        "In this sensor",
        if inside.is_empty() { "nothing".to_owned() } else { inside.len().to_string() },
    );
    let mut clicked = None;
    if !inside.is_empty() {
        ui.horizontal_wrapped(|ui| {
            for &other in inside.iter().take(MAX_LISTED) {
                if ui.small_button(label(&session.world, other)).clicked() && clicked.is_none() {
                    clicked = Some(other);
                }
            }
            if inside.len() > MAX_LISTED {
                ui.weak(format!("and {} more", inside.len() - MAX_LISTED));
            }
        });
    }
    clicked
}

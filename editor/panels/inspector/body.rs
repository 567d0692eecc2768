//! The fields of a rigid body.

use egui::Ui;
use topple_physics::{BodyKind, LockedAxes, Mass, RigidBody};

use crate::panels::form::{self, Unit};

pub(in crate::panels) fn kind(ui: &mut Ui, body: &mut RigidBody) {
    let kinds = [("dynamic", BodyKind::Dynamic), ("kinematic", BodyKind::Kinematic), ("static", BodyKind::Static)];
    form::variant(ui, "Type", &mut body.kind, &kinds);
}

fn locks(ui: &mut Ui, label: &str, lock: &mut LockedAxes, axes: [LockedAxes; 3]) {
    form::row(ui, label, |ui| {
        for (axis, name) in axes.into_iter().zip(["X", "Y", "Z"]) {
            let mut locked = lock.contains(axis);
            ui.checkbox(&mut locked, name);
            lock.set(axis, locked);
        }
    });
}

pub(super) fn fields(ui: &mut Ui, body: &mut RigidBody, in_run: bool) {
    kind(ui, body);
    let dynamic = body.kind == BodyKind::Dynamic;
    if dynamic {
        let (mut kilograms, mut density) = (body.total_mass(), None);
        match body.mass {
            Mass::Density(given) => {
                density = Some(given);
                form::fact(ui, "Mass", format!("{} kg", form::short(kilograms.into())));
            }
            mass => {
                if let Mass::Total(given) = mass {
                    kilograms = given;
                }
                form::number(ui, "Mass", &mut kilograms, Unit::new(0.05, " kg").at_least(0.001));
            }
        }
        form::optional(ui, "Density", &mut density, "from the mass", 500.0, Unit::DENSITY);
        body.mass = density.map_or(Mass::Total(kilograms), Mass::Density);
    }
    if body.kind != BodyKind::Static {
        form::vector(ui, "Velocity", &mut body.velocity, Unit::SPEED);
        form::vector(ui, "Spin (°/s)", &mut body.angular_velocity, Unit::SPIN);
    }
    if dynamic && in_run {
        form::fact(ui, "State", if body.is_sleeping() { "asleep" } else { "awake" });
    }
    form::more(ui, "Drag, locks and more", |ui| {
        form::vector(ui, "Acceleration", &mut body.acceleration, Unit::ACCELERATION);
        form::number(ui, "Gravity scale", &mut body.gravity_scale, Unit::PLAIN);
        form::number(ui, "Drag", &mut body.drag, Unit::AMOUNT);
        form::number(ui, "Angular drag", &mut body.angular_drag, Unit::AMOUNT);
        form::optional(ui, "Top speed", &mut body.max_speed, "none", 20.0, Unit::SPEED.at_least(0.0));
        locks(ui, "Lock moving", &mut body.lock, [LockedAxes::X, LockedAxes::Y, LockedAxes::Z]);
        locks(ui, "Lock turning", &mut body.lock, [LockedAxes::ROT_X, LockedAxes::ROT_Y, LockedAxes::ROT_Z]);
        form::switch(ui, "Can sleep", &mut body.can_sleep);
        form::switch(ui, "Fast (CCD)", &mut body.ccd);
        form::switch(ui, "Events", &mut body.events);
    });
}

//! The findings collected so far.

use std::collections::BTreeMap;

use hecs::Entity;
use topple_physics::PhysicsSystem;

use super::formatting::name_of;

/// The first message for each entity name and kind of finding.
#[derive(Default)]
pub struct Findings(pub BTreeMap<(Option<String>, &'static str), String>);

impl Findings {
    pub fn add(&mut self, physics: &PhysicsSystem, entity: Entity, kind: &'static str, message: String) {
        self.0.entry((Some(name_of(physics, entity)), kind)).or_insert(message);
    }

    pub fn add_problems(&mut self, physics: &PhysicsSystem) {
        for problem in physics.problems() {
            let message = format!("`{}` {}.", problem.field, problem.reason);
            self.add(physics, problem.entity, "rejected_value", message);
        }
    }
}

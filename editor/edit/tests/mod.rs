//! Tests that call the session as the panels do.

mod building;
mod editing;
mod files;
mod games;
mod indoors;
mod levels;
mod ragdolls;
mod rescue;
mod runs;
mod steering;
mod tools;
mod tuning;

use std::path::Path;

use glam::Vec3;
use hecs::Entity;
use topple_physics::{Name, world_transform};
use topple_scene::Scene;

use super::{
    Delta, SelectionDrag, Session, Settings, Source, add_preset, copy, delete_selection, drop_selection,
    duplicate_selection, group_selection, import_file, paste, pivot, rename, reparent, unpack_selection,
    with_descendants,
};

const LEVEL: &str = r#"# A floor and a box.
[[entity]]
name = "floor"
position = [0, -0.5, 0]
collider = { shape = "box", size = [20, 1, 20] }

[[entity]]
name = "box"   # the one that falls
position = [0, 5, 0]
body = { mass = 2 }
collider = { shape = "box", size = [1, 1, 1] }
"#;

const DOOR: &str = r#"
[[entity]]
name = "door"
position = [4, 2, 0]
body = { gravity_scale = 0, angular_drag = 0 }
collider = { shape = "box", size = [2, 2, 0.1] }

[[entity]]
name = "knob"
parent = "door"
position = [0.8, 0, 0]

[[joint]]
name = "hinge"
type = "hinge"
a = "door"
anchor = [3, 2, 0]
axis = [0, 1, 0]
limits = [0, 90]
motor_speed = 60
"#;

fn session(text: &str) -> Session {
    Session::new(Source::Scene, Scene::from_toml(text, "").unwrap(), Settings::default()).unwrap()
}

fn opened(path: &Path) -> Session {
    Session::new(Source::Scene, Scene::load(path).unwrap(), Settings::default()).unwrap()
}

impl Session {
    pub(crate) fn find(&self, name: &str) -> Option<Entity> {
        self.world.query::<(Entity, &Name)>().iter().find(|(_, known)| known.0 == name).map(|(entity, _)| entity)
    }

    pub(crate) fn position(&self, name: &str) -> Vec3 {
        world_transform(&self.world, self.find(name).expect("it exists")).unwrap().position
    }

    fn select_named(&mut self, name: &str) {
        self.selection = vec![self.find(name).expect("it exists")];
    }

    fn drag(&mut self, name: &str, delta: Delta) {
        self.select_named(name);
        SelectionDrag::begin(self).apply(self, delta);
        self.end_gesture();
    }

    fn steps(&mut self, count: u32) {
        for _ in 0..count {
            self.step_once();
        }
        assert!(self.status.notice().is_none_or(|notice| !notice.is_error), "{}", self.status.notice().unwrap().text);
    }

    fn play_to(&mut self, step: u64) {
        self.set_running(true);
        while self.step() < step {
            self.advance(self.step_duration());
        }
    }
}

#[track_caller]
fn assert_near(found: Vec3, expected: [f32; 3], tolerance: f32) {
    assert!(found.abs_diff_eq(expected.into(), tolerance), "{found} is not {expected:?}");
}

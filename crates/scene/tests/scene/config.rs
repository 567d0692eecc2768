//! Gravity, written into a config file.

use glam::Vec3;
use topple_physics::PhysicsSystemConfig;
use topple_scene::write_gravity;

use crate::support::*;

const MOON: Vec3 = Vec3::new(-0.0, -1.62, 0.0);

#[test]
fn comments_and_layout_survive() {
    let solver = "[solver]\r\nstabilization = false\r\n";
    let cases = [
        (
            "# Mars\ngravity = [\n  0.0,\n  -3.7,  # m/s²\n  0,\n]\n".into(),
            "# Mars\ngravity = [\n  0.0,\n  -1.62,  # m/s²\n  0,\n]\n".into(),
        ),
        (
            format!("threads  = 2 # few\r\n\r\n{solver}"),
            format!("threads  = 2 # few\r\ngravity = [0, -1.62, 0]\r\n\r\n{solver}"),
        ),
        (solver.into(), format!("gravity = [0, -1.62, 0]\r\n{solver}")),
    ];
    for (before, after) in cases {
        for bytes in [utf16(&before), before.into()] {
            let folder = Folder::new();
            let path = folder.write("physics.toml", bytes);
            write_gravity(&path, MOON).unwrap();
            assert_eq!(std::fs::read_to_string(&path).unwrap(), after);
            assert_eq!(PhysicsSystemConfig::load(&path).unwrap().gravity, MOON);
        }
    }
}

#[test]
fn a_missing_file_is_made_and_a_broken_one_is_left() {
    let folder = Folder::new();
    let path = folder.path().join("physics.toml");
    write_gravity(&path, MOON).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "gravity = [0, -1.62, 0]\n");
    for broken in ["\nthreads = = 2", "\n[gravity]\ny = -3"] {
        folder.write("physics.toml", broken);
        assert_says(write_gravity(&path, MOON), &["physics.toml:2:"]);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), broken);
    }
}

#[test]
fn gravity_goes_only_into_a_config() {
    let folder = Folder::new();
    let path = folder.write("physics.toml", "[[entity]]\n");
    assert_says(write_gravity(&path, MOON), &["physics.toml", "not a config"]);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "[[entity]]\n");
}

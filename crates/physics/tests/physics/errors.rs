//! What an error tells its reader.

use std::error::Error as _;
use std::io::ErrorKind;

use crate::files::resealed;
use crate::fixture::*;

#[test]
fn the_source_of_an_io_error_is_what_the_system_said() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut rig) = (folder.path().join("no such folder/file"), Rig::new());
    let errors = [
        Save::read(&path).unwrap_err(),
        Recording::read(&path).unwrap_err(),
        PhysicsSystemConfig::load(&path).unwrap_err(),
        rig.physics.save(&rig.world).write(&path).unwrap_err(),
        rig.physics.record(&path).unwrap_err(),
    ];
    for error in errors {
        let source = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
        assert_eq!(source.map(std::io::Error::kind), Some(ErrorKind::NotFound), "{error}");
        assert!(matches!(error, Error::Io { .. }) && error.to_string().contains("no such folder"));
    }
}

#[test]
fn a_file_with_an_unknown_field_shape_or_component_is_said_to_be_from_a_newer_release() {
    let (folder, mut rig) = (tempfile::tempdir().unwrap(), Rig::new());
    let path = folder.path().join("run.rec");
    rig.physics.record(&path).unwrap();
    rig.dynamic(Transform::IDENTITY, Collider::capsule(0.5, 2.0).with_kick(1.0));
    rig.spawn((at(9.0, 0.0, 0.0), Character::default()));
    rig.run(2);
    let (save, recording) = (rig.physics.save(&rig.world).to_bytes(), std::fs::read(&path).unwrap());

    for (known, unknown) in [("kick", "glue"), ("capsule", "toroids"), ("character", "parachute")] {
        let renamed = |file: &[u8]| {
            resealed(file, |_, payload| {
                if let Some(at) = payload.windows(known.len()).position(|word| word == known.as_bytes()) {
                    payload[at..at + known.len()].copy_from_slice(unknown.as_bytes());
                }
            })
        };
        for error in [Save::from_bytes(&renamed(&save)).err(), Recording::from_bytes(&renamed(&recording)).err()] {
            let message = error.expect(unknown).to_string();
            assert!(message.contains("from a newer release") && message.contains(unknown), "{message}");
            assert!(!message.contains("damaged"), "{message}");
        }
    }
}

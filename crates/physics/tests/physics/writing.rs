//! What writing a save or a recording does to the file that was there.

use std::fs;
use std::path::Path;

use crate::fixture::*;

type Writer = fn(&Path) -> Result<(), Error>;

const WRITERS: [Writer; 2] = [
    |path| {
        let rig = Rig::floor();
        rig.physics.save(&rig.world).write(path)
    },
    |path| Rig::floor().physics.record(path),
];

fn with_old_file(check: impl Fn(&Path, Writer)) {
    for write in WRITERS {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("old"), "old").unwrap();
        check(&folder.path().join("old"), write);
    }
}

#[test]
fn a_read_only_file_is_refused_and_nothing_is_left_behind() {
    with_old_file(|old, write| {
        let mut rights = fs::metadata(old).unwrap().permissions();
        rights.set_readonly(true);
        fs::set_permissions(old, rights).unwrap();
        let error = write(old).unwrap_err().to_string();
        assert!(error.contains("old") && error.contains("read-only"), "{error}");
        assert_eq!(fs::read(old).unwrap(), b"old");
        assert_eq!(fs::read_dir(old.parent().unwrap()).unwrap().count(), 1);
    });
}

#[test]
fn another_name_of_the_old_file_keeps_its_bytes() {
    with_old_file(|old, write| {
        let twin = old.with_file_name("twin");
        fs::hard_link(old, &twin).unwrap();
        write(&twin).unwrap();
        assert_eq!(fs::read(old).unwrap(), b"old");
        assert!(fs::read(twin).unwrap().starts_with(b"\x89TOPL"));
    });
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_is_followed_and_the_file_keeps_its_rights() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    with_old_file(|old, write| {
        let link = old.with_file_name("link");
        symlink(old, &link).unwrap();
        fs::set_permissions(old, fs::Permissions::from_mode(0o600)).unwrap();
        write(&link).unwrap();
        assert!(link.is_symlink() && fs::read(old).unwrap().starts_with(b"\x89TOPL"));
        assert_eq!(fs::metadata(old).unwrap().permissions().mode() & 0o777, 0o600);
    });
}

#[cfg(unix)]
#[test]
fn a_pipe_is_refused_and_not_waited_for() {
    with_old_file(|old, write| {
        let pipe = old.with_file_name("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        assert!(write(&pipe).unwrap_err().to_string().contains("not a regular file"));
        assert!(pipe.exists() && !pipe.is_file());
    });
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_yet_to_be_made_is_followed_and_a_circle_is_refused() {
    use std::os::unix::fs::symlink;
    with_old_file(|old, write| {
        let [link, circle] = ["link", "circle"].map(|name| old.with_file_name(name));
        symlink("new", &link).unwrap();
        write(&link).unwrap();
        assert!(link.is_symlink() && old.with_file_name("new").is_file());
        symlink("circle", &circle).unwrap();
        assert!(write(&circle).is_err() && circle.is_symlink());
    });
}

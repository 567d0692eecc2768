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
        let old = folder.path().join("old");
        write(&old).unwrap();
        // Only the first bytes tell a file's kind. The mark tells this file from its replacement.
        fs::write(&old, [&fs::read(&old).unwrap()[..8], OLD_MARK].concat()).unwrap();
        check(&old, write);
    }
}

const OLD_MARK: &[u8] = b"the old file";

fn is_old(path: &Path) -> bool {
    fs::read(path).unwrap().ends_with(OLD_MARK)
}

#[test]
fn only_an_empty_file_or_one_of_the_same_kind_is_replaced() {
    for (write, write_other_kind) in WRITERS.into_iter().zip(WRITERS.into_iter().rev()) {
        let folder = tempfile::tempdir().unwrap();
        let [level, other_kind, empty] = ["level.toml", "other", "empty"].map(|name| folder.path().join(name));
        fs::write(&level, "[[entity]]\n").unwrap();
        write_other_kind(&other_kind).unwrap();
        for path in [level, other_kind] {
            let before = fs::read(&path).unwrap();
            let error = write(&path).unwrap_err().to_string();
            assert!(error.contains(path.to_str().unwrap()) && error.contains("Choose another name"), "{error}");
            assert_eq!(fs::read(&path).unwrap(), before);
        }
        fs::write(&empty, "").unwrap();
        write(&empty).unwrap();
        assert!(fs::read(&empty).unwrap().starts_with(b"\x89TOPL"));
    }
}

#[test]
fn a_file_that_a_reader_has_open_is_replaced() {
    with_old_file(|old, write| {
        let _reader = fs::File::open(old).unwrap();
        write(old).unwrap();
        assert!(!is_old(old));
    });
}

#[test]
fn a_read_only_file_is_refused_and_nothing_is_left_behind() {
    with_old_file(|old, write| {
        let mut rights = fs::metadata(old).unwrap().permissions();
        rights.set_readonly(true);
        fs::set_permissions(old, rights).unwrap();
        let error = write(old).unwrap_err().to_string();
        assert!(error.contains("old") && error.contains("read-only"), "{error}");
        assert!(is_old(old));
        assert_eq!(fs::read_dir(old.parent().unwrap()).unwrap().count(), 1);
    });
}

#[test]
fn another_name_of_the_old_file_keeps_its_bytes() {
    with_old_file(|old, write| {
        let twin = old.with_file_name("twin");
        fs::hard_link(old, &twin).unwrap();
        write(&twin).unwrap();
        assert!(is_old(old));
        assert!(!is_old(&twin));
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
        assert!(link.is_symlink() && !is_old(old));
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

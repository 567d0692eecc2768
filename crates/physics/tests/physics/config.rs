//! Config files.

use crate::fixture::*;

#[test]
fn keys_are_optional_and_loosely_spelt_values_read() {
    assert_eq!(PhysicsSystemConfig::from_toml("").unwrap(), PhysicsSystemConfig::default());
    let config =
        PhysicsSystemConfig::from_toml("backend = 'PhysX'\r\ngravity = [1, -2.5, 3]\r\n[solver]\r\nkind = 'PGS'")
            .unwrap();
    assert_eq!((config.gravity, config.solver.kind), (vec3(1.0, -2.5, 3.0), SolverKind::Pgs));
}

#[test]
fn a_config_of_release_0_1_may_name_stabilization() {
    for flag in [true, false] {
        let config = PhysicsSystemConfig::from_toml(&format!("[solver]\nstabilization = {flag}")).unwrap();
        assert_eq!(config, PhysicsSystemConfig::default());
    }
}

#[test]
fn an_error_names_the_line_and_the_key() {
    let cases = [
        ("\ngravty = [0, 0, 0]", "line 2: unknown key `gravty`; did you mean `gravity`?"),
        ("[solver]\n\nsleep_sped = 1", "line 3: unknown key `solver.sleep_sped`; did you mean `sleep_speed`?"),
        ("gravity = [0, 1]", "line 1: `gravity`: invalid length 2, expected three numbers"),
        ("gravity = [\n0,\n'x', 1]", "line 3: `gravity`: invalid type: string \"x\", expected a number"),
        ("backend = 'havok'", "line 1: `backend`: \"havok\" is not one of: physx"),
        ("\n\nthreads = 0", "line 3: `threads` must be from 1 to 255, not 0"),
        ("solver = { contact_offset = nan }", "line 1: `solver.contact_offset` must be from 1e-6 to 1, not NaN"),
    ];
    for (text, message) in cases {
        assert_eq!(PhysicsSystemConfig::from_toml(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_file_may_be_utf16_and_its_errors_name_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("réglages physiques.toml");
    assert!(PhysicsSystemConfig::load(&path).unwrap_err().to_string().contains("réglages physiques.toml"));
    let text = "\u{feff}threads = 3\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    std::fs::write(&path, text.collect::<Vec<u8>>()).unwrap();
    assert_eq!(PhysicsSystemConfig::load(&path).unwrap().threads, 3);
    std::fs::write(&path, "\nthreads = ").unwrap();
    assert!(PhysicsSystemConfig::load(&path).unwrap_err().to_string().contains("physiques.toml:2: "));
}

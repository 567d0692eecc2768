//! Damaged files of every kind: each must load or give an error, and what loads must be usable.
//!
//! A run is short and always the same. `TOPPLE_FUZZ_SECONDS=300` fuzzes each reader that long, from seed
//! `TOPPLE_FUZZ_SEED`. A file that causes a panic is kept, and the failure says where.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use fastrand::Rng;
use hecs::World;
use topple_physics::{Collider, Decomposition, PhysicsSystem, PhysicsSystemConfig, Recording, Save, Shape};
use topple_scene::{Model, Scene};

use crate::saving::edit_at_random;
use crate::support::*;
use crate::{authored, instances};

const QUICK_RUNS: u64 = 400;

const NUMBERS: [&str; 16] = [
    "0",
    "-1",
    "1",
    "2",
    "7",
    "31",
    "0.001",
    "1e-6",
    "1e-40",
    "999999",
    "1e7",
    "1e38",
    "nan",
    "-inf",
    "4294967295",
    "18446744073709551615",
];
const PUNCTUATION: [&str; 16] =
    ["[", "]", "{", "}", "\"", "'", ",", ".", "=", "\n", "\r", "\\", "#", "é", "[[entity]]\n", "\\u0000"];
const BINARY_WORDS: [u32; 8] = [0, 1, 0x7f7f_ffff, 0x7f80_0000, 0x7fc0_0000, 0x8000_0000, 0x7fff_ffff, u32::MAX];

/// The run of bytes of one class that starts at or after `at`.
fn find_run(bytes: &[u8], at: usize, class: fn(&u8) -> bool) -> std::ops::Range<usize> {
    let start = at + bytes[at..].iter().take_while(|byte| !class(byte)).count();
    start..start + bytes[start..].iter().take_while(|byte| class(byte)).count()
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng, is_text: bool) {
    let at = rng.usize(..=bytes.len());
    let other = rng.usize(..=bytes.len());
    let upto = |length: usize| at..(at + length).min(bytes.len());
    let line = |at| find_run(bytes, find_run(bytes, at, |byte| *byte == b'\n').end, |byte| *byte != b'\n');
    let word = |at| find_run(bytes, at, |byte| byte.is_ascii_alphabetic() || *byte == b'_');
    let (range, new) = match rng.u8(if is_text { 0..16 } else { 0..7 }) {
        0 => (upto(rng.usize(1..20)), Vec::new()),
        1 => (at..at, bytes[other..(other + rng.usize(..40)).min(bytes.len())].to_vec()),
        2 if rng.u8(..4) == 0 => (at..bytes.len(), Vec::new()),
        2 | 3 => (upto(1), vec![rng.u8(..)]),
        4 => (upto(1), vec![rng.u8(..8)]),
        5 | 6 if !is_text => (upto(4), rng.choice(BINARY_WORDS).unwrap().to_le_bytes().into()),
        5 | 6 => (at..at, rng.choice(PUNCTUATION).unwrap().into()),
        7 | 8 => (line(at), Vec::new()),
        9 => (line(at), bytes[line(other)].to_vec()),
        10 => (word(at), bytes[word(other)].to_vec()),
        _ => (find_run(bytes, at, |byte| b"0123456789.".contains(byte)), rng.choice(NUMBERS).unwrap().into()),
    };
    bytes.splice(range, new);
}

/// Damages one block of a save, recording or hulls file and repairs its checksums, so that the damage reaches the
/// reader.
///
/// Returns `None` for any other file, and in one call out of 20.
fn mutate_block(bytes: &mut Vec<u8>, rng: &mut Rng) -> Option<()> {
    const FILE_HEADER_BYTES: usize = 12;
    const BLOCK_HEADER_BYTES: usize = 13;
    if !bytes.starts_with(b"\x89TOPL") || rng.u8(..20) == 0 {
        return None;
    }
    let mut block = FILE_HEADER_BYTES..FILE_HEADER_BYTES;
    let offset = rng.usize(..bytes.len()).max(FILE_HEADER_BYTES);
    while block.end <= offset {
        let length = u32::from_le_bytes(*bytes.get(block.end + 1..)?.first_chunk()?);
        block = block.end..block.end + BLOCK_HEADER_BYTES + length as usize;
    }
    let mut payload = bytes.get(block.clone())?[BLOCK_HEADER_BYTES..].to_vec();
    mutate(&mut payload, rng, false);
    let mut head = vec![bytes[block.start]];
    head.extend([payload.len() as u32, crc32fast::hash(&payload)].map(u32::to_le_bytes).as_flattened());
    head.extend(crc32fast::hash(&head).to_le_bytes());
    bytes.splice(block, [head, payload].concat());
    Some(())
}

/// Passes damaged copies of the samples to `read`, which returns whether it accepted the file.
fn fuzz(samples: &[(&str, Vec<u8>)], read: fn(&Path, &mut Rng) -> bool) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let seconds = setting("TOPPLE_FUZZ_SECONDS");
    let first_seed = setting("TOPPLE_FUZZ_SEED").unwrap_or(0);
    let folder = Folder::new();
    let started = Instant::now();
    instances::write_parts(&folder);
    for (name, bytes) in samples {
        assert!(read(&folder.write(name, bytes), &mut Rng::with_seed(0)), "the sample {name} is refused");
    }

    let mut runs = 0;
    let mut accepted = 0;
    while seconds.map_or(runs < QUICK_RUNS, |seconds| started.elapsed().as_secs() < seconds) {
        let mut rng = Rng::with_seed(first_seed + runs);
        let (name, sample) = rng.choice(samples).unwrap();
        let mut bytes = sample.clone();
        for _ in 0..rng.u8(1..4) {
            if mutate_block(&mut bytes, &mut rng).is_none() {
                mutate(&mut bytes, &mut rng, !sample.contains(&0));
            }
        }
        let path = folder.write(name, &bytes);
        let Ok(was_accepted) = catch_unwind(AssertUnwindSafe(|| read(&path, &mut rng))) else {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
            std::fs::write(&kept, bytes).unwrap();
            panic!("seed {} panics; its file is {}", first_seed + runs, kept.display());
        };
        runs += 1;
        accepted += u64::from(was_accepted);
    }
    println!("{runs} files, of which {accepted} were accepted");
    assert!(0 < accepted && accepted < runs, "the damage is too heavy or too light to test anything");
}

/// Simulates a scene for a few steps.
fn play(scene: &mut Scene, physics: &mut PhysicsSystem) -> World {
    let mut world = World::new();
    let mut player = scene.player();
    scene.spawn(&mut world);
    physics.set_simulating(true);
    for step in 1..=7 {
        player.apply(step, &mut world, physics);
        physics.fixed_update(&mut world, 1.0 / 60.0).unwrap();
    }
    world
}

fn physics() -> PhysicsSystem {
    let mut config = PhysicsSystemConfig::default();
    config.all_events = true;
    PhysicsSystem::new(config).unwrap()
}

#[test]
fn scenes() {
    let level = Level::new(EVERY_KEY);
    let json = level.scene.to_text(&level.world, level.folder.path().join("a.json")).unwrap();
    let read = |path: &Path, rng: &mut Rng| {
        let Ok(mut scene) = Scene::load(path) else { return false };
        play(&mut scene, &mut physics());
        let mut world = World::new();
        scene.spawn(&mut world);
        for _ in 0..3 {
            edit_at_random(&mut world, rng);
        }
        scene.to_text(&world, path).unwrap();
        true
    };
    fuzz(&[("a.toml", EVERY_KEY.into()), ("a.json", json.into())], read);
}

#[test]
fn meshes() {
    let (mut root, buffer) = corner_gltf();
    let indices = serde_json::json!({ "bufferView": 1, "componentType": 5121 });
    root["accessors"][0]["sparse"] =
        serde_json::json!({ "count": 1, "indices": indices, "values": { "bufferView": 0 } });
    root["nodes"] =
        serde_json::json!([{ "children": [1], "scale": [1, 2, 3] }, { "mesh": 0, "rotation": [0, 0, 0, 1] }]);
    let concave =
        "v 3 0 0\nv 3 3 0\nv 2 1 0\nv 0 3 0\nvt 0 1\nvn 0 0 1\nusemtl a\nf 1/1/1 5/1/1 6/1/1 7/1/1 -1/1/1 3 2\n";
    let samples = [
        ("a.gltf", gltf(root.clone(), &buffer).into()),
        ("a.glb", glb(&root, &buffer)),
        ("a.obj", format!("mtllib a.obj\nnewmtl a\nKd 1 0 0\nmap_Kd a.glb\n{CORNER_OBJ}{concave}").into()),
        ("a.stl", binary_stl("solid")),
        ("b.stl", ascii_stl(0.0).into()),
    ];
    let read = |path: &Path, _: &mut Rng| {
        let Ok(model) = Model::load(path) else { return false };
        assert!(model.mesh().hull().volume() >= 0.0 && model.materials().tints.len() <= model.normals().len());
        Scene::load(path).map(|mut scene| play(&mut scene, &mut physics())).is_ok()
    };
    fuzz(&samples, read);
}

#[test]
fn compressed_meshes() {
    let samples = crate::compression::SAMPLES.map(|(name, bytes)| (name, bytes.to_vec()));
    fuzz(&samples, |path: &Path, _: &mut Rng| Model::load(path).is_ok());
}

#[test]
fn skins() {
    let (root, buffer) = crate::skins::arm();
    let read = |path: &Path, rng: &mut Rng| {
        let Ok(model) = Model::load(path) else { return false };
        let Some(skin) = model.skin() else { return false };
        let mut pose = skin.rest_pose();
        for clip in skin.clips() {
            clip.sample(rng.f32() * 1.2 * clip.duration(), &mut pose);
        }
        let vertices = skin.deform(&skin.bone_matrices(&pose)).count();
        assert_eq!(vertices, model.mesh().positions().len());
        assert!((0..vertices).flat_map(|vertex| skin.weights(vertex)).all(|(bone, _)| bone < pose.len()));
        true
    };
    fuzz(&[("a.gltf", gltf(root.clone(), &buffer).into()), ("a.glb", glb(&root, &buffer))], read);
}

#[test]
fn levels() {
    let read = |path: &Path, rng: &mut Rng| {
        let Ok(mut scene) = Scene::load_lenient(path) else { return false };
        play(&mut scene, &mut physics());
        let mut world = World::new();
        scene.spawn(&mut world);
        assert_eq!(
            scene.to_text(&world, path).unwrap(),
            topple_physics::text::decode(&std::fs::read(path).unwrap()).unwrap()
        );
        for _ in 0..3 {
            edit_at_random(&mut world, rng);
        }
        scene.to_text(&world, path).unwrap();
        true
    };
    fuzz(&[("a.toml", format!("{}{}", instances::TOWN, instances::ADDITIONS).into())], read);
}

#[test]
fn authored_physics() {
    let named = ["a-rigid", "UCP_a-rigid_01", "b-colonly", "UBX_b", "c-noimp"]
        .map(|name| serde_json::json!({ "name": name, "mesh": 0 }));
    let named = instances::nodes(named.into(), ().into());
    let (root, buffer) = crate::skins::arm();
    let samples = [authored::khr_sample(), authored::omi_sample(), named, gltf(root, &buffer)];
    let read = |path: &Path, _: &mut Rng| {
        let Ok(mut scene) = Scene::from_toml("entity = [{ instance = 'a.gltf' }]", path.parent().unwrap()) else {
            return false;
        };
        play(&mut scene, &mut physics());
        let mut world = World::new();
        scene.spawn(&mut world);
        for instance in world.query_mut::<&mut topple_scene::Instance>() {
            instance.unpack();
        }
        // A collider mesh that no node draws is written inline, and may exceed a limit.
        let unpacked = scene.to_text(&world, path.with_extension("toml"));
        assert!(unpacked.as_ref().err().is_none_or(|error| error.message().contains("limit")), "{unpacked:?}");
        true
    };
    fuzz(&samples.map(|text| ("a.gltf", text.into())), read);
}

#[test]
fn configs() {
    let text = "backend = 'physx'\ngravity = [0, -9.81, 0]\nthreads = 1\npvd_host = '127.0.0.1'\npvd_port = 5425\n\
                pvd_timeout = 5\nexact = true\nhistory = 8\ncheckpoint_interval = 4\n\n\
                [solver]\nkind = 'tgs'\nposition_iterations = 4\nvelocity_iterations = 1\njoint_iterations = 8\n\
                stabilization = true\ncontact_offset = 0.02\nbounce_threshold = 1\nsleep_speed = 0.02\n";
    let read = |path: &Path, _: &mut Rng| {
        let Ok(mut config) = PhysicsSystemConfig::load(path) else { return false };
        // A damaged host or path must not be reached, nor hundreds of threads started.
        config.pvd_port = None;
        config.pvd_file = None;
        config.threads = config.threads.min(2);
        play(&mut Level::new(EVERY_KEY).scene, &mut PhysicsSystem::new(config).unwrap());
        true
    };
    fuzz(&[("physics.toml", text.into())], read);
}

/// A save and a recording of a scene with every feature and some open contacts, in plain and in exact mode.
fn stored_runs() -> [[(&'static str, Vec<u8>); 2]; 2] {
    let runs = [false, true].map(|exact| {
        let mut level = Level::new(EVERY_KEY);
        let mut config = PhysicsSystemConfig::default();
        config.exact = exact;
        config.all_events = true;
        config.checkpoint_interval = 4;
        let mut physics = PhysicsSystem::new(config).unwrap();
        let path = level.folder.path().join("run");
        physics.record(&path).unwrap();
        let world = play(&mut level.scene, &mut physics);
        [physics.save(&world).to_bytes(), std::fs::read(path).unwrap()]
    });
    [0, 1].map(|kind| [("plain", runs[0][kind].clone()), ("exact", runs[1][kind].clone())])
}

#[test]
fn saves() {
    let read = |path: &Path, _: &mut Rng| {
        let mut world = World::new();
        let mut physics = physics();
        Save::read(path).and_then(|save| physics.load(&mut world, &save)).is_ok()
            && (0..5).all(|_| physics.fixed_update(&mut world, 1.0 / 60.0).is_ok())
    };
    fuzz(&stored_runs()[0], read);
}

#[test]
fn recordings() {
    let read = |path: &Path, _: &mut Rng| {
        let mut world = World::new();
        let mut physics = physics();
        let Ok(recording) = Recording::read(path) else { return false };
        let mut there_and_back = recording.steps().chain([*recording.steps().start()]);
        physics.load_recording(&mut world, &recording).is_ok()
            && there_and_back.all(|step| physics.seek(&mut world, step).is_ok())
    };
    fuzz(&stored_runs()[1], read);
}

#[test]
fn decompositions() {
    let Shape::Hulls(stored) = Level::new(EVERY_KEY).get::<Collider>("dumbbell").shape.clone() else { panic!() };
    let read = |path: &Path, _: &mut Rng| {
        let text = "entity = [{ body = {}, collider = { shape = 'decomposed', hulls = 'a.hulls' } }]";
        Scene::from_toml(text, path.parent().unwrap()).map(|mut scene| play(&mut scene, &mut physics())).is_ok()
    };
    fuzz(&[("a.hulls", Decomposition::to_bytes(&stored))], read);
}

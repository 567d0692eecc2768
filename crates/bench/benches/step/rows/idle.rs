//! What the sync costs in a large world where almost nothing moves.

use std::hint::black_box;

use hecs::World;
use serde_json::{Value, json};
use topple_bench::{Filter, Table, interleave_cpu};
use topple_physics::Transform;

use super::{ms, show};
use crate::engines::{Engine, RawPhysx, Topple};
use crate::scenes::{self, Scene};

pub const ROWS: &[&str] = &["idle"];

pub fn run(filter: &Filter) -> Vec<Value> {
    if !filter.wants("idle") {
        return Vec::new();
    }
    eprintln!("running idle");
    let scene = scenes::idle();
    let mut bare = World::new();
    bare.spawn_batch(scene.bodies.iter().map(|body| (Transform::from_position(body.position),))).for_each(drop);
    let mut physx = RawPhysx::new(&scene, 1);
    let mut watched = Topple::new(&scene, 1);
    let mut unwatched = Topple::new(&Scene { unwatched: true, ..scene }, 1);

    let contenders: &mut [&mut dyn FnMut()] =
        &mut [&mut || watched.step(), &mut || unwatched.step(), &mut || physx.step(), &mut || {
            read_positions(&mut bare)
        }];
    // PhysX spreads the building of its query tree over the first 100 steps or so.
    interleave_cpu(240, contenders);
    let samples = interleave_cpu(600, contenders);
    let [watched, unwatched, physx, pass] = [0, 1, 2, 3].map(|index| samples[index].median() * 1e3);

    let mut table = Table::new(&["Row", "Topple", "Raw PhysX", "A bare hecs pass", "Beyond PhysX, in passes"]);
    let rows = [("idle", watched), ("idle_unwatched", unwatched)].map(|(name, topple)| {
        table.row([name.to_owned(), ms(topple), ms(physx), ms(pass), format!("{:.1}", (topple - physx) / pass)]);
        json!({ "name": name, "threads": 1, "topple": topple, "physx": physx, "hecs_pass": pass })
    });
    show("100,000 sleeping bodies and 100 moving, in milliseconds a step", &table);
    rows.into()
}

/// Reads every position, and does as little with it as the compiler allows.
fn read_positions(world: &mut World) {
    let bits = |transform: &Transform| transform.position.to_array().iter().fold(0, |all, value| all ^ value.to_bits());
    black_box(world.query_mut::<&Transform>().into_iter().fold(0, |all, transform| all ^ bits(transform)));
}

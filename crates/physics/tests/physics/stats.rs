//! The counts of `stats` and `islands`, and the spans of a step.

use std::sync::{Arc, Mutex};

use tracing::{Metadata, Subscriber, span};

use crate::fixture::*;

#[test]
fn the_counts_are_those_of_the_scene_and_the_costliest_island_comes_first() {
    let mut rig = Rig::floor();
    let awake = || RigidBody::dynamic().with_can_sleep(false);
    let lone = rig.spawn((at(-9.0, 0.5, 0.0), cube(1.0), awake()));
    let sleeper = rig.dynamic(at(-5.0, 0.5, 0.0), cube(1.0));
    let mut tower: Vec<Entity> = Vec::new();
    for level in 0..12 {
        tower.push(rig.spawn((Name::new("brick"), at(0.0, 0.5 + level as f32, 0.0), cube(1.0), awake())));
    }
    let [upper, lower] = [8.0, 6.0].map(|height| rig.spawn((at(9.0, height, 0.0), cube(1.0), awake())));
    rig.spawn((Joint::ball(upper, None, vec3(9.0, 9.0, 0.0)),));
    rig.spawn((Joint::ball(lower, upper, vec3(9.0, 7.0, 0.0)),));
    rig.run_until_asleep(sleeper);

    let stats = rig.physics.stats();
    assert_eq!([stats.awake_bodies, stats.islands, stats.pairs, stats.joints], [15, 3, 13, 2]);
    let mut islands = rig.physics.islands();
    let counts: Vec<_> = islands.iter().map(|island| [island.bodies.len(), island.pairs, island.joints]).collect();
    assert_eq!(counts, [[12, 12, 0], [2, 0, 2], [1, 1, 0]]);
    assert_eq!(islands[2].bodies, [lone]);
    assert_eq!(islands.iter().map(|island| island.iterations).max(), Some(stats.iterations));
    assert!(islands[0].iterations > islands[2].iterations, "a tower needs more than a lone box");
    assert!(islands[0].to_string().starts_with("\"brick\" and 11 more: 12 pairs, 0 joints, "), "{}", islands[0]);
    islands[0].bodies.sort();
    tower.sort();
    assert_eq!(islands[0].bodies, tower);
}

/// Logs the name of each span as it is entered, and `exit` as it is left.
#[derive(Default)]
struct SpanLog {
    names: Mutex<Vec<&'static str>>,
    log: Arc<Mutex<Vec<&'static str>>>,
}

impl Subscriber for SpanLog {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "topple::step"
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        let mut names = self.names.lock().unwrap();
        names.push(span.metadata().name());
        span::Id::from_u64(names.len() as u64)
    }

    fn enter(&self, span: &span::Id) {
        self.log.lock().unwrap().push(self.names.lock().unwrap()[span.into_u64() as usize - 1]);
    }

    fn exit(&self, _: &span::Id) {
        self.log.lock().unwrap().push("exit");
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn event(&self, _: &tracing::Event<'_>) {}
}

#[test]
fn each_phase_has_a_span_in_turn_on_either_thread() {
    // The subscriber is global, so that it also sees the thread of `begin_update`.
    alone(|| {
        let subscriber = SpanLog::default();
        let log = subscriber.log.clone();
        tracing::subscriber::set_global_default(subscriber).unwrap();
        let mut rig = Rig::floor();
        rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
        rig.physics.fixed_update(&mut rig.world, DT).unwrap();
        rig.physics.begin_update(&mut rig.world, DT).unwrap();
        rig.physics.end_update(&mut rig.world).unwrap();

        let spans = Phase::ALL.iter().flat_map(|phase| [format!("physics.{}", phase.name()), "exit".to_owned()]);
        let one_step: Vec<String> = spans.collect();
        assert_eq!(*log.lock().unwrap(), [one_step.clone(), one_step].concat());
    });
}

//! `explain` and the debug lines.

use crate::fixture::*;

#[test]
fn each_reason_has_its_sentence() {
    let mut rig = Rig::space();
    let named =
        |rig: &mut Rig, name: &str, x: f32, collider: Collider| rig.spawn((Name::new(name), at(x, 0.0, 0.0), collider));
    let hero = rig.spawn((Name::new("hero"), Transform::IDENTITY, Collider::sphere(1.0), RigidBody::dynamic()));
    let [wall, rock, post] =
        [("wall", 4.0), ("rock", 1.25), ("post", 9.0)].map(|(name, x)| named(&mut rig, name, x, cube(1.0)));
    let ghost = named(&mut rig, "ghost", 5.0, cube(1.0).with_collides_with(!Layers::DEFAULT));
    let zone = named(&mut rig, "zone", 5.0, cube(1.0).with_sensor(true));
    let flat = named(&mut rig, "flat", 5.0, cube(0.0));
    let hat = rig.spawn((Name::new("hat"), at(0.0, 9.0, 0.0), Parent(hero), cube(0.1)));
    let empty = rig.spawn((Name::new("empty"), Transform::IDENTITY));
    let ground = rig.spawn((Name::new("ground"), at(0.0, -3.0, 0.0), sheet(20.0, 5), Collider::triangles()));
    rig.spawn((Name::new("pin"), Joint::fixed(hero, post)));
    rig.sync();
    let cases = [
        (wall, Reason::Apart, "would collide, but are 2.500 m apart"),
        (ground, Reason::Apart, "are 2.000 m apart"),
        (rock, Reason::Touching, "overlap by 0.250 m"),
        (post, Reason::Joined, "joined by \"pin\""),
        (ghost, Reason::Layers, "\"ghost\" collides with layers all but [0], and \"hero\" is on layers [0]"),
        (zone, Reason::Sensor, "\"zone\" is a sensor"),
        (flat, Reason::Rejected, "\"flat\": `size` must be above 0"),
        (hat, Reason::SameBody, "both are part of \"hero\""),
        (empty, Reason::NoCollider, "\"empty\" has no collider"),
    ];
    for (other, reason, words) in cases {
        for explanation in [rig.physics.explain(hero, other), rig.physics.explain(other, hero)] {
            assert_eq!(
                (explanation.reason, explanation.collides),
                (reason, matches!(reason, Reason::Apart | Reason::Touching))
            );
            assert!(explanation.to_string().contains(words), "{explanation}");
        }
    }
    assert_eq!(
        rig.physics.explain(wall, rock).to_string(),
        "\"wall\" and \"rock\" do not collide: both are static, so neither can be pushed."
    );
}

#[test]
fn debug_lines_lie_on_what_they_show() {
    let mut rig = Rig::new();
    let floor = rig.add_floor();
    let ball = rig.dynamic(at(3.0, 1.0, 0.0), Collider::sphere(1.0));
    let rope = rig.spawn((Joint::rope(ball, None, 20.0).with_anchor_b(Vec3::Y * 9.0),));
    rig.run(5);
    let mut lines = Vec::new();
    rig.physics.debug_lines(DebugOptions::ALL, &mut lines);
    let of =
        |entity: Entity, kind: LineKind| lines.iter().filter(move |line| (line.entity, line.kind) == (entity, kind));
    assert_eq!(
        (of(floor, LineKind::Static).count(), of(ball, LineKind::Aabb).count(), of(ball, LineKind::Awake).count()),
        (12, 12, 96)
    );
    of(ball, LineKind::Awake).for_each(|line| near(line.from.distance(rig.pos(ball)), 1.0, 1e-4));
    assert!(of(rope, LineKind::Joint).any(|line| (line.from, line.to) == (rig.pos(ball), Vec3::Y * 9.0)));
    assert!(of(floor, LineKind::Contact).any(|line| line.from.distance(Vec3::X * 3.0) < 0.01));
}

use topple::Headless;

use super::*;

/// The greatest distance of any part from its position in the walk animation.
fn pose_error(play: &Headless<Walk>) -> f32 {
    let Walk { figure, ragdoll, .. } = &play.game;
    let pose = walk_pose(figure, ragdoll.desc(), play.step_count() as f32 / 60.0);
    let position_of = |part: &Entity| play.world.get::<&Transform>(*part).unwrap().position;
    ragdoll
        .parts()
        .iter()
        .zip(pose.parts())
        .map(|(part, target)| position_of(part).distance(target.position))
        .fold(0.0, f32::max)
}

#[test]
fn the_figure_walks_flinches_recovers_and_ends_up_down_the_stairs() {
    let mut play = Headless::new(setup).unwrap();
    play.run(60, &[]).unwrap();
    assert!(pose_error(&play) < 0.03, "{}", pose_error(&play));

    let flinch = (0..40).map(|_| play.tick(&[Key::Space]).map(|()| pose_error(&play)).unwrap()).fold(0.0, f32::max);
    assert!(play.game.hits > 0 && flinch > 0.06, "{flinch}");
    play.run(180, &[]).unwrap();
    assert!(pose_error(&play) < 0.03, "{}", pose_error(&play));

    play.run(900, &[]).unwrap();
    let pelvis = play.game.ragdoll.parts()[0];
    let height = play.world.get::<&Transform>(pelvis).unwrap().position.y;
    assert!((-(STAIR_COUNT as f32) * RISE..-5.0 * RISE).contains(&height), "{height}");
    assert!(play.world.get::<&RigidBody>(pelvis).unwrap().is_sleeping() && play.physics.standing_problems().is_empty());
}

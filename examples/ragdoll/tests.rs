use topple::Headless;

use super::*;

/// How far the furthest part is from where the walk has it.
fn stray(play: &Headless<Walk>) -> f32 {
    let Walk { figure, doll, .. } = &play.game;
    let pose = stride(figure, doll.desc(), play.step_count() as f32 / 60.0);
    let place = |part: &Entity| play.world.get::<&Transform>(*part).unwrap().position;
    doll.parts().iter().zip(pose.parts()).map(|(part, due)| place(part).distance(due.position)).fold(0.0, f32::max)
}

#[test]
fn it_walks_flinches_recovers_and_ends_up_down_the_stairs() {
    let mut play = Headless::new(setup).unwrap();
    play.run(60, &[]).unwrap();
    assert!(stray(&play) < 0.03, "{}", stray(&play));

    let flinch = (0..40).map(|_| play.tick(&[Key::Space]).map(|()| stray(&play)).unwrap()).fold(0.0, f32::max);
    assert!(play.game.hits > 0 && flinch > 0.06, "{flinch}");
    play.run(180, &[]).unwrap();
    assert!(stray(&play) < 0.03, "{}", stray(&play));

    play.run(900, &[]).unwrap();
    let pelvis = play.game.doll.parts()[0];
    let height = play.world.get::<&Transform>(pelvis).unwrap().position.y;
    assert!((-(STAIRS as f32) * RISE..-5.0 * RISE).contains(&height), "{height}");
    assert!(play.world.get::<&RigidBody>(pelvis).unwrap().is_sleeping() && play.physics.standing_problems().is_empty());
}

use std::collections::BTreeSet;

use topple::Headless;
use topple::physics::{RigidBody, Transform};

use super::*;

type Play = Headless<Pinball>;

fn start() -> Play {
    Headless::with_config(setup, config(), HZ).unwrap()
}

#[derive(Clone, Copy, Debug)]
struct BallState {
    position: Vec3,
    velocity: Vec3,
}

fn ball(play: &Play) -> Option<BallState> {
    let ball = play.game.ball?;
    let position = play.world.get::<&Transform>(ball).unwrap().position;
    let velocity = play.world.get::<&RigidBody>(ball).unwrap().velocity;
    Some(BallState { position, velocity })
}

fn waits_in_the_lane(play: &Play) -> bool {
    ball(play)
        .is_some_and(|BallState { position, velocity }| position.x > 4.6 && position.z > 6.0 && velocity.length() < 0.1)
}

/// The keys of a player who flips when the ball comes within `reach` of the flippers' line.
fn flipper_keys(play: &Play, reach: f32) -> Vec<Key> {
    let Some(BallState { position, velocity }) = ball(play) else { return Vec::new() };
    let is_near = position.x.abs() < 1.5 && position.z + 0.03 * velocity.z > 7.2 - reach;
    // Releasing the keys now and then frees a ball that rests on a raised flipper.
    let is_releasing = play.step_count() % 120 >= 100;
    if !is_near || is_releasing {
        return Vec::new();
    }
    vec![if position.x < 0.0 { Key::Left } else { Key::Right }]
}

#[test]
fn a_player_reaches_every_kind_of_target_and_the_bonus() {
    let mut play = start();
    let mut targets_hit = BTreeSet::new();
    let mut bonus = false;
    let mut returns = 0;
    let mut random = fastrand::Rng::with_seed(1);
    let mut flipped = false;
    while !(bonus && returns >= 3 && targets_hit.len() == 4) {
        assert!(
            play.step_count() < 100_000,
            "bonus {bonus}, {returns} returns, struck {targets_hit:?}, ball {:?}",
            ball(&play)
        );
        if play.game.ball.is_none() {
            assert!(play.text().contains("Game over"));
            play.run(2, &[Key::Enter]).unwrap();
        } else if waits_in_the_lane(&play) {
            play.run(random.u32(70..130), &[Key::Space]).unwrap();
        }
        let before = play.game.score;
        play.tick(&flipper_keys(&play, 0.3)).unwrap();
        bonus |= play.game.score >= before + BONUS;
        for event in play.physics.events() {
            let Event::ContactBegin(contact) = event else { continue };
            let other = play.game.ball.and_then(|ball| contact.other(ball)).unwrap();
            let name = play.physics.name_of(other).unwrap_or_default();
            if play.world.satisfies::<&Target>(other) {
                targets_hit.insert(name.to_owned());
            }
            flipped = name.ends_with("flipper") || (flipped && !name.ends_with("slingshot"));
        }
        // Only a flipper can send the ball from the bottom of the table to its upper half.
        if flipped && ball(&play).is_some_and(|BallState { position, .. }| position.z < 0.0 && position.x < 4.6) {
            flipped = false;
            returns += 1;
        }
    }
    assert!(play.physics.standing_problems().is_empty());
}

#[test]
fn without_the_plunger_nothing_scores() {
    let mut play = start();
    play.run(600, &[Key::Left, Key::Right]).unwrap();
    assert!(waits_in_the_lane(&play));
    assert_eq!(play.game.score, 0);
}

#[test]
fn the_plunger_turns_the_energy_of_its_spring_into_speed() {
    let mut play = start();
    play.run(240, &[Key::Space]).unwrap();
    let fastest = (0..30).fold(0.0f32, |fastest, _| {
        play.tick(&[]).unwrap();
        fastest.max(-ball(&play).unwrap().velocity.z)
    });
    // 700 N/m from a stretch of 1.7 m to 0.4 m, less the climb of 1.3 m, into 2.5 kg.
    let expected = (700.0f32 * (1.7 * 1.7 - 0.4 * 0.4) / 2.5 - 2.0 * 9.0 * 1.3).sqrt();
    assert!((fastest / expected - 1.0).abs() < 0.15, "{fastest} m/s, not {expected}");
}

#[test]
fn the_ball_neither_tunnels_out_nor_sticks_in_ten_minutes() {
    let games = play_randomly(600, |_, _| {});
    assert!(games >= 2, "only {games} games ended");
}

#[test]
fn the_ball_stays_in_when_struck_at_top_speed() {
    play_randomly(200, |play, random| {
        if play.step_count() % 30 == 0 && ball(play).is_some_and(|BallState { position, .. }| position.x < 4.4) {
            let (x, z) = (random.f32() * std::f32::consts::TAU).sin_cos();
            let mut body = play.world.get::<&mut RigidBody>(play.game.ball.unwrap()).unwrap();
            body.velocity = Vec3::new(x, 0.0, z) * body.max_speed.unwrap();
        }
    });
}

/// Whether `position` is up the table from one of the two guides that lead to the flippers.
/// `None` if it is not in line with either guide.
fn is_above_guide(position: Vec3) -> Option<bool> {
    (2.1..4.6).contains(&position.x.abs()).then(|| position.z < 6.8 - 0.68 * (position.x.abs() - 2.1))
}

/// Plays with random timing and checks the ball's position after each tick. Returns the number of games that ended.
fn play_randomly(seconds: u32, before_tick: impl Fn(&mut Play, &mut fastrand::Rng)) -> u32 {
    let mut play = start();
    let mut random = fastrand::Rng::with_seed(7);
    let mut plunger_ticks = 0;
    let mut reach = 0.3;
    let mut games = 0;
    let mut launched_ball = None;
    let mut last_moved = 0;
    for tick in 0..seconds * HZ as u32 {
        if tick % 120 == 0 {
            reach = random.f32() * 2.5 - 1.2;
        }
        if plunger_ticks == 0 && waits_in_the_lane(&play) {
            plunger_ticks = random.u32(20..140);
        }
        plunger_ticks = plunger_ticks.saturating_sub(1);
        let mut keys = flipper_keys(&play, reach);
        if plunger_ticks > 0 {
            keys.push(Key::Space);
        }
        if play.game.ball.is_none() {
            keys.push(Key::Enter);
        }
        before_tick(&mut play, &mut random);
        let before = ball(&play);
        play.tick(&keys).unwrap();
        if play.step_count() == 0 {
            games += 1;
            launched_ball = None;
        }

        let Some(BallState { position, velocity }) = ball(&play) else { continue };
        let centre = table::ARCH_CENTRE;
        let from_the_middle = position.distance(centre.with_z(position.z.max(centre.z)));
        assert!(from_the_middle < table::ARCH_RADIUS && position.z < 9.8, "through a side at tick {tick}: {position}");
        assert!(
            (position.y - centre.y).abs() < table::BALL_RADIUS,
            "through the table or the glass at tick {tick}: {position}"
        );
        if let (Some(was), Some(is)) =
            (before.and_then(|BallState { position, .. }| is_above_guide(position)), is_above_guide(position))
        {
            assert_eq!(was, is, "through a guide at tick {tick}: {position}");
        }
        if position.x < 4.6 {
            launched_ball = play.game.ball;
        }
        assert!(
            launched_ball != play.game.ball || position.x < 4.6 || position.z < -3.5,
            "back in the lane at tick {tick}: {position}"
        );
        if velocity.length() > 1.0 {
            last_moved = tick;
        }
        assert!(tick - last_moved < 1200, "stuck at {position}");
    }
    games
}

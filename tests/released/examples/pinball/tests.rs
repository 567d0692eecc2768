use std::collections::BTreeSet;

use topple::Headless;
use topple::physics::{RigidBody, Transform};

use super::*;

type Play = Headless<Pinball>;

fn start() -> Play {
    Headless::with_config(setup, config(), HZ).unwrap()
}

fn ball(play: &Play) -> Option<(Vec3, Vec3)> {
    let ball = play.game.ball?;
    Some((play.world.get::<&Transform>(ball).unwrap().position, play.world.get::<&RigidBody>(ball).unwrap().velocity))
}

fn waits_in_the_lane(play: &Play) -> bool {
    ball(play).is_some_and(|(at, velocity)| at.x > 4.6 && at.z > 6.0 && velocity.length() < 0.1)
}

/// The keys of a player who flips when the ball comes within `reach` of the flippers' line.
fn flips(play: &Play, reach: f32) -> Vec<Key> {
    let near = |(at, velocity): &(Vec3, Vec3)| at.x.abs() < 1.5 && at.z + 0.03 * velocity.z > 7.2 - reach;
    // Letting go now and then frees a ball that is cradled.
    let ball = ball(play).filter(near).filter(|_| play.step_count() % 120 < 100);
    ball.map(|(at, _)| if at.x < 0.0 { Key::Left } else { Key::Right }).into_iter().collect()
}

#[test]
fn a_player_reaches_every_kind_of_target_and_the_bonus() {
    let (mut play, mut struck, mut bonus, mut returns) = (start(), BTreeSet::new(), false, 0);
    let mut random = fastrand::Rng::with_seed(1);
    let mut flipped = false;
    while !(bonus && returns >= 3 && struck.len() == 4) {
        assert!(
            play.step_count() < 100_000,
            "bonus {bonus}, {returns} returns, struck {struck:?}, ball {:?}",
            ball(&play)
        );
        if play.game.ball.is_none() {
            assert!(play.text().contains("Game over"));
            play.run(2, &[Key::Enter]).unwrap();
        } else if waits_in_the_lane(&play) {
            play.run(random.u32(70..130), &[Key::Space]).unwrap();
        }
        let before = play.game.score;
        play.tick(&flips(&play, 0.3)).unwrap();
        bonus |= play.game.score >= before + BONUS;
        for event in play.physics.events() {
            let Event::ContactBegin(contact) = event else { continue };
            let other = play.game.ball.and_then(|ball| contact.other(ball)).unwrap();
            let name = play.physics.name_of(other).unwrap_or_default();
            struck.extend(play.world.satisfies::<&Target>(other).then(|| name.to_owned()));
            flipped = name.ends_with("flipper") || (flipped && !name.ends_with("slingshot"));
        }
        // Only a flipper can send the ball from the bottom of the table to its upper half.
        if flipped && ball(&play).is_some_and(|(at, _)| at.z < 0.0 && at.x < 4.6) {
            (flipped, returns) = (false, returns + 1);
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
        fastest.max(-ball(&play).unwrap().1.z)
    });
    // 700 N/m from a stretch of 1.7 m to 0.4 m, less the climb of 1.3 m, into 2.5 kg.
    let expected = (700.0f32 * (1.7 * 1.7 - 0.4 * 0.4) / 2.5 - 2.0 * 9.0 * 1.3).sqrt();
    assert!((fastest / expected - 1.0).abs() < 0.15, "{fastest} m/s, not {expected}");
}

#[test]
#[ignore = "slow"]
fn the_ball_neither_tunnels_out_nor_sticks_in_ten_minutes() {
    let games = play_carelessly(600, |_, _| {});
    assert!(games >= 2, "only {games} games ended");
}

#[test]
#[ignore = "slow"]
fn the_ball_stays_in_when_struck_at_top_speed() {
    play_carelessly(200, |play, random| {
        if play.step_count() % 30 == 0 && ball(play).is_some_and(|(at, _)| at.x < 4.4) {
            let (x, z) = (random.f32() * std::f32::consts::TAU).sin_cos();
            let mut body = play.world.get::<&mut RigidBody>(play.game.ball.unwrap()).unwrap();
            body.velocity = Vec3::new(x, 0.0, z) * body.max_speed.unwrap();
        }
    });
}

/// `None` unless `at` is in line with one of the two guides that lead to the flippers.
fn is_above_guide(at: Vec3) -> Option<bool> {
    (2.1..4.6).contains(&at.x.abs()).then(|| at.z < 6.8 - 0.68 * (at.x.abs() - 2.1))
}

/// Checks where the ball is after each tick. Returns the number of games that ended.
fn play_carelessly(seconds: u32, meddle: impl Fn(&mut Play, &mut fastrand::Rng)) -> u32 {
    let (mut play, mut random) = (start(), fastrand::Rng::with_seed(7));
    let (mut plunge, mut reach, mut games, mut was_in_play) = (0, 0.3, 0, None);
    let mut last_moved = 0;
    for tick in 0..seconds * HZ as u32 {
        if tick % 120 == 0 {
            reach = random.f32() * 2.5 - 1.2;
        }
        if plunge == 0 && waits_in_the_lane(&play) {
            plunge = random.u32(20..140);
        }
        plunge = plunge.saturating_sub(1);
        let mut keys = flips(&play, reach);
        keys.extend((plunge > 0).then_some(Key::Space));
        keys.extend(play.game.ball.is_none().then_some(Key::Enter));
        meddle(&mut play, &mut random);
        let before = ball(&play);
        play.tick(&keys).unwrap();
        if play.step_count() == 0 {
            (games, was_in_play) = (games + 1, None);
        }

        let Some((at, velocity)) = ball(&play) else { continue };
        let (centre, radius) = table::ARCH;
        let from_the_middle = at.distance(centre.with_z(at.z.max(centre.z)));
        assert!(from_the_middle < radius && at.z < 9.8, "through a side at tick {tick}: {at}");
        assert!((at.y - centre.y).abs() < table::RADIUS, "through the table or the glass at tick {tick}: {at}");
        if let (Some(was), Some(is)) = (before.and_then(|(at, _)| is_above_guide(at)), is_above_guide(at)) {
            assert_eq!(was, is, "through a guide at tick {tick}: {at}");
        }
        if at.x < 4.6 {
            was_in_play = play.game.ball;
        }
        assert!(was_in_play != play.game.ball || at.x < 4.6 || at.z < -3.5, "back in the lane at tick {tick}: {at}");
        if velocity.length() > 1.0 {
            last_moved = tick;
        }
        assert!(tick - last_moved < 1200, "stuck at {at}");
    }
    games
}

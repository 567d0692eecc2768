use topple::Headless;

use super::level::{HIGH, LOW};
use super::*;

struct Player(Headless<Platformer>);

impl Player {
    fn position(&self) -> Vec3 {
        self.0.world.get::<&Transform>(self.0.game.hero).unwrap().position
    }

    fn has(&self, item: Item) -> bool {
        self.0.game.inventory.contains(&item)
    }

    fn hold(&mut self, ticks: u32, keys: &[Key]) {
        self.0.run(ticks, keys).unwrap();
    }

    /// Holds `keys` until `done` returns true, which must happen within ten seconds.
    #[track_caller]
    fn hold_until(&mut self, keys: &[Key], done: impl Fn(&Self) -> bool) {
        let start = self.0.step_count();
        while !done(self) {
            assert!(self.0.step_count() < start + 600, "stuck at {}:\n{}", self.position(), self.0.text());
            self.hold(1, keys);
        }
    }

    /// Walks along Z, then along X.
    #[track_caller]
    fn walk(&mut self, x: f32, z: f32) {
        self.hold_until(&[if z < self.position().z { Key::W } else { Key::S }], |player| {
            (player.position().z - z).abs() < 0.06
        });
        self.hold_until(&[if x < self.position().x { Key::A } else { Key::D }], |player| {
            (player.position().x - x).abs() < 0.1
        });
    }

    fn ground(&self) -> &str {
        let ground = self.0.world.get::<&Character>(self.0.game.hero).unwrap().ground();
        ground.and_then(|ground| self.0.physics.name_of(ground.entity)).unwrap_or_default()
    }

    /// Waits for the platforms to be `seconds` into their six-second cycle.
    fn wait_for(&mut self, seconds: f32) {
        self.hold_until(&[], |player| player.0.step_count() % 360 == (seconds * 60.0) as u64);
    }

    /// Makes the longest possible double jump from `x`, and checks that the hero falls.
    #[track_caller]
    fn fail_to_jump_from(&mut self, x: f32, z: f32) {
        self.walk(x, z);
        let falls = self.0.game.falls;
        self.hold(40, &[Key::D, Key::Space]);
        self.hold(1, &[Key::D]);
        self.hold_until(&[Key::D, Key::Space], |player| player.0.game.falls > falls);
    }

    #[track_caller]
    fn assert_text(&self, text: &str) {
        assert!(self.0.text().contains(text), "at {}:\n{}", self.position(), self.0.text());
    }
}

/// Each obstacle is first tried without the item that it needs.
#[test]
fn the_star_is_reached_by_every_mechanic() {
    let mut player = Player(Headless::new(setup).unwrap());

    player.walk(11.6, 0.0);
    player.hold(5, &[Key::E]);
    player.assert_text("Needs the axe");
    player.fail_to_jump_from(13.8, 2.0);
    player.walk(4.0, -2.5);
    player.hold(60, &[Key::D, Key::Space]);
    assert_eq!(player.ground(), "island", "one jump is too low for the ledge");
    player.hold(1, &[]);
    player.hold(20, &[Key::Space]);
    player.hold(1, &[]);
    player.hold_until(&[Key::D, Key::Space], |player| player.has(Item::Axe));
    player.walk(11.6, 0.0);
    player.assert_text("E: chop");
    player.hold(300, &[Key::E]);
    player.walk(12.5, 0.0);
    player.hold(18, &[Key::Space]);
    player.hold(1, &[]);
    player.hold_until(&[Key::D, Key::Space], |player| player.ground() == "tree");
    player.walk(26.0, 0.0);

    player.hold(120, &[Key::D, Key::Shift]);
    assert!(player.position().x < 31.7, "the wall holds without the charm");
    player.walk(28.0, -2.0);
    player.hold(90, &[Key::D]);
    assert!(player.has(Item::Charm) && player.position().x < 31.7, "the wall holds without Shift");
    player.hold_until(&[Key::D, Key::Shift], |player| player.position().x > 33.5);

    player.walk(36.6, 0.0);
    player.wait_for(5.8);
    player.walk(39.3, 0.0);
    player.wait_for(2.8);
    assert!(
        player.ground() == "ferry" && player.position().x > 47.0 && player.position().y < LOW + 1.0,
        "{}",
        player.position()
    );
    player.walk(51.3, 0.0);
    player.wait_for(5.8);
    assert!(player.ground() == "lift" && player.position().y > HIGH, "{}", player.position());

    player.fail_to_jump_from(59.5, 0.0);
    assert!(!player.has(Item::Keycard));
    player.walk(57.0, -2.0);
    player.walk(64.0, -1.3);
    assert_eq!(player.ground(), "surface");
    player.walk(84.8, -1.3);
    player.hold(30, &[Key::D, Key::E]);
    player.assert_text("Needs the keycard");
    player.walk(71.0, 0.0);
    player.walk(84.8, 0.0);
    player.hold(1, &[Key::E]);

    player.fail_to_jump_from(96.8, 0.0);
    player.walk(88.0, 0.0);
    player.walk(91.0, -1.6);
    player.assert_text("E: power");
    player.hold(1, &[Key::E]);
    player.walk(92.0, 0.0);
    player.hold_until(&[Key::D], |player| player.has(Item::Star));
    player.assert_text("You have the star");
    assert_eq!(player.0.game.falls, 3);
    assert!(player.0.physics.standing_problems().is_empty());
}

use topple::Headless;

use super::level::{HIGH, LOW};
use super::*;

struct Player(Headless<Platformer>);

impl Player {
    fn at(&self) -> Vec3 {
        self.0.world.get::<&Transform>(self.0.game.hero).unwrap().position
    }

    fn has(&self, item: Item) -> bool {
        self.0.game.bag.contains(&item)
    }

    fn hold(&mut self, ticks: u32, keys: &[Key]) {
        self.0.run(ticks, keys).unwrap();
    }

    /// Holds `keys` until `done`, which must come within ten seconds.
    #[track_caller]
    fn until(&mut self, keys: &[Key], done: impl Fn(&Self) -> bool) {
        let start = self.0.step_count();
        while !done(self) {
            assert!(self.0.step_count() < start + 600, "stuck at {}:\n{}", self.at(), self.0.text());
            self.hold(1, keys);
        }
    }

    /// Walks along Z, then along X.
    #[track_caller]
    fn walk(&mut self, x: f32, z: f32) {
        self.until(&[if z < self.at().z { Key::W } else { Key::S }], |player| (player.at().z - z).abs() < 0.06);
        self.until(&[if x < self.at().x { Key::A } else { Key::D }], |player| (player.at().x - x).abs() < 0.1);
    }

    fn ground(&self) -> &str {
        let ground = self.0.world.get::<&Character>(self.0.game.hero).unwrap().ground();
        ground.and_then(|ground| self.0.physics.name_of(ground.entity)).unwrap_or_default()
    }

    /// Waits for the platforms to be `seconds` into their round of six.
    fn wait_for(&mut self, seconds: f32) {
        self.until(&[], |player| player.0.step_count() % 360 == (seconds * 60.0) as u64);
    }

    /// Runs on from `x` with the longest double jump, and must fall.
    #[track_caller]
    fn fail_to_jump_from(&mut self, x: f32, z: f32) {
        self.walk(x, z);
        let falls = self.0.game.falls;
        self.hold(40, &[Key::D, Key::Space]);
        self.hold(1, &[Key::D]);
        self.until(&[Key::D, Key::Space], |player| player.0.game.falls > falls);
    }

    #[track_caller]
    fn sees(&self, text: &str) {
        assert!(self.0.text().contains(text), "at {}:\n{}", self.at(), self.0.text());
    }
}

/// Each obstacle is tried first without what it needs.
#[test]
fn the_star_is_reached_by_every_mechanic() {
    let mut player = Player(Headless::new(setup).unwrap());

    player.walk(11.6, 0.0);
    player.hold(5, &[Key::E]);
    player.sees("Needs the axe");
    player.fail_to_jump_from(13.8, 2.0);
    player.walk(4.0, -2.5);
    player.hold(60, &[Key::D, Key::Space]);
    assert_eq!(player.ground(), "island", "one jump is too low for the ledge");
    player.hold(1, &[]);
    player.hold(20, &[Key::Space]);
    player.hold(1, &[]);
    player.until(&[Key::D, Key::Space], |player| player.has(Item::Axe));
    player.walk(11.6, 0.0);
    player.sees("E: chop");
    player.hold(300, &[Key::E]);
    player.walk(12.5, 0.0);
    player.hold(18, &[Key::Space]);
    player.hold(1, &[]);
    player.until(&[Key::D, Key::Space], |player| player.ground() == "tree");
    player.walk(26.0, 0.0);

    player.hold(120, &[Key::D, Key::Shift]);
    assert!(player.at().x < 31.7, "the wall holds without the charm");
    player.walk(28.0, -2.0);
    player.hold(90, &[Key::D]);
    assert!(player.has(Item::Charm) && player.at().x < 31.7, "and without Shift");
    player.until(&[Key::D, Key::Shift], |player| player.at().x > 33.5);

    player.walk(36.6, 0.0);
    player.wait_for(5.8);
    player.walk(39.3, 0.0);
    player.wait_for(2.8);
    assert!(player.ground() == "ferry" && player.at().x > 47.0 && player.at().y < LOW + 1.0, "{}", player.at());
    player.walk(51.3, 0.0);
    player.wait_for(5.8);
    assert!(player.ground() == "lift" && player.at().y > HIGH, "{}", player.at());

    player.fail_to_jump_from(59.5, 0.0);
    assert!(!player.has(Item::Keycard));
    player.walk(57.0, -2.0);
    player.walk(64.0, -1.3);
    assert_eq!(player.ground(), "surface");
    player.walk(84.8, -1.3);
    player.hold(30, &[Key::D, Key::E]);
    player.sees("Needs the keycard");
    player.walk(71.0, 0.0);
    player.walk(84.8, 0.0);
    player.hold(1, &[Key::E]);

    player.fail_to_jump_from(96.8, 0.0);
    player.walk(88.0, 0.0);
    player.walk(91.0, -1.6);
    player.sees("E: power");
    player.hold(1, &[Key::E]);
    player.walk(92.0, 0.0);
    player.until(&[Key::D], |player| player.has(Item::Star));
    player.sees("You have the star");
    assert_eq!(player.0.game.falls, 3);
    assert!(player.0.physics.standing_problems().is_empty());
}

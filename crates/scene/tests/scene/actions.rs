//! Actions, played on a world.

use glam::{Vec3, vec3};
use topple_physics::{
    Character, Collider, Joint, Name, Parent, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform,
    TransformComponent,
};
use topple_scene::Outcome;

use crate::support::*;

const SCENE: &str = r#"
entity = [
  { name = "ball", body = { mass = 2, angular_drag = 0 }, collider = { shape = "sphere", radius = 0.5, friction = 0.9 } },
  { name = "flag", parent = "ball" },
  { name = "wall", position = [0, 0, 9], collider = { shape = "box", size = [2, 2, 2] } },
  { name = "hero", position = [0, 0, -9], character = {} },
  { name = "door", position = [9, 0, 0], body = {}, collider = { shape = "box", size = [1, 1, 1] } },
]
joint = [{ name = "pin", type = "hinge", a = "door", motor_force = 7 }]
"#;

/// Plays ten steps of a tenth of a second with no gravity.
fn play(actions: &str) -> (Level, Vec<Outcome>) {
    let mut level = Level::new(&format!("{SCENE}action = [{actions}]"));
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    physics.set_gravity(Vec3::ZERO).unwrap();
    physics.set_simulating(true);
    let mut player = level.scene.player();
    let mut outcomes = Vec::new();
    for step in 1..=10 {
        outcomes.extend(player.apply(step, &mut level.world, &mut physics));
        physics.fixed_update(&mut level.world, 0.1).unwrap();
    }
    (level, outcomes)
}

fn problems(outcomes: &[Outcome]) -> Vec<&str> {
    outcomes
        .iter()
        .filter_map(|o| {
            if let Outcome::Problem { entity, .. } = o { Some(entity.as_deref().unwrap_or_default()) } else { None }
        })
        .collect()
}

#[test]
fn an_impulse_acts_once_and_a_force_on_each_of_its_steps() {
    let (level, _) = play(
        "{ step = 1, entity = 'flag', impulse = [6, 0, 0] }, { step = 3, until = 7, entity = 'ball', force = [0, 8, 0] },
         { step = 2, entity = 'ball', angular_impulse = [0, 0, 0.1] }",
    );
    let ball = level.get::<RigidBody>("ball");
    assert!(ball.velocity.abs_diff_eq(vec3(3.0, 2.0, 0.0), 1e-4), "{}", ball.velocity);
    // A ball's inertia is 2/5·m·r², which is 0.2 here.
    assert_near(ball.angular_velocity.z, 0.5);
}

#[test]
fn actions_of_one_step_run_in_file_order() {
    let (level, _) = play(
        "{ step = 9, until = 99, entity = 'wall', translate = [1, 0, 0] },
         { step = 10, entity = 'wall', set = { position = [50, 0, 0] } },
         { step = 1, until = 10, entity = 'wall', translate = [0, 1, 0] }",
    );
    assert_eq!(level.get::<Transform>("wall").position, vec3(50.0, 1.0, 0.0));
}

#[test]
fn set_merges_tables_and_a_shape_replaces_the_collider() {
    let (level, _) = play("{ step = 2, entity = 'ball', set = { collider = { radius = 2 }, body = { drag = 1 } } }");
    assert_eq!(*level.get::<Collider>("ball"), Collider::sphere(2.0).with_friction(0.9));
    assert_eq!(level.get::<RigidBody>("ball").total_mass(), 2.0);
    let (level, _) = play("{ step = 2, entity = 'ball', set = { collider = { shape = 'sphere', radius = 2 } } }");
    assert_eq!(*level.get::<Collider>("ball"), Collider::sphere(2.0));
}

#[test]
fn set_keeps_an_earlier_push_of_the_same_step() {
    let (level, _) =
        play("{ step = 2, entity = 'ball', impulse = [2, 0, 0] }, { step = 2, entity = 'ball', set.body.ccd = true }");
    assert_near(level.get::<RigidBody>("ball").velocity.x, 1.0);
}

#[test]
fn entities_and_components_are_added_and_removed() {
    let (level, outcomes) = play(
        "{ step = 2, entity = 'ball', despawn = true },
         { step = 2, spawn = { name = 'ball', parent = 'wall', mesh = 'corner.obj', body = { type = 'static' } } },
         { step = 3, entity = 'wall', remove = 'collider' }, { step = 3, entity = 'hero', walk = [1, 0, 0] },
         { step = 8, until = 10, spawn = { name = 'drop' } }",
    );
    assert!(outcomes.is_empty() && level.find("flag").is_none() && !level.has::<Collider>("wall"));
    assert_eq!(Some(level.get::<Parent>("ball").0), level.find("wall"));
    assert_eq!(*level.get::<Collider>("ball"), Collider::mesh_box());
    assert_eq!(level.get::<Character>("hero").walk, Vec3::X);
    assert!(["drop", "drop@9", "drop@10"].iter().all(|name| level.find(name).is_some()));
}

#[test]
fn joints_are_changed_added_and_removed() {
    let (level, _) = play("{ step = 2, joint = 'pin', set = { motor_speed = 180 } }");
    let pin = *level.get::<Joint>("pin");
    assert_eq!((pin.motor_speed, pin.motor_force), (Some(std::f32::consts::PI), Some(7.0)));
    let (level, _) = play(
        "{ step = 2, joint = 'pin', despawn = true, join = { name = 'tow', type = 'rod', a = 'ball', b = 'door' } }",
    );
    assert!(level.find("pin").is_none());
    assert_eq!(level.get::<Joint>("tow").b, level.find("door"));
}

#[test]
fn a_ray_sees_the_earlier_actions_of_its_step() {
    let ray = "{ step = 1, ray = { name = 'r', origin = [0, 0, 2], direction = [0, 0, 1e-30] } }";
    let (_, outcomes) = play(&format!("{ray}, {{ step = 1, entity = 'wall', translate = [0, 0, 3] }}, {ray}"));
    for (outcome, want) in [(&outcomes[0], 6.0), (&outcomes[1], 9.0)] {
        let Outcome::Ray { hit: Some(hit), .. } = outcome else { panic!("{outcome:?}") };
        assert_near(hit.distance, want);
    }
}

#[test]
fn a_failed_action_is_reported_once_and_the_run_continues() {
    let (level, outcomes) = play(
        "{ step = 1, entity = 'door', despawn = true }, { step = 2, until = 9, entity = 'door', force = [1, 0, 0] },
         { step = 3, entity = 'wall', jump = true }, { step = 4, spawn = { name = 'hero' } },
         { step = 5, gravity = [0, nan, 0] }, { step = 6, entity = 'ball', set.collider.size = [1, 1, 1] },
         { step = 7, entity = 'flag', set.collider = { shape = 'hull', points = [[nan, 0, 0]] } },
         { step = 10, entity = 'wall', translate = [1, 0, 0] }",
    );
    assert_eq!(problems(&outcomes), ["door", "wall", "hero", "", "ball", "flag"]);
    assert_eq!(level.get::<Transform>("wall").position.x, 1.0);
}

#[test]
fn actions_can_follow_a_rename() {
    let mut level = Level::new(&format!("{SCENE}action = [{{ step = 1, entity = 'wall', translate = [1, 0, 0] }}]"));
    level.get::<Name>("wall").0 = "fence".into();
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    assert!(level.scene.player_for(&level.world).apply(1, &mut level.world, &mut physics).is_empty());
    assert_eq!(level.get::<Transform>("fence").position.x, 1.0);
}

#[test]
fn a_set_comes_after_an_earlier_impulse() {
    for (set, speed) in [("velocity = [1, 0, 0]", 1.0), ("mass = 12", 3.0)] {
        let actions = "{ step = 1, entity = 'flag', impulse = [6, 0, 0] }, { step = 1, entity = 'ball', set.body.";
        let (level, _) = play(&format!("{actions}{set} }}"));
        assert_near(level.get::<RigidBody>("ball").velocity.x, speed);
    }
}

#[test]
fn an_action_can_name_one_of_a_repeated_spawn() {
    let (level, outcomes) =
        play("{ step = 1, until = 3, spawn.name = 'drop' }, { step = 5, entity = 'drop@2', translate = [4, 0, 0] }");
    assert_eq!((level.get::<Transform>("drop@2").position.x, outcomes), (4.0, Vec::new()));
    assert!(level.scene.to_text(&hecs::World::new(), "level.toml").unwrap().contains("drop@2"));
}

/// A game's own transform type, with a field that physics does not know about.
struct GameTransform {
    transform: Transform,
    tag: u8,
}

impl TransformComponent for GameTransform {
    fn to_transform(&self) -> Transform {
        self.transform
    }

    fn from_transform(transform: Transform) -> Self {
        Self { transform, tag: 0 }
    }

    fn set_transform(&mut self, transform: Transform) {
        self.transform = transform;
    }
}

#[test]
fn a_game_with_its_own_transform_plays_and_saves_the_same() {
    let actions = "
        { step = 1, entity = 'ball', impulse = [2, 0, 0] },
        { step = 2, until = 4, entity = 'wall', translate = [0, 1, 0] },
        { step = 5, entity = 'wall', set = { scale = 2 } },
        { step = 6, spawn = { name = 'coin', parent = 'wall', position = [0, 4, 0] } },
        { step = 7, entity = 'coin', translate = [1, 0, 0] },";
    let (reference, _) = play(actions);

    let mut scene = reference.scene.clone();
    let mut world = hecs::World::new();
    scene.spawn_with_transform::<GameTransform>(&mut world);
    let wall = scene.find("wall").unwrap();
    world.get::<&mut GameTransform>(wall).unwrap().tag = 7;
    let mut physics = PhysicsSystem::<GameTransform>::with_transform(PhysicsSystemConfig::default()).unwrap();
    physics.set_gravity(Vec3::ZERO).unwrap();
    physics.set_simulating(true);
    let mut player = scene.player();
    for step in 1..=10 {
        assert_eq!(player.apply(step, &mut world, &mut physics), []);
        physics.fixed_update(&mut world, 0.1).unwrap();
    }
    let wall = world.query_one_mut::<&GameTransform>(wall).unwrap();
    assert_eq!((wall.transform.position, wall.transform.scale, wall.tag), (vec3(0.0, 3.0, 9.0), Vec3::splat(2.0), 7));
    assert_eq!(world.query_mut::<&Transform>().into_iter().count(), 0);

    scene.save_with_transform::<GameTransform>(&world, &reference.path).unwrap();
    assert_eq!(
        std::fs::read_to_string(&reference.path).unwrap(),
        reference.scene.to_text(&reference.world, &reference.path).unwrap()
    );
}

//! The examples of the API docs of `topple`.

fn draw_picture() -> Result<(), topple::Error> {
    let mut world = topple::hecs::World::new();
    topple::scene::Scene::load("level.toml")?.spawn(&mut world);
    topple::render_png(&world, "level.png", [1280, 720], None)?;
    Ok(())
}

#[test]
fn game_headless() -> Result<(), topple::Error> {
    use topple::physics::{Collider, RigidBody, Transform};
    use topple::{Headless, Key, Tick, glam::Vec3, hecs::World};

    let mut play = Headless::new(|| {
        let mut world = World::new();
        let rocket = world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.5)));
        Ok((world, move |tick: &mut Tick| {
            if tick.input.held(Key::Space) {
                tick.world.get::<&mut RigidBody>(rocket).unwrap().apply_force(Vec3::Y * 20.0);
            }
            let height = tick.world.get::<&Transform>(rocket).unwrap().position.y;
            tick.text(format!("{height:.0} m"));
        }))
    })?;
    play.run(60, &[Key::Space])?;
    assert_eq!(play.text(), "5 m");
    Ok(())
}

mod lib {
    use topple::physics::{Collider, RigidBody, Transform};
    use topple::{Editor, Game, Key, SetupResult, Tick, glam::Vec3, hecs::World};

    fn setup() -> SetupResult<impl Game> {
        let mut world = World::new();
        world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))));
        let ball = world.spawn((Transform::from_xyz(0.0, 3.0, 0.0), RigidBody::dynamic(), Collider::sphere(0.5)));
        let game = move |tick: &mut Tick| {
            tick.text("Space kicks the ball");
            if tick.input.pressed(Key::Space)
                && let Ok(mut body) = tick.world.get::<&mut RigidBody>(ball)
            {
                body.apply_impulse(Vec3::Y * 6.0);
            }
        };
        Ok((world, game))
    }

    fn main() -> Result<(), topple::Error> {
        Editor::game("Keep it up", setup).run()
    }
}

#[test]
fn space_camera() {
    use topple::{Camera, glam::Vec3};

    let camera = Camera::looking_at(Vec3::new(0.0, 3.0, 4.0), Vec3::ZERO);
    assert!((camera.distance - 5.0).abs() < 1e-5);
    assert!(camera.ahead().abs_diff_eq(Vec3::NEG_Z, 1e-5));
}

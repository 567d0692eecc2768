//! What gameplay code does to a character: masks, transforms, bad values and saves.

use crate::fixture::*;

const SPECIAL: Layers = Layers::layer(3);

#[test]
fn phases_through_a_wall_and_is_put_out_of_it_when_that_ends() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        let wall = stage.block(vec3(1.0, 0.0, -9.0), vec3(3.0, 5.0, 9.0));
        stage.edit(wall, |collider: &mut Collider| collider.layers = SPECIAL);
        stage.walk(2.0, 0.0);
        stage.run(60);
        stage.expect_feet(Vec3::X * 0.7, 1e-3);
        stage.set(|hero| hero.collides_with = !SPECIAL);
        stage.run_grounded(50);
        stage.set(|hero| (hero.collides_with, hero.walk) = (Layers::ALL, Vec3::ZERO));
        stage.run(2);
        stage.expect_feet(Vec3::X * 3.3, 0.01);
    }
}

#[test]
fn walks_on_water_while_its_mask_says_so() {
    let mut stage = Stage::new();
    let water = stage.ledge(-9.0, 2.0);
    stage.edit(water, |collider: &mut Collider| collider.layers = SPECIAL);
    stage.put_feet(Vec3::Y * 2.0);
    stage.run_grounded(30);
    stage.set(|hero| hero.collides_with = !SPECIAL);
    stage.run(60);
    stage.expect_feet(Vec3::ZERO, 1e-3);
}

#[test]
fn follows_a_written_transform() {
    let mut stage = Stage::new();
    stage.ledge(1.0, 5.0);
    stage.run(5);
    stage.put_feet(vec3(9.0, 8.0, 0.0));
    stage.set(Character::jump);
    stage.run(30);
    stage.expect_feet(vec3(9.0, 8.0 - 0.125 * GRAVITY, 0.0), 1e-3);
    stage.run(60);
    for _ in 0..60 {
        stage.edit(stage.hero, |at: &mut Transform| {
            at.position.z += 0.05;
            at.rotation *= Quat::from_rotation_y(0.1);
        });
        stage.run_grounded(1);
    }
    stage.expect_feet(vec3(9.0, 5.0, 3.0), 1e-3);
}

#[test]
fn a_bad_value_is_a_problem_and_the_last_good_one_stays() {
    let mut stage = Stage::new();
    stage.walk(1.0, 0.0);
    stage.run(30);
    stage.set(|hero| (hero.walk.x, hero.radius) = (f32::NAN, -1.0));
    stage.run(1);
    let fields: Vec<_> = stage.physics.problems().iter().map(|problem| problem.field.as_str()).collect();
    assert_eq!(fields, ["radius", "walk"]);
    stage.run(29);
    assert!(stage.position(stage.hero).distance(vec3(1.0, 0.9, 0.0)) < 1e-3);
}

#[test]
fn the_most_extreme_good_values_leave_it_finite_and_its_save_readable() {
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..90 {
        let mut stage = Stage::of(MAKES[round % 3]);
        stage.slope(1.0, 30.0);
        stage.world.spawn((Transform::from_xyz(-1.0, 0.5, 0.0), Collider::sphere(0.5), RigidBody::dynamic()));
        for _ in 0..6 {
            let mut any = || [0.0f32, 1e-30, 1e-4, 0.3, 50.0, 1e6][rng.usize(..6)];
            stage.set(|hero| {
                hero.radius = any().max(1e-30);
                (hero.height, hero.crouch_height) = (2.0 * hero.radius + any(), any().max(1e-30));
                (hero.step_height, hero.max_slope, hero.crouch) = (any(), any().min(1.57), any() > 0.1);
                (hero.jump_speed, hero.gravity_scale, hero.max_fall_speed) = (any(), any(), any());
                (hero.walk, hero.velocity) = (vec3(-any(), 0.0, any()), vec3(any(), -any(), 0.0));
                if any() > 1.0 {
                    hero.jump();
                }
            });
            stage.physics.fixed_update(&mut stage.world, [1e-6, DT, 1.0][rng.usize(..3)]).unwrap();
            assert!(stage.feet().is_finite() && stage.character().validate().is_ok(), "{:?}", stage.character());
            Save::from_bytes(&stage.physics.save(&stage.world).to_bytes()).unwrap();
        }
    }
}

#[test]
fn a_loaded_run_repeats_bit_for_bit() {
    let play = |stage: &mut Stage| {
        let step = stage.physics.step_count();
        stage.set(|hero| {
            (hero.walk, hero.air_jumps) = (Quat::from_rotation_y(step as f32 * 0.05) * Vec3::X * 2.0, 1);
            hero.crouch = step % 50 > 30;
            if step % 37 == 36 && step % 111 != 110 {
                hero.jump();
            }
        });
        stage.run(1);
        (stage.physics.state_hash(), stage.grounded())
    };
    let mut config = PhysicsSystemConfig::default();
    config.exact = true;
    let mut stage = Stage::with_config(Make::Triangles, config.clone());
    let table = stage.block(vec3(-9.0, -1.0, -9.0), vec3(9.0, 0.0, 9.0));
    stage.world.insert_one(table, RigidBody::kinematic().with_angular_velocity(Vec3::Y)).unwrap();
    let (mut saves, mut states) = (Vec::new(), Vec::new());
    for _ in 0..240 {
        states.push(play(&mut stage));
        saves.push(stage.physics.save(&stage.world).to_bytes());
    }
    for from in (0..200).step_by(17) {
        let mut again = Stage::with_config(Make::Triangles, config.clone());
        again.world.clear();
        again.physics.load(&mut again.world, &Save::from_bytes(&saves[from]).unwrap()).unwrap();
        again.hero = again.world.query_mut::<(Entity, &Character)>().into_iter().next().unwrap().0;
        for expected in &states[from + 1..] {
            assert_eq!(play(&mut again), *expected, "from step {from}");
        }
    }
}

#[test]
fn a_client_that_is_assigned_the_character_of_the_server_goes_on_as_that_does() {
    for corrected_at in [5, 14, 26, 45, 70, 130] {
        let [mut server, mut client] = [0, 7].map(|others| {
            let mut stage = Stage::empty(Make::Boxes);
            // So that the two worlds number their floors otherwise.
            (0..others).for_each(|n| {
                _ = stage.block(vec3(50.0 + 2.0 * n as f32, 0.0, 0.0), vec3(51.0 + 2.0 * n as f32, 1.0, 1.0))
            });
            stage.block(vec3(-20.0, -1.0, -20.0), vec3(20.0, 0.0, 20.0));
            stage.set(|hero| hero.air_jumps = 1);
            stage.put_feet(Vec3::ZERO);
            stage
        });
        let input = |stage: &mut Stage, step: usize| {
            stage.set(|hero| {
                (hero.walk, hero.crouch) = (Vec3::X * 2.0, (20..60).contains(&step));
                [10, 25, 40, 50, 72, 84, 131].contains(&step).then(|| hero.jump());
            });
            stage.run(1);
        };
        (0..corrected_at).for_each(|step| input(&mut server, step));
        client.run(corrected_at);
        let place = *server.world.get::<&Transform>(server.hero).unwrap();
        client.world.insert(client.hero, (place, server.character())).unwrap();
        for step in corrected_at..160 {
            [&mut server, &mut client].into_iter().for_each(|stage| input(stage, step));
            client.expect_feet(server.feet(), 1e-4);
            assert_eq!(client.character().is_crouching(), server.character().is_crouching());
        }
    }
}

#[test]
fn a_crowd_at_one_point_spreads_out_over_the_floor() {
    let mut stage = Stage::new();
    let crowd: Vec<Entity> =
        (0..200).map(|_| stage.world.spawn((Transform::from_xyz(0.0, 0.9, 0.0), Character::default()))).collect();
    stage.run(30);
    let places: Vec<Vec3> = crowd.iter().map(|&one| stage.position(one)).collect();
    assert!(places.iter().all(|place| place.y > 0.89));
    assert!(places.iter().filter(|place| place.xz().length() < 0.3).count() < 10);
}

#[test]
fn a_turn_that_the_game_writes_is_interpolated_but_a_teleport_is_not() {
    let mut stage = Stage::new();
    let model = stage.world.spawn((Transform::from_xyz(0.0, 0.0, 1.0), Parent(stage.hero)));
    stage.run(2);
    stage.walk(6.0, 0.0);
    stage.edit(stage.hero, |at: &mut Transform| at.rotation = Quat::from_rotation_y(0.8));
    stage.run(1);
    for entity in [stage.hero, model] {
        let drawn = stage.physics.interpolated(entity, 0.25).unwrap();
        near(drawn.rotation.angle_between(Quat::from_rotation_y(0.2)), 0.0, 2e-3);
    }
    near(stage.physics.interpolated(stage.hero, 0.25).unwrap().position.x, 0.025, 1e-4);
    near(stage.physics.velocity(stage.hero).unwrap().angular.y, 0.8 / DT, 0.01);

    stage.edit(stage.hero, |at: &mut Transform| *at = Transform::from_xyz(20.0, 0.9, 0.0));
    stage.run(1);
    let drawn = stage.physics.interpolated(stage.hero, 0.25).unwrap();
    near(drawn.rotation.angle_between(Quat::IDENTITY), 0.0, 2e-3);
    near(drawn.position.x, 20.025, 1e-3);
}

//! The examples of the API docs of `topple-gjk`.

#[test]
fn hull() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::Hull;
    use topple_gjk::glam::Vec3;

    let hull = Hull::new(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z * 6.0, Vec3::splat(0.1)])?;
    assert_eq!((hull.vertices().len(), hull.triangles().len(), hull.volume()), (4, 4, 1.0));
    Ok(())
}

#[test]
fn lib() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Cuboid, Pose, Sphere, distance, has_intersect, penetration};

    let (wall, ball) = (Cuboid::new(Vec3::splat(2.0))?, Sphere::new(0.5)?);
    let far = Pose::from_position(Vec3::new(3.0, 0.0, 0.0));
    assert!(!has_intersect(&wall, &Pose::IDENTITY, &ball, &far));
    assert_eq!(distance(&wall, &Pose::IDENTITY, &ball, &far).distance, 1.5);

    let sunk = Pose::from_position(Vec3::new(1.25, 0.0, 0.0));
    let contact = penetration(&wall, &Pose::IDENTITY, &ball, &sunk).unwrap();
    assert_eq!((contact.depth, contact.normal), (0.25, Vec3::X));
    Ok(())
}

#[test]
fn pose() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::{Quat, Vec3};
    use topple_gjk::{Pose, Sphere, aabb};

    let egg = Pose::new(Vec3::X, Quat::IDENTITY, Vec3::new(1.0, 2.0, 1.0));
    assert_eq!(aabb(&Sphere::new(1.0)?, &egg).max, Vec3::new(2.0, 2.0, 1.0));
    Ok(())
}

#[test]
fn query_bounds() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Pose, Sphere, aabb_intersect, has_intersect};

    let (ball, corner) = (Sphere::new(1.0)?, Pose::from_position(Vec3::splat(1.5)));
    assert!(aabb_intersect(&ball, &Pose::IDENTITY, &ball, &corner));
    assert!(!has_intersect(&ball, &Pose::IDENTITY, &ball, &corner));
    Ok(())
}

#[test]
fn query_cache() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Cuboid, PairCache, Pose, Sphere};

    let (door, ball) = (Cuboid::new(Vec3::ONE)?, Sphere::new(0.5)?);
    let mut cache = PairCache::new();
    let arrival = (0..60).find(|&frame| {
        let pose = Pose::from_position(Vec3::X * (5.0 - 0.25 * frame as f32));
        cache.has_intersect(&door, &Pose::IDENTITY, &ball, &pose)
    });
    assert_eq!(arrival, Some(16));
    Ok(())
}

#[test]
fn query_cast() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Cuboid, Pose, cast_ray};

    let cube = Cuboid::new(Vec3::splat(2.0))?;
    let hit = cast_ray(&cube, &Pose::IDENTITY, Vec3::new(0.5, 4.0, 0.0), Vec3::NEG_Y, 100.0).unwrap();
    assert_eq!((hit.t, hit.point, hit.normal), (3.0, Vec3::new(0.5, 1.0, 0.0), Vec3::Y));
    Ok(())
}

#[test]
fn query_cast_2() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Cuboid, Pose, Sphere, time_of_impact};

    let (bullet, pane) = (Sphere::new(0.01)?, Cuboid::new(Vec3::new(0.0, 2.0, 2.0))?);
    let window = Pose::from_position(Vec3::X * 8.01);
    let hit = time_of_impact(&bullet, &Pose::IDENTITY, Vec3::X * 800.0, &pane, &window, Vec3::ZERO, 1.0 / 60.0);
    assert!((hit.unwrap().t - 0.01).abs() < 1e-6);
    Ok(())
}

#[test]
fn query_contact() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Cuboid, Pose, has_intersect};

    let cube = Cuboid::new(Vec3::ONE)?;
    assert!(has_intersect(&cube, &Pose::IDENTITY, &cube, &Pose::from_position(Vec3::X)));
    assert!(!has_intersect(&cube, &Pose::IDENTITY, &cube, &Pose::from_position(Vec3::X * 1.001)));
    Ok(())
}

#[test]
fn query_contact_2() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Pose, Sphere, distance};

    let ball = Sphere::new(1.0)?;
    let gap = distance(&ball, &Pose::IDENTITY, &ball, &Pose::from_position(Vec3::Y * 5.0));
    assert_eq!((gap.distance, gap.point_a, gap.point_b), (3.0, Vec3::Y, Vec3::Y * 4.0));
    Ok(())
}

#[test]
fn query_contact_3() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Capsule, Cuboid, Pose, penetration};

    let (floor, player) = (Cuboid::new(Vec3::new(20.0, 1.0, 20.0))?, Capsule::new(0.25, 2.0)?);
    let mut pose = Pose::from_position(Vec3::new(3.0, 1.0, 0.0));
    if let Some(contact) = penetration(&floor, &Pose::IDENTITY, &player, &pose) {
        pose.position += contact.normal * contact.depth;
    }
    assert!(pose.position.abs_diff_eq(Vec3::new(3.0, 1.5, 0.0), 1e-5));
    Ok(())
}

#[test]
fn support() -> Result<(), topple_gjk::ShapeError> {
    use topple_gjk::glam::Vec3;
    use topple_gjk::{Pose, Sphere, Support, has_intersect};

    /// A guard's field of view: its tip at the origin, opening along +Z.
    struct Cone {
        range: f32,
        radius: f32,
    }

    impl Support for Cone {
        fn support(&self, direction: Vec3) -> Vec3 {
            let rim = (direction.truncate().normalize_or_zero() * self.radius).extend(self.range);
            if rim.dot(direction) > 0.0 { rim } else { Vec3::ZERO }
        }
    }

    let (view, thief) = (Cone { range: 10.0, radius: 4.0 }, Sphere::new(0.5)?);
    let seen = |place| has_intersect(&view, &Pose::IDENTITY, &thief, &Pose::from_position(place));
    assert!(seen(Vec3::new(3.0, 0.0, 8.0)));
    assert!(!seen(Vec3::new(3.0, 0.0, 2.0)));
    Ok(())
}

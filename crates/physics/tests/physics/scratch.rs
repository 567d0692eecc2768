use crate::fixture::*;
#[test]
fn measure() {
    for h in [1.0f32, 3.0] {
    let mut rig = Rig::new();
    rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(200.0, 1.0, 200.0)).with_restitution(1.0)));
    let ball = rig.spawn((at(0.0, h + 0.5, 0.0), Collider::sphere(0.5).with_restitution(1.0), RigidBody::dynamic()));
    let y = rig.track(1200, |rig| rig.pos(ball).y - 0.5);
    println!("elastic {h}: {}", greatest(y[1080..].iter().copied()));
    }
    for iterations in [4, 8] {
    let mut awake = Vec::new();
    for seed in 0..40 {
        let (mut rig, random) = (Rig::with(config(|c| c.solver.position_iterations = iterations)), &mut fastrand::Rng::with_seed(seed));
        rig.add_floor();
        let top = (0..8).map(|n| { let o = crate::random::vector(random, 0.15); rig.dynamic(at(o.x, 0.5 + n as f32 * 1.001, o.z).with_rotation(Quat::from_rotation_y(o.y * 5.0)), cube(1.0)) }).last().unwrap();
        rig.run(900);
        let p = rig.pos(top);
        let sway = greatest(rig.track(200, |rig| rig.pos(top).distance(p)));
        if !rig.body(top).is_sleeping() || p.y < 7.0 { awake.push((seed, sway, p.y)); }
    }
    println!("towers {iterations}: {awake:?}");
    }
    // gaps in seams
    for (gap, step) in [(0.0, 0.0), (0.009, 0.0), (0.0, 0.0019), (0.009, 0.0019)] {
        let mut rig = Rig::new();
        for n in 0..20 { rig.spawn((at(n as f32 * (2.0 + gap), -0.5 + step * (n % 2) as f32, 0.0), Collider::cuboid(vec3(2.0, 1.0, 4.0)).with_friction(0.0))); }
        let ball = rig.spawn((at(0.0, 0.25, 0.0), Collider::sphere(0.25).with_friction(0.0), RigidBody::dynamic().with_velocity(Vec3::X * 9.0)));
        let block = rig.spawn((at(0.0, 0.25, 1.0), cube(0.5).with_friction(0.0), RigidBody::dynamic().with_velocity(Vec3::X * 9.0)));
        let y = rig.track(200, |rig| rig.pos(ball).y.max(rig.pos(block).y));
        println!("seam {gap} {step}: {} {} {}", greatest(y), rig.vel(ball).x, rig.vel(block).x);
    }
}

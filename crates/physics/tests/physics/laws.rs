//! The laws of mechanics, on random shapes from 2 cm to 20 m. `PROPTEST_CASES` sets how many scenes each tries,
//! and `TOPPLE_LAW_SEED` picks one.

use fastrand::Rng;
use topple_physics::glam::Mat3;

use crate::fixture::*;
use crate::random::vector;

/// How a scene breaks a law.
pub struct Breach {
    /// The error, as a multiple of what the law allows.
    excess: f32,
    why: String,
}

impl From<String> for Breach {
    fn from(why: String) -> Self {
        Self { excess: f32::INFINITY, why }
    }
}

/// Runs `law` on seeded scenes, and reports all that break it.
pub fn holds<E: Into<Breach>>(scenes: u64, law: impl Fn(&mut Rng) -> Result<(), E>) {
    holds_also_for(&[], scenes, law);
}

/// As [`holds`], with some further seeds whose scenes are of a rare and hard kind.
pub fn holds_also_for<E: Into<Breach>>(hard_seeds: &[u64], scenes: u64, law: impl Fn(&mut Rng) -> Result<(), E>) {
    let scenes = std::env::var("PROPTEST_CASES").map_or(scenes, |cases| cases.parse().unwrap());
    let seeds: Vec<u64> = match std::env::var("TOPPLE_LAW_SEED") {
        Ok(only) => vec![only.parse().unwrap()],
        Err(_) => (0..scenes).chain(hard_seeds.iter().copied().filter(|&seed| seed >= scenes)).collect(),
    };
    let mut broken = Vec::new();
    for seed in seeds {
        let Err(breach) = law(&mut Rng::with_seed(seed)) else { continue };
        let Breach { excess, why } = breach.into();
        broken.push(format!("seed {seed}, at {excess} times the bound: {why}"));
    }
    assert!(broken.is_empty(), "{} of {scenes}\n{}", broken.len(), broken[..broken.len().min(8)].join("\n"));
}

/// Checks that each error is below its bound.
pub fn within<const N: usize>(errors: [f32; N], bounds: [f32; N], why: impl FnOnce() -> String) -> Result<(), Breach> {
    let excesses = std::iter::zip(errors, bounds).map(|(error, bound)| error.abs() / bound);
    match excesses.max_by(f32::total_cmp) {
        Some(excess) if excess >= 1.0 || excess.is_nan() => Err(Breach { excess, why: why() }),
        _ => Ok(()),
    }
}

pub fn ensure(holds: bool, why: impl FnOnce() -> String) -> Result<(), String> {
    holds.then_some(()).ok_or_else(why)
}

/// As likely in each decade as in any other.
pub fn between(random: &mut Rng, low: f32, high: f32) -> f32 {
    low * (high / low).powf(random.f32())
}

pub fn any_turn(random: &mut Rng) -> Quat {
    Quat::from_scaled_axis(vector(random, 3.0))
}

/// It is at most `size` long, and at least a tenth as thick.
pub fn any_shape(random: &mut Rng, size: f32) -> Collider {
    let sides = Vec3::from([0; 3].map(|_| between(random, 0.15, 1.0))) * size / 1.7;
    match random.u32(0..6) {
        0 => Collider::sphere(0.5 * size),
        1 => Collider::capsule(0.5 * sides.x, size),
        2 => Collider::cylinder(0.5 * sides.x, sides.y),
        3 => Collider::cone(0.5 * sides.x, sides.y),
        4 => Collider::hull(&[0; 14].map(|_| vector(random, 1.0).normalize() * 0.5 * sides)).unwrap(),
        _ => Collider::cuboid(sides),
    }
}

/// A body's mass properties as impulses show them, so that nothing is taken from the code under test.
struct Probe {
    entity: Entity,
    mass: f32,
    centre: Vec3,
    inertia: Mat3,
}

impl Probe {
    fn spawn(rig: &mut Rig, place: Transform, collider: Collider, body: RigidBody) -> Self {
        let mut lab = Rig::space();
        let mut respond = |push: &dyn Fn(&mut RigidBody)| {
            let mut twin = body.clone().with_velocity(Vec3::ZERO).with_angular_velocity(Vec3::ZERO);
            push(&mut twin);
            let twin = lab.spawn((Transform::IDENTITY, collider.clone(), twin));
            lab.sync();
            lab.body(twin)
        };
        let nudge = 1e-6 * respond(&|_| {}).total_mass();
        let [x, y, z] =
            Vec3::AXES.map(|axis| respond(&|body| body.apply_angular_impulse(axis * nudge)).angular_velocity / nudge);
        let inertia = Mat3::from_cols(x, y, z).as_dmat3().inverse().as_mat3();
        let [x, y] = [Vec3::X, Vec3::Y].map(|axis| {
            inertia * respond(&|body| body.apply_impulse_at(axis * nudge, Vec3::ZERO)).angular_velocity / nudge
        });
        Self { entity: rig.spawn((place, collider, body)), mass: nudge * 1e6, centre: vec3(-y.z, x.z, -x.y), inertia }
    }

    fn centre(&self, rig: &Rig) -> Vec3 {
        rig.pose(self.entity).transform_point(self.centre)
    }

    fn spin_momentum(&self, rig: &Rig) -> Vec3 {
        let turn = rig.pose(self.entity).rotation;
        turn * (self.inertia * (turn.inverse() * rig.body(self.entity).angular_velocity))
    }

    fn kinetic(&self, rig: &Rig) -> f32 {
        let body = rig.body(self.entity);
        0.5 * (self.mass * body.velocity.length_squared() + body.angular_velocity.dot(self.spin_momentum(rig)))
    }
}

/// A floor of any kind, whose top is level at 0.
fn any_floor(rig: &mut Rig, random: &mut Rng, side: f32, restitution: f32) {
    let slab = |thick: f32| {
        (at(0.0, -0.5 * thick, 0.0), Collider::cuboid(vec3(side, thick, side)).with_restitution(restitution))
    };
    let surface = |collider: Collider| (Transform::IDENTITY, collider.with_restitution(restitution));
    match random.u32(0..6) {
        0 => _ = rig.spawn(slab(10.0)),
        1 => _ = rig.spawn(slab(0.01)),
        2 => _ = rig.spawn((slab(0.01).0, slab(0.01).1, RigidBody::kinematic())),
        3 => _ = rig.spawn(surface(Collider::heightfield(hills(side, 0.0)))),
        4 => _ = rig.spawn((Transform::IDENTITY, surface(Collider::triangles()).1, sheet(side, 8))),
        _ => {
            let corner = vec3(0.5 * side, 0.0, 0.5 * side);
            rig.spawn((Transform::IDENTITY, surface(Collider::mesh_hull()).1, boxes(&[(-corner - Vec3::Y, corner)])));
        }
    }
}

/// Bodies of about one size, apart, one above another.
fn shower(
    rig: &mut Rig,
    random: &mut Rng,
    size: f32,
    count: u32,
    dress: impl Fn(Collider, &mut Rng) -> (Collider, RigidBody),
) -> Vec<Probe> {
    let drop = |n: u32| {
        let place = vector(random, 0.3 * size).with_y(0.3 + size * (0.6 + 1.1 * n as f32));
        let own = size * between(random, 0.6, 1.0);
        let (collider, body) = dress(any_shape(random, own), random);
        Probe::spawn(rig, Transform::from_position(place).with_rotation(any_turn(random)), collider, body)
    };
    (0..count).map(drop).collect()
}

#[test]
fn nothing_that_starts_above_a_floor_ends_below_it() {
    holds(150, |random| {
        let (mut rig, size) = (Rig::new(), between(random, 0.02, 20.0));
        any_floor(&mut rig, random, 2000.0, 0.0);
        let bodies = shower(&mut rig, random, size, 5, |collider, random| {
            let throw = vector(random, 1.0) * between(random, 1.0, 100.0);
            let body =
                RigidBody::dynamic().with_mass(between(random, 0.1, 10.0)).with_angular_velocity(vector(random, 10.0));
            (collider, body.with_velocity(throw.with_y(-throw.y.abs())))
        });
        rig.run(150);
        let lowest = bodies.iter().map(|body| body.centre(&rig).y).fold(f32::INFINITY, f32::min);
        ensure(lowest > 0.0, || format!("at {lowest}, of size {size}"))
    });
}

#[test]
fn a_free_body_keeps_its_momentum_its_angular_momentum_and_its_energy() {
    holds(60, |random| {
        let (mut rig, size) = (Rig::space(), between(random, 0.02, 20.0));
        let body = RigidBody::dynamic()
            .with_mass(between(random, 0.01, 1e4))
            .with_angular_drag(0.0)
            .with_velocity(vector(random, 0.5));
        let body = body.with_angular_velocity(vector(random, 1.0).normalize() * between(random, 0.5, 100.0));
        let collider = any_shape(random, size).with_rotation(any_turn(random)).with_offset(vector(random, size));
        let body = Probe::spawn(&mut rig, Transform::IDENTITY.with_rotation(any_turn(random)), collider, body);
        let (velocity, momentum, energy) = (rig.vel(body.entity), body.spin_momentum(&rig), body.kinetic(&rig));
        let start = body.centre(&rig);
        rig.run(600);
        let errors = [
            body.centre(&rig).distance(start + velocity * 10.0) / (size + 1.0),
            body.spin_momentum(&rig).distance(momentum) / momentum.length(),
            (body.kinetic(&rig) / energy - 1.0).abs(),
        ];
        within(errors, [0.02; 3], || format!("{errors:?} of size {size}, {:?}", rig.body(body.entity).angular_velocity))
    });
}

#[test]
fn two_bodies_that_collide_keep_their_momentum_and_angular_momentum() {
    holds(60, |random| {
        let (mut rig, size) = (Rig::space(), between(random, 0.02, 20.0));
        let speed = size.max(0.3);
        let bodies = [-1.0, 1.0].map(|side| {
            let body = RigidBody::dynamic().with_mass(between(random, 0.3, 30.0)).with_angular_drag(0.0);
            let (place, velocity) = (vector(random, 0.1 * size).with_x(side * size), Vec3::X * -side * speed);
            let place = Transform::from_position(place).with_rotation(any_turn(random));
            Probe::spawn(
                &mut rig,
                place,
                any_shape(random, size).with_restitution(random.f32()),
                body.with_velocity(velocity),
            )
        });
        let momenta = |rig: &Rig| {
            let linear = |body: &Probe| rig.vel(body.entity) * body.mass;
            let angular = |body: &Probe| body.spin_momentum(rig) + body.centre(rig).cross(linear(body));
            (bodies.iter().map(linear).sum::<Vec3>(), bodies.iter().map(angular).sum::<Vec3>())
        };
        rig.sync();
        let (before, scale) = (momenta(&rig), speed * (bodies[0].mass + bodies[1].mass));
        rig.run(120);
        let errors =
            [momenta(&rig).0.distance(before.0) / scale, momenta(&rig).1.distance(before.1) / scale / (size + 0.1)];
        within(errors, [1e-3, 0.02], || format!("{errors:?} of size {size}"))
    });
}

/// A step can end with a body as deep in the floor as it falls in one, and lifting it out adds that much height.
#[test]
fn with_nothing_to_drive_a_scene_its_energy_never_rises() {
    // In these, a rod rolls at 200 rad/s with one end on the floor.
    holds_also_for(&[381, 534], 60, |random| {
        let (mut rig, size, bounce) = (Rig::new(), between(random, 0.02, 20.0), [0.0, 0.4, 1.0][random.usize(..3)]);
        any_floor(&mut rig, random, 2000.0, bounce);
        let bodies = shower(&mut rig, random, size, 4, |collider, random| {
            (collider.with_restitution(bounce), RigidBody::dynamic().with_mass(between(random, 0.5, 5.0)))
        });
        let energy =
            |rig: &Rig| bodies.iter().map(|body| body.kinetic(rig) + body.mass * G * body.centre(rig).y).sum::<f32>();
        let (start, mut least, mut rise) = (energy(&rig), f32::INFINITY, 0.0_f32);
        for now in rig.track(360, energy) {
            (least, rise) = (least.min(now), rise.max(now - least));
        }
        let mass: f32 = bodies.iter().map(|body| body.mass).sum();
        let allowed = 0.01 * start + mass * G * (2.0 * start / mass).sqrt() * DT;
        within([rise], [allowed], || {
            format!("by {} of {allowed}, from {start}, of size {size} and bounce {bounce}", rise)
        })
    });
}

#[test]
fn a_scene_with_friction_comes_to_rest_and_sleeps() {
    // In the first two, a small body spins against another. In the others, one is driven into a thin kinematic floor.
    holds_also_for(&[145, 807, 190, 343], 60, |random| {
        let (mut rig, size) = (Rig::new(), between(random, 0.02, 20.0));
        any_floor(&mut rig, random, 2000.0, 0.0);
        let bodies = shower(&mut rig, random, size, 6, |collider, random| {
            (collider.with_rolling_friction(0.1), RigidBody::dynamic().with_mass(between(random, 0.1, 10.0)))
        });
        let awake = |rig: &Rig| {
            bodies.iter().filter(|body| !rig.body(body.entity).is_sleeping()).map(|body| body.entity).next()
        };
        let rests = (0..60).any(|_| {
            rig.run(60);
            awake(&rig).is_none()
        });
        ensure(rests, || {
            bodies
                .iter()
                .map(|body| body.entity)
                .filter(|&e| !rig.body(e).is_sleeping())
                .map(|e| {
                    format!(
                        "{:?} {:?} {:?} {:?}",
                        rig.edit::<Collider>(e).shape,
                        rig.pos(e),
                        rig.vel(e),
                        rig.body(e).angular_velocity
                    )
                })
                .collect::<Vec<_>>()
                .join("\n    ")
        })
    });
}

#[test]
fn a_heavy_body_stays_on_a_light_one() {
    holds(60, |random| {
        let (mut rig, size, ratio) = (Rig::new(), between(random, 0.2, 3.0), between(random, 5.0, 250.0));
        any_floor(&mut rig, random, 100.0, 0.0);
        let (low, mass) = (vec3(1.0, between(random, 0.15, 1.0), 1.0) * size, between(random, 0.1, 100.0));
        rig.spawn((at(0.0, 0.5 * low.y, 0.0), Collider::cuboid(low), RigidBody::dynamic().with_mass(mass)));
        let (place, fall) = (vector(random, 0.05 * size).with_y(low.y + 0.4 * size), random.f32() * size.min(0.5));
        let shape = if random.bool() { cube(0.8 * size) } else { Collider::cylinder(0.4 * size, 0.8 * size) };
        let top = rig.spawn((
            Transform::from_position(place + Vec3::Y * fall),
            shape,
            RigidBody::dynamic().with_mass(mass * ratio),
        ));
        rig.run(240);
        let (off, speed) = ((rig.pos(top) - place).abs() / size, rig.vel(top).length());
        within([off.y, off.length(), speed], [0.03, 0.2, 0.05], || {
            format!("{off} at {speed}, of size {size}, ratio {ratio}, fall {fall}")
        })
    });
}

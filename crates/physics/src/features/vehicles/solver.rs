//! Solves a vehicle's springs, tyres, brakes and differential together, by impulses.
//!
//! Every force is taken at the speeds with which the step ends, so no stiffness and no length of step makes it
//! unstable. A wheel's spin is held as the speed of its tread, and a torque as an impulse there.

use glam::{Vec2, Vec3A};

use super::chassis::Lever;

const ITERATIONS: usize = 4;

/// One wheel through one step.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub footing: Option<Footing>,
    /// The mass that is as hard to speed up as its tread.
    pub mass: f32,
    /// The tread's speed with the drive alone.
    pub free: f32,
    /// The tread's speed as solved.
    pub tread: f32,
    /// The most that the brake can give, and that all else which holds it back can.
    pub brake: f32,
    pub drag: f32,
    /// The driven wheels of one group are held together.
    pub group: Option<usize>,
    /// What the differential gives it.
    pub transfer: f32,
}

/// A wheel's hold on the ground.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    pub up: Lever,
    /// Ahead and to the left. So are all pairs below.
    pub along: [Lever; 2],
    /// The ground's speeds.
    pub ground: Vec2,
    /// What a unit impulse adds to the ground's own speed, for each wheel that is on it.
    pub ground_give: f32,
    /// The spring and the damper give `spring` less `damper` times the speed along `up`.
    pub spring: f32,
    pub damper: f32,
    /// The least speed along `up` that keeps the suspension off its stop.
    pub stop: f32,
    pub friction: f32,
    /// The speed of slip at which the tyre gives all its grip.
    pub peak: f32,
    /// The speed at which it draws back to its place.
    pub recovery: Vec2,
    /// The impulses, which start as those of the last step.
    pub load: f32,
    pub traction: Vec2,
    pub skidding: bool,
}

/// What holds for all wheels.
pub(super) struct Rules {
    /// The most `transfer`, as an impulse.
    pub lock: f32,
    pub anti_lock: bool,
    pub rolling_resistance: f32,
}

/// Brings the chassis's `motion`, linear and angular, to what the wheels leave it with.
pub(super) fn solve(rows: &mut [Row], motion: &mut [Vec3A; 2], rules: &Rules) {
    for footing in rows.iter().filter_map(|row| row.footing.as_ref()) {
        footing.up.push(motion, footing.load);
        footing.along[0].push(motion, footing.traction.x);
        footing.along[1].push(motion, footing.traction.y);
    }
    for iteration in 0..ITERATIONS {
        // To and fro, so that no side is always first.
        let count = rows.len();
        let order = (0..count).map(|index| if iteration % 2 == 0 { index } else { count - 1 - index });
        order.clone().for_each(|index| rows[index].footing.iter_mut().for_each(|footing| footing.carry(motion)));
        order.for_each(|index| rows[index].roll(motion, rules));
        if rules.lock > 0.0 && iteration + 1 < ITERATIONS {
            (0..2).for_each(|group| even_out(rows, group, rules.lock));
        }
    }
}

impl Footing {
    #[inline]
    fn carry(&mut self, motion: &mut [Vec3A; 2]) {
        let unloaded = self.up.speed(motion) - self.up.give * self.load;
        let sprung = (self.spring - self.damper * unloaded) / (1.0 + self.damper * self.up.give);
        let load = sprung.max((self.stop - unloaded) / (self.up.give + self.ground_give)).max(0.0);
        self.up.push(motion, load - self.load);
        self.load = load;
    }
}

impl Row {
    #[inline]
    fn roll(&mut self, motion: &mut [Vec3A; 2], rules: &Rules) {
        let (free, mass) = (self.free + self.transfer / self.mass, self.mass);
        let Some(footing) = &mut self.footing else {
            let hold = (self.brake + self.drag) / mass;
            self.tread = free - free.clamp(-hold, hold);
            return;
        };
        let ([ahead, left], limit) = (&footing.along, footing.friction * footing.load);
        let own = Vec2::new(ahead.give, left.give);
        let speed = Vec2::new(ahead.speed(motion), left.speed(motion)) - footing.ground - own * footing.traction;
        let (slip, give) = (speed + footing.recovery, own + footing.ground_give + footing.peak / limit.max(1e-20));
        // Anti-lock leaves the tyre what it needs to corner.
        let spare =
            || 0.95 * (limit * limit - footing.traction.y * footing.traction.y).max(0.25 * limit * limit).sqrt();
        let brake = if rules.anti_lock && speed.x.abs() > 2.0 { self.brake.min(spare()) } else { self.brake };
        let hold = brake + self.drag + rules.rolling_resistance * footing.load;

        // First as if it were locked. If the brake cannot hold that, it turns against all that the brake has.
        let (mut traction, mut skidding) = if hold > 0.0 { grip(slip, give, limit) } else { (Vec2::ZERO, false) };
        let needed = mass * free - traction.x;
        self.tread = 0.0;
        if hold <= 0.0 || needed.abs() > hold {
            let braked = free - hold.copysign(needed) / mass;
            (traction, skidding) = grip(slip - Vec2::X * braked, give + Vec2::X / mass, limit);
            self.tread = braked - traction.x / mass;
        }
        ahead.push(motion, traction.x - footing.traction.x);
        left.push(motion, traction.y - footing.traction.y);
        (footing.traction, footing.skidding) = (traction, skidding);
    }
}

/// The impulse that ends `slip`, where a unit of it takes `give` away. If that is above `limit`, it is the one of that
/// size which points against the slip that is left, and the tyre skids.
#[inline]
fn grip(slip: Vec2, mut give: Vec2, limit: f32) -> (Vec2, bool) {
    let mut impulse = -slip / give;
    if impulse.length_squared() <= limit * limit {
        return (impulse, false);
    }
    if limit <= 1e-12 {
        return (Vec2::ZERO, false);
    }
    // Newton's method, on what is added to both gives. One over the size is nearly linear in that.
    for _ in 0..2 {
        let squares = impulse * impulse;
        let size = squares.element_sum();
        give += (size.sqrt() / limit - 1.0).max(0.0) * size / (squares / give).element_sum();
        impulse = -slip / give;
    }
    (impulse.clamp_length_max(limit), true)
}

/// Moves drive from the faster wheels of a group to the slower, up to `lock` for each.
fn even_out(rows: &mut [Row], group: usize, lock: f32) {
    let is_member = |row: &Row| row.group == Some(group);
    let members = rows.iter().filter(|row| is_member(row));
    let (momentum, mass) =
        members.clone().fold((0.0, 0.0), |(sum, mass), row| (sum + row.mass * row.tread, mass + row.mass));
    let wanted = |row: &Row| row.transfer + row.mass * (momentum / mass - row.tread);
    let share = (lock / members.map(|row| wanted(row).abs()).fold(0.0, f32::max)).min(1.0);
    rows.iter_mut().filter(|row| is_member(row)).for_each(|row| row.transfer = share * wanted(row));
}

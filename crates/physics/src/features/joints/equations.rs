//! The rows that the solver is given for a joint in each step.

use glam::{Quat, Vec2, Vec3};

use super::model::{Distance, DistanceLaw, Drive, Form, Inertia, Locks, Model, SixAxes};
use super::offset::{Offset, wrap};
use crate::px::{BOUNDLESS, Equations, Jacobian, Law, Pivot, Rows, Solved};
use crate::{Freedom, Transform};

/// A joint whose anchors are more metres apart than this has been torn open, as by a teleport.
pub(super) const TORN: f32 = 0.1;
/// A body is not expected to turn against its neighbour by more radians a second. Limits further off are left out.
const QUICKEST_TURN: f32 = 60.0;

/// The speed at which a torn joint closes. To close it within a step would fling its bodies.
fn closing_speed(gap: f32, dt: f32) -> f32 {
    (4.0 * gap).clamp(3.0, 15.0).min(gap / dt)
}

impl Equations for Model {
    fn pivot(&self) -> Option<Pivot> {
        let is_pivot = matches!(&self.form, Form::SixAxes(form) if form.is_pivot());
        is_pivot.then(|| Pivot { points: self.ends.map(|end| end.frame.position), reach: TORN })
    }

    fn write(&self, part: usize, centres: &[Transform; 2], rows: &mut Rows<'_>) -> [Vec3; 2] {
        let place = Place::of(self, centres);
        match (&self.form, part) {
            (Form::Distance(distance), _) => Writer::new(&place, None, rows).distance(distance),
            (Form::SixAxes(form), 0) => {
                place.locks(form, |row, value, speed| rows.push(row, value, Law::Lock { speed }));
                if !self.split {
                    Writer::new(&place, None, rows).freedoms(form);
                }
            }
            (Form::SixAxes(form), _) => {
                let mut locks = Locks::default();
                // The locks' answer holds only for a small turn.
                let is_fast = form.drive.axis >= 3 && form.drive.speed.is_some_and(|speed| speed.abs() * self.dt > 0.3);
                if !is_fast && place.gap.length() <= TORN {
                    place.locks(form, |row, _, _| locks.add(&place.inertia, row));
                }
                Writer::new(&place, Some(&locks), rows).freedoms(form);
                return centres.map(|centre| centre.position);
            }
        }
        place.points
    }
}

impl Model {
    /// The force that a part put on `a`, and the torque about its anchor.
    pub fn load(&self, part: usize, solved: &Solved, tgs: bool) -> [Vec3; 2] {
        let place = Place::of(self, &solved.centres);
        let push = place.along(solved.force);
        let torque = match &self.form {
            Form::Distance(_) => Vec3::ZERO,
            Form::SixAxes(_) if part == 1 || !tgs => solved.torque - push.angular[0],
            // TGS lets the rows that push answer for the locked turns too, and leaves that out of its sum.
            Form::SixAxes(form) => {
                let mut locks = Locks::default();
                place.locked_turns(form, |row, _, _| locks.add(&place.inertia, row));
                solved.torque + locks.answered(&place.inertia, push).angular[0] - push.angular[0]
            }
        };
        [solved.force, torque]
    }
}

/// A joint at the start of a step.
struct Place<'a> {
    model: &'a Model,
    inertia: Inertia<'a>,
    offset: Offset,
    /// The part of the shift that it does not allow.
    gap: Vec3,
    /// Where forces act on each body.
    points: [Vec3; 2],
}

fn about(axis: Vec3) -> Jacobian {
    Jacobian { linear: Vec3::ZERO, angular: [axis; 2], turns: true }
}

impl<'a> Place<'a> {
    #[inline]
    fn of(model: &'a Model, centres: &'a [Transform; 2]) -> Self {
        let offset = Offset::of([0, 1].map(|side| centres[side].times_rigid(&model.ends[side].frame)));
        let gap = match &model.form {
            Form::Distance(_) => offset.shift,
            Form::SixAxes(form) => form.excess(offset.shift),
        };
        let points = [offset.frames[0].position, offset.frames[1].position + offset.world(offset.shift - gap)];
        Self { model, inertia: Inertia { ends: &model.ends, centres }, offset, gap, points }
    }

    #[inline]
    fn along(&self, linear: Vec3) -> Jacobian {
        let angular = [0, 1].map(|side| (self.points[side] - self.inertia.centres[side].position).cross(linear));
        Jacobian { linear, angular, turns: false }
    }

    fn row(&self, axis: usize) -> Jacobian {
        if axis < 3 { self.along(self.offset.gradient(axis)) } else { about(self.offset.gradient(axis)) }
    }

    fn coordinate(&self, form: &SixAxes, axis: usize) -> f32 {
        self.offset.coordinate(axis, form.twist_near(&self.model.memory))
    }

    /// Calls `lock` with each locked direction, its error, and the speed that it should have.
    #[inline]
    fn locks(&self, form: &SixAxes, mut lock: impl FnMut(Jacobian, f32, f32)) {
        self.locked_turns(form, &mut lock);
        let (mut error, mut speed, gap) = (self.gap, Vec3::ZERO, self.gap.length());
        if gap > TORN {
            (error, speed) = (Vec3::ZERO, self.gap * (-closing_speed(gap, self.model.dt) / gap));
        }
        (0..3).filter(|&axis| form.is_locked(axis)).for_each(|axis| lock(self.row(axis), error[axis], speed[axis]));
    }

    #[inline]
    fn locked_turns(&self, form: &SixAxes, mut lock: impl FnMut(Jacobian, f32, f32)) {
        let offset = &self.offset;
        let mut lock = |axis: Vec3, error: f32| lock(about(offset.world(axis)), error, 0.0);
        match [3, 4, 5].map(|axis| form.is_locked(axis)) {
            [true, true, true] => (0..3).for_each(|axis| lock(Vec3::AXES[axis], 2.0 * offset.turn.xyz()[axis])),
            [false, true, true] => {
                let (sine, _) = offset.half_swing();
                lock(Vec3::Y, 2.0 * sine.x);
                lock(Vec3::Z, 2.0 * sine.y);
            }
            [false, false, false] => {}
            [twist, about_y, about_z] => {
                // To lock one swing is to keep X in a plane.
                let own = offset.turn * Vec3::X;
                if twist {
                    lock((own + Vec3::X) / (1.0 + own.x).max(0.05), offset.twist(0.0));
                }
                if about_y {
                    lock(Vec3::Z.cross(own), -own.z);
                }
                if about_z {
                    lock(own.cross(Vec3::Y), own.y);
                }
            }
        }
    }
}

/// Writes the rows that are not locks.
struct Writer<'a, 'b> {
    place: &'a Place<'a>,
    /// For the second part of a joint that is split.
    locks: Option<&'a Locks>,
    rows: &'a mut Rows<'b>,
    dt: f32,
}

impl<'a, 'b> Writer<'a, 'b> {
    fn new(place: &'a Place<'a>, locks: Option<&'a Locks>, rows: &'a mut Rows<'b>) -> Self {
        Self { place, locks, rows, dt: place.model.dt }
    }

    #[inline]
    fn shaped(&self, row: Jacobian) -> Jacobian {
        self.locks.map_or(row, |locks| Jacobian { turns: true, ..locks.answered(&self.place.inertia, row) })
    }

    fn limit(&mut self, row: Jacobian, room: f32) {
        if !row.turns && room < -TORN {
            let speed = closing_speed(-room, self.dt);
            return self.rows.push(self.shaped(row), 0.0, Law::Motor { speed, impulse: [0.0, f32::MAX] });
        }
        self.rows.push(self.shaped(row), room, Law::Limit);
    }

    fn motor(&mut self, row: Jacobian, error: f32, speed: f32, force: f32) {
        self.rows.push(self.shaped(row), error, Law::Motor { speed, impulse: [-force * self.dt, force * self.dt] });
    }

    /// Gives a spring's whole impulse at the start of the step, as gravity has its own, if it is soft enough for that
    /// to be stable. Then it neither gains nor loses energy, where the solver's own springs do both.
    fn soft_spring(&mut self, row: Jacobian, error: f32, drive: &Drive) -> bool {
        let Place { model, inertia, points, .. } = self.place;
        let (force, dt) = (-drive.stiffness * error, self.dt);
        // A pull at the end of a lever is also a spring that turns the lever into line.
        let lever = |side: usize| {
            points[side].distance(inertia.centres[side].position) * model.ends[side].inverse_moments.max_element()
        };
        let turning = force.abs() * row.linear.length() * (lever(0) + lever(1));
        let rate = drive.stiffness * inertia.coupling(&row, &row) + if self.locks.is_none() { turning } else { 0.0 };
        if rate * model.company.crowd * dt * dt > 1.0 || force.abs() > drive.force {
            return false;
        }
        self.rows.push(row, 0.0, Law::Motor { speed: 0.0, impulse: [force * dt; 2] });
        if drive.damping > 0.0 {
            let (speed, impulse) =
                (drive.speed.unwrap_or(0.0), [-drive.force, drive.force].map(|most| (most - force) * dt));
            let damping = drive.damping * model.company.timed;
            self.rows.push(row, 0.0, Law::Spring { stiffness: 0.0, damping, speed, impulse });
        }
        true
    }

    fn stiff_spring(&mut self, row: Jacobian, error: f32, drive: &Drive) {
        let Drive { stiffness, mut damping, force, .. } = *drive;
        // One that swings many times within a step blows up unless it is damped.
        if stiffness * self.dt * self.dt * self.place.inertia.coupling(&row, &row) > 10.0 && drive.speed.is_none() {
            damping = damping.max(0.1 * stiffness * self.dt);
        }
        let (speed, impulse) = (drive.speed.unwrap_or(0.0), [-force * self.dt, force * self.dt]);
        let timed = self.place.model.company.timed;
        let stiffness = if impulse[1] < BOUNDLESS { stiffness * timed } else { stiffness };
        self.rows.push(row, error, Law::Spring { stiffness, damping: damping * timed, speed, impulse });
    }

    fn spring(&mut self, row: Jacobian, error: f32, drive: &Drive) {
        let row = self.shaped(row);
        if !self.soft_spring(row, error, drive) {
            self.stiff_spring(row, error, drive);
        }
    }

    fn distance(&mut self, &Distance { length, law }: &Distance) {
        let place = self.place;
        let apart = place.points[0] - place.points[1];
        let (direction, stretch) = (apart.normalize_or(Vec3::X), apart.length() - length);
        if stretch > TORN.max(0.5 * length) && !matches!(law, DistanceLaw::Spring { .. }) {
            // It comes straight back. If it could swing while it was reeled in, it would swing ever faster.
            for across in <[Vec3; 2]>::from(direction.any_orthonormal_pair()) {
                self.rows.push(place.along(across), 0.0, Law::Lock { speed: 0.0 });
            }
        }
        let (outward, inward) = (place.along(direction), place.along(-direction));
        match law {
            DistanceLaw::Rod { .. } if stretch.abs() > TORN => {
                self.rows.push(
                    outward,
                    0.0,
                    Law::Lock { speed: closing_speed(stretch.abs(), self.dt).copysign(-stretch) },
                );
            }
            DistanceLaw::Rod { give: None } => self.rows.push(outward, stretch, Law::Lock { speed: 0.0 }),
            DistanceLaw::Rod { give: Some([stiffness, damping]) } => {
                let impulse = [f32::MIN, f32::MAX];
                self.rows.push(outward, stretch, Law::Spring { stiffness, damping, speed: 0.0, impulse });
            }
            DistanceLaw::Rope { give: Some([stiffness, damping]) } if stretch <= TORN => {
                self.rows.push(inward, -stretch, Law::SoftLimit { stiffness, damping });
            }
            DistanceLaw::Rope { .. } => self.limit(inward, -stretch),
            DistanceLaw::Spring { stiffness, damping } => {
                let drive =
                    Drive { axis: 0, target: None, speed: None, rotation: None, stiffness, damping, force: f32::MAX };
                if !self.soft_spring(outward, stretch, &drive) {
                    // Its direction is fixed through the step. Any but that of the middle would drive its swing.
                    let midway = apart + (0.5 * place.model.drift[0]).clamp_length_max(0.5 * apart.length());
                    let direction = midway.normalize_or(direction);
                    self.stiff_spring(place.along(direction), apart.dot(direction) - length, &drive);
                }
            }
        }
    }

    /// Limits, then drives and friction, and last the limits that can best be spared if there is no room.
    fn freedoms(&mut self, form: &SixAxes) {
        let mut further = [None; 6];
        for (axis, further) in further.iter_mut().enumerate() {
            let Some([low, high]) = form.limits(axis) else { continue };
            let (row, at) = (self.place.row(axis), self.place.coordinate(form, axis));
            let back = Jacobian { linear: -row.linear, angular: row.angular.map(|axis| -axis), ..row };
            let mut sides = [(row, at - low), (back, high - at)];
            if sides[0].1 > sides[1].1 {
                sides.reverse();
            }
            self.limit(sides[0].0, sides[0].1);
            *further = Some(sides[1]).filter(|(_, room)| axis < 3 || *room < QUICKEST_TURN * self.dt);
        }
        form.cone.into_iter().for_each(|cone| self.cone(cone.into()));
        if form.drive.is_on() {
            self.drive(form);
        }
        if form.friction > 0.0 {
            self.friction(form);
        }
        further.into_iter().flatten().for_each(|(row, room)| self.limit(row, room));
    }

    fn cone(&mut self, reach: Vec2) {
        let offset = &self.place.offset;
        let swing = offset.swing();
        let (used, slope) = ((swing / reach).length(), swing / (reach * reach));
        if used > 1e-3 {
            self.limit(about(-offset.swing_gradient(swing, slope.normalize())), (1.0 - used) * used / slope.length());
        }
        // It could cross a narrow cone within a step, so that has a box around it.
        let narrow = 0.25 * QUICKEST_TURN * self.dt;
        for axis in (0..2).filter(|&axis| reach[axis] < narrow) {
            let gradient = offset.swing_gradient(swing, Vec2::AXES[axis]);
            self.limit(about(gradient), reach[axis] + swing[axis]);
            self.limit(about(-gradient), reach[axis] - swing[axis]);
        }
    }

    fn drive(&mut self, form: &SixAxes) {
        let (drive, axis, place) = (&form.drive, form.drive.axis, self.place);
        if let Some(rotation) = drive.rotation {
            let error = place.offset.world(place.offset.turn_from(rotation));
            let lead = if drive.force < f32::MAX { error } else { Vec3::ZERO };
            for direction in self.free_turns(form, lead) {
                self.spring(about(direction), error.dot(direction), &Drive { speed: None, ..*drive });
            }
        }
        if form.is_locked(axis) {
            return;
        }
        match (drive.target, drive.hard_speed()) {
            (Some(target), _) => {
                let error = place.coordinate(form, axis) - target;
                let is_endless = axis == 3 && form.limits(axis).is_none();
                self.spring(place.row(axis), if is_endless { wrap(error, 0.0) } else { error }, drive);
            }
            (None, Some(speed)) => {
                let (row, eased) = (place.row(axis), form.eased(speed, place.coordinate(form, axis), self.dt));
                let error = if eased == 0.0 { self.slip()[axis / 3].dot(place.offset.gradient(axis)) } else { 0.0 };
                self.motor(row, error, eased, drive.force);
            }
            (None, None) if drive.speed.is_some() => {
                self.stiff_spring(self.shaped(place.row(axis)), 0.0, &Drive { stiffness: 0.0, ..*drive });
            }
            (None, None) => {}
        }
    }

    fn friction(&mut self, form: &SixAxes) {
        let (place, [shift, turn]) = (self.place, self.slip());
        for direction in
            self.free_directions(&form.axes[..3], place.offset.frames[1].rotation, shift + place.model.drift[0])
        {
            self.motor(place.along(direction), shift.dot(direction), 0.0, form.friction);
        }
        for direction in self.free_turns(form, turn + place.model.drift[1]) {
            self.motor(about(direction), turn.dot(direction), 0.0, form.friction);
        }
    }

    /// How far it is from its grip, along and about the world's axes.
    fn slip(&self) -> [Vec3; 2] {
        let offset = &self.place.offset;
        self.place.model.memory.grip.map_or([Vec3::ZERO; 2], |grip| {
            [offset.shift - grip.position, offset.turn_from(Quat::from_array(grip.rotation))]
                .map(|way| offset.world(way))
        })
    }

    fn free_turns(&self, form: &SixAxes, lead: Vec3) -> impl Iterator<Item = Vec3> + use<> {
        // The axes of `a` are as a rule near its principal ones, which keeps the rows apart.
        let side = usize::from(form.is_locked(3));
        self.free_directions(&form.axes[3..], self.place.offset.frames[side].rotation, lead)
    }

    /// Those of a frame's axes that are not locked. Where none is, the first lies along any `lead`, so that a bound on
    /// each row is one on their sum.
    fn free_directions(&self, axes: &[Freedom], frame: Quat, lead: Vec3) -> impl Iterator<Item = Vec3> + use<> {
        let free = [0, 1, 2].map(|axis| axes[axis] != Freedom::Locked);
        let directions = match lead.try_normalize().filter(|_| free == [true; 3]) {
            Some(first) => [first, first.any_orthonormal_pair().0, first.any_orthonormal_pair().1],
            None => Vec3::AXES.map(|axis| frame * axis),
        };
        directions.into_iter().zip(free).filter_map(|(direction, free)| free.then_some(direction))
    }
}

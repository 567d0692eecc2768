//! Every tuning constant of the simulation, with its unit and its reason.
//!
//! A length is given as a fraction of a body's size where that is possible, and a time in seconds, so that neither
//! depends on the scale of the scene or on the length of a step. The settings that a game can change are in `config`.

/// When islands are looked at.
pub(crate) mod islands {
    /// Seconds between two reviews of every awake island. Reviewing in each step would cost 2% in a pile.
    pub const REVIEW_PERIOD: f32 = 8.0 / 60.0;
    /// PhysX solves small islands in batches of this many bodies, each with the most iterations that any of them asks for.
    pub const BATCH_SIZE: u32 = 32;
    /// Solving an island by itself costs as much as this many iterations of one body in a pile.
    pub const ISLAND_OVERHEAD: usize = 8;
    /// A new collider is expected to touch what is within this fraction of its least size. It covers rounding, and the
    /// small gaps that a level's author leaves in a stack.
    pub const EXPECTED_CONTACT_GAP: f32 = 0.05;
}

/// When an island falls asleep. See `dynamics/sleep.rs`.
pub(crate) mod sleep {
    /// Seconds over which a body's movement is compared with `solver.sleep_speed`.
    /// A shorter window would take the end of a slow swing for rest.
    pub const WINDOW: f32 = 1.0;
    /// The fewest seconds of rest before sleep. A post that is 1° past its balance shows that it is falling by then.
    pub const TIME_TO_SLEEP: f32 = 0.4;
    /// The most that a body at rest moves, as a fraction of its radius, so that a small top or pendulum goes on.
    pub const SIZE_TOLERANCE: f32 = 0.2;
    /// The solver's errors add up from body to body, so the tolerance grows with the square root of their number.
    /// This is the most that it grows. A wall of 100 rows sways by about this much.
    pub const MAX_ISLAND_SCALE: f32 = 4.0;
    /// An island that still trembles with the most iterations gets this many times the tolerance. A heap can creep for ever.
    pub const TREMBLING_SCALE: f32 = 2.0;
    /// The fraction of the tolerance that a body with no contact and no joint gets, as one that floats does.
    pub const SMOOTH_SCALE: f32 = 0.1;
    /// A body can tremble alone if its inner radius is less than this many times g·dt², which is 2.7 mm at 60 Hz.
    pub const THIN_FALLS: f32 = 2.0;
    /// A round body may be rolling from this many times `solver.sleep_speed`. A slower one sleeps as it is.
    pub const ROLLING_SLEEP_SPEEDS: f32 = 0.5;
    /// It rolls if the speed of its rim is within this fraction of its own.
    pub const ROLLING_SLIP: f32 = 0.25;
    /// In m/s. A body that nothing holds is at rest only below this speed, since nothing would ever stop it.
    pub const FREE_SPEED: f32 = 1e-4;
    /// In rad/s. The same bound for the spin of a body that nothing holds.
    pub const FREE_SPIN: f32 = 1e-3;
    /// Metres beyond the contact distance within which a change wakes a body. It covers the rounding of bounds.
    pub const WAKE_MARGIN: f32 = 0.01;
}

/// How many solver iterations an island gets. See `dynamics/iterations.rs`.
pub(crate) mod iterations {
    /// The fewest in an exact run. Each checkpoint makes PhysX forget its contacts, and with these a stack stays still.
    pub const EXACT: u32 = 8;
    /// Iterations for each unit of a stack's softness under its own weight. With fewer, thin layers are squeezed out.
    pub const CRUSHING_FACTOR: f32 = 4.0;
    /// A layer that is thinner than the square of this times g·dt², which is 24 mm at 60 Hz, needs more in proportion.
    pub const THIN_FACTOR: f32 = 3.0;
    /// Iterations for each unit of a column's softness in sway. With fewer, neat stacks of bricks and plates topple.
    pub const BUCKLING_FACTOR: f32 = 8.0;
    /// The fewest for each body of a column. With fewer, a tower of very large blocks sways on and never sleeps.
    pub const COLUMN_FACTOR: f32 = 1.5;
    /// The most for a stack's height. It bounds the cost of a deep heap of small things.
    pub const MAX_FOR_STACK: f32 = 128.0;
    /// The most for a column. It is all that PhysX allows, and what 15 cubes of 1 cm need.
    pub const MAX_FOR_COLUMN: f32 = 255.0;
    /// For a column that is falling. With fewer it lands on one corner first, and comes apart.
    pub const FOR_LANDING: f32 = 64.0;
    /// The most bodies in an island that counts as a falling column. A larger one is a pile that is being poured.
    pub const MAX_FALLING_COLUMN: usize = 16;
    /// A body is level, or falls straight, if the cosine to the vertical is above this. That is within 6°.
    pub const ALIGNED_COSINE: f32 = 0.995;
    /// In m/s. Bodies that move faster than this past each other, or that tumble along faster, are no stack.
    pub const STACKED_SPEED: f32 = 1.0;
    /// Two bodies are face to face if the gap is under this fraction of the lower of their heights.
    pub const FACE_GAP: f32 = 0.25;
    /// A body is heavy on one whose mass is this many times less. Lower ratios hold at the default iterations.
    pub const HEAVY_RATIO: f32 = 4.0;
    /// That ratio between two jointed bodies, which have more iterations already and cannot be squeezed out.
    pub const HEAVY_RATIO_JOINTED: f32 = 64.0;
    /// Iterations for each unit of the square root of a mass ratio. A contact stiffens with the square of the count.
    pub const WEIGHT_FACTOR: f32 = 6.0;
    /// The most for a mass ratio. It is reached at about 700 to 1.
    pub const MAX_FOR_WEIGHT: f32 = 160.0;
    /// The most that a trembling island's iterations are raised to, by doubling: for a large island, and for a small one.
    pub const MAX_FOR_TREMBLING: [u32; 2] = [32, 128];
    /// Between those, the iterations times the bodies come to no more than this.
    pub const TREMBLING_BUDGET: u32 = 4096;
    /// A count that is no longer needed falls by one part in this many at each review, so that one sway does not lose it.
    pub const DECAY: u8 = 8;
    /// The fraction of a falling body's size that is left off each side in the search for what it will land on.
    /// Without it, a body that only stands beside it would count.
    pub const LANDING_INSET: f32 = 0.05;
}

/// How fast overlapping bodies are pushed apart.
pub(crate) mod depenetration {
    /// In m/s. PhysX has no limit, and would throw bodies that are spawned inside one another.
    pub const MAX_SPEED: f32 = 3.0;
    /// In m/s. With a slower push, a heavy body that has landed deep in a light one stays there.
    pub const MIN_SPEED: f32 = 0.5;
    /// A heavy body is pushed out of a light one at this many times the speed that just bears its weight.
    /// A faster push would make it bounce.
    pub const BEARING_MARGIN: f32 = 2.0;
}

/// Mass and inertia.
pub(crate) mod mass {
    /// To the solver, a body is this many times as hard to move on a locked axis.
    pub const LOCKED_FACTOR: f32 = 1e4;
    /// Radians by which a body with a locked rotation may turn before its inertia is aligned with the lock again.
    pub const LOCK_ALIGNMENT: f32 = 1e-4;
    /// A body tumbles if its greatest moment is this many times its least. Below that, the gyroscopic term is noise.
    pub const TUMBLING_RATIO: f32 = 1.01;
    /// Metres. A body with no shape turns as a ball of this radius.
    pub const SHAPELESS_RADIUS: f32 = 0.5;
    /// In kg/m³. A static or kinematic collider with no density has that of water, once it breaks or falls.
    pub const SCENERY_DENSITY: f32 = 1000.0;
}

/// Spin.
pub(crate) mod spin {
    /// In rad/s. PhysX's own limit of 100 would stop a marble from rolling at a walking pace.
    pub const MAX: f32 = 2000.0;
    /// In rad²/s. Below this value of spin² × dt, the gyroscopic change is lost in the solver's own errors.
    pub const MIN_GYROSCOPIC: f32 = 1e-3;
    /// The most radians that the spin's axis may turn in one substep, for the midpoint rule to converge quickly.
    pub const SUBSTEP_ANGLE: f32 = 0.25;
    /// The most substeps of that rule. It bounds the cost of a needle at the highest spin.
    pub const MAX_SUBSTEPS: f32 = 256.0;
    /// Half of the least tilt that is applied, in radians. Smaller ones cancel out as the body turns.
    pub const MIN_TILT: f32 = 5e-5;
    /// In rad/s. A cylinder or cone that turns faster has its contact points found anew in each step.
    pub const ROLLING: f32 = 0.01;
    /// That is done only once it has moved by this fraction of its radius, which is well under one facet of its hull.
    pub const ROLLED_FRACTION: f32 = 0.02;
    /// In m/s. It is done at once for a body that moves faster, since no trembling is that fast.
    pub const ROLLING_SPEED: f32 = 0.1;
    /// It is never done while its axis has more than this cosine to gravity, which is a tilt of under 3°.
    pub const UPRIGHT_COSINE: f32 = 0.9986;
}

/// The contacts of cylinders and cones. See `features/surfaces/round.rs`.
pub(crate) mod round {
    /// The sine of the tilt between the axis and the contact normal, above which the shape is rolling. With less tilt it
    /// may rock onto any part of its rim, so only its deepest point is moved.
    pub const ROLLING_TILT: f32 = 0.3;
    /// The sine of the tilt below which the shape stands on its cap.
    pub const STANDING_TILT: f32 = 0.02;
    /// The sine of the tilt below which its contact points are spread around its cap. A stack of chips sways by this much.
    pub const CAP_TILT: f32 = 0.1;
    /// It then stands on points at this fraction of its radius, which are within its hull and that of a can under it.
    pub const CAP_FRACTION: f32 = 0.99;
    /// A hull with at least this many corners can roll, and so feels rolling friction.
    pub const MIN_ROUND_CORNERS: usize = 20;
    /// A body rolls if its contact slips at less than this fraction of the speed of its rim, or of a step's fall.
    pub const SLIP_FRACTION: f32 = 0.25;
}

/// Energy that the solver adds. See `dynamics/energy.rs`.
pub(crate) mod energy {
    /// In m/s. An island's energy is checked if a body in it has gained as much as that of this speed within a step.
    /// A smaller gain would throw the body less than 5 mm high.
    pub const SUSPECT_SPEED: f32 = 0.3;
    /// Radians in a step. A body that turns farther can gain energy from a small tilt, with no gain of speed.
    pub const SUSPECT_ROTATION: f32 = 0.5;
}

/// Fast bodies and bounces. See `dynamics/impacts`.
pub(crate) mod impacts {
    /// A depth that scales with a body's inner radius, up to a most.
    pub struct Depth {
        fraction: f32,
        /// In metres.
        most: f32,
    }

    impl Depth {
        pub fn depth(&self, inner_radius: f32) -> f32 {
            (self.fraction * inner_radius).min(self.most)
        }
    }

    /// A body could pass through something if it moves farther than this fraction of its inner radius in a step.
    pub const FAST_FRACTION: f32 = 0.5;
    /// A larger body is swept if it outruns its contact offset by this fraction of its inner radius, or by that offset.
    pub const UNSEEN_FRACTION: f32 = 0.1;
    /// Within a pile, a pair is swept only if it could overlap by more than this fraction of the thinner inner radius.
    pub const PILE_FRACTION: f32 = 0.9;
    /// With no more sensors than this, testing a path against each is cheaper than a query.
    pub const FEW_SENSORS: usize = 128;
    /// Metres in a step. A slower body cannot be turned aside by something that it misses by 2 mm.
    pub const WATCHED_TRAVEL: f32 = 0.004;
    /// An overlap that is left to PhysX's next step. It is hard to see, and sweeping for less would slow every pile.
    pub const SLACK: Depth = Depth { fraction: 0.5, most: 0.02 };
    /// An overlap that counts as only a graze. A body at rest sinks less than this into its floor.
    pub const GRAZE: Depth = Depth { fraction: 0.1, most: 0.002 };
    /// Points this near to touching take part in an impact, so that a box which lands flat does not start to spin.
    pub const MANIFOLD_MARGIN: Depth = Depth { fraction: 0.05, most: 0.001 };
    /// Metres. `contacts_of` reports colliders that are this near.
    pub const REPORTED_GAP: f32 = 0.002;
    /// The fraction of its inner radius that is kept out of an obstacle when all else has failed.
    pub const CORE_FRACTION: f32 = 0.5;
    /// A thin body is like a plate to one that reaches less than this fraction as far, and whose core is then swept too.
    pub const PLATE_RATIO: f32 = 0.5;
    /// A sweep rounds a body's edges by this fraction of its inner radius, so that its normals are exact in a touch.
    pub const ROUNDING_FRACTION: f32 = 0.25;
    /// Metres of such rounding at most.
    pub const MAX_ROUNDING: f32 = 0.002;
    /// A sweep ends at a gap of this fraction of the inner radius. That turns the normal of a thin cut by under 1°.
    pub const TOLERANCE_FRACTION: f32 = 0.002;
    /// Metres of such a gap at most.
    pub const MAX_TOLERANCE: f32 = 0.0005;
    /// Metres. A gap is measured as exactly as if neither shape reached farther than this: to about 0.02 mm.
    pub const MAX_TOLERANCE_SIZE: f32 = 8.0;
    /// In m/s. Shapes that close more slowly are only sliding past each other.
    pub const MIN_CLOSING_SPEED: f32 = 0.02;

    /// Metres. A contact with a smaller gap may be bearing a load, and only a bounce is taken from PhysX there.
    pub const TOUCH_GAP: f32 = 0.00005;
    /// Metres. PhysX keeps a deeper contact, since only it pushes bodies apart.
    pub const MAX_HANDED_OVERLAP: f32 = 0.001;
    /// Metres. If two surfaces slide farther before they meet, PhysX's normal from the start of the step will not do.
    pub const OBLIQUE_SLIP: f32 = 0.0002;
    /// A touch may be a mere graze if the two close at less than this fraction of the speed at which they slide.
    pub const GRAZING_SLOPE: f32 = 0.3;
    /// The fraction of `solver.bounce_threshold` that holds across gravity, as between two pool balls.
    pub const MIN_BOUNCE_FRACTION: f32 = 0.1;
    /// A one-way collider is hit where its normal has more than this cosine to its own +Y.
    pub const ONE_WAY_COSINE: f32 = 0.5;
    /// A body falls freely if its change of velocity is within this fraction of what gravity gives.
    pub const FREE_FALL_TOLERANCE: f32 = 0.5;
    /// A hit is violent if the bodies close by this many of the thinner one's inner radii in a step.
    pub const VIOLENT_RADII: f32 = 4.0;
    /// Bodies are brought to touch without turning if their centres give this fraction of the speed at which they close.
    pub const TRANSLATION_FRACTION: f32 = 0.8;
    /// A held body gives way to one that is this many times as heavy, until PhysX solves their impact.
    pub const YIELDING_RATIO: f32 = 4.0;

    /// Two dynamic bodies that have each had this many impacts in a step meet no more. A break shot needs about 20.
    pub const MAX_IMPACTS_WITH_BODIES: u32 = 32;
    /// The most impacts in a step of one body with dynamic ones that have had few, as a door takes from a shotgun.
    pub const MAX_IMPACTS_OF_TARGET: u32 = 256;
    /// The most impacts of a body with static and kinematic ones in a step. It bounds the cost of one that is wedged.
    pub const MAX_IMPACTS_WITH_SCENERY: u32 = 48;
    /// The most contact points in one impact.
    pub const MAX_POINTS: usize = 32;
    /// The most iterations for the impulses of one impact. One point needs a few, and a box that lands flat about 20.
    pub const SOLVER_ITERATIONS: u32 = 48;
    /// They end once no velocity changes by this fraction of the closing speed.
    pub const SOLVER_TOLERANCE: f32 = 1e-4;
    /// Radians by which the search for a face's corners is tilted from its normal.
    pub const CORNER_TILT: f32 = 0.05;
    /// Two normals with a greater cosine between them count as equal.
    pub const PARALLEL_COSINE: f32 = 0.999;

    /// Radians of rotation between two samples of a path. A corner then dips at most 0.3% of its radius unseen.
    pub const SAMPLE_ANGLE: f32 = 0.15;
    /// The most samples of a path. It is reached at about 570 rad/s.
    pub const MAX_SAMPLES: f32 = 64.0;
    /// Radians. A body that turns farther in a step is taken to turn at its angular velocity.
    pub const MAX_MEASURED_ROTATION: f32 = 2.0;
    /// The most separating planes for one pair of shapes. Few need more than five.
    pub const MAX_ADVANCES: u32 = 64;
    /// The most trials for the time at which a plane is reached.
    pub const MAX_BISECTIONS: u32 = 32;
    /// The steps of free flight that one query for static colliders covers.
    pub const LOOK_AHEAD_STEPS: u64 = 6;
    /// That query is widened by this fraction of its length, to allow for the path's curve.
    pub const LOOK_AHEAD_WIDENING: f32 = 0.2;
    /// The most colliders that are kept from that query. Testing more in each step would cost as much as a new query.
    pub const MAX_KEPT_STATICS: usize = 5;
}

/// Seams between flush colliders, and one-way platforms. See `features/surfaces`.
pub(crate) mod surfaces {
    /// In metres. A contact this near to two faces is on an edge, and a gap this narrow between colliders is a seam.
    pub const EDGE_TOLERANCE: f32 = 0.01;
    /// A fraction of the radius: an upper bound on the width of one side of a cylinder's or a cone's hull.
    pub const FACET_WIDTH: f32 = 0.12;
    /// In metres. A step up of at most this height counts as flush. A higher one is meant to be felt.
    pub const MAX_FLUSH_STEP: f32 = 0.002;
    /// In metres: how deep a body may have sunk into a surface and still slide over its seams.
    pub const MAX_PENETRATION: f32 = 0.03;
    /// Two normals count as equal if the cosine of the angle between them is above this, which allows for rounding.
    pub const PARALLEL_COSINE: f32 = 0.99999;
    /// A collider with more sub-shapes than this is not tested as a neighbour, which bounds the cost of a contact.
    pub const MAX_NEIGHBOUR_SHAPES: usize = 64;
    /// In metres. A body can land on a one-way platform from this much deeper than its fall explains.
    pub const ONE_WAY_DEPTH_TOLERANCE: f32 = 0.02;
    /// In m/s. A body that rises through a one-way platform faster than this does not land on it yet.
    pub const ONE_WAY_MAX_RISING_SPEED: f32 = 0.5;
}

/// The budgets for crowded bodies and sensors. See `features/crowds.rs`.
pub(crate) mod crowds {
    /// The most shapes whose bounds overlap those of a shape that is not crowded. A cube has 26 among its equals, and 56
    /// among cubes of half its size.
    pub const PACKED_OVERLAPPING: usize = 64;
    /// The most shapes that are near enough for a contact with a shape that is not crowded. A packed grain of 2 cm has 342
    /// at the default contact offset.
    pub const PACKED_NEAR: usize = 400;
    /// How many waiting bodies a step retries. Each costs an actor and a query.
    pub const RETRIES: usize = 32;
    /// The budget of neighbours for a retry. It is lower than that for an edit, so that steps are quick while a crowd
    /// drains.
    pub const RETRY_BUDGET: usize = crate::limits::CROWD_NEIGHBOURS / 50;
    /// A sensor that overlaps no more colliders than this is never suspended, so that small triggers always work.
    pub const FREE_OVERLAPS: usize = 64;
}

/// What gives way, and how it is cut. See `features/breaking.rs` and `geometry/fracture.rs`.
pub(crate) mod breaking {
    /// A contact or a joint is capped at this many times its strength, so that one at its cap is plainly above that.
    pub const OVERLOAD_MARGIN: f32 = 1.01;
    /// The first site of a fracture is drawn from this fraction of the solid's size around the blow. With less, the
    /// pieces there are splinters.
    pub const NEAREST_SITE_SPREAD: f64 = 0.2;
    /// Each site is the one of this many that is farthest from the others. Two sites close together make a sliver.
    pub const SITE_CANDIDATES: usize = 4;
    /// What breaks a thing passes through a piece if it is under this fraction of the piece's size. The plug that it
    /// would punch out of a pane's piece is then about a twentieth of that piece.
    pub const PIERCING_FRACTION: f32 = 0.25;
}

/// The bonds of structures, and their stress. See `features/structures`.
pub(crate) mod structures {
    /// Blocks are bonded across a gap of up to this fraction of the thinner one, since authors do not place them exactly.
    pub const GAP_FRACTION: f32 = 0.02;
    /// Metres. No wider gap is bridged, since it would be seen.
    pub const MAX_GAP: f32 = 0.02;
    /// A bond is at least this many gaps wide. Two blocks that meet edge to edge overlap by up to √2 gaps.
    pub const MIN_BOND_WIDTH: f64 = 1.6;
    /// More places of change than this are merged, so that a paused editor's list stays short.
    pub const MAX_REGIONS: usize = 256;
    /// A structure's stress is worked out again when its loads have changed by this fraction.
    pub const LOAD_CHANGE: f32 = 0.05;
    /// Bonds above this fraction of the greatest stress fail together, so that a symmetric structure fails so too.
    pub const FIRST_FAILURE_FRACTION: f64 = 0.99;
    /// The stress is solved until the unbalanced forces are this fraction of the loads.
    pub const RESIDUAL: f64 = 1e-4;
    /// The most iterations of that solve. A beam of 200 blocks needs about half of them.
    pub const MAX_ITERATIONS: usize = 2000;
}

/// Explosions and the cover of fields. See `bodies/cover.rs`.
pub(crate) mod blasts {
    /// Metres by which a line of sight keeps clear of the surfaces at its ends. It covers the depth of a resting contact.
    pub const CLEARANCE: f32 = 0.005;
    /// A blast that is less deep in a collider than this fraction of its thickness is on its surface.
    pub const SHALLOW_FRACTION: f32 = 0.25;
}

/// Shapes and the scene's upkeep. No result depends on the counts.
pub(crate) mod scene {
    /// The contact offset of triangles, as a fraction of the config's. A wider one only finds more triangles.
    pub const TRIANGLE_OFFSET_FRACTION: f32 = 0.1;
    /// A collider of more hulls than this is not shared between bodies, since comparing it costs more than it saves.
    pub const MAX_SHARED_SUB_SHAPES: usize = 1024;
    /// The cells along a side of an edited heightfield's tile. One cooks in about 2 ms. With smaller tiles, remaking
    /// all their shapes would cost more than that. Unlike the counts here, this changes results.
    pub const TILE_CELLS: u32 = 48;
    /// How many shared colliders are remembered. A level in which each differs would otherwise pay for an entry each.
    pub const SHAPE_CACHE_SIZE: usize = 4096;
    /// Fewer pending removals than this are never worth a new PhysX scene.
    pub const MIN_REMOVALS_FOR_NEW_SCENE: usize = 4096;
    /// A query tree is built anew when its actors have moved this many times each, on average.
    pub const QUERY_TREE_LIFE: usize = 48;
    /// How many shapes each part of a static actor takes. PhysX searches them all to detach one.
    pub const SHAPES_PER_STATIC_ACTOR: u32 = 2048;
}

/// When work is shared between threads. No result depends on these.
pub(crate) mod threads {
    use std::time::Duration;

    /// How long a thread with nothing to do spins before it sleeps. Waking it again takes about half as long.
    pub const SPIN_TIME: Duration = Duration::from_micros(100);
    /// With fewer awake bodies, PhysX's tasks are too short to be worth handing to another thread.
    pub const MIN_AWAKE_BODIES: usize = 200;
    /// The fewest rays of a batch for each thread that takes part.
    pub const MIN_RAYS_PER_THREAD: usize = 256;
    /// How many rays or sweeps a thread takes at a time: few enough that the threads finish together, and enough that
    /// they seldom meet at the lock.
    pub const CHUNK: usize = 64;
}

/// The active set of an exact run. See `bodies/active_set.rs`.
pub(crate) mod active_set {
    /// With fewer inert nodes than this, rebuilding them at each checkpoint is cheaper than keeping them apart.
    pub const MIN_INERT_NODES: usize = 256;
    /// Metres beyond the contact distance within which an actor is activated. It covers the rounding of bounds.
    pub const MARGIN: f32 = 0.02;
    /// Metres of room that a moving body's region has at least, so that it need not be searched in each step.
    pub const MIN_SLACK: f32 = 0.1;
    /// Metres of such room at most, so that a fast body does not activate much of the level.
    pub const MAX_SLACK: f32 = 2.0;
    /// The steps of travel that the room allows for, between those bounds.
    pub const SLACK_STEPS: f32 = 6.0;
}

/// Joints. See `features/joints`.
pub(crate) mod joints {
    /// Metres. A joint that is open by more has been torn, as by a teleport, and closes at a bounded speed.
    pub const MAX_ERROR: f32 = 0.1;
    /// Radians. A joint that is further past a limit, as when that has been tightened, returns at those speeds in rad/s.
    pub const MAX_ANGULAR_ERROR: f32 = 0.15;
    /// The speed at which a torn joint closes, for each metre of its gap, in 1/s.
    pub const CLOSING_RATE: f32 = 4.0;
    /// The least and the greatest such speed, in m/s. Closing within one step would fling the bodies.
    pub const CLOSING_SPEEDS: [f32; 2] = [3.0, 15.0];
    /// The fastest that a body is expected to rotate relative to its neighbour, in rad/s.
    /// The far side of an angular limit gets no row if it cannot be reached within a step at this speed.
    pub const MAX_ANGULAR_SPEED: f32 = 60.0;
    /// The most radians that a motor may rotate in a step for its row to be made orthogonal to the locks.
    /// The locks' reaction is worked out at the start of the step, and holds only for a small rotation.
    pub const MAX_ORTHOGONAL_ROTATION: f32 = 0.3;
    /// A joint is split once its bodies are this many times harder to rotate about the anchor than about their centres.
    pub const SPLIT_RATIO: f32 = 1.1;
    /// That ratio for a joint with no motor between two dynamic bodies, as in a ragdoll.
    /// It is higher because such a joint need not be as exact, and a split costs a second constraint.
    pub const PASSIVE_SPLIT_RATIO: f32 = 6.0;
    /// A spring whose `(ω dt)²` is above this oscillates within a step, and blows up unless it is damped.
    pub const MAX_UNDAMPED_STIFFNESS: f32 = 10.0;
    /// The least damping of such a spring, as a fraction of its stiffness times the length of a step.
    pub const MIN_STIFF_DAMPING: f32 = 0.1;
    /// No body has more than this ratio of inertia about a pivot to that about its centre, or it would gain energy.
    pub const MAX_LEVER_RATIO: f32 = 100.0;
    /// A joint's torque is capped only while that ratio is under this for both bodies: within about two of their sizes.
    pub const MAX_CAPPED_LEVER_RATIO: f32 = 25.0;
    /// Metres. A lever under the second length swings faster, and its ratio falls in proportion, down to the first.
    pub const SHORT_LEVERS: [f32; 2] = [0.16, 1.0];
    /// The most that a rope's end is expected to move sideways in a step, as a fraction of the rope's length.
    pub const MAX_SWING_FRACTION: f32 = 0.5;
    /// The fraction of its stretch that a rod or rope in a chain takes up in a step. With more, a heavy load that has
    /// stretched the chain is thrown back as by a rubber band.
    pub const CHAIN_RECOVERY: f32 = 0.2;
    /// A rope's ends get this many times the sideways inertia at which its last tension would just be stable.
    /// The tension of a whipped chain leaps from one step to the next.
    pub const SIDEWAYS_MARGIN: f32 = 8.0;
    /// Seconds in which the tension that a rope is steadied for fades, so that one slack step does not lose it.
    pub const TENSION_MEMORY: f32 = 0.2;
    /// Seconds over which a rope's sideways velocity is averaged. Faster changes are a vibration, and are damped.
    pub const SWAY_TIME: f32 = 0.1;
    /// The fraction of that vibration that is taken out in a step. With less, a light chain rattles and goes slack.
    pub const VIBRATION_DAMPING: f32 = 0.3;
    /// A coupling's two motions are taken as one and the same if the squared sine between them is below this.
    pub const MIN_COUPLING_INDEPENDENCE: f32 = 0.01;
}

/// How many solver iterations a linkage gets, and how its energy is bounded. See `features/joints/effort.rs`.
pub(crate) mod linkages {
    /// The gap that a joint may have, as a fraction of the length of its shorter link. A wider one shows.
    pub const GAP_TOLERANCE: f32 = 0.02;
    /// Metres. The most that this comes to, so that large links stay far from being taken as torn.
    pub const MAX_GAP: f32 = 0.025;
    /// Radians by which a lone body's joint may bend where it should not. Bends add up along a linkage, so this is
    /// divided by the square root of the number of bodies.
    pub const ANGLE_TOLERANCE: f32 = 0.004;
    /// An error does not show beside fast motion, so a joint may also bend by this fraction of a step's rotation.
    pub const MOTION_TOLERANCE: f32 = 0.05;
    /// A limb may open this many times as far, and bend by any angle. Ragdolls come in heaps, and nothing rests on their shape.
    pub const LIMB_TOLERANCE: f32 = 6.0;
    /// That factor for a limb that is about to sleep, since its gap then stays in view.
    pub const SETTLED_LIMB_TOLERANCE: f32 = 0.5;
    /// Seconds on a sleep timer from which a limb counts as about to sleep. A review has then let the timer run on.
    pub const SETTLING_TIME: f32 = 1.5 * super::islands::REVIEW_PERIOD;
    /// A limb asks for at most this many times `solver.joint_iterations`. A link that is struck violently asks for at least as many.
    pub const MAX_LIMB_FACTOR: u32 = 4;
    /// The most that the count is multiplied by in one step. An error takes a few steps to answer to a change.
    pub const MAX_GROWTH: f32 = 4.0;
    /// The most iterations times joints of one linkage. It bounds the cost of a large net that cannot be closed.
    pub const MAX_WORK: u32 = 32_000;
    /// The most that a linkage gets before it has shown any error. It holds a load of six times a welded beam's weight.
    pub const MAX_IN_ADVANCE: f32 = 160.0;
    /// A linkage is calm while every error is under this fraction of its tolerance.
    pub const CALM_FRACTION: f32 = 0.5;
    /// Seconds of calm motion after which the count falls by a quarter.
    pub const CALM_TIME: f32 = 0.25;
    /// That time for a linkage that hangs on nothing. Its errors come from brief blows, and not from a load that stays.
    pub const FREE_CALM_TIME: f32 = 0.1;
    /// The most joints of a linkage that are measured in one step. Those of a larger one take turns.
    pub const MEASURED_JOINTS: usize = 16;
    /// A servo may give this fraction less than its force before it asks for more iterations.
    pub const SERVO_TOLERANCE: f32 = 0.5;
    /// The most that a servo's stiffness is multiplied by to make up for what the solver leaves out.
    pub const MAX_SERVO_BOOST: f32 = 16.0;
    /// A motor or a brake that gives this fraction of its greatest force is at its bound, and rightly gives way.
    pub const SATURATION: f32 = 0.9;
    /// Seconds for which energy that a linkage has lost may come back. The measure itself wavers within a swing.
    pub const ENERGY_MEMORY: f32 = 2.0;
    /// A gain of less than this fraction of the kinetic energy waits to be taken with the next, which saves the work.
    pub const MIN_ENERGY_GAIN: f32 = 1e-3;
}

/// The character controller. See `features/characters`.
pub(crate) mod characters {
    /// In kg/m³ of the cylinder around the capsule, which makes 80 kg at the default size. A character with no mass
    /// judges by it whether a body is light or heavy, and hangs on a joint with it.
    pub const NOMINAL_DENSITY: f32 = 157.2;
    /// In m/s². The most that light ground accelerates a character, which is about what the friction of a shoe allows.
    pub const FOOT_GRIP: f32 = 10.0;
    /// In m/s². A round prop is kicked, and not stepped onto, if `push_force` accelerates it by at least this.
    pub const KICKING_ACCELERATION: f32 = 10.0;
    /// The most speed, in m/s, that a character's weight may add in one step to a prop that lies on something.
    /// A prop that tips or slips out leaves at about this speed.
    pub const MAX_WEIGHT_SPEED_ON_PROP: f32 = 2.0;
    /// In m/s. A faster kinematic body can pass through a character. It bounds the search after a jump of its transform.
    pub const MAX_KINEMATIC_SPEED: f32 = 200.0;
    /// In the air, a floor counts as this fraction of the radius nearer than a wall, so that a landing is judged in its
    /// frame of reference.
    pub const FLOOR_PREFERENCE: f32 = 0.5;
    /// A character in a crowd is wedged if it makes less than this fraction of the speed that it tries for.
    pub const WEDGED_SPEED_FRACTION: f32 = 0.25;
    /// The most that a wedged character overlaps another, as a fraction of the smaller radius. With a third, a crowd
    /// still jams now and then at a door of three bodies' width.
    pub const MAX_SQUEEZE: f32 = 0.5;
    /// Seconds in which that overlap is reached, or undone. A faster squeeze has the whole crowd pack tight, and jam again.
    pub const SQUEEZE_TIME: f32 = 2.0;
    /// The most that a step down from an edge adds to a walk, as a fraction of its speed.
    pub const MAX_STEP_DOWN_GAIN: f32 = 0.3;
    /// A jointed group of more bodies than this counts as anchored, which bounds the search.
    pub const MAX_JOINTED_GROUP: usize = 64;
    /// Metres. A pivot that is nearer to a character's centre holds it still, since a swing would have no direction.
    pub const MIN_SWING_RADIUS: f32 = 0.01;
    /// A joint's axis whose vertical part is under this guides a character, and does not make it hang.
    pub const MAX_RAIL_SLOPE: f32 = 0.1;
    /// A joint gives this many times its `break_force` in the step that breaks it, so that it is seen to be past it.
    pub const BREAKING_MARGIN: f32 = 1.01;

    /// A capsule's axis that is nearer to a shape than this fraction of its radius gives no reliable normal, so the
    /// penetration of the whole capsule is computed instead.
    pub const MIN_AXIS_DISTANCE: f32 = 0.01;

    /// The most overlaps that one push resolves, the deepest first.
    pub const MAX_PUSH_ITERATIONS: usize = 8;
    /// The overlap that may be left after an escape, as a fraction of the radius.
    pub const ESCAPE_TOLERANCE: f32 = 0.05;
    /// How many distances an escape tries. They grow quadratically, so the near ones are closely spaced.
    pub const ESCAPE_RINGS: u32 = 32;

    /// The gap that a character keeps from dynamic bodies, as a fraction of its radius. The solver treats the capsule as
    /// immovable. With the gap, bodies feel only the character's limited push, and one under its feet has room to start
    /// rising.
    pub const DYNAMIC_MARGIN: f32 = 0.02;
    /// A character collides with at most this many other characters, the nearest, which bounds its cost in a crowd.
    pub const MAX_NEARBY_CHARACTERS: usize = 24;
    /// The overlap that is ignored, as a fraction of the character's radius.
    pub const SLOP_PER_RADIUS: f32 = 5e-4;
    /// The least slop, as a fraction of the distance from the world's origin: about two steps of an `f32`.
    pub const SLOP_PER_COORDINATE: f32 = 2.4e-7;
    /// How deep a character may sink into a still one-way platform and yet be held, as a fraction of its radius.
    pub const ONE_WAY_DEPTH: f32 = 0.05;

    /// The radius of the sphere that probes for treads, as a fraction of the character's radius.
    pub const PROBE_RADIUS: f32 = 0.1;
    /// How far behind a steep contact a tread may begin, as a fraction of the character's radius.
    pub const TREAD_LOOK_AHEAD: f32 = 0.6;
    /// Two normals whose dot product is above this, under 2° apart, belong to one smooth slope and not to a step's edge.
    pub const SAME_SLOPE_COSINE: f32 = 0.9995;
    /// The most steep contacts that are considered as support for one capsule.
    pub const MAX_STEEP_CONTACTS: usize = 6;

    /// A change in a character's vertical speed within one step, in m/s, above which its weight wakes the body below it.
    pub const WAKING_SPEED_CHANGE: f32 = 0.2;

    /// The speed of the fastest body that a character notices before it hits, in m/s. It sets the size of the search.
    pub const MAX_INCOMING_SPEED: f32 = 100.0;
    /// A body that meets a character more slowly than this, in m/s, only leans or rests on it and gives no blow.
    pub const MIN_BLOW_SPEED: f32 = 0.3;
    /// A blow to a standing character is from above if the horizontal part of its normal is shorter than this: within 17°.
    pub const OVERHEAD_NORMAL_LENGTH: f32 = 0.3;
    /// The most speed, in m/s, that a character's weight may add to a body in one step, so that light things are not shot
    /// out.
    pub const MAX_WEIGHT_SPEED: f32 = 10.0;

    /// A surface whose normal has a Y below this, within about 45° of straight down, is a ceiling and ends a jump. A
    /// steeper overhang only deflects the jump.
    pub const CEILING_NORMAL_Y: f32 = -0.7;
    /// The most slopes, steps and walls that one horizontal move is deflected by.
    pub const MAX_MOVE_ITERATIONS: usize = 10;
    /// How far the foot is lifted above a tread, as a fraction of the radius, so that it clears the edge.
    pub const STEP_CLEARANCE: f32 = 0.03;
    /// The extra distance, downwards and sideways, within which a walk finds ground, as a fraction of the radius.
    pub const SNAP_TOLERANCE: f32 = 0.05;

    /// A new up whose cosine to the old one is at least this, within 11°, tilts the character about its feet. Any other
    /// rotates it about its centre.
    pub const MIN_TILT_COSINE: f32 = 0.98;
    /// How far a character may be pushed out of an obstacle before obstacles are gathered again, as a fraction of its
    /// radius.
    pub const MAX_SMALL_PUSH: f32 = 0.1;

    /// The rate, per second, at which a launch fades on the ground: its speed decays as e^(−rate·t).
    pub const GROUND_DAMPING: f32 = 10.0;
    /// With a mass, a launch fades no faster than this times the ground's friction, in m/s². That is 1 g at the default
    /// friction.
    pub const MAX_DECELERATION: f32 = 19.62;
    /// The least friction that any ground is taken to have, so that a slide on ice comes to an end.
    pub const MIN_FRICTION: f32 = 0.05;
    /// A launch on the ground that is slower than this, in m/s, ends.
    pub const MIN_LAUNCH_SPEED: f32 = 0.01;

    /// The most Newton steps of one sweep against one obstacle. A few are usual.
    pub const MAX_SWEEP_ITERATIONS: usize = 24;
    /// The most surfaces that one slide is deflected by.
    pub const MAX_SLIDE_PLANES: usize = 4;

    /// The most speed at which a joint corrects an error, in m/s, so that it does not throw the character.
    pub const MAX_CORRECTION_SPEED: f32 = 3.0;
    /// How many times the tethers are solved in a step, so that several on one character converge.
    pub const TETHER_ITERATIONS: usize = 4;
    /// The acceleration that a hanging character gets from its walk, in m/s² for each m/s.
    pub const SWING_ACCELERATION: f32 = 0.4;
    /// A body that other joints also hold is treated as having at least this fraction of the character's mass. A light
    /// link of a chain would otherwise yield to every pull.
    pub const MIN_MASS_RATIO: f32 = 0.25;
}

/// Buoyancy, drag and waves. See `features/water`.
pub(crate) mod water {
    /// The fraction of the water that a light body displaces which it must also accelerate. It is that of a sphere.
    pub const ADDED_MASS_RATIO: f32 = 0.5;
    /// The most drag that a broad side adds, in multiples of the field's. A plate would otherwise hang in the water.
    pub const MAX_BROADSIDE_DRAG: f32 = 8.0;
    /// The most that a broad bottom damps a floating body's bobbing, as a fraction of critical damping.
    pub const HEAVE_DAMPING_RATIO: f32 = 0.5;
    /// In m/s. A field whose transform is moved faster has been put in a new place, and does not sweep bodies along.
    pub const MAX_PLACED_SPEED: f32 = 100.0;
    /// Waves move the faces of the water's collider whose normals are within this cosine of its +Y, which is 45°.
    pub const SURFACE_COSINE: f32 = 0.7;
    /// A body is cut into cells until this many fit in the shortest wave. A plane then fits the wave within a fifth.
    pub const CELLS_PER_WAVELENGTH: f32 = 4.0;
    /// The most times that a piece is halved for that, which bounds the cost of a ship among ripples at 64 cells.
    pub const MAX_CELL_HALVINGS: u32 = 6;
}

/// Wheels, tyres and gearboxes. See `features/vehicles`.
pub(crate) mod vehicles {
    /// In steps. A sleeping vehicle casts its wheels only this often, to save time. Moving ground is noticed at once.
    pub const SLEEP_CAST_INTERVAL: u64 = 8;
    /// The passes over all wheels in a step. A few are enough, because the impulses are warm-started.
    pub const ITERATIONS: usize = 4;
    /// A fraction of the body's mass. Wheels with no given `inertia` add this much, in all, to what the drive accelerates.
    pub const DEFAULT_WHEEL_MASS_RATIO: f32 = 0.03;

    /// The cosine of the steepest slope that a wheel stands on, about 72°. Anything steeper is a wall.
    pub const MIN_GROUND_COSINE: f32 = 0.3;
    /// How much smaller a shoulder's radius is than the tyre's, as a fraction of the half width. It rounds the tread.
    pub const SHOULDER_INSET: f32 = 0.3;
    /// In radii. A wheel is cast this much further than it can reach, so that it does not lose its ground to rounding.
    pub const CAST_MARGIN: f32 = 0.05;
    /// In radii. A wall meets the tyre this far out from its side, before the tread's shoulder can get over that wall.
    pub const WALL_SKIN: f32 = 0.05;
    /// In radii. A wheel that would rise less in a step does not look ahead, since its suspension hides the error.
    pub const LOOK_AHEAD_RISE: f32 = 0.05;
    /// Ground within this cosine of level, 14°, is taken to go on as it is, unless it would reach the bump stop.
    pub const LOOK_AHEAD_COSINE: f32 = 0.97;
    /// In radii. A wheel lands on a one-way platform from this much deeper than its motion explains.
    pub const ONE_WAY_TOLERANCE: f32 = 0.06;
    /// In m/s. A wheel that rises through a one-way platform faster than this does not land on it yet.
    pub const ONE_WAY_MAX_RISING_SPEED: f32 = 0.5;
    /// A fraction of the vehicle's mass. Lighter ground is given that much inertia, or wheels would shoot it away.
    pub const MIN_GROUND_MASS_RATIO: f32 = 0.04;
    /// Seconds over which the ground's velocity is averaged to give that of the carrier. A plank shakes much faster.
    pub const CARRIER_TIME: f32 = 0.5;

    /// The ground friction on which a tyre's friction equals its `grip`. It is the default friction of a collider.
    pub const REFERENCE_FRICTION: f32 = 0.5;
    /// In m/s. A slower tyre slips as it would at this speed, because the slip ratio has no meaning at rest.
    pub const MIN_ROLLING_SPEED: f32 = 0.5;
    /// The fraction of a tyre's stretch, or of a penetration past the bump stop or into a wall, that one step corrects.
    pub const ERROR_CORRECTION: f32 = 0.25;
    /// In radii a second. A faster correction of a penetration would throw the vehicle.
    pub const MAX_RECOVERY_SPEED: f32 = 3.0;
    /// A tyre's stretch is gone once it has rolled this fraction of its radius, since new tread touches the ground.
    pub const RELAXATION_LENGTH: f32 = 0.05;
    /// In m/s. Anti-lock braking is off below this speed, so that the vehicle can come to a full stop.
    pub const MIN_ANTI_LOCK_SPEED: f32 = 2.0;

    /// In radians. `max_cornering` allows this much more than the geometry of the turn needs, because tyres slip.
    pub const SLIP_ANGLE_MARGIN: f32 = 0.04;
    /// In m/s. There is no counter-steering below this speed, where the slip angle is mostly noise.
    pub const MIN_COUNTER_STEER_SPEED: f32 = 2.0;
    /// In radii. Wheels that are less far apart across the vehicle are in one line.
    pub const IN_LINE_TOLERANCE: f32 = 0.1;
    /// How fast a rider leans, in multiples of the rate at which the vehicle would topple. Faster would skid the tyres.
    pub const LEAN_RATE: f32 = 1.5;
    /// In radians beyond `max_lean`. A two-wheeler that leans further has fallen, and is not picked up.
    pub const FALLEN_MARGIN: f32 = 0.35;

    /// An automatic gearbox shifts up above this fraction of `max_rpm`, before the rev limiter cuts in.
    pub const UPSHIFT: f32 = 0.92;
    /// It shifts down if the lower gear would run below this fraction. The gap to [`UPSHIFT`] keeps it from hunting.
    pub const DOWNSHIFT: f32 = 0.7;
    /// The rev limiter fades the torque out over this last fraction of `max_rpm`, so that the torque does not chatter.
    pub const LIMITER_RANGE: f32 = 0.03;
}

//! Joints as custom constraints: in each step PhysX asks for their rows, and solves those.
//!
//! PhysX's own joints will not do. They have one drive for an axis, leave drives out of the force that they report,
//! and cannot be helped to converge.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{NonNull, from_ref, null, null_mut};
use std::slice;

use glam::{Vec3, Vec3A};
use physx_sys::*;

use super::Actor;
use super::batch::BatchFlag;
use super::convert::{pose, px_vec, vec};
use super::rows::{Jacobian, RowType, Rows};
use super::runtime::physics;
use crate::Transform;

/// Writes the rows of a [`Joint`].
pub(crate) trait Equations: Sync {
    /// Writes the rows of one part, and returns the point of each body at which their forces act.
    ///
    /// `centres` are each body's centre of mass and principal axes in world space, or the identity for a static end.
    /// This may be called on any thread.
    fn write(&self, part: usize, centres: &[Transform; 2], rows: &mut Rows<'_>) -> [Vec3; 2];

    /// The joint as a [`Pivot`], if it does nothing but hold two points together.
    fn pivot(&self) -> Option<Pivot>;
}

/// A plain ball joint, of which chains and nets have thousands.
/// PhysX keeps a copy, so its rows are written without the cache miss of reading the joint's equations.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pivot {
    /// The anchor in each body, relative to its centre of mass and principal axes.
    pub anchors: [Vec3; 2],
    /// If the anchors are more metres apart than this, the joint's equations write the rows instead.
    pub max_error: f32,
}

impl Pivot {
    /// Writes three locks and returns the anchors in world space. `None` if the error is too great.
    #[inline]
    fn write(&self, centres: &[Transform; 2], rows: &mut Rows<'_>) -> Option<[Vec3; 2]> {
        let levers = [0, 1].map(|side| centres[side].rotation * self.anchors[side]);
        let points = [0, 1].map(|side| centres[side].position + levers[side]);
        let error = points[0] - points[1];
        let is_closed = error.length_squared() <= self.max_error * self.max_error;
        if !is_closed {
            return None;
        }
        for linear in Vec3::AXES {
            let row = Jacobian { linear, angular: levers.map(|lever| lever.cross(linear)), is_angular: false };
            rows.push(row, error.dot(linear), RowType::Lock { speed: 0.0 });
        }
        Some(points)
    }
}

/// What one part of a joint did when it was last solved.
pub(crate) struct PartResult {
    /// The `centres` that its rows were written for.
    pub centres: [Transform; 2],
    /// The force on the first body.
    pub force: Vec3,
    /// The torque on the first body.
    /// Under TGS, that of the angular rows alone. Under PGS, that of all rows, about the centre of mass.
    pub torque: Vec3,
}

/// A joint between two actors. It has one or two parts, which are PhysX constraints that share its equations.
pub(crate) struct Joint<E> {
    parts: [Option<NonNull<PxConstraint>>; 2],
    /// An owned allocation, which PhysX holds pointers into.
    shared: NonNull<Shared<E>>,
}

// SAFETY: a joint is changed only through `&mut` of the system that owns it and its scene, and a step needs that too.
unsafe impl<E: Send> Send for Joint<E> {}
// SAFETY: the methods that take `&self` only read.
unsafe impl<E: Sync> Sync for Joint<E> {}

/// The data of a joint that PhysX's callbacks use.
struct Shared<E> {
    equations: E,
    connectors: [Connector<E>; 2],
}

/// Our implementation of PxConstraintConnector, for one part of a joint.
#[repr(C)]
struct Connector<E> {
    vtable: &'static ConnectorVtable,
    /// This must come straight after `vtable`, where the vtable's methods look for it.
    block: ConstantBlock<E>,
    equations: *const E,
    part: usize,
    last_prep: Cell<Option<Prep>>,
    batch: BatchFlag,
}

/// The data that PhysX copies for a constraint, and passes to [`prepare`].
#[repr(C)]
struct ConstantBlock<E> {
    connector: *const Connector<E>,
    pivot: Option<Pivot>,
}

/// What a call of [`prepare`] saw, which is needed to interpret the solver's output.
#[derive(Clone, Copy)]
struct Prep {
    centres: [PxTransform; 2],
    /// From the first body's centre of mass to the point at which the forces act.
    lever: [f32; 3],
    has_rows: bool,
}

/// The virtual methods of PxConstraintConnector, in order. PhysX never calls the destructor that follows them.
#[repr(C)]
struct ConnectorVtable {
    prepare_data: extern "C" fn(*const *const c_void) -> *const *const c_void,
    update_pvd_properties: extern "C" fn(*const c_void, *const c_void, *const c_void, u32) -> bool,
    update_omni_pvd_properties: extern "C" fn(*const c_void),
    on_constraint_release: extern "C" fn(*const c_void),
    on_com_shift: extern "C" fn(*const c_void, u32),
    on_origin_shift: extern "C" fn(*const c_void, *const c_void),
    external_reference: extern "C" fn(*const c_void, *mut u32) -> *const c_void,
    serializable: extern "C" fn(*const c_void) -> *const c_void,
    prep: extern "C" fn(*const c_void) -> *const c_void,
    constant_block: extern "C" fn(*const *const c_void) -> *const *const c_void,
    connect_to_constraint: extern "C" fn(*const c_void, *const c_void),
}

static CONNECTOR_VTABLE: ConnectorVtable = {
    /// The constant block lies one pointer into the connector.
    extern "C" fn constant_block(connector: *const *const c_void) -> *const *const c_void {
        connector.wrapping_add(1)
    }
    extern "C" fn no_properties(_: *const c_void, _: *const c_void, _: *const c_void, _: u32) -> bool {
        true
    }
    extern "C" fn do_nothing(_: *const c_void) {}
    extern "C" fn ignore_argument<T>(_: *const c_void, _: T) {}
    extern "C" fn return_null(_: *const c_void) -> *const c_void {
        null()
    }
    extern "C" fn no_reference(_: *const c_void, type_id: *mut u32) -> *const c_void {
        // SAFETY: `type_id` is a C++ reference, so it is valid.
        unsafe { *type_id = PxConstraintExtIDs::NextFreeId as u32 };
        null()
    }
    ConnectorVtable {
        prepare_data: constant_block,
        update_pvd_properties: no_properties,
        update_omni_pvd_properties: do_nothing,
        on_constraint_release: do_nothing,
        on_com_shift: ignore_argument,
        on_origin_shift: ignore_argument,
        external_reference: no_reference,
        serializable: return_null,
        prep: return_null,
        constant_block,
        connect_to_constraint: ignore_argument,
    }
};

/// Our PxConstraintSolverPrep: PhysX calls it in each step for the rows of one part. It returns how many it wrote.
unsafe extern "C" fn prepare<E: Equations>(
    first_row: *mut Px1DConstraint,
    _body0_offset: *mut PxVec3,
    max_rows: u32,
    _mass_scale: *mut PxConstraintInvMassScale,
    block: *const ConstantBlock<E>,
    centre_a: &PxTransform,
    centre_b: &PxTransform,
    _extended_limits: bool,
    point_a: *mut PxVec3,
    point_b: *mut PxVec3,
) -> u32 {
    // SAFETY: PhysX passes `max_rows` rows, which is 20, and room for the two points. The block is zeroed or a copy of
    // ours. A joint outlives its constraints, and during a step nothing changes its equations or uses its connectors
    // on another thread.
    unsafe {
        let Some(connector) = (&raw const (*block).connector).read_unaligned().as_ref() else { return 0 };
        let pivot = (&raw const (*block).pivot).read_unaligned();
        let centres = [pose(*centre_a), pose(*centre_b)];
        let buffer = slice::from_raw_parts_mut(first_row, max_rows as usize);

        connector.batch.read_link(&mut buffer[0]);
        // The last row is kept free, so that there is always an unused one for the batch link.
        let mut rows = Rows::new(&mut buffer[..max_rows as usize - 1]);
        // A call would return the points through memory, and the read of them would wait on the writes to the rows.
        let [on_a, on_b] = match pivot.and_then(|pivot| pivot.write(&centres, &mut rows)) {
            Some([on_a, on_b]) => [Vec3A::from(on_a), Vec3A::from(on_b)],
            None => (*connector.equations).write(connector.part, &centres, &mut rows).map(Vec3A::from),
        };
        let points = [Vec3::from(on_a), Vec3::from(on_b)];
        let count = rows.count();
        connector.batch.write_link(&mut buffer[count]);

        point_a.write(px_vec(points[0]));
        point_b.write(px_vec(points[1]));
        let lever = (points[0] - vec(centre_a.p)).into();
        connector.last_prep.set(Some(Prep { centres: [*centre_a, *centre_b], lever, has_rows: count > 0 }));
        count as u32
    }
}

impl<E: Equations> Joint<E> {
    /// Connects two actors, of which at least one must be dynamic. `None` is the world.
    /// With `is_split` the joint has a second part. `collide` is whether the two actors may collide with each other.
    pub fn new(equations: E, actors: [Option<&Actor>; 2], is_split: bool, collide: bool) -> Option<Self> {
        let pivot = equations.pivot();
        let connectors = [0, 1].map(|part| Connector {
            vtable: &CONNECTOR_VTABLE,
            block: ConstantBlock { connector: null(), pivot },
            equations: null(),
            part,
            last_prep: Cell::new(None),
            batch: BatchFlag::default(),
        });
        let shared = NonNull::from(Box::leak(Box::new(Shared { equations, connectors })));
        let mut joint = Self { parts: [None; 2], shared };
        joint.create_part(0, actors, collide)?;
        if is_split {
            joint.create_part(1, actors, collide)?;
        }
        Some(joint)
    }

    /// `None` if PhysX would not create the constraint.
    fn create_part(&mut self, part: usize, actors: [Option<&Actor>; 2], collide: bool) -> Option<()> {
        let [a, b] = actors.map(|actor| actor.map_or(null_mut(), Actor::rigid));
        let shaders = PxConstraintShaderTable {
            solverPrep: prepare::<E> as *mut c_void,
            structgen_pad0: [0; 8],
            visualize: null_mut(),
            flag: PxConstraintFlag::DriveLimitsAreForces,
            structgen_pad1: [0; 4],
        };
        let block_size = size_of::<ConstantBlock<E>>() as u32;
        let shared = self.shared.as_ptr();
        // SAFETY: the actors are alive, and the connector stays in place until its constraint is released.
        // PhysX copies the shader table.
        unsafe {
            let connector = &raw mut (*shared).connectors[part];
            (*connector).block.connector = connector;
            (*connector).equations = &raw const (*shared).equations;
            let raw = PxPhysics_createConstraint_mut(physics(), a, b, connector.cast(), from_ref(&shaders), block_size);
            self.parts[part] = Some(NonNull::new(raw)?);
            PxConstraint_setFlag_mut(raw, PxConstraintFlag::CollisionEnabled, collide);
        }
        Some(())
    }

    /// Whether the joint has a second part.
    pub fn is_split(&self) -> bool {
        self.parts[1].is_some()
    }

    pub fn equations(&self) -> &E {
        // SAFETY: the joint owns `shared`.
        unsafe { &(*self.shared.as_ptr()).equations }
    }

    /// For a change that leaves [`Equations::pivot`] as it is. The change holds from the next step, and wakes nothing.
    pub fn equations_mut(&mut self) -> &mut E {
        // SAFETY: the joint owns `shared`, and no step is running.
        unsafe { &mut (*self.shared.as_ptr()).equations }
    }

    /// Makes any change to the equations, even to their pivot. The change holds from the next step, and wakes nothing.
    pub fn update_equations(&mut self, change: impl FnOnce(&mut E)) {
        change(self.equations_mut());
        let pivot = self.equations().pivot();
        // SAFETY: the joint owns `shared`, and no step is running.
        let old_pivot = unsafe { std::mem::replace(&mut (*self.shared.as_ptr()).connectors[0].block.pivot, pivot) };
        if old_pivot != pivot
            && let Some(constraint) = self.parts[0]
        {
            // SAFETY: the joint owns the constraint. PhysX copies a dirty constraint's block before the next step.
            unsafe { PxConstraint_markDirty_mut(constraint.as_ptr()) };
        }
    }

    fn connector(&self, part: usize) -> &Connector<E> {
        // SAFETY: the joint owns `shared`, and no step is running.
        unsafe { &(*self.shared.as_ptr()).connectors[part] }
    }

    /// Makes [`Self::result`] return `None` until the joint is solved again.
    pub fn forget_results(&mut self) {
        for part in 0..2 {
            self.connector(part).last_prep.set(None);
        }
    }

    /// What a part did when it was last solved. `None` if it has not been in a step yet.
    pub fn result(&self, part: usize, is_tgs: bool) -> Option<PartResult> {
        let connector = self.connector(part);
        let prep = connector.last_prep.get()?;
        let mut force = px_vec(Vec3::ZERO);
        let mut torque = px_vec(Vec3::ZERO);
        // For a part that had no rows, PhysX would give the force of an earlier step.
        if prep.has_rows {
            // SAFETY: the joint owns the constraint, and no step is running.
            unsafe { PxConstraint_getForce(self.parts[part]?.as_ptr(), &mut force, &mut torque) };
        }
        let force = vec(force);
        let mut torque = vec(torque);
        // TGS adds this term for a constraint that it solves alone, and not for one in a batch.
        if is_tgs && !connector.batch.is_batched() {
            torque -= force.cross(prep.lever.into());
        }
        Some(PartResult { centres: prep.centres.map(pose), force, torque })
    }
}

impl<E> Drop for Joint<E> {
    fn drop(&mut self) {
        for constraint in self.parts.into_iter().flatten() {
            // SAFETY: the joint owns the constraint, which stays valid even after its actors or scene have gone.
            unsafe { PxConstraint_release_mut(constraint.as_ptr()) };
        }
        // SAFETY: `shared` came from a box, and no constraint points into it any more.
        drop(unsafe { Box::from_raw(self.shared.as_ptr()) });
    }
}

//! Joints as constraints of our own making: in each step PhysX asks for their equations, and solves those.
//!
//! Its ready-made joints have one drive for an axis, leave drives out of the force that they report, and cannot be
//! helped to converge.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{NonNull, from_ref, null, null_mut};
use std::slice;

use glam::Vec3;
use physx_sys::*;

use super::Actor;
use super::batch::BatchFlag;
use super::convert::{pose, px_vec, vec};
use super::rows::{Jacobian, Law, Rows};
use super::runtime::physics;
use crate::Transform;

pub(crate) trait Equations: Sync {
    /// Writes one part's rows for bodies whose centres of mass and principal axes are at `centres`. What never moves
    /// has the identity. Gives the point of each at which the rows' forces act. It is called on any thread.
    fn write(&self, part: usize, centres: &[Transform; 2], rows: &mut Rows<'_>) -> [Vec3; 2];

    /// What it comes to, if all that it does is to hold two points together.
    fn pivot(&self) -> Option<Pivot>;
}

/// A plain ball joint, of which chains and nets have thousands. PhysX keeps a copy, so that its rows cost no visit to
/// its equations, which would miss the cache.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pivot {
    /// From each centre of mass, in the principal axes.
    pub points: [Vec3; 2],
    /// With a wider gap, the equations are asked.
    pub reach: f32,
}

impl Pivot {
    #[inline]
    fn write(&self, centres: &[Transform; 2], rows: &mut Rows<'_>) -> Option<[Vec3; 2]> {
        let levers = [0, 1].map(|side| centres[side].rotation * self.points[side]);
        let points = [0, 1].map(|side| centres[side].position + levers[side]);
        let gap = points[0] - points[1];
        (gap.length_squared() <= self.reach * self.reach).then(|| {
            for linear in Vec3::AXES {
                let row = Jacobian { linear, angular: levers.map(|lever| lever.cross(linear)), turns: false };
                rows.push(row, gap.dot(linear), Law::Lock { speed: 0.0 });
            }
            points
        })
    }
}

/// What one part of a joint did when it was last solved.
pub(crate) struct Solved {
    pub centres: [Transform; 2],
    /// On the first body.
    pub force: Vec3,
    /// Under TGS, of the rows that turn. Under PGS, of all rows about the centre of mass.
    pub torque: Vec3,
}

/// One or two constraints between two actors, which share their equations.
pub(crate) struct Joint<E> {
    parts: [Option<NonNull<PxConstraint>>; 2],
    /// PhysX holds pointers into it.
    shared: NonNull<Shared<E>>,
}

// SAFETY: a joint is changed only through `&mut` of the system that owns it and its scene, which a step takes too.
unsafe impl<E: Send> Send for Joint<E> {}
// SAFETY: `&self` only reads.
unsafe impl<E: Sync> Sync for Joint<E> {}

struct Shared<E> {
    equations: E,
    connectors: [Connector<E>; 2],
}

/// A PxConstraintConnector.
#[repr(C)]
struct Connector<E> {
    methods: &'static Methods,
    block: Block<E>,
    equations: *const E,
    part: usize,
    asked: Cell<Option<Asked>>,
    batch: BatchFlag,
}

/// A constraint's constant block, of which PhysX keeps a copy.
#[repr(C)]
struct Block<E> {
    connector: *const Connector<E>,
    pivot: Option<Pivot>,
}

/// The last call for a part's rows.
#[derive(Clone, Copy)]
struct Asked {
    centres: [PxTransform; 2],
    lever: [f32; 3],
    has_rows: bool,
}

/// The virtual methods of PxConstraintConnector, in order. PhysX never calls the destructor that follows them.
#[repr(C)]
struct Methods {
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

static METHODS: Methods = {
    extern "C" fn block(connector: *const *const c_void) -> *const *const c_void {
        connector.wrapping_add(1)
    }
    extern "C" fn no_properties(_: *const c_void, _: *const c_void, _: *const c_void, _: u32) -> bool {
        true
    }
    extern "C" fn nothing(_: *const c_void) {}
    extern "C" fn ignore<T>(_: *const c_void, _: T) {}
    extern "C" fn none(_: *const c_void) -> *const c_void {
        null()
    }
    extern "C" fn no_reference(_: *const c_void, kind: *mut u32) -> *const c_void {
        // SAFETY: it is a C++ reference.
        unsafe { *kind = PxConstraintExtIDs::NextFreeId as u32 };
        null()
    }
    Methods {
        prepare_data: block,
        update_pvd_properties: no_properties,
        update_omni_pvd_properties: nothing,
        on_constraint_release: nothing,
        on_com_shift: ignore,
        on_origin_shift: ignore,
        external_reference: no_reference,
        serializable: none,
        prep: none,
        constant_block: block,
        connect_to_constraint: ignore,
    }
};

/// A PxConstraintSolverPrep.
unsafe extern "C" fn prepare<E: Equations>(
    first: *mut Px1DConstraint,
    _offset: *mut PxVec3,
    room: u32,
    _mass_scale: *mut PxConstraintInvMassScale,
    block: *const Block<E>,
    a: &PxTransform,
    b: &PxTransform,
    _extended_limits: bool,
    point_a: *mut PxVec3,
    point_b: *mut PxVec3,
) -> u32 {
    // SAFETY: PhysX gives `room` rows, which is 20, and places for the points. The block is blank or a copy of ours, the
    // joint outlives its constraints, and in a step nothing else looks at this connector or changes the equations.
    unsafe {
        let Some(connector) = (&raw const (*block).connector).read_unaligned().as_ref() else { return 0 };
        let (pivot, centres) = ((&raw const (*block).pivot).read_unaligned(), [pose(*a), pose(*b)]);
        let buffer = slice::from_raw_parts_mut(first, room as usize);
        connector.batch.read_link(&mut buffer[0]);
        // The last row is kept free, so that there is always an unused one for the batch link.
        let mut rows = Rows::new(&mut buffer[..room as usize - 1]);
        let points = pivot.and_then(|pivot| pivot.write(&centres, &mut rows));
        let points = points.unwrap_or_else(|| (*connector.equations).write(connector.part, &centres, &mut rows));
        point_a.write(px_vec(points[0]));
        point_b.write(px_vec(points[1]));
        let (count, lever) = (rows.count(), (points[0] - vec(a.p)).into());
        connector.batch.write_link(&mut buffer[count]);
        connector.asked.set(Some(Asked { centres: [*a, *b], lever, has_rows: count > 0 }));
        count as u32
    }
}

impl<E: Equations> Joint<E> {
    /// `None` is the world. One actor must be dynamic. With `split` it has a second part.
    pub fn new(equations: E, actors: [Option<&Actor>; 2], split: bool, collide: bool) -> Option<Self> {
        let pivot = equations.pivot();
        let connector = |part| Connector {
            methods: &METHODS,
            block: Block { connector: null(), pivot },
            equations: null(),
            part,
            asked: Cell::new(None),
            batch: BatchFlag::default(),
        };
        let shared = NonNull::from(Box::leak(Box::new(Shared { equations, connectors: [0, 1].map(connector) })));
        let mut joint = Self { parts: [None; 2], shared };
        let [a, b] = actors.map(|actor| actor.map_or(null_mut(), Actor::rigid));
        for part in 0..=usize::from(split) {
            // SAFETY: the actors are alive, and the connector stays in place until its constraint is released.
            // PhysX copies the table.
            unsafe {
                let connector = &raw mut (*shared.as_ptr()).connectors[part];
                ((*connector).block.connector, (*connector).equations) =
                    (connector, &raw const (*shared.as_ptr()).equations);
                let table = PxConstraintShaderTable {
                    solverPrep: prepare::<E> as *mut c_void,
                    structgen_pad0: [0; 8],
                    visualize: null_mut(),
                    flag: PxConstraintFlag::DriveLimitsAreForces,
                    structgen_pad1: [0; 4],
                };
                let size = size_of::<Block<E>>() as u32;
                let raw = PxPhysics_createConstraint_mut(physics(), a, b, connector.cast(), from_ref(&table), size);
                joint.parts[part] = Some(NonNull::new(raw)?);
                PxConstraint_setFlag_mut(raw, PxConstraintFlag::CollisionEnabled, collide);
            }
        }
        Some(joint)
    }

    pub fn is_split(&self) -> bool {
        self.parts[1].is_some()
    }

    pub fn equations(&self) -> &E {
        // SAFETY: we own it.
        unsafe { &(*self.shared.as_ptr()).equations }
    }

    /// As [`Self::equations_mut`], for a change that may also give it another pivot.
    pub fn reshape(&mut self, change: impl FnOnce(&mut E)) {
        change(self.equations_mut());
        let pivot = self.equations().pivot();
        // SAFETY: we own both, and no step is running. PhysX copies a dirty constraint's block before the next.
        unsafe {
            if std::mem::replace(&mut (*self.shared.as_ptr()).connectors[0].block.pivot, pivot) != pivot {
                self.parts[0].into_iter().for_each(|part| PxConstraint_markDirty_mut(part.as_ptr()));
            }
        }
    }

    /// A change holds from the next step, and wakes nothing. It must leave the pivot as it is.
    pub fn equations_mut(&mut self) -> &mut E {
        // SAFETY: we own it, and no step is running.
        unsafe { &mut (*self.shared.as_ptr()).equations }
    }

    pub fn forget_solved(&mut self) {
        // SAFETY: we own it, and no step is running.
        unsafe { &(*self.shared.as_ptr()).connectors }.iter().for_each(|connector| connector.asked.set(None));
    }

    /// `None` if the part has not been in a step yet.
    pub fn solved(&self, part: usize, tgs: bool) -> Option<Solved> {
        let [mut force, mut torque] = [px_vec(Vec3::ZERO); 2];
        // SAFETY: we own both, and no step is running.
        let connector = unsafe { &(*self.shared.as_ptr()).connectors[part] };
        let asked = connector.asked.get()?;
        if asked.has_rows {
            // SAFETY: the same. With no rows, PhysX would give the force of an earlier step.
            unsafe { PxConstraint_getForce(self.parts[part]?.as_ptr(), &mut force, &mut torque) };
        }
        let (force, mut torque) = (vec(force), vec(torque));
        if tgs && !connector.batch.is_batched() {
            torque -= force.cross(asked.lever.into());
        }
        Some(Solved { centres: asked.centres.map(pose), force, torque })
    }
}

impl<E> Drop for Joint<E> {
    fn drop(&mut self) {
        // SAFETY: we own them all, and PhysX keeps a constraint valid after its actors or scene have gone.
        unsafe {
            self.parts.into_iter().flatten().for_each(|part| PxConstraint_release_mut(part.as_ptr()));
            drop(Box::from_raw(self.shared.as_ptr()));
        }
    }
}

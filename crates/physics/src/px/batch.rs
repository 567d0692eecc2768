//! Finds out whether PhysX solves a constraint alone or in a SIMD batch of four.
//!
//! It matters because TGS reports a different torque for each: alone, PhysX adds a term for the lever of the force.
//! No value of the constraint's `body0WorldOffset` makes the two agree, since a batch gets that cross product wrong.
//!
//! PhysX does not say which it chose, but the rows that it hands out do. A lone constraint gets blank rows, and so does
//! the first of a batch. Each later one of a batch gets the rows that the constraint before it left unused, as they
//! were left. So every constraint writes a link to itself into its first unused row, and one that finds such a link
//! knows that both are in a batch. If PhysX abandons a batch, it prepares all four constraints again, each alone.

use std::cell::Cell;
use std::ptr::from_mut;

use physx_sys::Px1DConstraint;

/// Whether a constraint was in a batch when PhysX last asked for its rows.
#[derive(Default)]
pub(super) struct BatchFlag(Cell<bool>);

impl BatchFlag {
    /// Valid once the step is over.
    pub fn is_batched(&self) -> bool {
        self.0.get()
    }

    /// Sets this flag, and that of the previous constraint of the batch. Call it before any row is written.
    ///
    /// # Safety
    /// `first_row` must be the first row that PhysX has handed to the constraint, in a callback that is still running.
    #[inline]
    pub unsafe fn read_link(&self, first_row: &mut Px1DConstraint) {
        // SAFETY: the row is zeroed, or `write_link` wrote to it just now on this thread. No joint is freed in a step.
        let previous = unsafe { link_in(first_row).read_unaligned().as_ref() };
        self.0.set(previous.is_some());
        if let Some(previous) = previous {
            previous.0.set(true);
        }
    }

    /// Leaves a link to this flag for the next constraint of the batch, if there is one.
    #[inline]
    pub fn write_link(&self, first_unused_row: &mut Px1DConstraint) {
        // SAFETY: a pointer fits in `linear0`, and any bits are valid floats.
        unsafe { link_in(first_unused_row).write_unaligned(self) }
    }
}

/// A link lies in `linear0`, which is overwritten in every row that is used.
#[inline]
fn link_in(row: &mut Px1DConstraint) -> *mut *const BatchFlag {
    from_mut(&mut row.linear0).cast()
}

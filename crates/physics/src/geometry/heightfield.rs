use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::Mesh;
use crate::Invalid;
use crate::rules::{Faults, LENGTH};

/// A grid of heights over the XZ plane, centred on the origin. A clone is cheap.
///
/// An edit does not affect clones. An edited heightfield is cooked again in full when it is next used. To do that ahead
/// of the step, call [`Collider::prepare`](crate::Collider::prepare).
///
/// ```
/// use topple_physics::{Heightfield, glam::Vec2};
///
/// // Two rows of three: a ridge along Z, 1 m high.
/// let mut ridge = Heightfield::new(&[0.0, 1.0, 0.0, 0.0, 1.0, 0.0], 3, Vec2::new(10.0, 4.0))?;
/// assert_eq!(ridge.mesh().triangles().len(), 4);
///
/// ridge.set_heights([1, 0], 1, &[2.0, 2.0])?;
/// ridge.set_holes([[0, 0]], true)?;
/// assert_eq!((ridge.mesh().aabb().max.y, ridge.mesh().triangles().len()), (2.0, 2));
/// # Ok::<(), topple_physics::Invalid>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "TerrainCollider", alias = "HeightMapShape3D")]
pub struct Heightfield(Arc<Grid>);

#[derive(Debug, PartialEq)]
struct Grid {
    mesh: Mesh,
    columns: u32,
    /// The cells that have no triangles, sorted. A cell is identified by the index of its first point.
    holes: Vec<u32>,
}

/// The index of the first point of each cell in a grid.
fn cells(columns: u32, rows: u32) -> impl Iterator<Item = u32> {
    (0..rows - 1).flat_map(move |row| (0..columns - 1).map(move |column| row * columns + column))
}

impl Heightfield {
    /// A heightfield from rows of `columns` heights each. A row runs along +X, and the rows follow one another along
    /// +Z.
    ///
    /// `size` is the full extent along X and Z. There must be at least two rows and two columns.
    pub fn new(heights: &[f32], columns: usize, size: Vec2) -> Result<Self, Invalid> {
        Self::build(heights, columns, size, Vec::new())
    }

    fn build(heights: &[f32], columns: usize, size: Vec2, holes: Vec<u32>) -> Result<Self, Invalid> {
        let rows = heights.len() / columns.max(1);
        if columns < 2 || rows < 2 || rows * columns != heights.len() || heights.len() > u32::MAX as usize {
            let reason =
                format!("must be at least 2 full rows of at least 2, not {} in rows of {columns}", heights.len());
            return Err(Invalid::new("heights", reason));
        }
        Faults::first(|faults| size.to_array().map(|side| faults.test("size", &side, &LENGTH)))?;
        let along = |index: usize, count: usize| index as f32 / (count - 1) as f32 - 0.5;
        let positions = (heights.iter().enumerate())
            .map(|(i, &y)| Vec3::new(along(i % columns, columns) * size.x, y, along(i / columns, rows) * size.y))
            .collect();
        let width = columns as u32;
        let solid_cells = cells(width, rows as u32).filter(|cell| holes.binary_search(cell).is_err());
        let triangles = solid_cells.flat_map(|i| [[i, i + width, i + 1], [i + 1, i + width, i + width + 1]]).collect();
        let mesh = Mesh::new(positions, triangles).map_err(|fault| Invalid::new("heights", fault.reason))?;
        Ok(Self(Arc::new(Grid { mesh, columns: width, holes })))
    }

    /// The heights, row by row.
    pub fn heights(&self) -> impl ExactSizeIterator<Item = f32> + '_ {
        self.0.mesh.positions().iter().map(|point| point.y)
    }

    /// The number of heights in a row.
    pub fn columns(&self) -> usize {
        self.0.columns as usize
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.heights().len() / self.columns()
    }

    /// The full extent along X and Z.
    pub fn size(&self) -> Vec2 {
        let size = self.0.mesh.aabb().size();
        Vec2::new(size.x, size.z)
    }

    /// The surface as triangles.
    pub fn mesh(&self) -> &Mesh {
        &self.0.mesh
    }

    /// Replaces a block of heights, given in rows of `columns` values. `corner` is the `[column, row]` of its first
    /// height.
    ///
    /// It is an error, and changes nothing, if the block is ragged, reaches past an edge or has a bad value.
    #[doc(alias = "SetHeights")]
    pub fn set_heights(&mut self, corner: [usize; 2], columns: usize, heights: &[f32]) -> Result<(), Invalid> {
        if columns == 0 || !heights.len().is_multiple_of(columns) {
            return Err(Invalid::new(
                "heights",
                format!("must be full rows, not {} in rows of {columns}", heights.len()),
            ));
        }
        let [column, row] = corner;
        let rows = heights.len() / columns;
        if column.saturating_add(columns) > self.columns() || row.saturating_add(rows) > self.rows() {
            let width = self.columns();
            let depth = self.rows();
            let reason = format!("of {columns} by {rows} at {corner:?} reach past the grid of {width} by {depth}");
            return Err(Invalid::new("heights", reason));
        }
        let mut all: Vec<f32> = self.heights().collect();
        for (line, new) in all.chunks_mut(self.columns()).skip(row).zip(heights.chunks(columns)) {
            line[column..column + columns].copy_from_slice(new);
        }
        *self = Self::build(&all, self.columns(), self.size(), self.0.holes.clone())?;
        Ok(())
    }

    /// The `[column, row]` of each open cell, row by row. A cell lies between that grid point and the next column and
    /// row.
    pub fn holes(&self) -> impl ExactSizeIterator<Item = [usize; 2]> + '_ {
        self.0.holes.iter().map(|&cell| [cell as usize % self.columns(), cell as usize / self.columns()])
    }

    /// Opens or closes cells, each given as `[column, row]`. Bodies and queries pass through an open cell.
    ///
    /// It is an error, and changes nothing, if a cell is not in the grid.
    #[doc(alias = "SetHoles")]
    pub fn set_holes(&mut self, cells: impl IntoIterator<Item = [usize; 2]>, open: bool) -> Result<(), Invalid> {
        let width = self.columns() - 1;
        let depth = self.rows() - 1;
        let mut holes: std::collections::BTreeSet<u32> = self.0.holes.iter().copied().collect();
        for [column, row] in cells {
            if column >= width || row >= depth {
                let reason =
                    format!("must be among the {width} by {depth} cells, counted from 0, not [{column}, {row}]");
                return Err(Invalid::new("holes", reason));
            }
            let cell = (row * self.columns() + column) as u32;
            if open {
                holes.insert(cell);
            } else {
                holes.remove(&cell);
            }
        }
        if !holes.iter().eq(&self.0.holes) {
            let heights: Vec<f32> = self.heights().collect();
            *self = Self::build(&heights, self.columns(), self.size(), holes.into_iter().collect())?;
        }
        Ok(())
    }

    /// Rebuilds a heightfield from its stored mesh. Returns `None` if the mesh is not that of a grid with these
    /// columns.
    pub(crate) fn from_grid(mesh: Mesh, columns: u32) -> Option<Self> {
        let points = mesh.positions();
        let size = mesh.aabb().size();
        let rows = (points.len() as u32).checked_div(columns).filter(|&rows| rows >= 2 && columns >= 2)?;
        let mut solid_cells = mesh.triangles().iter().step_by(2).map(|triangle| triangle[0]).peekable();
        let holes = cells(columns, rows).filter(|cell| solid_cells.next_if_eq(cell).is_none()).collect();
        let heights: Vec<f32> = points.iter().map(|point| point.y).collect();
        let rebuilt = Self::build(&heights, columns as usize, Vec2::new(size.x, size.z), holes).ok()?;
        let Grid { mesh: rebuilt_mesh, holes, .. } = Arc::into_inner(rebuilt.0)?;
        // The stored mesh is the one to keep: it may be shared, and is then cooked only once.
        (rebuilt_mesh == mesh).then(|| Self(Arc::new(Grid { mesh, columns, holes })))
    }
}

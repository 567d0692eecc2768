use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};

use super::Mesh;
use crate::Invalid;
use crate::rules::{Faults, LENGTH};
use crate::tuning::scene::TILE_CELLS;

/// A grid of heights over the XZ plane, centred on the origin. A clone is cheap.
///
/// An edit does not affect clones. The first edit of its heights makes it [`tiled`](Self::tiled), and each later one
/// costs by the tiles that it touches. To cook it ahead of the step, call [`Collider::prepare`](crate::Collider::prepare).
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
#[derive(Clone)]
#[doc(alias = "TerrainCollider", alias = "HeightMapShape3D")]
pub struct Heightfield(Arc<Grid>);

struct Grid {
    layout: Layout,
    /// The whole surface. A tiled grid builds it only when it is asked for.
    mesh: OnceLock<Mesh>,
    /// The surface in squares of [`TILE_CELLS`], row by row. It is empty if the grid is not tiled.
    tiles: Vec<Mesh>,
}

/// All of a grid but its heights.
#[derive(Clone, PartialEq)]
struct Layout {
    columns: u32,
    rows: u32,
    size: Vec2,
    /// The cells that have no triangles, sorted. A cell is identified by the index of its first point.
    holes: Arc<[u32]>,
}

/// The columns and the rows of a rectangle of points.
type Block = [Range<u32>; 2];

/// The `[column, row]` of each point of a block, row by row.
fn points_of([columns, rows]: Block) -> impl Iterator<Item = [u32; 2]> {
    rows.flat_map(move |row| columns.clone().map(move |column| [column, row]))
}

/// The first point of each cell of a block.
fn cells_of(block: &Block) -> impl Iterator<Item = [u32; 2]> + use<> {
    points_of(block.clone().map(|points| points.start..points.end - 1))
}

impl Layout {
    fn whole(&self) -> Block {
        [0..self.columns, 0..self.rows]
    }

    fn tile_counts(&self) -> [u32; 2] {
        [self.columns, self.rows].map(|points| (points - 1).div_ceil(TILE_CELLS))
    }

    /// The points of a tile. It shares those on its edges with its neighbours.
    fn tile(&self, [column, row]: [u32; 2]) -> Block {
        let side = |tile: u32, points: u32| tile * TILE_CELLS..((tile + 1) * TILE_CELLS + 1).min(points);
        [side(column, self.columns), side(row, self.rows)]
    }

    /// How many solid cells come before this one. `None` if it is a hole.
    fn solid_number(&self, [column, row]: [u32; 2]) -> Option<u32> {
        let holes_before = self.holes.binary_search(&(row * self.columns + column)).err()?;
        Some(row * (self.columns - 1) + column - holes_before as u32)
    }

    fn mesh(&self, block: &Block, height: impl Fn([u32; 2]) -> f32) -> Result<Mesh, Invalid> {
        let along = |index: u32, count: u32| index as f32 / (count - 1) as f32 - 0.5;
        let position = |point @ [column, row]: [u32; 2]| {
            Vec3::new(along(column, self.columns) * self.size.x, height(point), along(row, self.rows) * self.size.y)
        };
        let width = block[0].len() as u32;
        let solid_cells = cells_of(block).filter(|&cell| self.solid_number(cell).is_some());
        let first_points = solid_cells.map(|[column, row]| (row - block[1].start) * width + column - block[0].start);
        let triangles = first_points.flat_map(|i| [[i, i + width, i + 1], [i + 1, i + width, i + width + 1]]);
        Mesh::new(points_of(block.clone()).map(position).collect(), triangles.collect())
            .map_err(|fault| Invalid::new("heights", fault.reason))
    }

    /// A tile's mesh, whose triangles are reported by the numbers that they have in the whole surface.
    fn tile_mesh(&self, tile: [u32; 2], height: impl Fn([u32; 2]) -> f32) -> Result<Mesh, Invalid> {
        let block = self.tile(tile);
        let mesh = self.mesh(&block, height)?;
        let numbers = cells_of(&block).filter_map(|cell| self.solid_number(cell)).flat_map(|n| [2 * n, 2 * n + 1]);
        mesh.prepared().triangle_numbers.get_or_init(|| numbers.collect());
        Ok(mesh)
    }
}

impl Heightfield {
    /// A heightfield from rows of `columns` heights each. A row runs along +X, and the rows follow one another along
    /// +Z.
    ///
    /// `size` is the full extent along X and Z. There must be at least two rows and two columns.
    pub fn new(heights: &[f32], columns: usize, size: Vec2) -> Result<Self, Invalid> {
        Self::build(heights, columns, size, Arc::default())
    }

    fn build(heights: &[f32], columns: usize, size: Vec2, holes: Arc<[u32]>) -> Result<Self, Invalid> {
        let rows = heights.len() / columns.max(1);
        if columns < 2 || rows < 2 || rows * columns != heights.len() || heights.len() > u32::MAX as usize {
            let reason =
                format!("must be at least 2 full rows of at least 2, not {} in rows of {columns}", heights.len());
            return Err(Invalid::new("heights", reason));
        }
        Faults::first(|faults| size.to_array().map(|side| faults.test("size", &side, &LENGTH)))?;
        let layout = Layout { columns: columns as u32, rows: rows as u32, size, holes };
        let mesh = layout.mesh(&layout.whole(), |[column, row]| heights[row as usize * columns + column as usize])?;
        Ok(Self(Arc::new(Grid { layout, mesh: mesh.into(), tiles: Vec::new() })))
    }

    /// The same surface, simulated as tiles of 48 by 48 cells, so that an edit cooks only those that it touches.
    ///
    /// The first [`set_heights`](Self::set_heights) does this anyway, at the cost of cooking all the tiles. Call it
    /// before you spawn terrain that will be edited. Contacts and queries on tiles cost a little more.
    #[must_use]
    pub fn tiled(self) -> Self {
        self.with_tiles(true)
    }

    /// A grid that fits in one tile is never tiled.
    pub(crate) fn with_tiles(self, is_tiled: bool) -> Self {
        let layout = &self.0.layout;
        if is_tiled == self.is_tiled() || layout.tile_counts() == [1, 1] {
            return self;
        }
        let tiles = points_of(layout.tile_counts().map(|count| 0..if is_tiled { count } else { 0 }));
        let tiles = tiles.map(|tile| layout.tile_mesh(tile, |point| self.height_of(point)));
        let tiles = tiles.collect::<Result<_, _>>().expect("the heights have been validated");
        Self(Arc::new(Grid { layout: layout.clone(), mesh: self.mesh().clone().into(), tiles }))
    }

    pub(crate) fn is_tiled(&self) -> bool {
        !self.0.tiles.is_empty()
    }

    /// The meshes to simulate. There is at least one.
    pub(super) fn simulated_meshes(&self) -> Vec<&Mesh> {
        let tiles: Vec<&Mesh> = self.0.tiles.iter().filter(|tile| !tile.triangles().is_empty()).collect();
        if tiles.is_empty() { vec![self.mesh()] } else { tiles }
    }

    /// Whether a point on the XZ plane is within `margin` of the outer border, or of that of a tile.
    pub(crate) fn is_near_border(&self, point: Vec2, margin: Vec2) -> bool {
        let Layout { columns, rows, size, .. } = self.0.layout;
        let is_near_seam = || {
            let tile_size = size * TILE_CELLS as f32 / Vec2::new((columns - 1) as f32, (rows - 1) as f32);
            (point + 0.5 * size + margin).rem_euclid(tile_size).cmplt(2.0 * margin).any()
        };
        point.abs().cmpgt(0.5 * size - margin).any() || (self.is_tiled() && is_near_seam())
    }

    /// The height at a `[column, row]` of the grid. `None` if that is outside it.
    pub fn height(&self, [column, row]: [usize; 2]) -> Option<f32> {
        (column < self.columns() && row < self.rows()).then(|| self.height_of([column as u32, row as u32]))
    }

    fn height_of(&self, point: [u32; 2]) -> f32 {
        let Grid { layout, tiles, .. } = &*self.0;
        let (mesh, [columns, rows]) = if tiles.is_empty() {
            (self.mesh(), layout.whole())
        } else {
            let counts = layout.tile_counts();
            let tile = [0, 1].map(|axis| (point[axis] / TILE_CELLS).min(counts[axis] - 1));
            (&tiles[(tile[1] * counts[0] + tile[0]) as usize], layout.tile(tile))
        };
        mesh.positions()[(point[1] - rows.start) as usize * columns.len() + (point[0] - columns.start) as usize].y
    }

    /// The heights, row by row.
    pub fn heights(&self) -> impl ExactSizeIterator<Item = f32> + '_ {
        self.mesh().positions().iter().map(|point| point.y)
    }

    /// The number of heights in a row.
    pub fn columns(&self) -> usize {
        self.0.layout.columns as usize
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.layout.rows as usize
    }

    /// The full extent along X and Z.
    pub fn size(&self) -> Vec2 {
        self.0.layout.size
    }

    /// The surface as triangles. The first call after an edit builds it, at a cost that is linear in the whole grid.
    pub fn mesh(&self) -> &Mesh {
        let layout = &self.0.layout;
        let build = || layout.mesh(&layout.whole(), |point| self.height_of(point));
        self.0.mesh.get_or_init(|| build().expect("the heights have been validated"))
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
        let edited: Block = [column as u32..(column + columns) as u32, row as u32..(row + rows) as u32];
        let old = self.clone().tiled();
        let height = |point @ [x, z]: [u32; 2]| match edited[0].contains(&x) && edited[1].contains(&z) {
            true => heights[(z as usize - row) * columns + x as usize - column],
            false => old.height_of(point),
        };

        let layout = old.0.layout.clone();
        let mut tiles = old.0.tiles.clone();
        for (tile, mesh) in points_of(layout.tile_counts().map(|count| 0..count)).zip(&mut tiles) {
            let block = layout.tile(tile);
            if (0..2).all(|axis| block[axis].start < edited[axis].end && edited[axis].start < block[axis].end) {
                *mesh = layout.tile_mesh(tile, height)?;
            }
        }
        let mesh = if tiles.is_empty() { layout.mesh(&layout.whole(), height)?.into() } else { OnceLock::new() };
        self.0 = Arc::new(Grid { layout, mesh, tiles });
        Ok(())
    }

    /// The `[column, row]` of each open cell, row by row. A cell lies between that grid point and the next column and
    /// row.
    pub fn holes(&self) -> impl ExactSizeIterator<Item = [usize; 2]> + '_ {
        self.0.layout.holes.iter().map(|&cell| [cell as usize % self.columns(), cell as usize / self.columns()])
    }

    /// Opens or closes cells, each given as `[column, row]`. Bodies and queries pass through an open cell.
    /// The whole heightfield is cooked again, since its triangles get other numbers.
    ///
    /// It is an error, and changes nothing, if a cell is not in the grid.
    #[doc(alias = "SetHoles")]
    pub fn set_holes(&mut self, cells: impl IntoIterator<Item = [usize; 2]>, open: bool) -> Result<(), Invalid> {
        let width = self.columns() - 1;
        let depth = self.rows() - 1;
        let mut holes: std::collections::BTreeSet<u32> = self.0.layout.holes.iter().copied().collect();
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
        if !holes.iter().eq(self.0.layout.holes.iter()) {
            let heights: Vec<f32> = self.heights().collect();
            let rebuilt = Self::build(&heights, self.columns(), self.size(), holes.into_iter().collect())?;
            *self = rebuilt.with_tiles(self.is_tiled());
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
        let cells = cells_of(&[0..columns, 0..rows]).map(|[column, row]| row * columns + column);
        let holes = cells.filter(|cell| solid_cells.next_if_eq(cell).is_none()).collect();
        let heights: Vec<f32> = points.iter().map(|point| point.y).collect();
        let rebuilt = Self::build(&heights, columns as usize, Vec2::new(size.x, size.z), holes).ok()?;
        let layout = rebuilt.0.layout.clone();
        // The stored mesh is the one to keep: it may be shared, and is then cooked only once.
        (*rebuilt.mesh() == mesh).then(|| Self(Arc::new(Grid { layout, mesh: mesh.into(), tiles: Vec::new() })))
    }
}

/// Two heightfields are equal if their surfaces are, whether or not they are tiled.
impl PartialEq for Heightfield {
    fn eq(&self, other: &Self) -> bool {
        let are_tiled = self.is_tiled() && other.is_tiled();
        self.0.layout == other.0.layout
            && if are_tiled { self.0.tiles == other.0.tiles } else { self.mesh() == other.mesh() }
    }
}

impl fmt::Debug for Heightfield {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Heightfield({} columns, {:?})", self.columns(), self.mesh())
    }
}

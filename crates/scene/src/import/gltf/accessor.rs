//! Typed views of buffers: interleaved, sparse and quantised ones too.

use glam::{DMat4, DVec4};
use gltf::json::accessor::{ComponentType, sparse::Sparse};
use gltf::json::validation::Checked::Valid;

use super::buffers::Buffers;
use super::root::item;
use crate::Error;

/// Elements at even distances, all known to lie inside `bytes`.
struct Run<'a> {
    bytes: &'a [u8],
    stride: usize,
    component: ComponentType,
}

impl<'a> Run<'a> {
    fn new(
        view: (&'a [u8], Option<usize>),
        offset: u64,
        count: u64,
        component: ComponentType,
        width: usize,
    ) -> Option<Self> {
        let size = component.size() * width;
        let stride = view.1.unwrap_or(size);
        let needed =
            count.checked_sub(1).map_or(Some(0), |last| last.checked_mul(stride as u64)?.checked_add(size as u64))?;
        Some(Self { bytes: view.0.get(offset as usize..)?.get(..needed as usize)?, stride, component })
    }

    fn number(&self, element: usize, lane: usize) -> f64 {
        let b = &self.bytes[element * self.stride + lane * self.component.size()..];
        match self.component {
            ComponentType::I8 => b[0].cast_signed().into(),
            ComponentType::U8 => b[0].into(),
            ComponentType::I16 => i16::from_le_bytes([b[0], b[1]]).into(),
            ComponentType::U16 => u16::from_le_bytes([b[0], b[1]]).into(),
            ComponentType::U32 => u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
            ComponentType::F32 => f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
        }
    }
}

/// Reads single elements on demand, so a count that the file only claims costs no memory.
pub(super) struct Accessor<'a> {
    pub count: usize,
    width: usize,
    /// What a normalised integer is divided by.
    unit: Option<f64>,
    /// Absent if the elements start as zeros.
    dense: Option<Run<'a>>,
    /// How many elements are replaced, their rising indices, and their values.
    sparse: Option<(usize, Run<'a>, Run<'a>)>,
}

impl<'a> Accessor<'a> {
    pub fn new(buffers: &'a Buffers, index: usize) -> Result<Self, Error> {
        let accessor = item(&buffers.root.accessors, index, "accessor")?;
        let unknown = || Error::new(format!("accessor {index} has an unknown type"));
        let short = || Error::new(format!("accessor {index} claims more data than its buffer view holds"));
        let (Valid(component), Valid(kind)) = (accessor.component_type, accessor.type_) else { return Err(unknown()) };
        let (component, width, count) = (component.0, kind.multiplicity(), accessor.count.0);

        let dense = |view: usize| {
            let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
            Run::new(buffers.view(view)?, offset, count, component, width).ok_or_else(short)
        };
        let sparse = |Sparse { count, indices, values, .. }: &Sparse| {
            let Valid(kind) = indices.component_type else { return Err(unknown()) };
            let indices =
                Run::new(buffers.view(indices.buffer_view.value())?, indices.byte_offset.0, count.0, kind.0, 1);
            let values =
                Run::new(buffers.view(values.buffer_view.value())?, values.byte_offset.0, count.0, component, width);
            Ok((count.0 as usize, indices.ok_or_else(short)?, values.ok_or_else(short)?))
        };
        let unit = match component {
            ComponentType::I8 => Some(127.0),
            ComponentType::U8 => Some(255.0),
            ComponentType::I16 => Some(32767.0),
            ComponentType::U16 => Some(65535.0),
            ComponentType::U32 | ComponentType::F32 => None,
        };
        Ok(Self {
            count: count as usize,
            width,
            unit: unit.filter(|_| accessor.normalized),
            dense: accessor.buffer_view.map(|view| dense(view.value())).transpose()?,
            sparse: accessor.sparse.as_ref().map(sparse).transpose()?,
        })
    }

    /// False if it is all zeros, as the accessors of a compressed primitive are.
    pub fn has_data(&self) -> bool {
        self.dense.is_some() || self.sparse.is_some()
    }

    /// An element, padded with zeros. `None` past the end.
    pub fn get(&self, index: usize) -> Option<DVec4> {
        let element = DVec4::from_array(self.numbers(index)?);
        Some(self.unit.map_or(element, |unit| (element / unit).max(DVec4::NEG_ONE)))
    }

    /// `None` past the end, or if the elements are not 4×4 matrices.
    pub fn matrix(&self, index: usize) -> Option<DMat4> {
        self.numbers(index).filter(|_| self.width == 16).map(|numbers| DMat4::from_cols_array(&numbers))
    }

    fn numbers<const N: usize>(&self, index: usize) -> Option<[f64; N]> {
        if index >= self.count {
            return None;
        }
        let source = self.replacement(index).or(self.dense.as_ref().map(|run| (run, index)));
        let number = |lane| source.filter(|_| lane < self.width).map_or(0.0, |(run, at)| run.number(at, lane));
        Some(std::array::from_fn(number))
    }

    fn replacement(&self, index: usize) -> Option<(&Run<'a>, usize)> {
        let (count, indices, values) = self.sparse.as_ref()?;
        let (mut low, mut high) = (0, *count);
        while low < high {
            let middle = low.midpoint(high);
            match (indices.number(middle, 0) as usize).cmp(&index) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some((values, middle)),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

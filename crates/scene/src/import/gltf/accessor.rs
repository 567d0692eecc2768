//! Reads typed elements from buffer views, including interleaved, sparse, quantised and compressed data.

use glam::{DMat4, DVec4};
use gltf::json::accessor::{ComponentType, sparse::Sparse};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::buffers::{BufferView, Buffers};
use super::draco;
use super::root::{index, item};
use crate::Error;

/// Evenly spaced elements in a buffer view. The constructor checks that they all lie inside `bytes`.
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    component: ComponentType,
}

impl<'a> Elements<'a> {
    /// `None` if the view is too short for `count` elements of `components` numbers each.
    fn new(view: BufferView<'a>, offset: u64, count: u64, component: ComponentType, components: usize) -> Option<Self> {
        let element_size = component.size() * components;
        let stride = view.stride.unwrap_or(element_size);
        let length = match count {
            0 => 0,
            _ => (count - 1).checked_mul(stride as u64)?.checked_add(element_size as u64)?,
        };
        Some(Self { bytes: view.bytes.get(offset as usize..)?.get(..length as usize)?, stride, component })
    }

    fn number(&self, element: usize, component_index: usize) -> f64 {
        let b = &self.bytes[element * self.stride + component_index * self.component.size()..];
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

/// The elements of a sparse accessor that replace those of its dense data.
struct SparseElements<'a> {
    count: usize,
    /// In ascending order.
    indices: Elements<'a>,
    values: Elements<'a>,
}

/// A glTF accessor. Elements are decoded on demand, so a false `count` in the file costs no memory.
pub(super) struct Accessor<'a> {
    pub count: usize,
    /// How many numbers each element has.
    pub components: usize,
    /// What each number is divided by, if the accessor holds normalised integers.
    normalizer: Option<f64>,
    /// `None` if the accessor has no buffer view, in which case its elements are zero.
    dense: Option<Elements<'a>>,
    sparse: Option<SparseElements<'a>>,
}

impl<'a> Accessor<'a> {
    pub fn new(buffers: &'a Buffers, index: usize) -> Result<Self, Error> {
        let accessor = item(&buffers.root.accessors, index, "accessor")?;
        let unknown_type = || Error::new(format!("accessor {index} has an unknown type"));
        let too_short = || Error::new(format!("accessor {index} claims more data than its buffer view holds"));
        let (Valid(component), Valid(kind)) = (accessor.component_type, accessor.type_) else {
            return Err(unknown_type());
        };
        let component = component.0;
        let components = kind.multiplicity();
        let count = accessor.count.0;

        let dense = |view: usize| {
            let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
            Elements::new(buffers.view(view)?, offset, count, component, components).ok_or_else(too_short)
        };
        let sparse = |Sparse { count, indices, values, .. }: &Sparse| {
            let Valid(kind) = indices.component_type else { return Err(unknown_type()) };
            let indices =
                Elements::new(buffers.view(indices.buffer_view.value())?, indices.byte_offset.0, count.0, kind.0, 1);
            let values = Elements::new(
                buffers.view(values.buffer_view.value())?,
                values.byte_offset.0,
                count.0,
                component,
                components,
            );
            Ok(SparseElements {
                count: count.0 as usize,
                indices: indices.ok_or_else(too_short)?,
                values: values.ok_or_else(too_short)?,
            })
        };
        let normalizer = match component {
            ComponentType::I8 => Some(127.0),
            ComponentType::U8 => Some(255.0),
            ComponentType::I16 => Some(32767.0),
            ComponentType::U16 => Some(65535.0),
            ComponentType::U32 | ComponentType::F32 => None,
        };
        Ok(Self {
            count: count as usize,
            components,
            normalizer: normalizer.filter(|_| accessor.normalized),
            dense: accessor.buffer_view.map(|view| dense(view.value())).transpose()?,
            sparse: accessor.sparse.as_ref().map(sparse).transpose()?,
        })
    }

    /// One vertex attribute of a primitive, if the primitive has it.
    pub fn attribute(buffers: &'a Buffers, primitive: &Primitive, semantic: Semantic) -> Result<Option<Self>, Error> {
        let draco_id = draco::extension(primitive).and_then(|draco| index(&draco["attributes"][semantic.to_string()]));
        let Some(accessor_index) = primitive.attributes.get(&Valid(semantic)) else { return Ok(None) };
        let accessor = Self::new(buffers, accessor_index.value())?;
        // A compressed primitive may have further attributes that are not compressed.
        let (Some(id), Some(mesh)) = (draco_id, buffers.draco_mesh(primitive)?) else { return Ok(Some(accessor)) };
        let attribute =
            mesh.attributes.get(&id).ok_or_else(|| Error::new(format!("has Draco data with no attribute {id}")))?;
        let normalizer = accessor.normalizer.filter(|_| attribute.is_integer);
        let packed = Self::packed(&attribute.values, mesh.vertex_count, ComponentType::F32, attribute.components);
        Ok(Some(Self { normalizer, ..packed }))
    }

    /// The index list of a primitive, if the primitive has one.
    pub fn indices(buffers: &'a Buffers, primitive: &Primitive) -> Result<Option<Self>, Error> {
        match buffers.draco_mesh(primitive)? {
            Some(mesh) => Ok(Some(Self::packed(&mesh.indices, 3 * mesh.triangle_count, ComponentType::U32, 1))),
            None => primitive.indices.map(|indices| Self::new(buffers, indices.value())).transpose(),
        }
    }

    /// An accessor for `count` tightly packed elements.
    fn packed(bytes: &'a [u8], count: usize, component: ComponentType, components: usize) -> Self {
        let dense = Elements::new(BufferView { bytes, stride: None }, 0, count as u64, component, components);
        Self { count, components, normalizer: None, dense, sparse: None }
    }

    /// Whether the accessor has any stored elements.
    pub fn has_data(&self) -> bool {
        self.dense.is_some() || self.sparse.is_some()
    }

    /// An element, padded with zeros to four components. `None` if `index` is out of range.
    pub fn get(&self, index: usize) -> Option<DVec4> {
        let element = DVec4::from_array(self.numbers(index)?);
        Some(self.normalizer.map_or(element, |normalizer| (element / normalizer).max(DVec4::NEG_ONE)))
    }

    /// A matrix element. `None` if `index` is out of range, or if the elements are not 4×4 matrices.
    pub fn matrix(&self, index: usize) -> Option<DMat4> {
        self.numbers(index).filter(|_| self.components == 16).map(|numbers| DMat4::from_cols_array(&numbers))
    }

    /// The first `N` numbers of an element, padded with zeros.
    fn numbers<const N: usize>(&self, index: usize) -> Option<[f64; N]> {
        if index >= self.count {
            return None;
        }
        let dense = self.dense.as_ref().map(|elements| (elements, index));
        let mut numbers = [0.0; N];
        if let Some((elements, element)) = self.find_sparse(index).or(dense) {
            for (component_index, number) in numbers.iter_mut().enumerate().take(self.components) {
                *number = elements.number(element, component_index);
            }
        }
        Some(numbers)
    }

    /// If the sparse data replaces element `index`, its values and the replacement's index in them.
    fn find_sparse(&self, index: usize) -> Option<(&Elements<'a>, usize)> {
        let SparseElements { count, indices, values } = self.sparse.as_ref()?;
        let mut low = 0;
        let mut high = *count;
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

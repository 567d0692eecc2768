//! Values as bytes: little-endian numbers, and counts before lists. A mesh is written once and then named by its id.

use std::sync::Arc;

use glam::{Quat, Vec3};
use hecs::Entity;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Decomposition, Mesh};

#[derive(Default)]
pub(super) struct Writer {
    pub bytes: Vec<u8>,
    known: FxHashSet<u64>,
    /// Those that have been named for the first time, and must be written before what names them.
    pub new_meshes: Vec<Mesh>,
    known_cuts: FxHashSet<u64>,
    /// Likewise the hulls of those that have been cut up, by the mesh's id.
    pub new_cuts: Vec<(u64, Decomposition)>,
}

pub(super) struct Reader<'a> {
    pub bytes: &'a [u8],
    pub meshes: &'a FxHashMap<u64, Mesh>,
    /// The memory that the file's lists may still take, so that a small file cannot claim much.
    pub room: &'a mut usize,
}

/// The error says what is wrong with the bytes.
pub(super) type Read<T> = Result<T, String>;

pub(super) trait Stored: Sized {
    fn put(&self, out: &mut Writer);
    fn get(from: &mut Reader<'_>) -> Read<Self>;
}

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (taken, rest) = self.bytes.split_first_chunk().ok_or("a block ends too soon")?;
        self.bytes = rest;
        Ok(*taken)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn put(&self, out: &mut Writer) {
                out.bytes.extend_from_slice(&self.to_le_bytes());
            }
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                from.take().map(Self::from_le_bytes)
            }
        }
    )*};
}
numbers!(u8, u32, u64, f32);

/// Stores a type as another: `Type as Other: |value| to other, |other| back`.
macro_rules! stored_as {
    ($type:ty as $other:ty: $to:expr, $back:expr) => {
        impl Stored for $type {
            fn put(&self, out: &mut Writer) {
                let to: fn(&Self) -> $other = $to;
                to(self).put(out);
            }
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                let back: fn($other) -> Option<Self> = $back;
                back(Stored::get(from)?).ok_or_else(|| concat!("it holds a bad ", stringify!($type)).to_owned())
            }
        }
    };
}

/// Stores each field of a struct, in the order given. `where` names a check of what was read.
macro_rules! stored_struct {
    ($type:ident { $($field:ident),* } $(where $check:expr)?) => {
        impl Stored for $type {
            fn put(&self, out: &mut Writer) {
                $(self.$field.put(out);)*
            }
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                let value = Self { $($field: Stored::get(from)?),* };
                $(
                    let check: fn(&Self) -> Result<(), crate::Invalid> = $check;
                    check(&value).map_err(|fault| fault.to_string())?;
                )?
                Ok(value)
            }
        }
    };
}

/// Stores a variant's number, then its fields.
macro_rules! stored_enum {
    ($type:ident { $($tag:literal => $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? }) => {
        impl Stored for $type {
            fn put(&self, out: &mut Writer) {
                match self {$(
                    Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        out.bytes.push($tag);
                        $($($item.put(out);)*)?
                        $($($field.put(out);)*)?
                    }
                )*}
            }
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                match u8::get(from)? {
                    $($tag => {
                        $($(let $item = Stored::get(from)?;)*)?
                        $($(let $field = Stored::get(from)?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    other => Err(format!("it holds an unknown kind {other} of {}", stringify!($type))),
                }
            }
        }
    };
}

pub(super) use {stored_as, stored_enum, stored_struct};

stored_as!(bool as u8: |flag| u8::from(*flag), |byte| (byte < 2).then_some(byte == 1));
stored_as!(Vec3 as [f32; 3]: Vec3::to_array, |array| Some(Vec3::from_array(array)));
stored_as!(Quat as [f32; 4]: |quat| quat.to_array(), |array| Some(Quat::from_array(array)));
stored_as!(Entity as u64: |entity| entity.to_bits().get(), Entity::from_bits);
stored_as!(String as Vec<u8>: |text| text.clone().into_bytes(), |bytes| String::from_utf8(bytes).ok());
stored_as!(Arc<str> as String: |text| text.to_string(), |text| Some(text.into()));

impl<T: Stored> Stored for Option<T> {
    fn put(&self, out: &mut Writer) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn get(from: &mut Reader<'_>) -> Read<Self> {
        bool::get(from)?.then(|| T::get(from)).transpose()
    }
}

impl<T: Stored> Stored for Box<T> {
    fn put(&self, out: &mut Writer) {
        T::put(self, out);
    }

    fn get(from: &mut Reader<'_>) -> Read<Self> {
        T::get(from).map(Box::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, out: &mut Writer) {
        self.0.put(out);
        self.1.put(out);
    }

    fn get(from: &mut Reader<'_>) -> Read<Self> {
        Ok((A::get(from)?, B::get(from)?))
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    fn put(&self, out: &mut Writer) {
        self.iter().for_each(|value| value.put(out));
    }

    fn get(from: &mut Reader<'_>) -> Read<Self> {
        let values: [Read<T>; N] = std::array::from_fn(|_| T::get(from));
        if let Some(Err(why)) = values.iter().find(|value| value.is_err()) {
            return Err(why.clone());
        }
        Ok(values.map(|value| value.unwrap_or_else(|_| unreachable!())))
    }
}

pub(super) fn put_list<T: Stored>(items: &[T], out: &mut Writer) {
    (items.len() as u32).put(out);
    items.iter().for_each(|item| item.put(out));
}

impl<T: Stored> Stored for Vec<T> {
    fn put(&self, out: &mut Writer) {
        put_list(self, out);
    }

    fn get(from: &mut Reader<'_>) -> Read<Self> {
        let count = u32::get(from)? as usize;
        let (size, mut items) = (count.saturating_mul(size_of::<T>()), Vec::new());
        if count > from.bytes.len() || size > *from.room || items.try_reserve_exact(count).is_err() {
            return Err(format!("it claims a list of {count} items, more than it can hold"));
        }
        *from.room -= size;
        for _ in 0..count {
            items.push(T::get(from)?);
        }
        Ok(items)
    }
}

impl Stored for Mesh {
    fn put(&self, out: &mut Writer) {
        if out.known.insert(self.id()) {
            out.new_meshes.push(self.clone());
        }
        if let Some(Some(parts)) = self.prepared().decomposition.get()
            && out.known_cuts.insert(self.id())
        {
            out.new_cuts.push((self.id(), parts.clone()));
        }
        self.id().put(out);
    }

    fn get(from: &mut Reader<'_>) -> Read<Self> {
        let id = u64::get(from)?;
        from.meshes.get(&id).cloned().ok_or_else(|| "it names a mesh that it does not hold".to_owned())
    }
}

//! The macros that declare a component's fields once.

/// Declares a struct, and from the same lines its defaults, builders, validation, serde form, scene keys and rows in
/// the inspector.
///
/// | Clause | Meaning |
/// |---|---|
/// | `as this` | The name through which a `row` expression can read the other fields |
/// | `built by T` | The type that gets the builder methods: the struct, or a handle that dereferences to it |
/// | `kind(field: Type = default)` | The field, if any, that the defaults of the other fields depend on |
/// | `then f` | A function that repairs values that are invalid only in combination |
/// | `upgraded by f` | A function that brings a value which an earlier release stored up to date, as it is read |
/// | `with` | The name and the argument type of a field's builder method |
/// | `rule` | The [`Rule`](crate::rules::Rule) that validates a field. `as "name"` sets the name that errors use. |
/// | `row` | A field's [`Row`](super::table::Row): its label, unit and visibility |
/// | `private` | The fields that a game does not write |
///
/// Topple's files leave out a field that is at its default, so a default must never change once it is released.
macro_rules! table {
    (
        $(#[$meta:meta])*
        pub struct $name:ident as $this:ident, built by $builder:ty
            $(, kind($kind:ident: $kind_type:ty = $kind_default:expr))? $(, then $repair_combinations:path)?
            $(, upgraded by $upgrade:path)?;
        $(
            $(#[$field_meta:meta])*
            pub $field:ident: $type:ty = $default:expr => {
                $(with: $with:ident($argument:ty),)?
                $(rule: $rule:ident $(as $fault:literal)?,)?
                row: $row:expr $(,)?
            }
        )*
        $(private { $($private:ident: $private_type:ty = $private_default:expr,)* })?
    ) => {
        $(#[$meta])*
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
            $($(pub(crate) $private: $private_type,)*)?
        }

        impl $name {
            fn of_kind($($kind: $kind_type)?) -> Self {
                Self { $($field: $default,)* $($($private: $private_default,)*)? }
            }
        }

        impl $builder {$($(
            #[doc = concat!("Sets `", stringify!($field), "`.")]
            #[must_use]
            pub fn $with(mut self, $field: $argument) -> Self {
                self.$field = $field.into();
                self
            }
        )?)*}

        const _: () = {
            use $crate::components::table::{Identical, Repair, Row, Slot, Table, Value};
            use $crate::rules::Faults;

            impl Table for $name {
                fn walk(&mut self, visit: &mut dyn FnMut(&Row, Slot<'_>)) {
                    let kind_of = |_table: &Self| ($(_table.$kind,)?);
                    $({
                        let old_kind = kind_of(self);
                        let $this = &*self;
                        // Not every row reads the other fields.
                        let _ = $this;
                        let row = $row;
                        let key = if row.key.is_empty() { stringify!($field) } else { row.key };
                        visit(&Row { key, $(range: $rule.range,)? ..row }, self.$field.slot());
                        if kind_of(self) != old_kind {
                            *self = self.own_defaults();
                        }
                    })*
                }

                fn defaults(&self) -> [Box<dyn Table>; 2] {
                    [Box::new(Self::blank()), Box::new(self.own_defaults())]
                }

                fn blank() -> Self {
                    Self::of_kind($($kind_default)?)
                }
            }

            impl Repair for $name {
                fn own_defaults(&self) -> Self {
                    Self::of_kind($(self.$kind)?)
                }

                fn repair(&mut self, good: &Self, faults: &mut Faults) {
                    $(
                        $crate::components::table::repair_field(&mut self.$field, &good.$field, stringify!($field), faults);
                        $(
                            let field = [$($fault,)? stringify!($field)][0];
                            $crate::rules::Checked::check(&mut self.$field, &good.$field, field, &$rule, faults);
                        )?
                    )*
                    $($repair_combinations(self, good, faults);)?
                }
            }

            impl Identical for $name {
                fn is(&self, other: &Self) -> bool {
                    $(self.$field.is(&other.$field))&&* $($(&& self.$private.is(&other.$private))*)?
                }
            }

            impl Value for $name {
                fn slot(&mut self) -> Slot<'_> {
                    Slot::Table(self)
                }

                fn first(_: &Row) -> Self {
                    Self::blank()
                }

                fn repair_within(&mut self, good: Option<&Self>, faults: &mut Faults) {
                    self.repair(good.unwrap_or(&self.own_defaults()), faults);
                }
            }

            table!(@serde $name, $($kind = $kind_default)?; $($upgrade)?; $($field: $type,)* $($($private: $private_type,)*)?);
        };
    };

    (@serde $name:ident, $($kind:ident = $kind_default:expr)?; $($upgrade:path)?; $($field:ident: $type:ty,)*) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeStruct;
                let defaults = $crate::geometry::stored::MeshLibrary::is_open().then(|| [Self::blank(), self.own_defaults()]);
                // Each of these flags says whether its field is written.
                $(let $field = !defaults.as_ref().is_some_and(|all| all.iter().all(|one| one.$field.is(&self.$field)));)*
                let mut fields = serializer.serialize_struct(stringify!($name), 0 $(+ usize::from($field))*)?;
                $(if $field {
                    fields.serialize_field(stringify!($field), &self.$field)?;
                })*
                fields.end()
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(deny_unknown_fields)]
                struct $name {
                    $(#[serde(default, deserialize_with = "crate::components::table::given")] $field: Option<$type>,)*
                }
                let given = $name::deserialize(deserializer)?;
                let defaults = Self::of_kind($(given.$kind.unwrap_or($kind_default))?);
                let table = Self { $($field: given.$field.unwrap_or(defaults.$field),)* };
                $(let table = $upgrade(table);)?
                Ok(table)
            }
        }
    };
}

/// Declares an enum, with the name that each variant has in files and in the inspector.
macro_rules! choices {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        const _: () = {
            use $crate::components::table::{Choice, Identical, Row, Slot, Value};

            impl Choice for $name {
                fn words(&self) -> &'static [&'static str] {
                    &[$($word),*]
                }

                fn index(&self) -> usize {
                    *self as usize
                }

                fn choose(&mut self, index: usize) {
                    *self = Self::ALL[index];
                }
            }

            impl Identical for $name {}

            impl Value for $name {
                fn slot(&mut self) -> Slot<'_> {
                    Slot::Choice(self)
                }

                fn first(_: &Row) -> Self {
                    Self::ALL[0]
                }
            }
        };
    };
}

/// Implements `Table` for a handle, by forwarding to the struct that the handle dereferences to.
macro_rules! table_behind {
    ($handle:ty, $table:ty) => {
        impl Table for $handle {
            fn walk(&mut self, visit: &mut dyn FnMut(&super::table::Row, super::table::Slot<'_>)) {
                (**self).walk(visit);
            }

            fn defaults(&self) -> [Box<dyn Table>; 2] {
                (**self).defaults()
            }

            fn blank() -> Self {
                Self::from(<$table>::blank())
            }
        }
    };
}

/// Generates a builder method for each line `with_x: x = Type`. For an optional field, write `Some(Type)`.
macro_rules! builders {
    () => {};
    ($method:ident: $field:ident = Some($type:ty), $($rest:tt)*) => {
        builders!(@one $method, $field, $type, Some($field));
        builders!($($rest)*);
    };
    ($method:ident: $field:ident = $type:ty, $($rest:tt)*) => {
        builders!(@one $method, $field, $type, $field);
        builders!($($rest)*);
    };
    (@one $method:ident, $field:ident, $type:ty, $value:expr) => {
        #[doc = concat!("Sets `", stringify!($field), "`.")]
        #[must_use]
        pub fn $method(mut self, $field: $type) -> Self {
            self.$field = $value;
            self
        }
    };
}

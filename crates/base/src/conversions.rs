//! Each language's value type is made from many Rust types.

/// Writes a `From` for each `Source => |name| value` that follows `for Target:`.
#[macro_export]
macro_rules! impl_from {
    (for $target:ty: $($source:ty => |$name:ident| $value:expr),* $(,)?) => {$(
        impl From<$source> for $target {
            #[inline]
            fn from($name: $source) -> Self {
                $value
            }
        }
    )*};
}

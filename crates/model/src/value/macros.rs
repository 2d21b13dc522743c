/// Builds a [`Value`](crate::Value) from JSON-like text with Rust expressions in it. `None` becomes null.
///
/// ```
/// let name = "web";
/// let object = towtank_model::value!({"metadata": {"name": name}, "ports": [80, 400 + 43]});
/// assert_eq!(object.to_string(), r#"{"metadata":{"name":"web"},"ports":[80,443]}"#);
/// ```
#[macro_export]
macro_rules! value {
    (@list [$($done:expr,)*]) => { $crate::Value::List($crate::List::from(vec![$($done),*])) };
    (@list [$($done:expr,)*] $item:tt $(, $($rest:tt)*)?) => {
        $crate::value!(@list [$($done,)* $crate::value!($item),] $($($rest)*)?)
    };
    (@list [$($done:expr,)*] $item:expr $(, $($rest:tt)*)?) => {
        $crate::value!(@list [$($done,)* $crate::Value::from($item),] $($($rest)*)?)
    };
    (@map [$($done:expr,)*]) => { $crate::Value::Map($crate::Map::from_entries(vec![$($done),*], |_| ())) };
    (@map [$($done:expr,)*] $key:tt : $item:tt $(, $($rest:tt)*)?) => {
        $crate::value!(@map [$($done,)* ($crate::intern($key), $crate::value!($item)),] $($($rest)*)?)
    };
    (@map [$($done:expr,)*] $key:tt : $item:expr $(, $($rest:tt)*)?) => {
        $crate::value!(@map [$($done,)* ($crate::intern($key), $crate::Value::from($item)),] $($($rest)*)?)
    };
    (null) => { $crate::Value::Null };
    ([$($items:tt)*]) => { $crate::value!(@list [] $($items)*) };
    ({$($entries:tt)*}) => { $crate::value!(@map [] $($entries)*) };
    ($other:expr) => { $crate::Value::from($other) };
}

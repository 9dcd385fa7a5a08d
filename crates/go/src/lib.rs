//! The ways of Go's libraries that show in rendered text, for the stages whose references are in Go.
//!
//! Strings are bytes here, as they are in Go. Errors are plain messages; callers add the position.

pub mod duration;
pub mod encoding;
pub mod float;
pub mod glob;
pub mod integer;
pub mod json;
pub mod layout;
pub mod path;
pub mod quote;
pub mod regexp;
pub mod semver;
pub mod time;
pub mod unicode;
pub mod url;

//! The functions of Sprig 3.3, by subject.
//!
//! `env`, `expandenv` and `getHostByName` are absent: a template reaches the world only through its
//! host. Where Sprig has a `must…` twin that differs only in how it fails, one function serves both.

mod case;
mod certificates;
mod dates;
mod defaults;
mod dicts;
mod encodings;
mod keys;
mod lists;
mod math;
mod passwords;
mod paths;
mod random;
mod regexps;
mod strings;
mod time;
mod versions;

pub use time::time_value;

use crate::Library;

pub fn register(library: &mut Library) {
    case::register(library);
    certificates::register(library);
    dates::register(library);
    defaults::register(library);
    dicts::register(library);
    encodings::register(library);
    lists::register(library);
    math::register(library);
    passwords::register(library);
    paths::register(library);
    random::register(library);
    regexps::register(library);
    strings::register(library);
    versions::register(library);
}

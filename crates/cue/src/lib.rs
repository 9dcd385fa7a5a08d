//! The CUE language, as `cue export` 0.16 runs it. It knows nothing of Kubernetes or of stages.
//!
//! `load` finds packages, `syntax` parses them, `eval` gives their values, `library` has the builtins,
//! and `data` reads and writes YAML, JSON and TOML. All of a run lives in one arena.
//!
//! # The evaluator
//!
//! **Vertices are lazy.** A vertex is a field with its *conjuncts*: expressions, each with the
//! environment in which it was written. Nothing is evaluated until a value is needed, and then only one
//! level deep: the literals among the conjuncts hand their fields down as conjuncts of the vertices below.
//! So a vendored schema costs little more than its parsing.
//!
//! **A reference copies conjuncts, not values.** Each struct literal gets a new frame, tied to the vertex
//! that it lands in, so its own names follow it. A target is copied once for each vertex, which ends
//! reference cycles. A vertex that is one reference and nothing else shares its target.
//!
//! **Tasks.** What needs another value (a reference, an operator, a computed label) is a task of its
//! vertex. A lookup in an unfinished vertex first runs the tasks that could add to that field. A task that
//! needs something lower on the stack *waits*: its fault is not cached, and it runs again. A wait for nothing
//! but the vertex itself is a cycle. An atom is usable at once, since no conjunct can change it.
//!
//! **Comprehensions** hand their fixed fields down before their clauses run, each under a *guard*. So they
//! may read their siblings and add to them, and the order of evaluation follows from demand.
//!
//! **Disjunctions** are decided after the other tasks. Each alternative is a *trial*: a new vertex with the
//! same conjuncts and one more choice. Alternatives of the wrong kind are never tried, and a lone one is
//! taken in place, so `null | #Big` is cheap. If several are left, each is checked in depth, equal ones are
//! merged, and the marks on their choices say which are defaults.
//!
//! **Routes.** A conjunct remembers the references and embeddings through which it came. That gives
//! *closedness* (each definition on the way must vouch for each field) and *structural cycles* (a route that
//! returns to a target, with no other conjunct to feed it).
//!
//! **Faults** are values. A *conflict* is final; what is *incomplete* counts only where data is needed.
//! A limit or a missing feature aborts the run, so that no disjunction can hide it.
//!
//! **Two orders.** A `for` sees fields in the order in which they arrived. Output has another, in `eval::order`.

mod data;
mod eval;
mod export;
mod library;
mod load;
mod store;
mod syntax;
mod value;

pub use data::Format;
pub use export::{Files, Request, export};

//! Properties that hold for any graph of objects. A failure names the seed of its graph.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::fixture::{Item, Run, bundle, config_map, recursive, release, secret};
use crate::{Choice, Config};

const GRAPHS: u64 = 60;

#[test]
fn any_order_of_inputs_and_any_number_of_threads_give_the_same_bytes() {
    let mut settled = 0;
    let mut with_second_renders = 0;
    for seed in 0..GRAPHS {
        let mut random = StdRng::seed_from_u64(seed);
        let mut inputs = Graph::new(&mut random, Shape::Tangled).inputs();
        let first = render(&inputs, 1);
        for jobs in [2, 7] {
            assert_eq!(
                all_of(&render(&inputs, jobs)),
                all_of(&first),
                "seed {seed}, {jobs} threads"
            );
        }
        for jobs in [1, 3] {
            inputs.shuffle(&mut random);
            assert_eq!(
                by_name(&render(&inputs, jobs)),
                by_name(&first),
                "seed {seed}, shuffled, {jobs} threads"
            );
        }
        if let Ok(run) = &first {
            settled += 1;
            if run.names().iter().any(|name| run.completions_of(name) > 1) {
                with_second_renders += 1;
            }
        }
    }
    assert!(settled > GRAPHS / 2, "only {settled} graphs settled");
    assert!(
        with_second_renders > GRAPHS / 10,
        "only {with_second_renders} graphs had an object render twice"
    );
}

#[test]
fn a_graph_without_cycles_gives_what_one_pass_in_the_right_order_gives() {
    for seed in 0..GRAPHS {
        let mut random = StdRng::seed_from_u64(seed);
        let graph = Graph::new(&mut random, Shape::Layered);
        let mut inputs = graph.inputs();
        inputs.shuffle(&mut random);
        let run = render(&inputs, 1).unwrap();
        assert_eq!(values_seen(&run), graph.expected(), "seed {seed}");
    }
}

/// An optional reference is left out, since it is by design no reason to render the other charts.
#[test]
fn a_named_object_gives_what_it_gives_among_all() {
    for seed in 0..GRAPHS {
        let mut random = StdRng::seed_from_u64(seed);
        let mut graph = Graph::new(&mut random, Shape::Layered);
        for (item, _) in &mut graph.nodes {
            for reference in &mut item.references {
                reference.is_optional &= reference.name == "absent";
            }
        }
        let expected = graph.expected();
        for (item, _) in &graph.nodes {
            let Some(seen) = expected.get(&item.name) else {
                continue;
            };
            let choice = format!("{}/{}", item.kind, item.name);
            let config = Config {
                choice: Choice::Named(choice.clone()),
                ..recursive()
            };
            let mut alone = values_seen(&Run::of(&graph.inputs(), config).unwrap());
            assert_eq!(alone.get(&item.name), Some(seen), "seed {seed}, {choice}");
            alone.retain(|name, seen| expected.get(name) != Some(seen));
            assert_eq!(alone, BTreeMap::new(), "seed {seed}, below {choice}");
        }
    }
}

fn render(inputs: &[Item], jobs: usize) -> Result<Run, String> {
    let config = Config {
        jobs: NonZeroUsize::new(jobs),
        ..recursive()
    };
    Run::of(inputs, config).map_err(|error| error.message.clone())
}

type Outputs = Vec<(String, Result<String, String>)>;

fn all_of(run: &Result<Run, String>) -> Result<(Outputs, Vec<String>), &String> {
    run.as_ref()
        .map(|run| (run.outputs.clone(), run.warnings.clone()))
}

/// The printed order follows the files by design, so it is left out.
fn by_name(run: &Result<Run, String>) -> Result<(Outputs, Vec<String>), &String> {
    let (mut outputs, warnings) = all_of(run)?;
    outputs.sort();
    Ok((outputs, warnings))
}

/// What each object has read, or `None` if it has failed.
type Seen = BTreeMap<String, Option<String>>;

fn values_seen(run: &Run) -> Seen {
    let mut seen = Seen::new();
    for (name, result) in &run.outputs {
        let values = result.is_ok().then(|| run.seen_by(name).to_owned());
        seen.insert(name.clone(), values);
    }
    seen
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// An object reads only what earlier ones print, and nothing is printed twice.
    Layered,
    /// References go in any direction, and objects may be printed twice.
    Tangled,
}

struct Graph {
    /// Each object with the data that it prints, and the place of the earlier object that prints it in turn.
    nodes: Vec<(Item, Option<usize>)>,
}

impl Graph {
    fn new(random: &mut StdRng, shape: Shape) -> Self {
        // Ties are broken by name, so the names must say nothing of the order.
        let mut names: Vec<_> = ('a'..='z').map(String::from).collect();
        names.shuffle(random);
        names.truncate(random.random_range(4..12));

        let mut data = Vec::new();
        for name in &names {
            let make = *[config_map, secret].choose(random).unwrap();
            let value = match shape == Shape::Layered || random.random_bool(0.4) {
                true => format!("{name}(<{name}>)"),
                false => name.clone(),
            };
            data.push(make(&format!("of-{name}"), &value));
        }

        let mut nodes = Vec::new();
        for (place, name) in names.iter().enumerate() {
            let make = *[bundle, release].choose(random).unwrap();
            let mut item = make(name).prints(data[place].clone());
            let readable = match shape {
                Shape::Layered => &data[..place],
                Shape::Tangled => &data[..],
            };
            // A value holds all that its printer has read, so in a cycle two references would double it each round.
            let most = match shape == Shape::Tangled && data[place].value.contains('<') {
                true => 1,
                false => 2,
            };
            for _ in 0..random.random_range(0..=most) {
                if let Some(read) = readable.choose(random) {
                    item = item.refers_to(read, random.random_bool(0.6));
                }
            }
            if random.random_bool(0.3) {
                item = item.refers_to(&config_map("absent", ""), random.random_bool(0.9));
            }
            if random.random_bool(0.05) {
                item = item.fails();
            }
            if shape == Shape::Tangled && random.random_bool(0.3) {
                let mut rival = data.choose(random).unwrap().clone();
                rival.value = format!("rival-{name}");
                let child = bundle("contested").prints(rival.clone());
                item = item.prints([rival, child].choose(random).unwrap().clone());
            }
            if place > 0 && random.random_bool(0.3) {
                item = item.depends_on(names[..place].choose(random).unwrap());
            }
            let has_parent = place > 0 && random.random_bool(0.4);
            nodes.push((item, has_parent.then(|| random.random_range(0..place))));
        }
        Self { nodes }
    }

    fn inputs(&self) -> Vec<Item> {
        self.children_of(None)
    }

    fn children_of(&self, parent: Option<usize>) -> Vec<Item> {
        let mut children = Vec::new();
        for (place, (item, own_parent)) in self.nodes.iter().enumerate() {
            if *own_parent == parent {
                let mut child = item.clone();
                child.printed.extend(self.children_of(Some(place)));
                children.push(child);
            }
        }
        children
    }

    /// Evaluates a layered graph without the scheduler.
    fn expected(&self) -> Seen {
        let mut seen = Seen::new();
        let mut data: BTreeMap<&str, String> = BTreeMap::new();
        for (item, parent) in &self.nodes {
            let has_rendered =
                |place: usize| matches!(seen.get(&self.nodes[place].0.name), Some(Some(_)));
            if !parent.is_none_or(has_rendered) {
                continue;
            }
            let values = item.references.iter().map(|reference| {
                let found = data.get(reference.name.as_str()).map(String::as_str);
                found.or(reference.is_optional.then_some("none"))
            });
            let values: Option<Vec<_>> = values.collect();
            let values = values.filter(|_| !item.is_broken).map(|all| all.join("+"));
            if let Some(values) = &values {
                data.insert(&item.printed[0].name, format!("{}({values})", item.name));
            }
            seen.insert(item.name.clone(), values);
        }
        seen
    }
}

//! The scheduler in memory, with a controller whose objects say outright what they read and print.

mod fixture;
mod generated;

use base::Diagnostic;

use crate::{Choice, Config};
use fixture::{Item, Run, bundle, config_map, recursive, release, secret};

fn render(inputs: &[Item]) -> Run {
    Run::of(inputs, recursive()).unwrap()
}

fn refusal(inputs: &[Item]) -> Diagnostic {
    Run::of(inputs, recursive()).err().unwrap()
}

fn only(name: &str) -> Config {
    Config {
        choice: Choice::Named(name.into()),
        ..recursive()
    }
}

#[test]
fn an_object_waits_for_what_another_prints_in_either_order() {
    for data in [config_map("settings", "blue"), secret("settings", "blue")] {
        for make_reader in [bundle, release] {
            for make_printer in [bundle, release] {
                let reader = make_reader("reader").reads(&data);
                let printer = make_printer("printer").prints(data.clone());
                for inputs in [[reader.clone(), printer.clone()], [printer, reader]] {
                    let run = render(&inputs);
                    assert_eq!(run.seen_by("reader"), "blue");
                    assert_eq!(run.completions_of("reader"), 1);
                }
            }
        }
    }
}

#[test]
fn an_object_waits_for_what_a_grandchild_prints() {
    let settings = config_map("settings", "blue");
    let grandchild = release("grandchild").prints(settings.clone());
    let run = render(&[
        bundle("reader").reads(&settings),
        bundle("root").prints(bundle("child").prints(grandchild)),
    ]);
    assert_eq!(run.seen_by("reader"), "blue");
}

#[test]
fn a_reference_that_nothing_prints_fails_by_its_name() {
    let run = render(&[
        bundle("reader").reads(&config_map("absent", "")),
        bundle("other"),
    ]);
    assert_eq!(run.failed(), ["reader"]);
    let error = run.error_of("reader");
    assert!(error.contains("absent is in none of the files"), "{error}");
}

#[test]
fn an_optional_reference_goes_on_without() {
    let run = render(&[bundle("reader").may_read(&config_map("absent", ""))]);
    assert_eq!(run.seen_by("reader"), "none");
}

#[test]
fn an_optional_reference_waits_while_another_object_can_go_on() {
    let settings = config_map("settings", "blue");
    let run = render(&[
        bundle("reader").may_read(&settings),
        release("printer").prints(settings),
    ]);
    assert_eq!(run.seen_by("reader"), "blue");
    assert_eq!(run.completions_of("reader"), 1);
}

#[test]
fn only_the_readers_of_a_changed_object_render_again() {
    let late = config_map("late", "blue");
    let relayed = config_map("relayed", "<relay>");
    let steady = config_map("steady", "green");
    // The relay goes on without `late`, whose printer is a chart and so goes on later.
    let run = render(&[
        bundle("relay")
            .may_read(&late)
            .prints(relayed.clone())
            .prints(steady.clone()),
        bundle("reader").reads(&relayed),
        bundle("bystander").reads(&steady),
        release("printer")
            .may_read(&config_map("absent", ""))
            .prints(late),
    ]);
    assert_eq!(run.seen_by("reader"), "blue");
    assert_eq!(run.completions_of("reader"), 2);
    assert_eq!(run.seen_by("bystander"), "green");
    assert_eq!(run.completions_of("bystander"), 1);
}

#[test]
fn what_an_earlier_render_printed_is_taken_back() {
    let late = config_map("late", "blue");
    let leftover = config_map("made-by-none", "stale");
    let child = bundle("child-<parent>").prints(config_map("made-by-<parent>", "stale"));
    let run = render(&[
        bundle("parent").may_read(&late).prints(child),
        bundle("reader").may_read(&leftover),
        release("printer")
            .may_read(&config_map("absent", ""))
            .prints(late),
    ]);
    assert_eq!(run.completions_of("child-none"), 1);
    assert_eq!(run.names(), ["parent", "reader", "printer", "child-blue"]);
    assert_eq!(run.seen_by("reader"), "none");
}

#[test]
fn an_object_of_the_files_wins_over_a_printed_one() {
    let given = config_map("settings", "given");
    let run = render(&[
        bundle("printer").prints(config_map("settings", "printed")),
        release("reader").reads(&given),
        given,
    ]);
    assert_eq!(run.seen_by("reader"), "given");
}

#[test]
fn of_two_printers_the_nearer_counts_and_then_the_first_by_name() {
    let printer = |name: &str| bundle(name).prints(config_map("settings", name));
    let run = render(&[
        printer("c"),
        printer("b"),
        bundle("root").prints(printer("a")),
        release("reader").reads(&config_map("settings", "")),
    ]);
    assert_eq!(run.seen_by("reader"), "b");
}

#[test]
fn a_child_that_is_printed_in_two_forms_is_rendered_once_with_a_warning() {
    let child = |colour| bundle("child").prints(config_map("settings", colour));
    let run = render(&[
        bundle("b").prints(child("green")),
        bundle("a").prints(child("blue")),
        release("reader").reads(&config_map("settings", "")),
    ]);
    assert_eq!(run.names(), ["b", "a", "reader", "child"]);
    assert_eq!(run.seen_by("reader"), "blue");
    assert_eq!(run.warnings.len(), 1);
    assert!(run.warnings[0].contains("child is printed twice"));
}

#[test]
fn outputs_follow_the_files_except_where_depends_on_says_otherwise() {
    let run = render(&[
        bundle("apps").depends_on("network"),
        bundle("network").depends_on("crds").depends_on("elsewhere"),
        bundle("tools").prints(bundle("z")).prints(bundle("a")),
        bundle("crds"),
    ]);
    assert_eq!(run.names(), ["tools", "crds", "network", "apps", "z", "a"]);
}

#[test]
fn a_cycle_of_depends_on_is_named_and_hides_no_output() {
    let run = render(&[
        bundle("outside").depends_on("a"),
        bundle("a").depends_on("b"),
        bundle("b").depends_on("a"),
    ]);
    assert_eq!(run.names(), ["", "outside", "a", "b"]);
    assert_eq!(run.failed(), [""]);
    assert_eq!(
        run.error_of(""),
        "`dependsOn` makes a cycle: Bundle default/a -> Bundle default/b -> Bundle default/a"
    );
}

#[test]
fn children_are_followed_only_with_recursive() {
    let settings = config_map("settings", "blue");
    let inputs = [
        bundle("root")
            .prints(bundle("child").prints(release("grandchild")))
            .prints(settings.clone()),
        release("reader").may_read(&settings),
    ];
    let followed = render(&inputs);
    assert_eq!(followed.names(), ["root", "reader", "child", "grandchild"]);
    assert_eq!(followed.seen_by("reader"), "blue");

    let config = Config {
        recursive: false,
        ..recursive()
    };
    let flat = Run::of(&inputs, config).unwrap();
    assert_eq!(flat.names(), ["root", "reader"]);
    assert_eq!(flat.seen_by("reader"), "none");
    assert_eq!(flat.completions_of("child"), 0);
}

#[test]
fn a_named_object_is_found_in_an_output_and_other_charts_are_left_alone() {
    let settings = config_map("settings", "blue");
    let inputs = [
        bundle("root")
            .prints(release("wanted").reads(&settings))
            .prints(release("other")),
        bundle("printer").prints(settings),
    ];
    let run = Run::of(&inputs, only("release/wanted")).unwrap();
    assert_eq!(run.names(), ["wanted"]);
    assert_eq!(run.seen_by("wanted"), "blue");
    assert_eq!(run.completions_of("other"), 0);
}

#[test]
fn another_chart_is_rendered_when_a_named_object_needs_its_output() {
    let settings = config_map("settings", "blue");
    let inputs = [
        release("wanted").reads(&settings),
        release("printer").prints(settings),
    ];
    let run = Run::of(&inputs, only("release/wanted")).unwrap();
    assert_eq!(run.names(), ["wanted"]);
    assert_eq!(run.seen_by("wanted"), "blue");
}

#[test]
fn one_failure_hides_nothing_else() {
    let run = render(&[
        bundle("broken").fails(),
        bundle("root")
            .prints(release("also-broken").fails())
            .prints(release("sound")),
    ]);
    assert_eq!(run.names(), ["broken", "root", "also-broken", "sound"]);
    assert_eq!(run.failed(), ["broken", "also-broken"]);
}

#[test]
fn the_children_of_a_parent_that_fails_on_a_later_render_add_no_errors() {
    let late = config_map("late", fixture::POISON);
    let child = bundle("child").prints(bundle("grandchild").fails());
    let run = render(&[
        bundle("parent").may_read(&late).prints(child),
        release("printer")
            .may_read(&config_map("absent", ""))
            .prints(late),
    ]);
    assert_eq!(run.completions_of("grandchild"), 1);
    assert_eq!(run.names(), ["parent", "printer"]);
    assert_eq!(run.failed(), ["parent"]);
}

#[test]
fn objects_that_need_each_other_both_fail() {
    let of_a = config_map("of-a", "a");
    let of_b = config_map("of-b", "b");
    let run = render(&[
        bundle("a").reads(&of_b).prints(of_a.clone()),
        bundle("b").reads(&of_a).prints(of_b),
    ]);
    assert_eq!(run.failed(), ["a", "b"]);
}

#[test]
fn a_cycle_with_an_optional_reference_settles() {
    let of_a = config_map("of-a", "a");
    let of_b = config_map("of-b", "b");
    let run = render(&[
        bundle("a").may_read(&of_b).prints(of_a.clone()),
        bundle("b").reads(&of_a).prints(of_b),
    ]);
    assert_eq!(run.seen_by("a"), "b");
    assert_eq!(run.seen_by("b"), "a");
}

#[test]
fn an_object_whose_output_changes_its_own_input_for_ever_is_an_error() {
    let growing = config_map("growing", "<a>x");
    let error = refusal(&[bundle("a").may_read(&growing).prints(growing)]);
    assert_eq!(
        error.message,
        "the objects still change each other after 20 renders of Bundle default/a"
    );
}

#[test]
fn a_child_that_undoes_its_own_cause_is_an_error() {
    // Only `child-none` prints `switch`, and the parent prints that child only while `switch` is absent.
    let switch = config_map("switch-none", "on");
    let child = bundle("child-<parent>").prints(config_map("switch-<parent>", "on"));
    let error = refusal(&[bundle("parent").may_read(&switch).prints(child)]);
    assert!(
        error.message.contains("still change each other"),
        "{}",
        error.message
    );
}

#[test]
fn objects_that_print_themselves_and_each_other_are_rendered_once() {
    let run = render(&[bundle("a").copies_itself_as(&["a", "b", "c"])]);
    assert_eq!(run.names(), ["a", "b", "c"]);
    for name in run.names() {
        assert_eq!(run.completions_of(name), 1, "{name}");
    }
}

#[test]
fn children_that_print_each_other_go_with_their_parent() {
    let late = config_map("late", fixture::POISON);
    let run = render(&[
        bundle("parent")
            .may_read(&late)
            .prints(bundle("a").copies_itself_as(&["a", "b"])),
        release("printer")
            .may_read(&config_map("absent", ""))
            .prints(late),
    ]);
    assert_eq!(run.completions_of("b"), 1);
    assert_eq!(run.names(), ["parent", "printer"]);
}

#[test]
fn an_endless_line_of_children_is_an_error() {
    let error = refusal(&[bundle("a").copies_itself_as(&["*x"])]);
    assert!(
        error.message.contains("more than 32 deep"),
        "{}",
        error.message
    );
}

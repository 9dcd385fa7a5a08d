//! ytt inputs that are endless, huge, or saved in odd ways.

use crate::sandbox::{Run, Sandbox};

fn render(template: impl AsRef<[u8]>, flags: &str) -> Run {
    Sandbox::new()
        .write("c/t.yml", template)
        .render(format!("--ytt c {flags}").trim())
}

#[test]
fn endless_recursion_is_refused() {
    render("#@ def f():\na: #@ f()\n#@ end\n---\nb: #@ f()\n", "").assert_refused("nest more than");
    let through_a_matcher = "#@ load('@ytt:overlay', 'overlay')\n#@ def right():\n\
        #@overlay/match by=lambda *_: overlay.apply([1], right())\n- 1\n#@ end\n--- #@ overlay.apply([1], right())\n";
    render(through_a_matcher, "").assert_refused("nest more than");
}

#[test]
fn an_endless_loop_ends_at_its_line() {
    render("a: 1\n#@ while True:\n#@ end\n", "--timeout 300ms").assert_refused("c/t.yml:2:");
}

#[test]
fn a_timeout_cannot_be_caught() {
    let template = "#@ load('@ytt:assert', 'assert')\n#@ def spin():\n#@ while True:\n#@ end\n#@ end\na: #@ assert.try_to(spin)\n";
    render(template, "--timeout 300ms").assert_refused("ran out of time");
}

#[test]
fn fragments_that_nest_or_double_without_end() {
    let grown = |body: &str| {
        format!(
            "#@ def wrap(x):\n{body}\n#@ end\n#@ x = 1\n#@ for _ in range(5000):\n#@ x = wrap(x)\n#@ end\n"
        )
    };
    render(grown("a: #@ x"), "").assert_refused("nests more than 1000 deep");
    render(grown("a: #@ x\nb: #@ x"), "").assert_refused("more than 10000000 items");
}

#[test]
fn deep_syntax() {
    render(
        format!("a: #@ {}1{}", "[".repeat(100_000), "]".repeat(100_000)),
        "",
    )
    .assert_refused("nests more than");
    render(format!("a: #@ {}1", "1 + ".repeat(100_000)), "").assert_refused("nests more than");
}

#[test]
fn each_way_of_saving() {
    let template = "#@ x = \"\"\"é\n#@ f\"\"\"\n#@ if/end x:\n#@yaml/text-templated-strings\na: |\n  (@= x @)\nb:\n-\n  c: #@ 1\n";
    let utf16 = format!("\u{feff}{template}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let [crlf, cr] = ["\r\n", "\r"].map(|line_end| template.replace('\n', line_end).into_bytes());
    for saved in [
        template.into(),
        crlf,
        cr,
        format!("\u{feff}{template}").into(),
        utf16,
    ] {
        assert_eq!(render(saved, "").output(), "a: |\n  é\n  f\nb:\n- c: 1\n");
    }
}

#[test]
fn keys_of_a_large_map_are_found_after_others_are_removed_and_renamed() {
    let entries = |numbers: std::ops::Range<usize>, value| {
        String::from_iter(numbers.map(|n| format!("k{n}: {value}\n")))
    };
    let left = format!(
        "{}#@yaml/map-key-override\nk0: a\n",
        entries(0..200, "#@ 'a'")
    );
    let overlay = [
        "#@overlay/match by=overlay.all\n---\n",
        &entries(1..50, "b"),
        "#@overlay/remove\nk50:\n",
        &entries(51..100, "b"),
        "#@overlay/match by=lambda key, *_: key == 'k100'\n#@overlay/replace\nnew: b\n",
        &entries(101..200, "b"),
    ];
    let template = format!(
        "#@ load('@ytt:overlay', 'overlay')\n---\n{left}{}",
        overlay.concat()
    );
    let expected = [
        &entries(1..50, "b"),
        &entries(51..100, "b"),
        "new: b\n",
        &entries(101..200, "b"),
        "k0: a\n",
    ];
    assert_eq!(render(&template, "").output(), expected.concat());
    render(template + "k100: c\n", "").assert_refused("k100");
    render(left + &entries(200..250, "a") + "k199: a\n", "")
        .assert_refused("the key `k199` is already in this map");
}

#[test]
fn a_long_chain_of_functions_can_be_dropped() {
    let chain = "#@ f = None\n#@ for _ in range(1000000):\n#@ f = lambda x=f: x\n#@ end\n#@ f = 1\na: #@ f\n";
    assert_eq!(render(chain, "").output(), "a: 1\n");
}

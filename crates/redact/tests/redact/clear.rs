use redact::ClearText;

use crate::clear;

#[test]
fn a_value_is_held_only_whole_and_between_word_boundaries() {
    let text = clear("host: db.production.svc\n");
    for held in ["production", "db.production.svc", "host: db"] {
        assert!(text.holds(held.as_bytes()), "{held}");
    }
    for other in ["product", "duction.svc", "db.svc", "Production"] {
        assert!(!text.holds(other.as_bytes()), "{other}");
    }
}

#[test]
fn utf_16_is_read_and_binary_files_are_not() {
    let text = ClearText::new([
        b"\xff\xfea\0b\0".to_vec().into(),
        b"\x1f\x8b\0 cd ".to_vec().into(),
    ]);
    assert!(text.holds(b"ab") && !text.holds(b"cd"));
}

#[test]
fn secrets_are_left_out_however_they_are_written() {
    for input in [
        "a: shown\n---\nstringData:\n  a: hidden\nkind: Secret\n",
        "{{- if .on }}\nkind: \"Secret\"\ndata:\n  a: {{ b64enc \"hidden\" }}\n{{- end }}\n---\na: shown\n",
        "{\"kind\": \"Secret\", \"stringData\": {\"a\": \"hidden\"}}\n---\na: shown\n",
        "kind: List\nitems:\n- stringData:\n    a: hidden\n  kind: Secret\n- a: shown\n",
        "secretGenerator:\n- name: a\n  literals:\n  - a=hidden\nnamespace: shown\n",
        "valuesFrom:\n  - kind: Secret\n    name: shown\nvalues:\n  data: 1\n",
    ] {
        let text = clear(input);
        assert!(text.holds(b"shown") && !text.holds(b"hidden"), "{input}");
    }
}

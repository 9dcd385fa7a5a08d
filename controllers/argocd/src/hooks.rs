//! Which hooks a sync applies.

use k8s::Object;

const ARGO_ANNOTATION: &str = "argocd.argoproj.io/hook";
const HELM_ANNOTATION: &str = "helm.sh/hook";
const SYNC_PHASES: [&str; 3] = ["PreSync", "Sync", "PostSync"];
const OTHER_PHASES: [&str; 4] = ["Skip", "SyncFail", "PreDelete", "PostDelete"];
/// Argo CD cannot tell an install from an upgrade, and runs the hooks of both in each sync.
const HELM_SYNC_EVENTS: [&str; 4] = ["pre-install", "pre-upgrade", "post-install", "post-upgrade"];

/// `annotation` gives the empty text for one that the object lacks.
pub fn is_hook<'a>(annotation: impl Fn(&str) -> &'a str) -> bool {
    !annotation(ARGO_ANNOTATION).is_empty()
        || !matches!(annotation(HELM_ANNOTATION), "" | "crd-install")
}

/// The phases or events of a hook that a successful sync does not apply. `None` for any other object.
pub fn not_applied(object: &Object) -> Option<String> {
    let annotation = |key| object.annotations()?.get(key)?.text();
    let own = annotation(ARGO_ANNOTATION);
    let of_helm = annotation(HELM_ANNOTATION).filter(|events| *events != "crd-install");
    let has_any = |list: Option<&str>, wanted: &[&str]| {
        list.is_some_and(|list| list.split(',').any(|word| wanted.contains(&word.trim())))
    };
    if has_any(own, &SYNC_PHASES) {
        None
    } else if has_any(own, &OTHER_PHASES) {
        own.map(Into::into)
    } else if has_any(of_helm, &HELM_SYNC_EVENTS) {
        None
    } else {
        own.or(of_helm).map(Into::into)
    }
}

//! The names and amounts of resources, and requests against limits.

use crate::Part;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

const HUGE_PAGES: &str = "hugepages-";
pub(super) const OF_CONTAINERS: &str = "cpu memory ephemeral-storage";

/// A resource that Kubernetes does not define, such as `example.com/gpu`.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/") && !name.starts_with("requests.")
}

/// Whether a request may be less than its limit.
pub(super) fn can_be_overcommitted(name: &str) -> bool {
    !is_extended(name) && !name.starts_with(HUGE_PAGES)
}

/// The key of this entry has a domain, or is one of the standard names.
pub(super) fn name(entry: Field, standard: &str) {
    let name = entry.key_form(&forms::QUALIFIED).key();
    let is_huge = name.strip_prefix("requests.").filter(|_| standard != OF_CONTAINERS).unwrap_or(name).starts_with(HUGE_PAGES);
    if !name.contains('/') && !is_huge && !standard.split(' ').any(|known| known == name) {
        let help = base::did_you_mean(name, standard.split(' '));
        let help = help.unwrap_or("any other resource has a domain, as in `example.com/gpu`".into());
        entry.report(Rule::Name, "is not a standard resource here").at(Part::Key).help(help).send();
    }
}

pub(super) fn amount(entry: Field) {
    entry.non_negative_quantity();
    if is_extended(entry.key()) {
        whole_amount(entry);
    }
}

pub(super) fn whole_amount(entry: Field) {
    if entry.quantity().is_some_and(|amount| amount % 1000 != 0 && amount != i128::MAX) {
        entry.fault(Rule::Range, "must be a whole number");
    }
}

pub(super) fn list(list: Field) {
    for entry in list.children() {
        name(entry, OF_CONTAINERS);
        amount(entry);
        if let Some(size) = entry.key().strip_prefix(HUGE_PAGES) {
            let page = forms::quantity::parse(size).filter(|page| *page > 0);
            if page.is_none_or(|page| entry.quantity().unwrap_or(0) % page != 0) {
                entry.fault(Rule::Range, "must be a multiple of the size of a page");
            }
        }
    }
}

pub(super) fn requirements(resources: Field) {
    let limits = resources.get("limits");
    let requests = resources.get("requests");
    list(limits);
    list(requests);
    for request in requests.children() {
        let limit = limits.get(request.key());
        let amount = request.quantity().unwrap_or(0);
        let most = limit.quantity().unwrap_or(0);
        if !can_be_overcommitted(request.key()) && (limit.is_absent() || amount != most) {
            request.conflict(&[request, limit], "needs a limit of the same amount");
        } else if !limit.is_absent() && amount > most {
            request.conflict(&[request, limit], "is more than its limit");
        }
    }
    let entries = || limits.children().chain(requests.children());
    if let Some(pages) = entries().find(|entry| entry.key().starts_with(HUGE_PAGES))
        && !entries().any(|entry| matches!(entry.key(), "cpu" | "memory"))
    {
        pages.conflict(&[resources], "needs a request or a limit for `cpu` or `memory` beside it");
    }
}

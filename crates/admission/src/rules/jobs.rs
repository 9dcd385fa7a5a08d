//! Jobs and CronJobs.

use jiff::tz;

use super::{pod, selectors};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms;

/// The controller adds 11 characters for each Job, whose name becomes a label's value.
const MAX_CRON_JOB_NAME: usize = 52;
const MAX_INDEXES: i64 = 100_000;

pub(super) fn job(object: Field) {
    let spec = object.get("spec");
    job_spec(spec);
    let selector = spec.get("selector");
    selectors::labels(selector);
    if spec.get("manualSelector").is_true() {
        selectors::matches_template(selector.required(), spec.get("template"));
        return;
    }
    let name = object.at("metadata.name").max_length(63);
    // The server adds these labels, and a selector must hold for them alone.
    let is_generated = |key: &str| matches!(key.strip_prefix("batch.kubernetes.io/").unwrap_or(key), "job-name" | "controller-uid");
    for label in selector.get("matchLabels").children().filter(|label| !is_generated(label.key())) {
        label.conflict(&[spec.get("manualSelector")], "needs `manualSelector: true`");
    }
    for key in ["job-name", "batch.kubernetes.io/job-name"] {
        let label = spec.at("template.metadata.labels").get(key);
        if label.is_set() && label.text() != name.text() && object.release() >= 27 {
            label.conflict(&[name], "must be the name of the Job");
        }
    }
    if spec.get("completionMode").text() == "Indexed"
        && let Some(count) = spec.get("completions").int().filter(|count| *count > 0)
        && name.is_filled()
        && !forms::names::is_dns_label(&format!("{}-{}", name.text(), count - 1))
    {
        name.fault(Rule::Name, "must be a valid host name once the last index is added");
    }
}

pub(super) fn cron_job(object: Field) {
    object.at("metadata.name").max_length(MAX_CRON_JOB_NAME);
    let spec = object.get("spec");
    let schedule = spec.get("schedule").required();
    if !schedule.text().contains("TZ") {
        schedule.form(&forms::SCHEDULE);
    } else if object.release() >= 29 {
        schedule.fault(Rule::Format, "must not name a zone, which belongs in `timeZone`");
    }
    spec.get("timeZone").not_empty().if_set(time_zone);
    spec.get("concurrencyPolicy").choice("Allow Forbid Replace");
    for key in ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] {
        spec.get(key).at_least(0);
    }
    let job = spec.at("jobTemplate.spec");
    job_spec(job);
    job.get("selector").forbidden("in a CronJob");
    if job.get("manualSelector").is_true() {
        job.get("manualSelector").forbidden("in a CronJob");
    }
}

/// Our list of zones is this machine's, which may lack the old names and the newest. So only a name that is
/// malformed, or that is near a known one, is an error.
fn time_zone(zone: Field) {
    let name = zone.text();
    let is_part = |part: &str| {
        (1..=14).contains(&part.len()) && !part.starts_with(['-', '.']) && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte))
    };
    let is_malformed = !name.split('/').all(is_part) || name.eq_ignore_ascii_case("local");
    if !is_malformed && (tz::db().is_definitively_empty() || tz::db().get(name).is_ok_and(|found| found.iana_name() == Some(name))) {
        return;
    }
    let near = base::nearest(name, tz::db().available().map(|known| known.to_string()));
    let is_slip = near.as_ref().is_some_and(|near| crate::shape::is_slip(name, near));
    let has_old_names = tz::db().get("US/Eastern").is_ok();
    let report = zone.report(Rule::Format, "is not a known time zone").help("use a name such as `Europe/Paris`".to_owned());
    report.error_if(is_malformed || is_slip || has_old_names).send();
}

fn job_spec(spec: Field) {
    for key in ["parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "ttlSecondsAfterFinished"] {
        spec.get(key).at_least(0);
    }
    let restart = spec.at("template.spec.restartPolicy").required().choice("OnFailure Never");
    pod::template(spec.get("template"));
    indexes(spec);
    let replacement = spec.get("podReplacementPolicy").not_empty().choice("Failed TerminatingOrFailed");
    spec.get("podFailurePolicy").if_set(|policy| {
        policy.only_with(restart, "", "Never");
        replacement.choice("Failed");
        policy.get("rules").max_items(20).each(|rule| failure_rule(rule, spec));
    });
    if spec.release() >= 32 {
        spec.get("managedBy").not_empty().max_length(63).form(&forms::DOMAIN_PATH);
    }
}

fn indexes(spec: Field) {
    let mode = spec.get("completionMode").not_empty().choice("NonIndexed Indexed");
    let completions = spec.get("completions");
    if mode.text() == "Indexed" {
        // A Job with neither gets 1 for both, but the template in a CronJob does not.
        if spec.get("parallelism").is_set() || spec.parent().key() == "jobTemplate" {
            completions.required();
        }
        spec.get("parallelism").within(0..=MAX_INDEXES);
    }
    let per_index = spec.get("backoffLimitPerIndex").at_least(0).only_with(mode, "", "Indexed");
    let most_failed = spec.get("maxFailedIndexes").at_least(0).only_with(mode, "", "Indexed");
    if most_failed.is_set() {
        per_index.required();
        if completions.int().is_some() && most_failed.int() > completions.int() {
            most_failed.conflict(&[], "is more than `completions`");
        }
    }
    if spec.release() >= 31 {
        spec.get("successPolicy").only_with(mode, "", "Indexed").if_set(|policy| {
            policy.get("rules").required().max_items(20).each(|rule| success_rule(rule, completions))
        });
    }
}

fn success_rule(rule: Field, completions: Field) {
    if !rule.get("succeededIndexes").is_set() {
        rule.at_least_one_of("succeededCount succeededIndexes");
    }
    let total = completions.int().unwrap_or(i64::MAX);
    rule.get("succeededCount").within(0..=total.max(0));
    let indexes = rule.get("succeededIndexes");
    let numbers: Option<Vec<i64>> = indexes.text().split([',', '-']).map(|number| number.parse().ok()).collect();
    let is_valid = numbers.is_some_and(|numbers| numbers.is_sorted() && numbers.last() < Some(&total));
    if indexes.is_filled() && !is_valid {
        indexes.fault(Rule::Format, "must list rising indexes below `completions`, as in `0,2-4`");
    }
}

fn failure_rule(rule: Field, job: Field) {
    let action = rule.get("action").required().choice("FailJob FailIndex Ignore Count");
    if action.text() == "FailIndex" {
        job.requires("backoffLimitPerIndex");
    }
    rule.exactly_one_of("onExitCodes onPodConditions");
    for pattern in rule.get("onPodConditions").max_items(20).children() {
        pattern.get("type").required().form(&forms::QUALIFIED);
        pattern.get("status").choice("True False Unknown");
    }
    rule.get("onExitCodes").if_set(|codes| exit_codes(codes, job.at("template.spec")));
}

fn exit_codes(codes: Field, pod: Field) {
    let operator = codes.get("operator").required().choice("In NotIn");
    let values = codes.get("values").required().max_items(255).unique_in("code", Field::int);
    if !values.children().map(Field::int).is_sorted() {
        values.report(Rule::Format, "must be in rising order").depends_on(&[values]).send();
    }
    for zero in values.children().filter(|code| code.int().unwrap_or(0) == 0 && operator.text() == "In") {
        zero.conflict(&[], "cannot be 0 with `operator: In`");
    }
    codes.get("containerName").if_set(|name| pod::names_container(name, name.text(), pod));
}

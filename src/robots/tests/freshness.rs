use super::*;
use crate::moment::Moment;

const TTL: Duration = Duration::from_secs(3600);
const DAY: u64 = 86_400;

fn at(seconds: u64) -> Moment {
    Moment::from_secs(1_000_000 + seconds)
}

fn after(fetches: impl IntoIterator<Item = (u64, Answer)>) -> Record {
    let mut record = Record::default();
    for (seconds, answer) in fetches {
        record.start(at(seconds));
        record.finish(answer, at(seconds));
    }
    record
}

fn wants_fetch(record: &Record, seconds: u64) -> bool {
    record.wants_fetch(at(seconds), TTL, Moment::EPOCH)
}

#[test]
fn a_copy_is_fetched_again_after_its_ttl_and_only_once() {
    let mut record = after([(0, file("a"))]);
    assert!(!wants_fetch(&record, 3599) && wants_fetch(&record, 3600));
    record.start(at(3600));
    assert!(!wants_fetch(&record, 3650));
    assert!(wants_fetch(&record, 3700), "a fetch that never reports must not stop refreshes for good");
}

#[test]
fn a_reload_also_outdates_a_fetch_that_was_under_way() {
    let mut record = Record::default();
    record.start(at(0));
    assert!(!record.wants_fetch(at(1), TTL, at(1)));
    record.finish(file("a"), at(2));
    assert!(record.wants_fetch(at(2), TTL, at(1)));
}

#[test]
fn a_failure_keeps_the_last_good_copy_and_is_retried_within_ten_seconds() {
    for good in [file("a"), missing(404)] {
        let record = after([(0, good.clone()), (30 * DAY, Content::Unavailable.into())]);
        assert_eq!((record.answer(), record.age(at(30 * DAY)).as_secs()), (&good, 30 * DAY));
        assert!(record.is_failing() && !wants_fetch(&record, 30 * DAY + 1) && wants_fetch(&record, 30 * DAY + 9));
    }
}

#[test]
fn html_replaces_a_good_copy_only_after_a_day_of_it() {
    let outage = |last| after([(0, file("a")), (DAY, html()), (DAY + 9, Content::Unavailable.into()), (last, html())]);
    assert_eq!(outage(2 * DAY - 1).answer(), &file("a"));
    assert_eq!(outage(2 * DAY).answer(), &html());
    assert_eq!(after([(0, file("a")), (1, html()), (2, file("b")), (2 * DAY, html())]).answer(), &file("b"));
}

#[test]
fn with_no_good_copy_the_latest_failure_shows() {
    assert_eq!(after([(0, Content::Unavailable.into()), (9, html())]).answer(), &html());
    assert_eq!(after([(0, html()), (9, Content::Unavailable.into())]).answer().content, Content::Unavailable);
}

#[test]
fn a_404_replaces_a_file_at_once() {
    assert_eq!(after([(0, file("a")), (1, missing(404))]).answer(), &missing(404));
}

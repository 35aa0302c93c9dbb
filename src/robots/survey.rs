//! How a file opts out of SurveyBot's visits, and what binds it then.

use std::sync::LazyLock;

use super::{Reader, RequestPath, Robots};

pub const SURVEY_BOT: &str = "SurveyBot";

impl Robots {
    /// Whether it disallows `SurveyBot_IgnoreIP` by name.
    pub fn opts_out_of_survey(&self) -> bool {
        let reader = Reader { tokens: &["SurveyBot_IgnoreIP"], bound_by_wildcard: false };
        !self.check(&reader, &RequestPath::new(b"/")).allowed
    }

    /// Stands in for every file of a server that has opted out.
    pub fn opted_out() -> &'static Self {
        static RULES: LazyLock<Robots> = LazyLock::new(|| Robots::parse(b"User-agent: *\nDisallow: /"));
        &RULES
    }
}

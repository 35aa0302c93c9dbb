//! Writes metric families in Prometheus's text format.

use std::fmt;

use prometheus_client::encoding::{DescriptorEncoder, EncodeGaugeValue, EncodeLabelSet, NoLabelSet};
use prometheus_client::metrics::MetricType;

use super::tally::Histogram;

pub struct Exposition<'a>(pub DescriptorEncoder<'a>);

/// The only series of a family without labels.
pub fn only<V>(value: V) -> [([(&'static str, &'static str); 0], V); 1] {
    [([], value)]
}

/// Series that differ in one label.
pub fn by<K, V>(
    label: &'static str,
    values: impl IntoIterator<Item = (K, V)>,
) -> impl Iterator<Item = ([(&'static str, K); 1], V)> {
    values.into_iter().map(move |(key, value)| ([(label, key)], value))
}

impl Exposition<'_> {
    /// A name that ends in `_total` is a counter's, and any other a gauge's.
    ///
    /// Both are encoded as gauges are. The library's counters follow OpenMetrics, where the family's name lacks the
    /// suffix, and `promtool` and older scrapers then find neither type nor help.
    pub fn family<L: EncodeLabelSet, V: EncodeGaugeValue>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (L, V)>,
    ) -> fmt::Result {
        let kind = if name.ends_with("_total") { MetricType::Counter } else { MetricType::Gauge };
        let mut family = self.0.encode_descriptor(name, help, None, kind)?;
        series.into_iter().try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
    }

    pub fn histograms<'h, L: EncodeLabelSet>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (L, &'h Histogram)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Histogram)?;
        series.into_iter().try_for_each(|(labels, histogram)| {
            let (sum, count, buckets) = (histogram.sum.as_secs_f64(), histogram.count(), histogram.exported());
            family.encode_family(&labels)?.encode_histogram::<NoLabelSet>(sum, count, &buckets, None)
        })
    }
}

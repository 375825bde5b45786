use std::time::Duration;

use klamm_runtime::Histogram;
use napi::Result;
use napi_derive::napi;

use super::NativeEngine;

#[napi(object, object_from_js = false)]
pub struct EngineStats {
    pub queued_requests: u32,
    pub held_request_bytes: f64,
    pub requests_in_progress: u32,
    pub outstanding_jobs: u32,
    pub held_ranges: u32,
    pub open_connections: u32,
    /// Summed over the I/O threads.
    pub io_busy_ms: f64,
}

#[napi(object, object_from_js = false)]
pub struct ApiTimes {
    pub api_key: i16,
    pub request_queue: TimeSummary,
    pub local: TimeSummary,
    pub total: TimeSummary,
}

#[napi(object, object_from_js = false)]
pub struct TimeSummary {
    pub count: f64,
    pub sum: f64,
    #[napi(js_name = "p50")]
    pub p50: f64,
    #[napi(js_name = "p99")]
    pub p99: f64,
    pub max: f64,
}

#[napi]
impl NativeEngine {
    #[napi(catch_unwind)]
    pub fn stats(&self) -> Result<EngineStats> {
        self.with(|engine| {
            Ok(EngineStats {
                queued_requests: engine.requests.channel.queued_requests() as u32,
                held_request_bytes: engine.requests.channel.held_bytes() as f64,
                requests_in_progress: engine.requests.in_progress() as u32,
                outstanding_jobs: engine.storage.outstanding_jobs() as u32,
                held_ranges: engine.storage.held_ranges() as u32,
                open_connections: engine.open_connections() as u32,
                io_busy_ms: ms(engine.io_busy_time()),
            })
        })
    }

    /// In milliseconds, since the start.
    #[napi(catch_unwind)]
    pub fn request_times(&self) -> Result<Vec<ApiTimes>> {
        self.with(|engine| {
            let apis = engine.requests.channel.metrics.apis().map(|(api_key, times)| ApiTimes {
                api_key,
                request_queue: summarise(&times.request_queue),
                local: summarise(&times.local),
                total: summarise(&times.total),
            });
            Ok(apis.collect())
        })
    }
}

fn summarise(histogram: &Histogram) -> TimeSummary {
    let summary = histogram.summary();
    TimeSummary {
        count: summary.count as f64,
        sum: ms(summary.total),
        p50: ms(summary.p50),
        p99: ms(summary.p99),
        max: ms(summary.max),
    }
}

fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

use std::time::Duration;

use klamm_runtime::Snapshot;
use napi::Result;
use napi_derive::napi;

use super::NativeEngine;

#[napi(object, object_from_js = false)]
pub struct EngineStats {
    pub queued_requests: u32,
    pub queued_responses: u32,
    pub held_request_bytes: f64,
    pub requests_in_progress: u32,
    pub outstanding_jobs: u32,
    pub held_ranges: u32,
    pub open_connections: u32,
    /// Summed over the I/O threads.
    pub io_busy_ms: f64,
    /// The mean of the processors.
    pub network_busy_ms: f64,
}

#[napi(object, object_from_js = false)]
pub struct ApiTimes {
    pub api_key: i16,
    /// Fetch is listed as a whole, and again for `Consumer` and `Follower`.
    pub sender: Option<String>,
    pub request_queue: TimeSummary,
    pub local: TimeSummary,
    pub remote: TimeSummary,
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
    /// The quantiles that were asked for, of recent requests alone.
    pub recent: Vec<f64>,
}

#[napi]
impl NativeEngine {
    #[napi(catch_unwind)]
    pub fn stats(&self) -> Result<EngineStats> {
        self.with(|engine| {
            Ok(EngineStats {
                queued_requests: engine.requests.channel.queued_requests() as u32,
                queued_responses: engine.queued_responses() as u32,
                held_request_bytes: engine.requests.channel.held_bytes() as f64,
                requests_in_progress: engine.requests.in_progress() as u32,
                outstanding_jobs: engine.storage.outstanding_jobs() as u32,
                held_ranges: engine.storage.held_ranges() as u32,
                open_connections: engine.open_connections() as u32,
                io_busy_ms: ms(engine.io_busy_time()),
                network_busy_ms: ms(engine.network_busy_time()),
            })
        })
    }

    /// In milliseconds, since the start. `per_mille` names the quantiles of recent requests.
    #[napi(catch_unwind)]
    pub fn request_times(&self, per_mille: Vec<u32>) -> Result<Vec<ApiTimes>> {
        self.with(|engine| {
            let apis = engine.requests.channel.metrics.apis();
            let apis = apis.iter().map(|api| ApiTimes {
                api_key: api.api_key,
                sender: api.sender.map(String::from),
                request_queue: summarise(&api.stages.request_queue, &per_mille),
                local: summarise(&api.stages.local, &per_mille),
                remote: summarise(&api.stages.remote, &per_mille),
                total: summarise(&api.stages.total, &per_mille),
            });
            Ok(apis.collect())
        })
    }

    /// Ends an interval. A request is recent until `kept` intervals have ended after it.
    #[napi(catch_unwind)]
    pub fn mark_request_times(&self, kept: u32) -> Result<()> {
        self.tell(|engine| engine.requests.channel.metrics.mark(kept as usize))
    }
}

fn summarise(Snapshot { all, recent, total }: &Snapshot, per_mille: &[u32]) -> TimeSummary {
    TimeSummary {
        count: all.count() as f64,
        sum: ms(*total),
        p50: ms(all.quantile(500)),
        p99: ms(all.quantile(990)),
        max: ms(all.quantile(1000)),
        recent: per_mille.iter().map(|&at| ms(recent.quantile(at))).collect(),
    }
}

fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

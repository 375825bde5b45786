// For each rule: series, a minute apart, with which it must fire, and near misses with which it must
// not. `labels` are those of the alert besides its severity.

const BROKER = { job: 'klamm', instance: 'a' }
const GROUP = { job: 'klamm', consumergroup: 'g', topic: 't' }

const series = (name, values, labels = {}) => {
  const pairs = Object.entries({ ...BROKER, ...labels }).map(([key, text]) => `${key}="${text}"`)
  return { series: `${name}{${pairs.join()}}`, values }
}

/** A gauge that is wrong throughout, and one that is wrong for a moment. */
const gaugeCase = (name, bad, good, labels = BROKER) => ({
  labels,
  fires: [series(name, `${bad}x40`)],
  quiet: [[series(name, `${good}x40`)], [series(name, `${good}x39 ${bad}`)]],
})

const CONTROLLERS = 'kafka_controller_kafkacontroller_activecontrollercount'
const SHRINKS = 'kafka_server_replicamanager_isrshrinks_total'
const queue = (values) => [
  series('kafka_network_requestchannel_requestqueuesize', values),
  series('klamm_queued_max_requests', '500x40'),
]
const queueTime = (values, quantile) => [
  series('kafka_network_requestmetrics_requestqueuetimems', values, {
    request: 'Produce',
    quantile,
  }),
]
const lag = (values) => series('kafka_consumergroup_lag', values, { ...GROUP, partition: 0 })
const group = (lags, offsets, members) => [
  lag(lags),
  series('kafka_consumergroup_current_offset', offsets, { ...GROUP, partition: 0 }),
  series('kafka_consumergroup_members', members, { consumergroup: 'g' }),
]

export const EVALUATED_AT = '40m'

export const ALERT_CASES = {
  KlammBrokerDown: gaugeCase('up', 0, 1),
  KlammBrokerNotReady: gaugeCase('klamm_ready', 0, 1),
  KlammControllerCount: {
    labels: { job: 'klamm' },
    fires: [series(CONTROLLERS, '0x40'), series(CONTROLLERS, '0x40', { instance: 'b' })],
    quiet: [
      [series(CONTROLLERS, '0x40'), series(CONTROLLERS, '1x40', { instance: 'b' })],
      [series(CONTROLLERS, '1x40'), series(CONTROLLERS, '1x40', { job: 'klamm-other' })],
    ],
  },
  KlammOfflinePartitions: gaugeCase(
    'kafka_controller_kafkacontroller_offlinepartitionscount',
    2,
    0,
    { job: 'klamm' },
  ),
  KlammOfflineReplicas: gaugeCase('kafka_server_replicamanager_offlinereplicacount', 1, 0),
  KlammUnderMinIsr: gaugeCase('kafka_server_replicamanager_underminisrpartitioncount', 1, 0),
  KlammUnderReplicated: gaugeCase('kafka_server_replicamanager_underreplicatedpartitions', 1, 0),
  KlammIsrFlapping: {
    labels: BROKER,
    fires: [series(SHRINKS, '0+1x40')],
    quiet: [[series(SHRINKS, '0x30 3000x9')]],
  },
  KlammTransactionOpenLong: gaugeCase('klamm_oldest_open_transaction_seconds', 301, 60),
  KlammTransactionHanging: gaugeCase(
    'kafka_server_replicamanager_partitionswithlatetransactionscount',
    1,
    0,
  ),
  KlammRequestQueueFull: {
    labels: BROKER,
    fires: queue('500x40'),
    quiet: [queue('300x40'), queue('0x37 500x2')],
  },
  KlammRequestsWait: {
    labels: { ...BROKER, request: 'Produce', quantile: '0.99' },
    fires: queueTime('800x40', '0.99'),
    quiet: [queueTime('20x40', '0.99'), queueTime('800x40', '0.999')],
  },
  KlammHandlersBusy: gaugeCase(
    'kafka_server_kafkarequesthandlerpool_requesthandleravgidle_percent',
    0.05,
    0.5,
  ),
  KlammNetworkThreadsBusy: gaugeCase(
    'kafka_network_socketserver_networkprocessoravgidle_percent',
    0.05,
    0.5,
  ),
  KlammConsumerLagGrowing: {
    labels: GROUP,
    fires: [lag('10000+1000x40')],
    quiet: [[lag('90000-1000x40')], [lag('0+10x40')]],
  },
  KlammConsumerStalled: {
    labels: { ...GROUP, partition: '0' },
    fires: group('5x40', '7x40', '1x40'),
    quiet: [
      group('5x40', '7+1x40', '1x40'),
      group('0x40', '7x40', '1x40'),
      group('5x40', '7x40', '0x40'),
    ],
  },
}

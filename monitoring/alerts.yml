# Prometheus alert rules for Klamm. Give each cluster a job of its own, named klamm or klamm-NAME.
groups:
  - name: klamm-availability
    rules:
      - alert: KlammBrokerDown
        expr: up{job=~"klamm.*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer.'
      - alert: KlammBrokerNotReady
        expr: klamm_ready == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is starting, fenced or stopping. /readyz says which.'
      - alert: KlammControllerCount
        expr: sum by (job) (kafka_controller_kafkacontroller_activecontrollercount) != 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.job }} has {{ $value }} controllers. Check ZooKeeper.'
      - alert: KlammOfflinePartitions
        expr: sum by (job) (kafka_controller_kafkacontroller_offlinepartitionscount) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions of {{ $labels.job }} have no leader.'
      - alert: KlammOfflineReplicas
        expr: kafka_server_replicamanager_offlinereplicacount > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot use {{ $value }} logs. Check its disk.'

  - name: klamm-replication
    rules:
      - alert: KlammUnderMinIsr
        expr: kafka_server_replicamanager_underminisrpartitioncount > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions on {{ $labels.instance }} refuse writes with acks=all.'
      - alert: KlammUnderReplicated
        expr: kafka_server_replicamanager_underreplicatedpartitions > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} partitions led by {{ $labels.instance }} lack a replica.'
      # One restart shrinks many ISRs at once, so this counts occasions.
      - alert: KlammIsrFlapping
        expr: changes(kafka_server_replicamanager_isrshrinks_total[30m]) > 5
        labels: { severity: warning }
        annotations:
          summary: 'Followers of {{ $labels.instance }} keep falling out of sync.'

  - name: klamm-transactions
    rules:
      # Clients time out after a minute unless told otherwise. Raise this for those that ask for more.
      - alert: KlammTransactionOpenLong
        expr: klamm_oldest_open_transaction_seconds > 300
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: 'An open transaction on {{ $labels.instance }} holds read_committed consumers back.'
      - alert: KlammTransactionHanging
        expr: kafka_server_replicamanager_partitionswithlatetransactionscount > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions on {{ $labels.instance }} have a transaction that no timeout ends.'

  - name: klamm-load
    rules:
      - alert: KlammRequestQueueFull
        expr: >-
          avg_over_time(kafka_network_requestchannel_requestqueuesize[5m])
          > 0.8 * klamm_queued_max_requests
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is overloaded. A larger queue will not help.'
      - alert: KlammRequestsWait
        expr: >-
          kafka_network_requestmetrics_requestqueuetimems{quantile="0.99", request=~"Produce|FetchConsumer"}
          > 500
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.request }} requests wait for a handler on {{ $labels.instance }}.'
      - alert: KlammHandlersBusy
        expr: >-
          avg_over_time(kafka_server_kafkarequesthandlerpool_requesthandleravgidle_percent[5m])
          < 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The handlers of {{ $labels.instance }} are less than 20% idle.'
      - alert: KlammNetworkThreadsBusy
        expr: avg_over_time(kafka_network_socketserver_networkprocessoravgidle_percent[5m]) < 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The network threads of {{ $labels.instance }} are less than 20% idle.'

  # A group's series move to another instance with its coordinator, so that label is dropped.
  - name: klamm-consumers
    rules:
      - alert: KlammConsumerLagGrowing
        expr: >-
          sum by (job, consumergroup, topic) (kafka_consumergroup_lag) > 10000
          and sum by (job, consumergroup, topic) (kafka_consumergroup_lag)
          > sum by (job, consumergroup, topic) (kafka_consumergroup_lag offset 10m)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.consumergroup }} falls ever further behind on {{ $labels.topic }}.'
      - alert: KlammConsumerStalled
        expr: >-
          max by (job, consumergroup, topic, partition) (
            kafka_consumergroup_lag > 0 and changes(kafka_consumergroup_current_offset[5m]) == 0
          )
          and on (job, consumergroup) kafka_consumergroup_members > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.consumergroup }} has members, but commits nothing on partition
            {{ $labels.partition }} of {{ $labels.topic }}.

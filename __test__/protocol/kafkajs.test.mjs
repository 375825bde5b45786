// KafkaJS's encoders and decoders were written by hand and share nothing with ours.

import test from 'ava'
import frameOf from 'kafkajs/src/protocol/request.js'
import kafkajs from 'kafkajs/src/protocol/requests/index.js'

import * as apis from '#dist/protocol/generated/apis.js'
import { decodeRequestHeader } from '#dist/protocol/headers.js'
import { Reader } from '#dist/protocol/reader.js'
import { Writer } from '#dist/protocol/writer.js'

import { buildBatch, parseBatches } from '../support/batches.mjs'

const LARGE_OFFSET = 2 ** 40 + 5
const PRODUCER_ID = 2n ** 62n + 1n

/** For each API: KafkaJS's arguments, what we read of them, our answer, what KafkaJS reads of it. */
const EXCHANGES = {
  ApiVersions: {
    asked: {},
    request: { clientSoftwareName: '' },
    response: {
      errorCode: 0,
      apiKeys: [{ apiKey: 1, minVersion: 4, maxVersion: 18 }],
      throttleTimeMs: 0,
    },
    read: { errorCode: 0, apiVersions: [{ apiKey: 1, minVersion: 4, maxVersion: 18 }] },
  },
  Metadata: {
    asked: { topics: ['a', 'größe'] },
    request: { topics: [{ name: 'a' }, { name: 'größe' }], allowAutoTopicCreation: true },
    response: {
      throttleTimeMs: 0,
      brokers: [{ nodeId: 1, host: 'h', port: 9092, rack: null }],
      clusterId: 'c',
      controllerId: 1,
      topics: [
        {
          errorCode: 0,
          name: 'a',
          isInternal: false,
          partitions: [
            {
              errorCode: 5,
              partitionIndex: 3,
              leaderId: 2,
              replicaNodes: [2, 1],
              isrNodes: [2],
              offlineReplicas: [],
            },
          ],
        },
      ],
    },
    read: {
      brokers: [{ nodeId: 1, host: 'h', port: 9092 }],
      topicMetadata: [
        {
          topic: 'a',
          partitionMetadata: [
            { partitionErrorCode: 5, partitionId: 3, leader: 2, replicas: [2, 1], isr: [2] },
          ],
        },
      ],
    },
  },
  Produce: {
    asked: {
      acks: -1,
      timeout: 900,
      topicData: [{ topic: 'a', partitions: [{ partition: 3, messages: [{ value: 'v' }] }] }],
    },
    request: {
      acks: -1,
      timeoutMs: 900,
      topicData: [{ name: 'a', partitionData: [{ index: 3 }] }],
    },
    response: {
      responses: [
        {
          name: 'a',
          partitionResponses: [
            {
              index: 3,
              errorCode: 0,
              baseOffset: LARGE_OFFSET,
              logAppendTimeMs: -1,
              logStartOffset: 2,
            },
          ],
        },
      ],
      throttleTimeMs: 0,
    },
    read: {
      topics: [
        {
          topicName: 'a',
          partitions: [{ partition: 3, baseOffset: `${LARGE_OFFSET}`, logAppendTime: '-1' }],
        },
      ],
    },
  },
  Fetch: {
    asked: {
      maxWaitTime: 500,
      minBytes: 2,
      maxBytes: 1000,
      topics: [
        { topic: 'a', partitions: [{ partition: 3, fetchOffset: LARGE_OFFSET, maxBytes: 70 }] },
      ],
    },
    request: {
      replicaId: -1,
      maxWaitMs: 500,
      minBytes: 2,
      maxBytes: 1000,
      isolationLevel: 1,
      topics: [
        {
          topic: 'a',
          partitions: [{ partition: 3, fetchOffset: LARGE_OFFSET, partitionMaxBytes: 70 }],
        },
      ],
    },
    response: {
      throttleTimeMs: 0,
      errorCode: 0,
      sessionId: 0,
      responses: [
        {
          topic: 'a',
          partitions: [
            {
              partitionIndex: 3,
              errorCode: 0,
              highWatermark: 9,
              lastStableOffset: 8,
              logStartOffset: 1,
              abortedTransactions: [{ producerId: PRODUCER_ID, firstOffset: 4 }],
              preferredReadReplica: -1,
              records: buildBatch({
                baseOffset: 7,
                compression: 'gzip',
                records: [{ value: 'v' }],
              }),
            },
          ],
        },
      ],
    },
    read: {
      responses: [
        {
          topicName: 'a',
          partitions: [
            {
              partition: 3,
              highWatermark: '9',
              lastStableOffset: '8',
              abortedTransactions: [{ producerId: `${PRODUCER_ID}`, firstOffset: '4' }],
              messages: [{ offset: '7', key: null, value: Buffer.from('v') }],
            },
          ],
        },
      ],
    },
  },
  ListOffsets: {
    asked: { topics: [{ topic: 'a', partitions: [{ partition: 3, timestamp: -2 }] }] },
    request: { topics: [{ name: 'a', partitions: [{ partitionIndex: 3, timestamp: -2 }] }] },
    response: {
      throttleTimeMs: 0,
      topics: [
        { name: 'a', partitions: [{ partitionIndex: 3, errorCode: 0, timestamp: -1, offset: 6 }] },
      ],
    },
    read: {
      responses: [{ topic: 'a', partitions: [{ partition: 3, timestamp: '-1', offset: '6' }] }],
    },
  },
  CreateTopics: {
    asked: {
      timeout: 900,
      validateOnly: true,
      topics: [
        {
          topic: 'a',
          replicaAssignment: [{ partition: 0, replicas: [1, 2] }],
          configEntries: [{ name: 'n', value: null }],
        },
      ],
    },
    request: {
      timeoutMs: 900,
      validateOnly: true,
      topics: [
        {
          name: 'a',
          numPartitions: -1,
          assignments: [{ partitionIndex: 0, brokerIds: [1, 2] }],
          configs: [{ name: 'n', value: null }],
        },
      ],
    },
    response: { throttleTimeMs: 0, topics: [{ name: 'a', errorCode: 36, errorMessage: 'm' }] },
    read: { topicErrors: [{ topic: 'a', errorCode: 36, errorMessage: 'm' }] },
  },
  FindCoordinator: {
    kafkajsName: 'GroupCoordinator',
    asked: { groupId: 'g' },
    request: { key: 'g', keyType: 0 },
    response: {
      throttleTimeMs: 0,
      errorCode: 0,
      errorMessage: null,
      nodeId: 2,
      host: 'h',
      port: 9,
    },
    read: { errorCode: 0, coordinator: { nodeId: 2, host: 'h', port: 9 } },
  },
  InitProducerId: {
    asked: { transactionalId: null, transactionTimeout: 900 },
    request: { transactionalId: null, transactionTimeoutMs: 900, producerId: -1n },
    response: { throttleTimeMs: 0, errorCode: 0, producerId: PRODUCER_ID, producerEpoch: 4 },
    read: { producerId: `${PRODUCER_ID}`, producerEpoch: 4 },
  },
}

async function decodeFrame(api, request) {
  const reader = new Reader((await frameOf({ correlationId: 5, clientId: 'js', request })).buffer)
  reader.int32()
  const header = decodeRequestHeader(reader)
  return { header, body: api.codec.decodeRequest(reader, header.apiVersion), reader }
}

for (const [name, exchange] of Object.entries(EXCHANGES)) {
  const api = apis[`${name}Api`]
  const definition = kafkajs.requests[exchange.kafkajsName ?? name]
  for (const version of definition.versions.map(Number).filter((v) => v >= api.minVersion)) {
    test(`KafkaJS and we understand each other in ${name} v${version}`, async (t) => {
      const theirs = definition.protocol({ version })(exchange.asked)
      const { header, body, reader } = await decodeFrame(api, theirs.request)
      t.deepEqual(header, {
        apiKey: api.key,
        apiVersion: version,
        correlationId: 5,
        clientId: 'js',
      })
      t.like(body, exchange.request)
      t.is(reader.remaining, 0)

      const writer = new Writer()
      api.codec.encodeResponse(writer, version, exchange.response)
      t.like(await theirs.response.decode(writer.buffer.subarray(0, writer.offset)), exchange.read)
    })
  }
}

test('the batch parser of the tests reads a batch from KafkaJS', async (t) => {
  const messages = [{ key: 'k', value: null, timestamp: 2 ** 40, headers: { h: 'x' } }]
  const { request } = kafkajs.requests.Produce.protocol({ version: 7 })({
    topicData: [{ topic: 'a', partitions: [{ partition: 0, messages }] }],
  })
  const { body } = await decodeFrame(apis.ProduceApi, request)
  const [{ records }] = parseBatches(body.topicData[0].partitionData[0].records)
  const headers = [{ key: 'h', value: Buffer.from('x') }]
  t.deepEqual(records, [
    { offset: 0, timestamp: 2 ** 40, key: Buffer.from('k'), value: null, headers },
  ])
})

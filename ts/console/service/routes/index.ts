import type { GenericSchema } from 'valibot'
import type { ClusterClient } from '../../../client/cluster-client.js'
import type { RequestOf, ResponseOf, RouteName } from '../../contract.js'
import * as shapes from '../requests.js'
import * as cluster from './cluster.js'
import * as groups from './groups.js'
import * as records from './records.js'
import * as topics from './topics.js'

/** Checks a request's body, and says what it would do. */
type Route<Response> = (body: Uint8Array) => {
  readonly isChange: boolean
  readonly run: (client: ClusterClient) => Promise<Response>
}

type ClusterRouteName = Exclude<RouteName, 'session' | 'login' | 'logout'>

function route<Request, Response>(
  schema: GenericSchema<unknown, Request>,
  handle: (client: ClusterClient, request: Request) => Promise<Response>,
  changes: (request: Request) => boolean,
): Route<Response> {
  return (body) => {
    const request = shapes.parseRequest(schema, body)
    return { isChange: changes(request), run: (client) => handle(client, request) }
  }
}

const READS = () => false
const CHANGES = () => true
const unlessDryRun = ({ isDryRun }: RequestOf<'resetOffsets'>) => !isDryRun

const BY_NAME: { readonly [Name in ClusterRouteName]: Route<ResponseOf<Name>> } = {
  cluster: route(shapes.NOTHING, cluster.cluster, READS),
  brokerSettings: route(shapes.OF_BROKER, cluster.brokerSettings, READS),
  figures: route(shapes.NOTHING, cluster.figures, READS),
  partitions: route(shapes.PARTITIONS, topics.partitions, READS),
  topics: route(shapes.TOPICS, topics.topics, READS),
  topic: route(shapes.OF_TOPIC, topics.topic, READS),
  topicSettings: route(shapes.OF_TOPIC, topics.topicSettings, READS),
  createTopic: route(shapes.NEW_TOPIC, topics.createTopic, CHANGES),
  deleteTopic: route(shapes.TOPIC_DELETION, topics.deleteTopic, CHANGES),
  alterTopicSettings: route(shapes.TOPIC_EDITS, topics.alterTopicSettings, CHANGES),
  records: route(shapes.RECORDS, records.records, READS),
  record: route(shapes.RECORD, records.record, READS),
  produce: route(shapes.NEW_RECORD, records.produce, CHANGES),
  groups: route(shapes.GROUPS, groups.groups, READS),
  group: route(shapes.OF_GROUP, groups.group, READS),
  groupMembers: route(shapes.MEMBERS, groups.groupMembers, READS),
  groupOffsets: route(shapes.OFFSETS, groups.groupOffsets, READS),
  resetOffsets: route(shapes.RESET, groups.resetOffsets, unlessDryRun),
  deleteGroup: route(shapes.OF_GROUP, groups.deleteGroup, CHANGES),
}

/** Those that ask the cluster, and so need a user. */
export const ROUTES: ReadonlyMap<string, Route<unknown>> = new Map(Object.entries(BY_NAME))

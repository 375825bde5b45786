// What the test kit asks of a broker's thread. It goes past the listeners, and so past logins and ACLs.
import type { BrokerContext } from '../../apis/handler.js'
import type { BrokerServer } from '../../server/broker-server.js'
import type { Rule } from '../../server/faults/rule.js'
import type * as Groups from './broker-groups.js'
import type * as Records from './broker-records.js'
import type * as Topics from './broker-topics.js'

/** A function of the broker's parts, as the host calls it. */
type Called<Step> = Step extends (broker: BrokerContext, ...args: infer Args) => infer Result
  ? (...args: Args) => Result
  : never

export interface KitCalls {
  topicNames: Called<typeof Topics.topicNames>
  layoutOf: Called<typeof Topics.layoutOf>
  preferLeader: Called<typeof Topics.preferLeader>
  append: Called<typeof Records.append>
  read: Called<typeof Records.read>
  deleteRecords: Called<typeof Records.deleteRecords>
  isFetchedBy: Called<typeof Records.isFetchedBy>
  describeGroup: Called<typeof Groups.describeGroup>
  emptyGroups: Called<typeof Groups.emptyGroups>
  intercept(rule: Rule): void
  dropConnections(): Promise<void>
  advanceClock(ms: number, keepsMembers: boolean): Promise<void>
}

// Loaded on first use, so that a start does not wait for them.
const topics = (): typeof Topics => require('./broker-topics.js')
const records = (): typeof Records => require('./broker-records.js')
const groups = (): typeof Groups => require('./broker-groups.js')

export function kitCallsOf(server: BrokerServer): KitCalls {
  const broker = server.context
  return {
    topicNames: () => topics().topicNames(broker),
    layoutOf: (...args) => topics().layoutOf(broker, ...args),
    preferLeader: (...args) => topics().preferLeader(broker, ...args),
    append: (...args) => records().append(broker, ...args),
    read: (...args) => records().read(broker, ...args),
    deleteRecords: (...args) => records().deleteRecords(broker, ...args),
    isFetchedBy: (...args) => records().isFetchedBy(broker, ...args),
    describeGroup: (...args) => groups().describeGroup(broker, ...args),
    emptyGroups: () => groups().emptyGroups(broker),
    intercept: (rule) => server.faults.intercept(rule),
    dropConnections: () => server.faults.dropConnections(),
    advanceClock: (...args) => server.advanceClock(...args),
  }
}

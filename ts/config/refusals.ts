import { hostname } from 'node:os'
import type { BrokerValues, Settings } from './broker-values.js'
import { formatAddress, isLoopback } from './listener-address.js'
import { StartError } from './start-error.js'

export interface Refusal {
  /** Values that ask for nothing, in any case. An empty value never asks for anything. */
  readonly harmless?: readonly string[]
  /** Completes the sentence "It asks for ...". */
  readonly asksFor: string
}

/** To start without these would leave data less protected than its owner believes. */
export const REFUSED_SETTINGS: Readonly<Record<string, Refusal>> = {
  'create.topic.policy.class.name': { asksFor: 'a policy class' },
  'alter.config.policy.class.name': { asksFor: 'a policy class' },
  'client.quota.callback.class': { asksFor: 'quotas from a callback class' },
  'config.providers': { asksFor: 'values from a provider class' },
  'remote.log.storage.system.enable': { asksFor: 'remote storage', harmless: ['false'] },
  'zookeeper.ssl.client.enable': { asksFor: 'TLS to ZooKeeper', harmless: ['false'] },
}

export function refuseMissingProtection(settings: Settings): void {
  for (const [name, { asksFor, harmless = [] }] of Object.entries(REFUSED_SETTINGS)) {
    const text = settings[name]?.trim().toLowerCase() ?? ''
    if (text === '' || harmless.some((value) => value.toLowerCase() === text)) continue
    throw new StartError(
      `${name} asks for ${asksFor}, which Klamm does not have. Remove the setting to run without.`,
    )
  }
}

/** A node of a KRaft cluster that started alone would take writes which the others never see. */
export function refuseKraftCluster(values: BrokerValues): void {
  const roles = values.get('process.roles')
  if (roles.includes('controller') && !roles.includes('broker')) {
    throw new StartError(
      'process.roles asks for a controller without a broker, and every Klamm node is both. ' +
        'Set it to broker,controller.',
    )
  }

  const voters = values.get('controller.quorum.voters')
  const otherVoter = voters.find((id) => id !== values.get('node.id'))
  if (otherVoter !== undefined) throw otherNode('controller.quorum.voters', `node ${otherVoter}`)

  const listeners = [...values.get('listeners'), ...values.get('advertised.listeners')]
  const ownHosts = [hostname(), ...listeners.map(({ host }) => host)]
  const otherServer = values.get('controller.quorum.bootstrap.servers').find(({ host }, index) => {
    const isOwnHost = isLoopback(host) || ownHosts.includes(host)
    return index > 0 || !isOwnHost || !roles.includes('controller')
  })
  if (otherServer !== undefined) {
    throw otherNode('controller.quorum.bootstrap.servers', formatAddress(otherServer))
  }
}

function otherNode(setting: string, node: string): StartError {
  return new StartError(
    `${setting} names another controller (${node}), and Klamm joins no KRaft quorum. ` +
      'Remove the setting, and set zookeeper.connect if this node is to join a cluster.',
  )
}

import type { BrokerConfig } from '../config/broker-config.js'
import { usesSasl } from '../config/listener-address.js'
import { StartError } from '../config/start-error.js'
import { messageOf } from '../logging/error-message.js'
import type { PeerGuard } from '../native/peers.js'
import { type GuardServices, SecuredPeers } from '../security/peers/peer-guard.js'
import { type SaslClient, saslClientFrom } from '../security/sasl/client.js'
import { loginModulesOf, mechanismSetting } from '../security/sasl/login-modules.js'
import { isSaslMechanism } from '../security/sasl/mechanisms.js'

const MECHANISM = 'sasl.mechanism.inter.broker.protocol'

/** For a member whose inter-broker listener is secured. Throws a StartError if it cannot log in. */
export function peerGuardOf(config: BrokerConfig, services: GuardServices): PeerGuard {
  const logsIn = usesSasl(config.interBrokerListener.securityProtocol)
  return new SecuredPeers(logsIn ? saslClientOf(config) : undefined, services)
}

function saslClientOf(config: BrokerConfig): SaslClient {
  const { name: listener } = config.interBrokerListener
  const enabled = config.ofListener(listener, 'sasl.enabled.mechanisms')
  const mechanism = config.get(MECHANISM) ?? enabled[0] ?? ''
  if (!isSaslMechanism(mechanism) || !enabled.includes(mechanism)) {
    throw new StartError(
      `The inter-broker listener ${listener} has not enabled the mechanism that brokers log in ` +
        `with. Name the same one in ${MECHANISM} and sasl.enabled.mechanisms.`,
    )
  }
  const modules = loginModulesOf(config, listener, mechanism)
  const setting = (key: string) => config.givenText(config.nameFor(listener, key, mechanism))
  try {
    return saslClientFrom(setting, mechanism, modules)
  } catch (error) {
    const prefix = mechanismSetting(listener, mechanism, '')
    throw new StartError(
      `This broker has no login for the other brokers. ${messageOf(error)} ` +
        `(Such a setting may have the prefix "${prefix}".)`,
    )
  }
}

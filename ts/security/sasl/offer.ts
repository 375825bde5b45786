import { PLAIN_HANDLER, SCRAM_HANDLER, TOKEN_HANDLERS } from '../../config/sasl-settings.js'
import { StartError } from '../../config/start-error.js'
import { quoted } from '../../logging/printable.js'
import type { ScramUser } from '../../metadata/scram-credentials.js'
import { loginModulesOf, mechanismSetting } from './login-modules.js'
import type { MechanismServer } from './mechanism-server.js'
import {
  isSaslMechanism,
  LOGIN_MODULE_CLASSES,
  SASL_MECHANISMS,
  type SaslMechanism,
} from './mechanisms.js'
import { oauthBearerServer } from './oauthbearer-server.js'
import { openTokenValidator, type Surroundings } from './oauthbearer-setup.js'
import { plainServer } from './plain-server.js'
import { scramServer } from './scram-server.js'
import { scramNonce } from './scram.js'

const ENABLED = 'sasl.enabled.mechanisms'
const HANDLER = 'sasl.server.callback.handler.class'
const USER_PREFIX = 'user_'

const HANDLERS: Readonly<Record<SaslMechanism, readonly string[]>> = {
  PLAIN: [PLAIN_HANDLER],
  'SCRAM-SHA-256': [SCRAM_HANDLER],
  'SCRAM-SHA-512': [SCRAM_HANDLER],
  OAUTHBEARER: TOKEN_HANDLERS,
}

export interface OfferedMechanism {
  /** Begins a login. */
  readonly begin: () => MechanismServer
  /** 0 leaves a session open for as long as its credentials last. */
  readonly maxSessionMs: number
}

/** The mechanisms of one listener, by name. */
export type SaslOffer = ReadonlyMap<string, OfferedMechanism>

export interface OfferSources extends Surroundings {
  readonly scramUser: (user: string) => ScramUser | undefined
}

/** Throws a StartError for whatever in a listener's SASL settings cannot be honoured. */
export async function openOffer(listener: string, sources: OfferSources): Promise<SaslOffer> {
  const { config } = sources
  const offer = new Map<string, OfferedMechanism>()
  for (const mechanism of enabledMechanisms(listener, sources)) {
    const handler = config.ofListener(listener, HANDLER, mechanism)
    const handlerName = config.nameFor(listener, HANDLER, mechanism)
    const isOwn = handlerName !== config.nameFor(listener, HANDLER)
    if (isOwn && handler !== null && !HANDLERS[mechanism].includes(handler)) {
      throw new StartError(`${handlerName} names the handler of another mechanism. Remove it.`)
    }
    offer.set(mechanism, {
      begin: await openMechanism(listener, mechanism, sources),
      maxSessionMs: Math.max(
        0,
        config.ofListener(listener, 'connections.max.reauth.ms', mechanism),
      ),
    })
  }
  return offer
}

function enabledMechanisms(listener: string, { config }: OfferSources): Set<SaslMechanism> {
  const name = config.nameFor(listener, ENABLED)
  const names = config.ofListener(listener, ENABLED)
  const other = names.find((mechanism) => !isSaslMechanism(mechanism))
  if (other === undefined && names.length > 0) return new Set(names.filter(isSaslMechanism))
  const problem =
    config.givenText(name) === undefined
      ? "is not set, and Kafka's default is GSSAPI (Kerberos), which Klamm does not have"
      : other === undefined
        ? 'is empty'
        : `names ${quoted(other)}, which Klamm does not have`
  throw new StartError(
    `The listener ${listener} has SASL, but ${name} ${problem}. ` +
      `Set it to some of ${SASL_MECHANISMS.join(', ')}.`,
  )
}

async function openMechanism(
  listener: string,
  mechanism: SaslMechanism,
  sources: OfferSources,
): Promise<() => MechanismServer> {
  if (mechanism === 'PLAIN' || mechanism === 'OAUTHBEARER') {
    const server =
      mechanism === 'PLAIN'
        ? plainServer(plainPasswords(listener, sources))
        : oauthBearerServer(await openTokenValidator(listener, sources))
    return () => server
  }
  // SCRAM's users are in the metadata. Its login module is read only to refuse a foreign one.
  loginModulesOf(sources.config, listener, mechanism)
  const credentialOf = (user: string) => sources.scramUser(user)?.credentials[mechanism]
  return () => scramServer(mechanism, credentialOf, scramNonce())
}

function plainPasswords(listener: string, { config, logger }: OfferSources): Map<string, string> {
  const modules = loginModulesOf(config, listener, 'PLAIN')
  if (modules.length === 0) {
    throw new StartError(
      `The listener ${listener} has PLAIN and no users. Set ` +
        `${mechanismSetting(listener, 'PLAIN', 'sasl.jaas.config')} to ${LOGIN_MODULE_CLASSES.PLAIN} ` +
        'required user_NAME="PASSWORD"; or set klamm.jaas.file to a JAAS file with that entry in ' +
        'its KafkaServer section.',
    )
  }
  // Where two modules have a user, the first counts.
  const options = modules.toReversed().flatMap((module) => [...module.options])
  const users = options.filter(([name]) => name.startsWith(USER_PREFIX))
  // Bytes that are not UTF-8 all read as this character, so many passwords would match.
  if (users.flat().some((text) => text.includes('\uFFFD'))) {
    throw new StartError(
      `A PLAIN user of the listener ${listener} has a name or password that is not UTF-8. ` +
        'Save the file that holds it as UTF-8.',
    )
  }
  if (users.length === 0) {
    logger.warn({ listener }, 'PLAIN admits nobody: its login module has no user_NAME="PASSWORD"')
  }
  return new Map(users.map(([name, password]) => [name.slice(USER_PREFIX.length), password]))
}

import type { BrokerSettingName, BrokerValue, BrokerValues } from '../../config/broker-values.js'
import { UNSECURED_VALIDATOR } from '../../config/sasl-settings.js'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import type { Logger } from '../../logging/logger.js'
import type { Clock } from '../../time/clock.js'
import { KeySet } from './key-set.js'
import { loginModulesOf, mechanismSetting } from './login-modules.js'
import type { TokenValidator } from './oauthbearer-server.js'
import { signedTokens, unsecuredTokens } from './tokens.js'

const MECHANISM = 'OAUTHBEARER'
const HANDLER = 'sasl.server.callback.handler.class'
const KEYS_URL = 'sasl.oauthbearer.jwks.endpoint.url'

export interface Surroundings {
  readonly config: BrokerValues
  readonly clock: Clock
  readonly logger: Logger
}

/** Throws a StartError for settings under which tokens would be checked less than one expects. */
export async function openTokenValidator(
  listener: string,
  { config, clock, logger }: Surroundings,
): Promise<TokenValidator> {
  const get = <Name extends BrokerSettingName>(name: Name): BrokerValue<Name> =>
    config.ofListener(listener, name, MECHANISM)
  const options = loginModulesOf(config, listener, MECHANISM)[0]?.options ?? new Map()
  const handlerName = mechanismSetting(listener, MECHANISM, HANDLER)
  if (get(HANDLER) === UNSECURED_VALIDATOR) {
    // Kafka reads a handler only under this name, so another must not open every listener.
    const givenName = config.nameFor(listener, HANDLER, MECHANISM)
    if (givenName === config.nameFor(listener, HANDLER)) {
      throw new StartError(
        `${givenName} names the handler for unsigned tokens, so the listener ${listener} would ` +
          `check no signature. If that is meant, set it as ${handlerName}.`,
      )
    }
    logger.warn({ listener }, 'OAUTHBEARER takes unsigned tokens, so anyone can be any user')
    return unsecuredValidator(options, clock)
  }
  const urlText = get(KEYS_URL)
  if (urlText === null) {
    throw new StartError(
      `The listener ${listener} has OAUTHBEARER and no keys to check tokens with. Set ${KEYS_URL}. ` +
        `To take unsigned tokens in a test, set ${handlerName} to ${UNSECURED_VALIDATOR}.`,
    )
  }
  if ([...options.keys()].some((name) => name.startsWith('ssl.'))) {
    throw new StartError(
      `The OAUTHBEARER login module of the listener ${listener} has ssl.* options, which Klamm ` +
        "does not read. Remove them, and name your provider's CA in NODE_EXTRA_CA_CERTS.",
    )
  }
  const audience = get('sasl.oauthbearer.expected.audience')
  const issuer = get('sasl.oauthbearer.expected.issuer')
  const unset = [
    ...(audience.length === 0 ? (['audience'] as const) : []),
    ...(issuer === null ? (['issuer'] as const) : []),
  ]
  for (const claim of unset) {
    const waiver = `sasl.oauthbearer.allow.unverified.${claim}` as const
    if (!get(waiver)) {
      throw new StartError(
        `OAUTHBEARER on the listener ${listener} would take tokens of any ${claim}. ` +
          `Set sasl.oauthbearer.expected.${claim}, or ${waiver}=true if that is meant.`,
      )
    }
    logger.warn({ listener }, `OAUTHBEARER takes tokens of any ${claim}`)
  }

  const urlName = config.nameFor(listener, KEYS_URL, MECHANISM)
  const url = parseKeysUrl(urlName, urlText)
  const times = {
    refreshMs: get('sasl.oauthbearer.jwks.endpoint.refresh.ms'),
    backoffMs: get('sasl.oauthbearer.jwks.endpoint.retry.backoff.ms'),
    backoffMaxMs: get('sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms'),
  }
  const keySet = new KeySet(url, times, clock, logger)
  // A provider that is down must not keep the other mechanisms and listeners from starting.
  await (url.protocol === 'file:' ? keySet.read() : keySet.renewed()).catch((error: unknown) => {
    throw new StartError(`The file in ${urlName} is unusable: ${messageOf(error)}.`)
  })
  const rules = {
    audience: audience.length === 0 ? undefined : [...audience],
    issuer: issuer ?? undefined,
    subjectClaim: get('sasl.oauthbearer.sub.claim.name') ?? 'sub',
    scopeClaim: get('sasl.oauthbearer.scope.claim.name') ?? 'scope',
    skewSeconds: get('sasl.oauthbearer.clock.skew.seconds'),
  }
  return signedTokens(keySet, rules, clock)
}

function parseKeysUrl(name: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  const hasLogin = url?.username !== '' || url.password !== ''
  if (!hasLogin && ['https:', 'http:', 'file:'].includes(url.protocol)) return url
  throw new StartError(`${name} must be an https:, http: or file: URL without a user or password.`)
}

function unsecuredValidator(options: ReadonlyMap<string, string>, clock: Clock): TokenValidator {
  const option = (name: string) => options.get(`unsecuredValidator${name}`)?.trim() || undefined
  const skewMs = option('AllowableClockSkewMs') ?? '0'
  if (!/^\d{1,10}$/.test(skewMs)) {
    throw new StartError('unsecuredValidatorAllowableClockSkewMs must be a number of milliseconds.')
  }
  const rules = {
    subjectClaim: option('PrincipalClaimName') ?? 'sub',
    scopeClaim: option('ScopeClaimName') ?? 'scope',
    skewSeconds: Number(skewMs) / 1000,
  }
  return unsecuredTokens(rules, option('RequiredScope')?.split(/ +/) ?? [], clock)
}

// Reaching secured listeners, and what is said when that fails.
import { readFileSync } from 'node:fs'
import { clientSettingsOf } from '#dist/cli/security/client-settings.js'
import { Connection } from '#dist/client/connection.js'
import { MetadataApi } from '#dist/protocol/generated/apis.js'
import { Authority, STORE_PASSWORD } from '#scripts/certificates.js'
import { PLAIN_MODULE, SCRAM_MODULE } from '../../support/sasl.mjs'
import { until } from '../../support/until.mjs'
import { PASSWORD, SESSION_MS } from './secured-rig.mjs'

const [USAGE, UNREACHABLE, DENIED] = [2, 3, 7]

export function loginsSuite(test, rigOf) {
  const asRoot = ({ authority }) => ({
    'security.protocol': 'SASL_SSL',
    'sasl.mechanism': 'PLAIN',
    'sasl.jaas.config': `${PLAIN_MODULE} required \\\n  username="root" \\\n  password="root-secret";`,
    ...authority.settings(),
  })

  test.serial(
    "a --command-config file works with a producer's and a consumer's settings in it",
    async (t) => {
      const rig = rigOf()
      const file = rig.file({
        ...asRoot(rig),
        acks: 'all',
        'group.id': 'g',
        'bootstrap.servers': 'x',
      })
      await rig.cli(t, 'secure').ok(`acls list --command-config ${file}`)
    },
  )

  test.serial('a client certificate comes from PEM files or from a PKCS#12 store', async (t) => {
    const { cli, file, authority, root } = rigOf()
    const trusting = `acls list --tls-ca ${authority.certificate}`
    await cli(t, 'mutual').ok(`${trusting} --tls-cert ${root.certificate} --tls-key ${root.key}`)
    await cli(t, 'mutual').ok(`${trusting} --tls-cert ${root.pem}`)
    const store = (password) =>
      file({
        'security.protocol': 'ssl',
        'ssl.keystore.type': 'PKCS12',
        'ssl.keystore.location': root.pkcs12,
        'ssl.keystore.password': password,
      })
    await cli(t, 'mutual').ok(`${trusting} --command-config ${store(STORE_PASSWORD)}`)
    await cli(t, 'mutual').fails(`${trusting} --command-config ${store('no')}`, USAGE, /password/)
    await cli(t, 'mutual').fails(`${trusting} --tls-cert ${root.certificate}`, USAGE, /--tls-key/)
    await cli(t, 'mutual').fails(trusting, UNREACHABLE, /certificate.*--tls-cert/)
  })

  test.serial('PEM files may be indented or have any line ends, but no damage', async (t) => {
    const { cli, file, authority, root } = rigOf()
    const edited = (path, from, to) => file(readFileSync(path, 'utf8').replace(from, to))
    for (const lineEnd of ['\r', '\r\n    ']) {
      const [ca, own] = [authority.certificate, root.pem].map((it) => edited(it, /\n/g, lineEnd))
      await cli(t, 'mutual').ok(`acls list --tls-ca ${ca} --tls-cert ${own}`)
    }
    const damaged = edited(authority.certificate, /\n.{64}/, '')
    await cli(t, 'mutual').fails(`acls list --tls-ca ${damaged}`, USAGE, /--tls-ca .* damaged/)
  })

  test.serial(
    'a password comes from a variable, standard input, a terminal or a provider',
    async (t) => {
      const { cli, user, file } = rigOf()
      await user(t, 'sources')
      const { ok } = cli(t, 'sasl')
      const login = 'topics list --sasl-user sources'
      const provided = file({
        'security.protocol': 'SASL_PLAINTEXT',
        'sasl.mechanism': 'SCRAM-SHA-512',
        'config.providers': 'file',
        'config.providers.file.class': 'org.apache.kafka.common.config.provider.FileConfigProvider',
        'sasl.jaas.config': `${SCRAM_MODULE} required username=sources password="\${file:${file({ it: PASSWORD })}:it}";`,
      })
      await ok(`topics list --command-config ${provided}`)
      const librdkafka = { 'sasl.username': 'sources', 'sasl.password': PASSWORD }
      await ok(
        `topics list --command-config ${file({ 'security.protocol': 'sasl_plaintext', ...librdkafka })}`,
      )
      const jaas = `KafkaClient { ${SCRAM_MODULE} required username=sources password="${PASSWORD}"; };`
      const jaasOption = `-Djava.security.auth.login.config=${file(jaas)}`
      const [typed] = await Promise.all([
        cli(t, 'sasl').run(login, { terminal: true, input: `${PASSWORD}\r` }),
        ok('topics list --sasl-mechanism scram-sha-512', { env: { KAFKA_OPTS: jaasOption } }),
        ok(login, { env: { KLAMM_PASSWORD: PASSWORD } }),
        ok(`${login} --sasl-password-file -`, { input: `${PASSWORD}\n` }),
      ])
      t.like(typed, { code: 0, stderr: 'Password of "sources": \n' })
    },
  )

  test.serial('a listener of another kind is named, with the cure', async (t) => {
    const { cli, authority, passwordFile } = rigOf()
    const login = `--sasl-user nobody --sasl-password-file ${passwordFile}`
    const tls = `--tls-ca ${authority.certificate}`
    await cli(t, 'secure').fails('topics list', UNREACHABLE, /TLS.* --tls/)
    await cli(t).fails('topics list --tls', UNREACHABLE, /eave out the TLS options/)
    await cli(t, 'sasl').fails(
      'topics list',
      DENIED,
      /wants a login by .*SCRAM-SHA-512.*--sasl-user/,
    )
    await cli(t).fails(`topics list ${login}`, DENIED, /expects no SASL.*Leave out the SASL/)
    await cli(t, 'secure').fails(
      `topics list ${tls} ${login}`,
      DENIED,
      /PLAIN.* not SCRAM-SHA-256.*--sasl-mechanism/,
    )
    // It does not wait, as it would for a broker that starts.
    await cli(t, 'sasl').fails(`cluster health --wait 600 ${login}`, DENIED, /Check the user name/)
  })

  test.serial('a certificate of an unknown CA gets no password', async (t) => {
    const rig = rigOf()
    const other = new Authority(rig.folder, 'other').certificate
    const command = `topics list --command-config ${rig.file(asRoot(rig))} --tls-ca ${other}`
    await rig.cli(t, 'secure').fails(command, UNREACHABLE, /is not trusted.*--tls-ca/)
  })

  test.serial('a file that cannot be used is refused, and its password is not shown', async (t) => {
    const rig = rigOf()
    for (const [settings, cause] of [
      [{ 'security.protocol': 'TLS' }, /must be one of PLAINTEXT/],
      [{ 'sasl.mechanism': 'GSSAPI' }, /"GSSAPI" for sasl.mechanism/],
      [{ 'sasl.jaas.config': `${PLAIN_MODULE} required password="root-secret` }, /malformed/],
      [{ 'sasl.jaas.config': '' }, /needs a user/],
      [{ 'ssl.truststore.location': '/no/such.pem' }, /such\.pem/],
    ]) {
      const file = rig.file(Object.assign(asRoot(rig), settings))
      const { code, stderr } = await rig
        .cli(t, 'secure')
        .run(`topics list --command-config ${file}`)
      t.is(code, USAGE, stderr)
      t.regex(stderr, cause)
      t.notRegex(stderr, /root-secret/)
    }
    await rig.cli(t).fails('topics list --command-config absent', USAGE, /"absent".*ENOENT/)
  })

  test.serial('a connection outlives its session, with requests that overlap', async (t) => {
    const rig = rigOf()
    const options = await clientSettingsOf({ commandConfig: rig.file(asRoot(rig)) })
    const address = { host: '127.0.0.1', port: Number(rig.addresses.secure.split(':')[1]) }
    const timeouts = { connectMs: 60_000, requestMs: 60_000 }
    let logins = 0
    const authenticate = (exchange) => options.sasl.authenticate(exchange).then(() => logins++)
    const sasl = { ...options.sasl, authenticate }
    const connection = await Connection.open(address, timeouts, undefined, { ...options, sasl })
    t.teardown(() => connection.close())
    const endMs = performance.now() + SESSION_MS
    const ask = () => connection.send(MetadataApi, { topics: [] })
    await until(async () => {
      const isOver = performance.now() > endMs
      await Promise.all([ask(), ask(), ask()])
      return isOver
    }, 20)
    t.true(logins > 1)
  })
}

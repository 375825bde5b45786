import test from 'ava'

import { JaasSyntaxError, parseJaasFile, parseJaasLine } from '#dist/security/sasl/jaas.js'
import { SaslRefusal } from '#dist/security/sasl/mechanism-server.js'
import { parseBearerMessage } from '#dist/security/sasl/oauthbearer-message.js'
import { parsePlainMessage } from '#dist/security/sasl/plain-message.js'
import { parseClientFinal, parseClientFirst } from '#dist/security/sasl/scram-messages.js'
import { scramServer } from '#dist/security/sasl/scram-server.js'
import { escapeSaslName, saltPassword, scramKeys } from '#dist/security/sasl/scram.js'

import { Random } from '../../support/random.mjs'

const ROUNDS = 1000
const ASCII = 'ab2C3D =,;"\'\\/*{}\n\t$'.split('')

const textOf = (random, characters) =>
  Array.from({ length: 1 + random.below(12) }, () => random.pick(characters)).join('')

const optionsOf = (line) => Object.fromEntries(parseJaasLine(line)[0].options)

test('a JAAS line may be written in every way that Java reads', (t) => {
  for (const line of [
    'a.B required name="it" user_x-1.y="p w";',
    "a.B REQUIRED name=it user_x-1.y='p w';",
    '"a.B" optional name = "it"\t"user_x-1.y"="p\\40w" ;',
    'a.B required // the rest; is="nothing"\r\n name="it" /* nor\n this; */ user_x-1.y="p w";',
    'a.B required \\\n  name="other" name="it" \\ user_x-1.y="p\\ w";\n',
  ]) {
    t.deepEqual(optionsOf(line), { name: 'it', 'user_x-1.y': 'p w' }, line)
  }
  t.deepEqual(optionsOf(String.raw`a required a="\"\\\t\101\477\z" b="//;/*" c="" d=123é;`), {
    a: '"\\\tA\'7z',
    b: '//;/*',
    c: '',
    d: '123é',
  })
})

test('an error in JAAS text gives its place, and none of the text', (t) => {
  for (const [line, message] of [
    ['', 'the class of a login module at the end'],
    ['a.B hunter2;', 'required, requisite, sufficient or optional at line 1, column 5'],
    ['a.B required p="hunter2"', 'name="value", or the ";" that ends a login module at the end'],
    ['a.B required p=hunter two;', '"=" at line 1, column 26'],
    ['a.B required\n p="hunter2;\n', 'a closing quote for the one at line 2, column 4'],
    ['a.B required p=“hunter2”;', 'a value in double quotes at line 1, column 16'],
    ['a.B required\n # p="hunter2";', '"//" to begin a comment at line 2, column 2'],
    ['a.B required p=;', 'a value in double quotes at line 1, column 16'],
    ['a.B required /* p="hunter2";', 'this comment to end at line 1, column 14'],
  ]) {
    t.throws(() => parseJaasLine(line), { message: `expected ${message}` }, line)
  }
})

test('a JAAS file has sections, each once', (t) => {
  const sections = parseJaasFile(
    '\uFEFFa.KafkaServer {\n x required; y required k=v;\n};\nClient{};',
  )
  t.deepEqual(
    [...sections].map(([name, modules]) => [name, modules.map(({ className }) => className)]),
    [
      ['a.KafkaServer', ['x', 'y']],
      ['Client', []],
    ],
  )
  t.throws(() => parseJaasFile('A {};\nA {};'), { message: /not have yet at line 2, column 1/ })
  t.throws(() => parseJaasFile('A { x required; }'), { message: 'expected ";" at the end' })
})

test('any password survives quoting in a JAAS line', (t) => {
  const random = new Random(1)
  const gap = () => random.pick([' ', '\n', '\t', '/* ; */', '// "\n', ' \\\n '])
  for (let round = 0; round < ROUNDS; round++) {
    const password = textOf(random, [...ASCII, 'ß', '🔑'])
    const quote = random.pick(['"', "'"])
    const escaped = password.replaceAll(/["'\\]/g, '\\$&').replaceAll('\n', '\\n')
    const tokens = ['a.B', 'required', 'password', '=', quote + escaped + quote, ';']
    t.deepEqual(optionsOf(tokens.map((token) => gap() + token).join('')), { password })
  }
})

test('any name survives the messages of each mechanism', (t) => {
  const random = new Random(2)
  for (let round = 0; round < ROUNDS; round++) {
    const [user, other] = [textOf(random, ASCII), textOf(random, ASCII)]
    const header = `n,a=${escapeSaslName(other)},`
    const first = Buffer.from(`${header}n=${escapeSaslName(user)},r=a=b`)
    t.like(parseClientFirst(first), { user, authorizationId: other, nonce: 'a=b' })
    const bearer = Buffer.from(`${header}\x01x=${user}\x01auth=Bearer a.b-_.c\x01\x01`)
    t.deepEqual(parseBearerMessage(bearer), { authorizationId: other, token: 'a.b-_.c' })
    const plain = Buffer.from(`\0${user}é\0${other}`)
    t.like(parsePlainMessage(plain), { user: `${user}é`, password: other })
  }
})

test('a token of another scheme than Bearer is refused', (t) => {
  const message = Buffer.from('n,,\x01auth=Basic abc\x01\x01')
  t.throws(() => parseBearerMessage(message), { instanceOf: SaslRefusal })
})

test('a message may be as large as its limit, and no larger', (t) => {
  for (const [parse, bytesMax, head, tail] of [
    [parseClientFirst, 8192, 'n,,n=a,r=', ''],
    [parseClientFinal, 8192, 'c=biws,r=', ',p=biws'],
    [parseBearerMessage, 65_536, 'n,,\x01auth=Bearer ', '\x01\x01'],
  ]) {
    const ofSize = (bytes) => Buffer.from(head.padEnd(bytes - tail.length, 'x') + tail)
    t.truthy(parse(ofSize(bytesMax)))
    t.throws(() => parse(ofSize(bytesMax + 1)), {
      message: `its message is over ${bytesMax} bytes`,
    })
  }
  t.throws(() => parseClientFirst(Buffer.from(`n,,n=a,r=b${',x=y'.repeat(99)}`)), {
    message: /100/,
  })
})

const PARSERS = [
  [parsePlainMessage, SaslRefusal, 'hunter2\0hunter2\0hunter2'],
  [parseClientFirst, SaslRefusal, 'n,a=hunter2,n=hunter2=2C,r=hunter2,x=hunter2'],
  [parseClientFinal, SaslRefusal, 'c=biws,r=hunter2,x=hunter2,p=hunter2='],
  [parseBearerMessage, SaslRefusal, 'n,,\x01auth=Bearer hunter2\x01x=hunter2\x01\x01'],
  [(bytes) => parseJaasLine(String(bytes)), JaasSyntaxError, 'a required b="hunter2" c=hunter2;'],
  [(bytes) => parseJaasFile(String(bytes)), JaasSyntaxError, 'S { a required b="hunter2"; };'],
]

function outcomeOf(parse, kind, bytes) {
  try {
    parse(bytes)
    return 'read'
  } catch (error) {
    if (!(error instanceof kind) || /hunter/.test(error.message + error.details?.told)) throw error
    return 'refused'
  }
}

test('a damaged message is read or refused, and never quoted', (t) => {
  const random = new Random(3)
  for (const [parse, kind, sample] of PARSERS) {
    const outcomes = new Set()
    for (let round = 0; round < ROUNDS; round++) {
      const bytes = [...Buffer.from(sample)]
      for (let edits = 1 + random.below(3); edits > 0; edits--) {
        const added = random.pick([[], [random.below(256)], [random.pick(bytes)], [0], [1]])
        bytes.splice(random.below(bytes.length), random.below(3), ...added)
      }
      outcomes.add(outcomeOf(parse, kind, Buffer.from(bytes)))
    }
    t.is(outcomes.size, 2, sample)
  }
})

test('a long message is read or refused, whatever it repeats', (t) => {
  for (const [parse, kind, sample] of PARSERS) {
    for (const piece of ['a', ' ', '=', '=2C', ',a=b', '\x01a=b', '\0', '/*', '\\']) {
      const at = sample.lastIndexOf('hunter2')
      const text = sample.slice(0, at) + piece.repeat(8000 / piece.length) + sample.slice(at)
      t.truthy(outcomeOf(parse, kind, Buffer.from(text)))
    }
  }
})

test('SCRAM gives the exchange of RFC 7677', async (t) => {
  const [mechanism, salt, iterations] = ['SCRAM-SHA-256', 'W22ZaJ0SNY7soEsUEjb6gQ==', 4096]
  const salted = await saltPassword(mechanism, 'pencil', Buffer.from(salt, 'base64'), iterations)
  const keys = scramKeys(mechanism, salted)
  const [storedKey, serverKey] = [keys.storedKey, keys.serverKey].map((k) => k.toString('base64'))
  const [ours, theirs] = ['%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0', 'rOprNGfwEbeRWgbNEkqO']
  const server = scramServer(mechanism, () => ({ salt, iterations, storedKey, serverKey }), ours)
  const say = (text) => String(server(Buffer.from(text)).challenge)
  t.is(say(`n,,n=user,r=${theirs}`), `r=${theirs}${ours},s=${salt},i=4096`)
  t.is(
    say(`c=biws,r=${theirs}${ours},p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=`),
    'v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=',
  )
})

import { claimPort, reservePort } from '#dist/embed/reserve-port.js'

/** The first of `count` consecutive ports that stay free until the test ends. */
export async function reservePorts(t, count) {
  for (;;) {
    const first = await reservePort()
    t.teardown(first.release)
    const wanted = Array.from({ length: count - 1 }, (_, index) => first.port + index + 1)
    const rest = await Promise.allSettled(wanted.map(claimPort))
    for (const { value } of rest) if (value) t.teardown(value.release)
    if (rest.every(({ value }) => value)) return first.port
  }
}

// What the tests of the console's pages share.

import { setTimeout } from 'node:timers/promises'

import { connect } from '../../support/client.mjs'
import { startEmbeddedBroker } from '../../support/embedded-cluster.mjs'
import { untilEqual } from '../../support/until.mjs'
import { openConsole } from './browser.mjs'

/** Each look costs the browser far more than a condition in this process would. */
const POLL_INTERVAL_MS = 50

export const WITH_CONSOLE = { 'klamm.http.listener': '127.0.0.1:0' }

/** A broker with a console, and a bare client of it, until the test ends. */
export async function startConsoleBroker(t, { config, topics } = {}) {
  const broker = await startEmbeddedBroker(t, {
    topics,
    config: { ...WITH_CONSOLE, 'offsets.topic.num.partitions': 1, ...config },
  })
  const client = await connect(broker.bootstrapServers[0])
  t.teardown(() => client.close())
  return { broker, client }
}

/** Opens a page until the test ends. `finish` checks that nothing untoward has happened in it. */
export async function openPage(t, httpAddress, fragment, options) {
  const { page, incidents, visit } = await openConsole(t.context.browser, httpAddress, options)
  t.teardown(() => page.close())
  await visit(fragment)
  const comesTo = (read, expected) => {
    return untilEqual(t, () => setTimeout(POLL_INTERVAL_MS).then(read), expected)
  }
  const table = (name) => page.getByRole('table', { name, exact: true })
  const cellsOf = (name, columns) => {
    return table(name)
      .locator('tbody tr')
      .evaluateAll(
        (rows, wanted) =>
          rows.map((row) => wanted.map((index) => row.cells[index].textContent.trim())),
        columns,
      )
  }
  return {
    page,
    visit,
    dialog: page.getByRole('dialog'),
    click: (name) => page.getByRole('button', { name, exact: true }).last().click(),
    follow: (name) => page.getByRole('link', { name, exact: true }).last().click(),
    field: (label) => page.getByLabel(label, { exact: true }).last(),
    sees: (text) => page.getByText(text).first().waitFor(),
    /** Waits until those columns of a table hold these texts. */
    hasRows: (name, columns, expected) => comesTo(() => cellsOf(name, columns), expected),
    hasStat(label, expected) {
      const figure = page.locator(`.stats dt:text-is("${label}") + dd`)
      return comesTo(() => figure.textContent(), expected)
    },
    async finish() {
      t.is(await page.locator('body :is(script, iframe, [onerror], [src="x"])').count(), 0)
      t.deepEqual(incidents, [])
    },
  }
}

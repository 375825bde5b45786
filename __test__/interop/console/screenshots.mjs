// Photographs every page of the console: light and dark, wide and narrow, empty and full.
// Usage: npm run screenshots -- FOLDER. Each `sheet-*.png` there shows many at a glance.

import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'

import { startBroker, startCluster } from '#dist/index.js'

import { PLAIN_MODULE } from '../../support/sasl.mjs'
import { launchBrowser, openConsole } from './browser.mjs'
import { WITH_CONSOLE } from './rig.mjs'
import { openShop, TOPICS } from './shop.mjs'

const VIEWPORTS = { wide: { width: 1280, height: 800 }, narrow: { width: 375, height: 900 } }
const SHEETS = {
  wide: { columns: 3, rows: 3, width: 660 },
  narrow: { columns: 7, rows: 2, width: 280 },
}
const COLOR_SCHEMES = ['light', 'dark']
/** The charts span a minute at the least. */
const CHART_MS = 60_000
/** For what a page draws after its data has come, such as a chart at its new width. */
const SETTLE_MS = 300

const [folder] = process.argv.slice(2)
if (folder === undefined) throw new Error('Name the folder for the screenshots.')
mkdirSync(folder, { recursive: true })
const browser = await launchBrowser()
const names = []

/** Gives `shoot(name, fragment, ...buttons)`, which goes there, presses those and takes all four. */
async function cameraFor(httpAddress) {
  const { page, visit, incidents } = await openConsole(browser, httpAddress)
  const settle = async () => {
    await setTimeout(SETTLE_MS)
    await page.waitForFunction(() => !document.querySelector('.spinner, [aria-busy=true]'))
  }
  const shoot = async (name, fragment, ...buttons) => {
    if (fragment !== null) await visit(fragment)
    for (const button of buttons) await page.getByRole('button', { name: button }).first().click()
    for (const [size, viewport] of Object.entries(VIEWPORTS)) {
      await page.setViewportSize(viewport)
      await settle()
      const width = await page.evaluate(() => document.documentElement.scrollWidth)
      if (width > viewport.width) incidents.push(`${name} is ${width} px wide in ${viewport.width}`)
      for (const colorScheme of COLOR_SCHEMES) {
        await page.emulateMedia({ colorScheme })
        await page.screenshot({ path: join(folder, `${name}-${size}-${colorScheme}.png`) })
      }
    }
    names.push(name)
    await page.keyboard.press('Escape')
    await page.setViewportSize(VIEWPORTS.wide)
    for (const incident of incidents.splice(0)) {
      console.error(incident)
      process.exitCode = 1
    }
  }
  return { page, visit, shoot }
}

async function shootEmpty() {
  const broker = await startBroker({ config: WITH_CONSOLE })
  const { page, shoot } = await cameraFor(broker.httpAddress)
  await shoot('empty-overview', '/')
  await shoot('empty-topics', '/topics')
  await shoot('empty-groups', '/groups')
  await shoot('create-topic', '/topics', 'Create topic', 'Add setting')
  await page.getByRole('button', { name: 'Create topic' }).click()
  await page.keyboard.type('orders\n')
  await page.getByText('No records here').waitFor()
  await page.reload()
  await shoot('empty-records', null)
  await shoot('empty-tail', null, 'Live tail')
  await shoot('missing-group', '/groups/billing')
  await broker.stop()
  await shoot('broker-gone', '/topics')
  await page.close()
}

async function shootLogin() {
  const config = {
    ...WITH_CONSOLE,
    listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
    'klamm.console': 'read-only',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256',
    'listener.name.sasl_plaintext.plain.sasl.jaas.config': `${PLAIN_MODULE} required user_alice="secret";`,
  }
  const broker = await startBroker({ config, topics: TOPICS })
  const { page, shoot } = await cameraFor(broker.httpAddress)
  await shoot('login', '/topics')
  await page.getByLabel('Mechanism').selectOption('PLAIN')
  await page.getByLabel('User name').fill('alice')
  await page.getByLabel('Password').fill('secret')
  await shoot('read-only', null, 'Sign in')
  await page.close()
  await broker.stop()
}

async function shootFull() {
  const config = { ...WITH_CONSOLE, 'offsets.topic.num.partitions': 3 }
  const cluster = await startCluster({ config, topics: TOPICS })
  const closeShop = await openShop(cluster.bootstrapServers)
  const { page, visit, shoot } = await cameraFor(cluster.broker(1).httpAddress)
  await visit('/')
  await setTimeout(CHART_MS)
  await shoot('overview', null)
  await shoot('broker', '/brokers/1')
  await shoot('topics', '/topics')
  await shoot('records', '/topics/orders')
  await shoot('record', null, 'Open offset')
  await shoot('produce', null, 'Produce record', 'Add header')
  await shoot('delete-topic', null, 'Delete topic')
  await shoot('search', '/topics/orders/records?from=offset&offset=20&search=Porto')
  await visit('/topics/payments/records?tail=1')
  await page.getByText(/\d\d new records/).waitFor()
  await shoot('tail', null)
  await shoot('odd-records', '/topics/orders.dead-letters')
  await shoot('large-record', null, 'Open offset 4')
  await shoot('binary-record', null, 'Open offset 0')
  await shoot('partitions', '/topics/orders/partitions')
  await shoot('settings', '/topics/orders/settings')
  await shoot('groups', '/groups')
  await shoot('group', '/groups/billing')
  await shoot('group-idle', '/groups/fraud-check')
  await shoot('group-stopped', '/groups/warehouse-export')
  await shoot('reset-offsets', null, 'Reset offsets', 'Preview')
  await closeShop()
  await cluster.broker(3).stop()
  await visit('/')
  await page.getByRole('table', { name: 'Partitions in trouble' }).waitFor()
  await page.getByRole('region', { name: 'Brokers' }).evaluate((card) => card.scrollIntoView())
  await shoot('broker-down', null)
  await page.close()
  await cluster.stop()
}

async function makeSheets(size, colorScheme) {
  const { columns, rows, width } = SHEETS[size]
  const page = await browser.newPage({
    viewport: { width: columns * (width + 6) + 10, height: 100 },
  })
  const figureOf = (name) => {
    const base64 = readFileSync(join(folder, `${name}-${size}-${colorScheme}.png`), 'base64')
    return `<div>${name}<br><img width=${width} src="data:image/png;base64,${base64}"></div>`
  }
  for (let sheet = 0; sheet * columns * rows < names.length; sheet++) {
    const figures = names.slice(sheet * columns * rows, (sheet + 1) * columns * rows).map(figureOf)
    const style = 'display:flex; flex-wrap:wrap; gap:6px; background:#999; font:14px sans-serif'
    await page.setContent(`<body style="${style}">${figures.join('')}`)
    const path = join(folder, `sheet-${size}-${colorScheme}-${sheet + 1}.png`)
    await page.screenshot({ path, fullPage: true })
  }
  await page.close()
}

await shootEmpty()
await shootLogin()
await shootFull()
for (const size of Object.keys(VIEWPORTS)) {
  for (const colorScheme of COLOR_SCHEMES) await makeSheets(size, colorScheme)
}
await browser.close()

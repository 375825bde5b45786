// Chromium, and pages in it that keep a list of all that should never happen.

import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

import { chromium } from 'playwright-core'

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome']
const WAIT_MS = 60_000

export function launchBrowser() {
  const folders = process.env.PATH.split(delimiter)
  const executablePath = PROGRAMS.flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  ).find((path) => existsSync(path))
  if (!executablePath) throw new Error(`This needs one of these on PATH: ${PROGRAMS.join(', ')}.`)
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
}

/**
 * A page with cookies of its own, for the console at `httpAddress`. `visit` takes a fragment, as in
 * `visit('/topics')`. `options` are for Playwright's `newPage`.
 */
export async function openConsole(browser, httpAddress, options) {
  const origin = `http://${httpAddress}`
  const page = await browser.newPage({ reducedMotion: 'reduce', timezoneId: 'UTC', ...options })
  page.setDefaultTimeout(WAIT_MS)
  const incidents = []
  page.on('pageerror', (error) => incidents.push(`An error: ${error.stack}`))
  page.on('dialog', (dialog) => {
    incidents.push(`A script ran: ${dialog.message()}`)
    void dialog.dismiss()
  })
  page.on('console', (message) => {
    // Chromium logs each breach of the content security policy, but also each refused call and
    // each try at a broker that is down.
    const isFailedCall = message.location().url.startsWith(`${origin}/api/`)
    const isExpected = isFailedCall || /net::ERR_(CONNECTION|EMPTY_RESPONSE)/.test(message.text())
    if (message.type() === 'error' && !isExpected) incidents.push(message.text())
  })
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) incidents.push(`A request for ${request.url()}`)
  })
  return { page, incidents, visit: (fragment) => page.goto(`${origin}/#${fragment}`) }
}

// Opens a report in Chromium, for the tests, the benchmark and the README's picture. It needs `npm ci` in test/peers.
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'

export function launchChromium() {
  const { chromium } = createRequire(resolve('test/peers/package.json'))('playwright-core')
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync)
  if (!executablePath) throw new Error('There is no chromium on the PATH.')
  const quiet = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic']
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-lcd-text', '--no-first-run', ...quiet] })
}

/** `trouble` collects what must never happen: a message in the console, an error, a dialog or a request. */
export async function openReport(browser, file, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options })
  const url = pathToFileURL(file).href
  const trouble = []
  page.setDefaultTimeout(20_000)
  page.on('console', (message) => trouble.push(`console: ${message.text()}`))
  page.on('pageerror', (error) => trouble.push(`error: ${error.message}`))
  page.on('request', (request) => request.url() !== url && trouble.push(`request: ${request.url()}`))
  page.on('dialog', (dialog) => {
    trouble.push(`dialog: ${dialog.message()}`)
    void dialog.dismiss()
  })
  await page.goto(url)
  return { page, trouble }
}

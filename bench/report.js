import { readFileSync, statSync } from 'node:fs'
import { launchChromium, openReport } from '../scripts/chromium.js'
import { MB, measureInVitest, median, withScratchFolder } from './support.js'

export const title = 'The HTML report of 2,000 rows of 2,048 tokens and 900 predictions, in Chromium'

/** Waits until the page has drawn what it holds. */
const painted = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))))

async function visit(browser, file) {
  const { page, trouble } = await openReport(browser, file)
  await painted(page)
  const open = await page.evaluate(() => performance.now())
  if ((await page.locator('.batch .token').count()) < 2048) throw new Error('The page shows no row of tokens.')

  const time = async (act, selector) => {
    const start = performance.now()
    await act()
    await page.waitForSelector(selector, { state: 'attached' })
    await painted(page)
    return performance.now() - start
  }
  const turn = () => page.evaluate(() => document.querySelector('.batch .pager button:last-child').click())
  const next = await time(turn, '.batch .pager button:first-child[aria-disabled=false]')
  const search = await time(() => page.fill('[type=search]', 'harpoon'), '.batch .hit')
  if (trouble.length > 0) throw new Error(trouble.join('\n'))
  await page.close()
  return { open, next, search }
}

export function run() {
  return withScratchFolder(async (folder) => {
    measureInVitest('report', { REPORT: folder })
    const [batch, predictions] = JSON.parse(readFileSync(`${folder}/report.json`, 'utf8')).tests.map(
      ({ checks }) => checks[0].views[0],
    )
    const browser = await launchChromium()
    const visits = []
    try {
      for (let i = 0; i < 5; i++) visits.push(await visit(browser, `${folder}/index.html`))
    } finally {
      await browser.close()
    }
    const middle = (key) => Math.round(median(visits.map((each) => each[key])))
    return [
      {
        rows: batch.rows.length,
        tokens: batch.rows.flatMap(({ marks }) => marks).reduce((sum, [, length]) => sum + length, 0),
        predictions: predictions.rows.length,
        MB: (statSync(`${folder}/index.html`).size / MB).toFixed(1),
        'open, ms': middle('open'),
        'slowest open': Math.round(Math.max(...visits.map(({ open }) => open))),
        'next page': middle('next'),
        'first search': middle('search'),
      },
    ]
  })
}

// Makes docs/report.png again, from the sample data: `npm run build && node scripts/picture.js`.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { llmData } from 'vitest-llm-data/plugin'
import { startVitest } from 'vitest/node'
import { launchChromium, openReport } from './chromium.js'

const folder = mkdtempSync(join(tmpdir(), 'llm-data-picture-'))
await startVitest(
  'test',
  [],
  {
    config: false,
    watch: false,
    include: ['scripts/chat.run.js'],
    reporters: [{}],
    server: { deps: { external: [/\/dist\//] } },
  },
  { plugins: [llmData({ report: folder, progress: false })] },
)
// One test of that run is meant to fail.
process.exitCode = 0

const browser = await launchChromium()
try {
  const { page } = await openReport(browser, join(folder, 'index.html'), { viewport: { width: 960, height: 1400 } })
  const { y, height } = await page.locator('.batch .row').first().boundingBox()
  await page.screenshot({ path: 'docs/report.png', clip: { x: 0, y: 0, width: 960, height: y + height + 6 } })
} finally {
  await browser.close()
  rmSync(folder, { recursive: true })
}

import { cpSync, existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { BUILT, fileWith, folderWith, has, readJson, run } from '../support/index.ts'

function configFor(report, more = {}) {
  const settings = { root: resolve('.'), include: ['test/runs/interrupted.run.ts'], pool: 'forks', ...more }
  return fileWith(
    'vitest.config.js',
    `import { llmData } from 'vitest-llm-data/plugin'
    const server = { deps: { external: [${BUILT}] } }
    export default { plugins: [llmData({ report: '${report}' })], test: { server, ...${JSON.stringify(settings)} } }`,
  )
}

const vitest = (config, env = {}, args: string[] = []) =>
  run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--config', config, ...args], { env })

const green = folderWith()
beforeAll(async () => {
  await vitest(configFor(green))
  expect(readJson(`${green}/report.json`).outcome).toBe('passed')
})

/** The folder of a run that found a green report in it. */
async function after(END, more = {}, ...args: string[]) {
  const report = folderWith()
  cpSync(green, report, { recursive: true })
  await vitest(configFor(report, more), { END }, args)
  return report
}

test.each(['SIGINT', 'SIGTERM', 'SIGKILL'])('after %s nothing is left of the last report', async (signal) => {
  const report = await after(signal)
  expect(readJson(`${report}/report.json`)).toMatchObject({ outcome: 'interrupted', unfinished: true, tests: [] })
  // An empty list would say that no row is faulty.
  expect(existsSync(`${report}/faults.jsonl`)).toBe(false)
})

test.runIf(has.browser)('and the page says that the run has not finished', async () => {
  const { launchChromium, openReport } = await import('../../scripts/chromium.js')
  const browser = await launchChromium()
  onTestFinished(() => browser.close())
  const { page, trouble } = await openReport(browser, `${await after('SIGKILL')}/index.html`)
  expect(await page.locator('main').innerText()).toMatch(
    /^!\s+The run has not finished.*still going, or it was stopped/s,
  )
  expect(trouble).toEqual([])
})

test('a worker that crashes fails the report', async () => {
  expect(readJson(`${await after('crash')}/report.json`).outcome).toBe('failed')
})

test('a run whose global setup throws is not reported as passed', async () => {
  const globalSetup = fileWith('setup.js', `export default () => { throw new Error('No data today.') }`)
  expect(readJson(`${await after('', { globalSetup })}/report.json`).outcome).not.toBe('passed')
})

test('a shard, which leaves files out on purpose, has passed', async () => {
  const include = ['interrupted', 'reported-too'].map((name) => `test/runs/${name}.run.ts`)
  expect(readJson(`${await after('', { include }, '--shard=1/2')}/report.json`)).toMatchObject({
    outcome: 'passed',
    shard: { count: 2 },
  })
})

test('in watch mode each run withdraws the report of the one before, and one that is cancelled says so', async () => {
  const report = folderWith()
  const script = `
    import { readFileSync } from 'node:fs'
    import { createVitest } from 'vitest/node'
    const seen = []
    const look = () => {
      const { outcome, unfinished } = JSON.parse(readFileSync('${report}/report.json', 'utf8'))
      seen.push(unfinished ? 'unfinished' : outcome)
    }
    const reporter = { onTestModuleQueued: () => (look(), void (seen.length === 3 && vitest.cancelCurrentRun('keyboard-input'))) }
    const vitest = await createVitest('test', { config: '${configFor(report)}', watch: true, reporters: [reporter] })
    await vitest.start()
    look()
    for (let i = 0; i < 2; i++) look(await vitest.rerunTestSpecifications(await vitest.globTestSpecifications()))
    await vitest.close()
    console.log(JSON.stringify(seen))`
  const { stdout, stderr } = await run(process.execPath, [fileWith('watch.mjs', script)])
  expect(stdout, stderr).toContain(
    JSON.stringify(['unfinished', 'passed', 'unfinished', 'interrupted', 'unfinished', 'passed']),
  )
})

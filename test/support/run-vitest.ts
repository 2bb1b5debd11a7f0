import { resolve } from 'node:path'
import { BUILT, folderWith, readJson, run, tidy } from './index.ts'

const REPORTER = `
import { writeFileSync } from 'node:fs'
export default class {
  onTestRunEnd(modules, unhandled) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]).map((test) => [test.name, {
      state: test.result().state,
      errors: (test.result().errors ?? []).map((error) => error.message),
      places: (test.result().errors ?? []).map(({ stacks }) => stacks?.[0]?.file.split('/').at(-1)),
      annotations: test.annotations().map(({ type, message }) => ({ type, message })),
      reports: test.meta().llmData ?? [],
    }])
    writeFileSync(new URL('./result.json', import.meta.url), JSON.stringify({ tests: Object.fromEntries(tests), unhandled }))
  }
}`

/**
 * Runs a file of test/runs through the real `vitest run`, in a process of its own.
 * `plugin` is the options of llmData(), or false for a run without it.
 */
export async function runVitest(
  name,
  { plugin = {} as object | false, test = {}, args = [] as string[], env = {} } = {},
) {
  const settings = {
    root: resolve('.'),
    include: [`test/runs/${name}.run.ts`],
    ...test,
  }
  const folder = folderWith({
    'reporter.js': REPORTER,
    'vitest.config.js': `
      import { llmData } from 'vitest-llm-data/plugin'
      const server = { deps: { external: [${BUILT}] } }
      export default { plugins: [${plugin ? `llmData(${JSON.stringify(plugin)})` : ''}], test: { server, ...${JSON.stringify(settings)} } }`,
  })
  const flags = [
    '--config',
    `${folder}/vitest.config.js`,
    '--reporter=default',
    `--reporter=./${folder}/reporter.js`,
    ...args,
  ]
  const { status, stdout, stderr } = await run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...flags], {
    env,
  })
  const { tests, unhandled } = JSON.parse(tidy(JSON.stringify(readJson(`${folder}/result.json`))))
  return { status, output: tidy(stdout + stderr), stderr, tests, unhandled }
}

/** Timings differ from run to run. */
export function withoutTimings(message) {
  return message
    .replace(
      /(Measured: )[\d,.]+( \([\d,.]+ (without padding|MiB\/s))?/,
      (_, label, rest, unit) => `${label}<rate>${rest ? ` (<rate> ${unit}` : ''}`,
    )
    .replaceAll(/[\d,.]+( ms|\/s|% of the required)/g, '<n>$1')
}

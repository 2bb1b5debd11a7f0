import { fork } from 'node:child_process'
import { on, once } from 'node:events'
import { resolve } from 'node:path'
import { expect } from 'vitest'
import { BUILT, childEnv, folderWith } from './index.ts'

const REPORTER = `
export default class {
  onTestRunEnd(modules) {
    const name = ({ project, moduleId }) => [project.name, /([^/]*)\\.spec/.exec(moduleId)[1]].filter(Boolean).join(':')
    this.states = modules.map((module) => [name(module), module.state()])
  }
  onInit(vitest) {
    process.once('message', () => vitest.close().then(() => process.disconnect()))
  }
  onWatcherStart() {
    process.send(this.states)
  }
}`

const IMPORTS = `
import * as fs from 'node:fs'
import { expect, test } from 'vitest'
import { corpus, loadTokenizer, pythonLoader, shards } from 'vitest-llm-data'
`

/** How long a run that should come is waited for. It only decides how soon a broken test says so. */
const PATIENCE_MS = 120_000

/**
 * Starts a real `vitest --watch` in the folder `root`, beside which `files` lie.
 * `specs` has the code of each test file, by its name.
 */
export function watchVitest(specs, files, { plugin = {}, test = {}, args = [] as string[] } = {}) {
  const folder = folderWith({
    ...files,
    ...Object.fromEntries(
      Object.entries<string>(specs).map(([name, code]) => [`root/${name}.spec.js`, IMPORTS + code]),
    ),
    'reporter.js': REPORTER,
    'root/vitest.config.js': `
      import { llmData } from 'vitest-llm-data/plugin'
      const server = { deps: { external: [${BUILT}] } }
      export default { plugins: [llmData(${JSON.stringify(plugin)})], test: { server, ...${JSON.stringify(test)} } }`,
  })
  const flags = ['--watch', '--reporter=default', '--reporter=../reporter.js', ...args]
  const child = fork(resolve('node_modules/vitest/vitest.mjs'), flags, {
    cwd: `${folder}/root`,
    env: childEnv({}),
    execArgv: [],
    silent: true,
  })
  const exited = once(child, 'exit')
  const runs = on(child, 'message')
  let output = ''
  for (const stream of [child.stdout!, child.stderr!]) stream.setEncoding('utf8').on('data', (text) => (output += text))

  async function nextRun(): Promise<[string, string][]> {
    const late = once(AbortSignal.timeout(PATIENCE_MS), 'abort')
    const run = await Promise.race([runs.next(), exited.then(() => undefined), late.then(() => undefined)])
    if (!run) throw new Error(`No run came. Vitest printed:\n${output}`)
    return run.value[0]
  }

  return {
    at: (path) => `${folder}/${path}`,
    output: () => output,
    /** The next test files to run are just these, once each, with these results. They may come in several runs. */
    async expectRun(states) {
      const ran: [string, string][] = []
      while (ran.length < Object.keys(states).length) ran.push(...(await nextRun()))
      const lines = (pairs) => pairs.map((pair) => pair.join(' ')).sort()
      expect(lines(ran), output.slice(-4000)).toEqual(lines(Object.entries(states)))
    },
    /** Closes Vitest, and waits for its process to end for want of work. */
    async close() {
      child.send('close')
      return (await exited)[1] ?? 'by itself'
    },
    kill: () => void child.kill('SIGKILL'),
  }
}

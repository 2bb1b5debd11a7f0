// Has `init --loader` write a test for each real pipeline, runs those tests, and counts the mistakes that they catch.
// Usage: npm run scorecard:pipelines [-- PATTERN]
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { resolve } from 'node:path'
import { promisify } from 'node:util'

/** Of 30 mistakes, 28. */
const TARGET = 28 / 30
const [WORK, PYTHON, PRELOADED] = ['.tmp/pipelines', '.venv/bin/python', 'scorecard/pipelines/preloaded.py'].map(
  (path) => resolve(path),
)
const SOCKET = 'python.socket'
const env = { ...process.env, NO_COLOR: '1', HF_HUB_OFFLINE: '1', HF_HOME: `${WORK}/cache`, TMPDIR: `${WORK}/tmp` }
const run = (command, args, cwd = WORK) => promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 30 })

async function prepare() {
  rmSync(WORK, { recursive: true, force: true })
  for (const folder of ['node_modules', 'tmp']) mkdirSync(`${WORK}/${folder}`, { recursive: true })
  await run(PYTHON, ['scorecard/pipelines/prepare.py', WORK, process.env.FIRST_SEED ?? '1'], '.')
  symlinkSync(resolve('.'), `${WORK}/node_modules/vitest-llm-data`)
  symlinkSync(resolve('node_modules/vitest'), `${WORK}/node_modules/vitest`)
  writeFileSync(`${WORK}/package.json`, '{ "type": "module" }')
  writeFileSync(
    `${WORK}/vitest.config.mts`,
    `import { llmData } from 'vitest-llm-data/plugin'
export default { plugins: [llmData()], test: { include: ['*.test.ts'], isolate: false, server: { deps: { external: [/.dist.(src|matchers|presets)./] } } } }`,
  )
  writeFileSync(`${WORK}/python`, `#!/bin/sh\nexec "${PYTHON}" -S "${PRELOADED}" run ${SOCKET} "$@"\n`, { mode: 0o755 })
  const all = JSON.parse(readFileSync(`${WORK}/setups.json`, 'utf8'))
  return all
    .filter(({ name }) => new RegExp(process.argv[2] ?? '').test(name))
    .map((setup) => ({ ...setup, test: setup.name.replace('/', '-') }))
}

/** As a user would call it, with what they know of their own trainer. */
function init({ model, data, loader, facts, test }) {
  const isChat = data.every((path) => !/korean/.test(path))
  return run('node', [
    resolve('dist/src/cli/bin.js'),
    ...`init --loader ${loader} --python ./python --name ${test}`.split(' '),
    model,
    ...data,
    ...(facts.loss === 'all' && isChat ? ['--train-on', 'all'] : []),
    ...(facts.loaderShiftsLabels ? ['--labels', 'shifted'] : []),
  ])
}

/** For each test file, the codes of its errors. Anything else that failed is given by its first line. */
async function errorsOfTests() {
  const vitest = resolve('node_modules/vitest/vitest.mjs')
  const options = ['--reporter=json', '--outputFile=results.json', `--maxWorkers=${availableParallelism()}`]
  await run('node', [vitest, 'run', ...options]).catch(() => {})
  const { testResults } = JSON.parse(readFileSync(`${WORK}/results.json`, 'utf8'))
  return new Map(
    testResults.map(({ name, message, assertionResults }) => {
      const failures = [
        ...assertionResults.flatMap(({ failureMessages }) => failureMessages),
        ...(message ? [message] : []),
      ]
      const errors = failures.flatMap((text) => text.match(/(?<=^error )[\w-]+/gm) ?? `(${text.split('\n')[0]})`)
      return [/([^/]+)\.test\.ts$/.exec(name)[1], [...new Set(errors)]]
    }),
  )
}

const setups = await prepare()
const modules = new Set(setups.map(({ loader }) => loader.split('.')[0]))
const server = spawn(PYTHON, [PRELOADED, 'serve', SOCKET, ...modules], {
  cwd: WORK,
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
})
let errors
try {
  await Promise.race([
    once(server.stdout, 'data'),
    once(server, 'exit').then(() => Promise.reject(new Error('Python ended.'))),
  ])
  const waiting = setups.values()
  await Promise.all(
    Array.from({ length: availableParallelism() }, async () => {
      for (const setup of waiting) await init(setup)
    }),
  )
  errors = await errorsOfTests()
} finally {
  server.kill()
}

// Only a finding is a catch. A test that throws has not named the mistake.
const results = setups.map((setup) => {
  const own = errors.get(setup.test)
  return { ...setup, errors: own, isRight: setup.wrong ? own.some((each) => !each.startsWith('(')) : own.length === 0 }
})
for (const { name, wrong, errors: own, isRight } of results)
  console.log(`${wrong ? (isRight ? 'caught' : 'MISSED') : isRight ? 'green ' : 'ALARM '} ${name} ${own.join(', ')}`)

const countsOf = (some) =>
  [true, false].flatMap((isWrong) => {
    const own = some.filter(({ wrong }) => Boolean(wrong) === isWrong)
    return [own.length, own.filter(({ isRight }) => isRight).length]
  })
const groups = [...new Set(results.map(({ pipeline }) => pipeline))].map((name) => [
  name,
  results.filter(({ pipeline }) => pipeline === name),
])
console.log('\n| Pipeline | Mistakes | Caught | Sound set-ups | Green |\n| --- | --- | --- | --- | --- |')
for (const [name, some] of [...groups, ['all', results]]) console.log(`| ${[name, ...countsOf(some)].join(' | ')} |`)
const [mistakes, caught, sound, green] = countsOf(results)
process.exitCode = results.length > 0 && caught >= TARGET * mistakes && green === sound ? 0 : 1

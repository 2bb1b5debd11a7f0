import { cpSync, existsSync, writeFileSync } from 'node:fs'
import { delimiter, join, resolve } from 'node:path'
import { PYTHON, readJson, SAMPLE } from '../support/index.ts'
import { step, succeed } from '../support/steps.ts'

/** Our own tests of how the matchers sit in Vitest, which need nothing but the package. */
export const OWN_TESTS = [
  'test/matchers/adapter.test.ts',
  'test/matchers/snapshot.test.ts',
  'test/report/github.test.ts',
  'test/report/interrupted.test.ts',
]
export const WATCH_TESTS = ['test/matchers/watch.test.ts']
const COPIED = [
  ...OWN_TESTS,
  ...WATCH_TESTS,
  'test/runs',
  'test/contract/stored',
  'test/support',
  'test/types/api.check.ts',
  SAMPLE,
]

/** Installs the tarball into an empty folder, copies the tests there, and returns a way to run commands in it. */
export async function install(tarball, folder, { node, vitest }) {
  const bin = resolve(`.nodes/${node}/bin`)
  if (!existsSync(bin)) throw new Error(`Node ${node} is missing. .ci/run shows how to install it in .nodes/${node}.`)
  const ownEnv = {
    PATH: bin + delimiter + process.env.PATH,
    PYTHON: resolve(PYTHON),
    NODE_COMPILE_CACHE: `${folder}-compiled`,
  }
  const inFolder = (command, args, env = {}, seconds?: number) =>
    step(command, args, { cwd: folder, env: { ...ownEnv, ...env }, seconds })

  const { devDependencies } = readJson('package.json')
  const forTypes = ['expect-type', 'zod'].map((name) => `${name}@${devDependencies[name]}`)
  const packages = [tarball, `vitest@${vitest}`, `@types/node@${node}`, ...forTypes]
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }')
  await succeed(inFolder('npm', ['install', '--save-dev', '--engine-strict', ...packages]))

  cpSync('test/matrix/project', folder, { recursive: true })
  for (const path of COPIED) cpSync(path, join(folder, path), { recursive: true })
  return inFolder
}

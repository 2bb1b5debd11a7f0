// Makes a fresh clone runnable: installs the locked packages if any is missing or outdated, and builds.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))
const { packages } = readJson('package-lock.json')

const installed = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies }).every((name) => {
  const folder = `node_modules/${name}`
  return existsSync(`${folder}/package.json`) && readJson(`${folder}/package.json`).version === packages[folder].version
})

const command = installed ? 'npm run --silent build' : 'npm ci --include=dev --ignore-scripts && npm run --silent build'
process.exit(spawnSync(command, { stdio: 'inherit', shell: true }).status ?? 1)

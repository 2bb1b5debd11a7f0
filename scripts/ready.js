// Makes a fresh clone runnable: installs the locked packages if any is missing or outdated, and builds.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))
const { packages } = readJson('package-lock.json')

const installed = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies }).every((name) => {
  const folder = `node_modules/${name}`
  return existsSync(`${folder}/package.json`) && readJson(`${folder}/package.json`).version === packages[folder].version
})

// For a global install from git, as pre-commit does it, npm runs this without the packages that build, and with global on.
const INSTALL = 'npm ci --include=dev --ignore-scripts --global=false --prefix .'
const command = installed ? 'npm run --silent build' : `${INSTALL} && npm run --silent build`
process.exit(spawnSync(command, { stdio: 'inherit', shell: true }).status ?? 1)

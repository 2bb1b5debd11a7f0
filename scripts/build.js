// Compiles into an empty dist/, so that a file removed from the source cannot linger in the package.
import { spawnSync } from 'node:child_process'
import { cpSync, rmSync } from 'node:fs'

rmSync('dist', { recursive: true, force: true })
cpSync('src', 'dist/src', { recursive: true, filter: (path) => !/\.ts$|__pycache__/.test(path) })
process.exit(spawnSync('tsc', { stdio: 'inherit', shell: true }).status ?? 1)

// Compiles into an empty dist/, so that a file removed from the source cannot linger in the package.
import { spawnSync } from 'node:child_process'
import { rmSync } from 'node:fs'

rmSync('dist', { recursive: true, force: true })
process.exit(spawnSync('tsc', { stdio: 'inherit', shell: true }).status ?? 1)

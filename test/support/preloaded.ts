import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync } from 'node:fs'
import { resolve } from 'node:path'
import { folderWith } from './index.ts'
import { PYTHON } from './paths.ts'

const PRELOADED = resolve('scorecard/pipelines/preloaded.py')

/** A stand-in for `python` that has imported torch and these modules already, which saves each start some seconds. */
export async function preloadedPython(...modules) {
  const folder = folderWith()
  const python = `${folderWith({ python: `#!/bin/sh\nexec "${resolve(PYTHON)}" -S "${PRELOADED}" run ${folder}/socket "$@"\n` })}/python`
  chmodSync(python, 0o755)
  const server = spawn(PYTHON, [PRELOADED, 'serve', `${folder}/socket`, ...modules], {
    env: { ...process.env, OMP_NUM_THREADS: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  await Promise.race([
    once(server.stdout, 'data'),
    once(server, 'exit').then(() => Promise.reject(new Error('Python did not start.'))),
  ])
  return { python, stop: () => void server.kill() }
}

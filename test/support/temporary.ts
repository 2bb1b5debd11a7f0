import { existsSync, readdirSync, rmSync } from 'node:fs'

/** Empties .tmp after a run, but for the scorecard's results. */
export function teardown() {
  for (const name of existsSync('.tmp') ? readdirSync('.tmp') : [])
    if (!name.startsWith('scorecard.')) rmSync(`.tmp/${name}`, { recursive: true, force: true })
}

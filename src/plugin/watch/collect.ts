import { resolve } from 'node:path'
import { TestRunner } from 'vitest'
import { listenToFiles } from '../../core/dependencies.js'
import { stateOf, type Inputs } from './inputs.js'

/**
 * Keeps what a worker reads in the `meta` of its test file, which reaches Vitest even if that file fails to load.
 * Call it from a setup file.
 */
export function collectInputs(): void {
  // Without isolation a setup file may run once for many test files. The outermost suite always has the present one.
  const outermost = TestRunner.getCurrentSuite()
  const inputs = (): Inputs => (outermost.file!.meta.llmDataInputs ??= { files: {}, listings: [], outputs: [] })
  listenToFiles({
    read: (path) => void (inputs().files[resolve(path)] ??= stateOf(path)),
    listed(listing) {
      const { listings } = inputs()
      if (!listings.some(({ folder, glob }) => folder === listing.folder && glob === listing.glob))
        listings.push(listing)
    },
    wrote: (path) => void inputs().outputs.push(resolve(path)),
  })
}

import { lstatSync, statSync } from 'node:fs'
import type { Listing } from '../../core/dependencies.js'
import { codeOf } from '../../core/errors.js'
import { stampOf } from '../../io/paths.js'

export interface FileState {
  /** Differs whenever reading the path may give something else. */
  stamp: string
  /** When it was last written, renamed or given other permissions. Undefined where nothing is found. */
  touchedAt?: number
}

/** What a test file read and wrote in one run, by absolute path. */
export interface Inputs {
  /** Each as it was before it was first read. */
  files: Record<string, FileState>
  listings: Listing[]
  outputs: string[]
}

declare module 'vitest' {
  interface TaskMeta {
    /** On a test file, in watch mode. */
    llmDataInputs?: Inputs
  }
}

/** It follows links, so a link that leads elsewhere is a change, as is a change to its target. */
export function stateOf(path: string): FileState {
  try {
    const found = statSync(path, { throwIfNoEntry: false })
    if (!found) return { stamp: lstatSync(path, { throwIfNoEntry: false }) ? 'broken link' : 'missing' }
    const { mode, ctimeMs } = found
    // A folder's times move with every entry, also with those that nobody reads.
    return { stamp: found.isFile() ? stampOf(found) : `mode ${mode}`, touchedAt: ctimeMs }
  } catch (error) {
    return { stamp: String(codeOf(error)) }
  }
}

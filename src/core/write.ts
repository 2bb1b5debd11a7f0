import { randomUUID } from 'node:crypto'
import { mkdir, rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { declareOutput } from './dependencies.js'
import { codeOf, InputError } from './errors.js'

/** Writes beside the target and renames, so that neither a failure nor a second worker ever sees half a file or folder. */
export async function writeAtomically(target: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = `${target}.${randomUUID()}.incomplete`
  declareOutput(target)
  try {
    await mkdir(dirname(target), { recursive: true })
    await write(draft)
    await rename(draft, target)
  } catch (error) {
    await rm(draft, { force: true, recursive: true }).catch(() => {})
    throw error
  }
}

/** Turns what the file system threw into words. Any other error passes. */
export function unwritable(file: string, error: unknown): unknown {
  if (!(error instanceof Error && 'syscall' in error)) return error
  return new InputError(`It cannot be written (${codeOf(error)}).`, {
    location: { file },
    fix: 'Name a place that you can write to, on a disk with room.',
  })
}

const LOCK_TRY_MS = 20
const LOCK_TRIES = 3000

/** Keeps other workers from a file while it is read, changed and written. */
export async function whileLocked(target: string, work: () => Promise<void>): Promise<void> {
  const lock = `${target}.lock`
  await mkdir(dirname(target), { recursive: true })
  const isTaken = (error: unknown): boolean | Promise<never> => codeOf(error) === 'EEXIST' || Promise.reject(error)
  for (let tries = 1; await mkdir(lock).catch(isTaken); tries++) {
    if (tries === LOCK_TRIES)
      throw new InputError('This lock is still held.', {
        location: { file: lock },
        fix: 'If no other run is going, remove it.',
      })
    await setTimeout(LOCK_TRY_MS)
  }
  await work().finally(() => rm(lock, { force: true, recursive: true }))
}

import { randomUUID } from 'node:crypto'
import { mkdir, rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'

/** Writes beside the target and renames, so that neither a failure nor a second worker ever sees half a file. */
export async function writeAtomically(target: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = `${target}.${randomUUID()}.incomplete`
  await mkdir(dirname(target), { recursive: true })
  try {
    await write(draft)
    await rename(draft, target)
  } finally {
    await rm(draft, { force: true })
  }
}

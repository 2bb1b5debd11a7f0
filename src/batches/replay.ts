import { isInputError } from '../core/errors.js'
import type { Entry, Feed } from '../core/feed.js'
import { sizeOf } from '../core/values.js'

const MOST_BYTES = 256 * 2 ** 20

interface Recording {
  entries: Entry<unknown>[]
  notes: string[]
  failure?: unknown
}

/**
 * A feed that is slow to start, read once and then given again from memory, until `forget`. A loader that fails is
 * not started again either. Its items must be its own, never a buffer that it reuses.
 */
export function replayed(feed: Feed<unknown>): Feed<unknown> & { forget(): void } {
  let recording: Recording | undefined
  return {
    ...feed,
    forget: () => (recording = undefined),
    async *read(context) {
      if (!recording) {
        const entries: Entry<unknown>[] = []
        const keep = (failure?: unknown): Recording => ({ entries, notes: [...context.notes], failure })
        let bytes = 0
        try {
          // To its end before a check sees any, because a check that throws would leave the rest unread.
          for await (const chunk of feed.read(context)) {
            for (const entry of chunk) {
              entries.push(entry)
              bytes += sizeOf(entry.value)
            }
            if (bytes > MOST_BYTES) yield entries.splice(0)
            else context.progress.done = entries.length
          }
        } catch (error) {
          if (bytes > MOST_BYTES || !isInputError(error)) throw error
          recording = keep(error)
        }
        if (bytes > MOST_BYTES) {
          context.notes.add('These batches are too large to keep, so each check starts the loader again.')
          return
        }
        recording ??= keep()
        context.progress.done = 0
      }
      const { entries, notes, failure } = recording
      for (const note of notes) context.notes.add(note)
      yield entries
      if (failure) throw failure as Error
    },
  }
}

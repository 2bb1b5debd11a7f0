import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { figure, plural } from '../core/numbers.js'

/** The feed, which must hold so many rows. Where a check stops early, they are counted before its verdict. */
export function expectRows(feed: Feed<unknown>, expected: number): Feed<unknown>['read'] {
  /** The fingerprint of the files when they were last counted. */
  let counted: string | undefined
  async function verify(context: RunContext): Promise<void> {
    const fingerprint = await feed.fingerprint()
    if (fingerprint !== undefined && fingerprint === counted) return
    let rows = 0
    for await (const chunk of feed.read({ ...context, columns: [] })) {
      // The source may have no end.
      if ((rows += chunk.length) > expected)
        throw wrongCount(feed.description, `over ${plural(expected, 'row')}`, expected)
    }
    checkRows(feed.description, rows, expected)
    counted = fingerprint
  }
  return async function* (context) {
    context.afterReading.add(verify)
    let rows = 0
    for await (const chunk of feed.read(context)) {
      rows += chunk.length
      yield chunk
    }
    if (context.portion !== undefined) return
    checkRows(feed.description, rows, expected)
    counted = await feed.fingerprint()
    context.afterReading.delete(verify)
  }
}

export function checkRows(description: string, rows: number, expected: number | undefined): void {
  if (expected !== undefined && rows !== expected) throw wrongCount(description, plural(rows, 'row'), expected)
}

function wrongCount(description: string, found: string, expected: number): InputError {
  return new InputError(`${description} holds ${found}, but expect.rows is ${figure(expected)}.`, {
    fix: 'Look for a file that is missing, cut off or there twice. If the data changed on purpose, update the number.',
  })
}

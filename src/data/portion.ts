import { createContext, type RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { withStep, type Feed } from '../core/feed.js'
import { figure, percent, plural } from '../core/numbers.js'
import { spreadOver } from '../io/read-files.js'

/** A function or an iterator may have no end. */
const MOST_DOCUMENTS = 1_000_000

/**
 * All documents, if their files have no more than so many bytes as they are stored. Otherwise the start of every file,
 * to that amount. The description says which. A part that the user chose stays as it is.
 */
export async function withinBytes(feed: Feed<string>, most: number): Promise<Feed<string>> {
  if (feed.inMemory || feed.isChosenPart) return feed
  if (!feed.stored) return { ...feed, read: (context) => upTo(most, feed, context) }
  const files = await feed.stored(createContext())
  const total = files.reduce((sum, { size }) => sum + size, 0)
  if (total <= most) return feed
  const portion = most / total
  const read = spreadOver(files, portion)
  const step = files.some(({ isRemote }) => isRemote)
    ? `${figure(read.length)} of ${plural(files.length, 'file')}, evenly spaced`
    : `about the first ${percent(portion)} of each of ${plural(files.length, 'file')}`
  return {
    ...feed,
    description: withStep(feed, step),
    read(context) {
      context.notes.add(`The files have ${figure(Math.round(total / 1e6))} MB, so only a part was read. ${READ_ALL}`)
      return feed.read({ ...context, portion })
    },
  }
}

const READ_ALL = 'To read all, give take: Infinity.'

async function* upTo(most: number, feed: Feed<string>, context: RunContext): Chunks<string> {
  let [documents, characters] = [0, 0]
  for await (const chunk of feed.read(context)) {
    if (documents >= MOST_DOCUMENTS || characters >= most) {
      context.notes.add(
        `Only the first ${plural(documents, 'document')} were read, and the source has more. ${READ_ALL}`,
      )
      return
    }
    documents += chunk.length
    for (const { value } of chunk) characters += value.length
    yield chunk
  }
}

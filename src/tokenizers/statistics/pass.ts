import type { RunContext } from '../../core/context.js'
import type { Chunks } from '../../core/entry.js'
import type { Location } from '../../core/location.js'
import { encodeBulk, type EngineUse } from '../bulk.js'
import { distrust } from '../distrust.js'
import { countSplits, type Measure } from '../splits/measures.js'
import { partsOf, type LoadedTokenizer } from '../tokenizer.js'
import { Accumulator, type Edits, type Statistics } from './accumulator.js'
import { codePoints, editDistance } from './edit-distance.js'

export type { Statistics }

/** Encodes and decodes all that `read` gives, which may be nothing. What the reading finds goes to the accumulator. */
export async function accumulate(
  tokenizer: LoadedTokenizer,
  read: (context: RunContext) => Chunks<string>,
  withEdits: boolean,
  context: RunContext,
  measures: readonly Measure[],
): Promise<Accumulator> {
  async function attempt(own: RunContext): Promise<{ accumulator: Accumulator; difference: Location | undefined }> {
    const accumulator = new Accumulator(tokenizer, withEdits, own.groupBy, measures)
    const use: EngineUse = { engine: 'reference' }
    const chunks = read({ ...own, notes: accumulator.notes, faults: accumulator.faults })
    for await (const group of encodeBulk(tokenizer, chunks, use, own)) {
      const edits = new Map<number, Edits>()
      for (const [i, decoded] of withEdits ? group.changed : []) {
        const document = group.documents[i]
        if (document) edits.set(i, await editsBetween(document.value, decoded, own.signal))
      }
      accumulator.add(group, edits)
      await countSplits(tokenizer, group, accumulator.splits, own.signal)
    }
    accumulator.engine = use.engine
    return { accumulator, difference: use.difference }
  }

  const { accumulator, difference } = await attempt(context)
  if (!difference) return accumulator
  const news = distrust(partsOf(tokenizer).engine.fast!, difference)
  const redone = (await attempt(context)).accumulator
  redone.notes.add(news)
  return redone
}

async function editsBetween(text: string, decoded: string, signal: AbortSignal | undefined): Promise<Edits> {
  const [before, after] = [Buffer.from(text), Buffer.from(decoded)]
  const byteEdits = await editDistance(before, after, signal)
  const ascii = before.length === text.length && after.length === decoded.length
  return {
    byteEdits,
    characterEdits: ascii ? byteEdits : await editDistance(codePoints(text), codePoints(decoded), signal),
  }
}

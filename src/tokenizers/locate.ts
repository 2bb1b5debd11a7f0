import type { Entry } from '../core/entry.js'
import { encodeGroup } from './encode.js'
import { EngineError, type Located, type LocateRequest } from './engines/engine.js'
import { onFastEngine } from './fast-groups.js'
import { explainFailure, partsOf, type LoadedTokenizer } from './tokenizer.js'

/** Encodes one group, and finds the tokens at places in its texts. A failure names its document. */
export async function locateGroup(
  tokenizer: LoadedTokenizer,
  documents: Entry<string>[],
  request: LocateRequest,
): Promise<Located> {
  const { engine } = partsOf(tokenizer)
  const { positions, addSpecialTokens, signal } = request
  if (engine.locate) {
    const texts = documents.map(({ value }) => value)
    try {
      return await (onFastEngine(engine, documents, request) ?? engine.locate(texts, request))
    } catch (error) {
      if (!(error instanceof EngineError)) throw error
      // This throws at the document at fault, unless the group was only a bystander of a crash.
      await encodeGroup(tokenizer, documents, { addSpecialTokens, signal })
      return engine
        .locate(texts, request)
        .catch((again: unknown) => Promise.reject(explainFailure(tokenizer.name, again)))
    }
  }
  const { ids } = await encodeGroup(tokenizer, documents, { addSpecialTokens, signal })
  const places: number[][] = []
  for (const [i, document] of documents.entries())
    places.push(await byPrefixes(tokenizer, document, Array.from(ids[i]!), positions[i]!, request))
  return { ids, places }
}

/** Without offsets: the text up to a position shares its tokens with the whole, except where one spans the position. */
async function byPrefixes(
  tokenizer: LoadedTokenizer,
  { value: text, location }: Entry<string>,
  all: number[],
  positions: readonly number[],
  { addSpecialTokens, signal }: LocateRequest,
): Promise<number[]> {
  const texts = [...positions.map((position) => text.slice(0, position)), ...(addSpecialTokens ? [text] : [])]
  const documents = texts.map((value) => ({ value, location }))
  const prefixes = (await encodeGroup(tokenizer, documents, { signal })).ids.map((list) => Array.from(list))
  const ids = addSpecialTokens ? prefixes.pop()! : all
  const lead = all.findIndex((_, start) => ids.every((id, i) => id === all[start + i]))
  const lengthOf = async (list: number[]): Promise<number> => (await tokenizer.decode(list)).length

  const places: number[] = []
  for (const prefix of prefixes) {
    let shared = 0
    while (shared < prefix.length && prefix[shared] === ids[shared]) shared++
    let [ended, reach] = [shared, 0]
    if (shared < prefix.length) {
      const rest = (reach = await lengthOf(prefix.slice(shared)))
      for (; ended < ids.length && reach > 0; ended++) {
        const covered = await lengthOf(ids.slice(shared, ended + 1))
        if (covered > rest) break
        reach = rest - covered
      }
    }
    const token = Math.max(0, lead) + ended
    places.push(token, reach > 0 && ended < ids.length ? token + 1 : token, reach)
  }
  return places
}

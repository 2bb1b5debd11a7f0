import { once } from '../../../core/values.js'
import { encodeTexts } from '../../../tokenizers/encode.js'
import { referenceEngine } from '../../../tokenizers/engines/reference.js'
import { specialIdsOf } from '../../../tokenizers/pieces.js'
import { firstMismatch } from '../../../tokenizers/show.js'
import { createTokenizer, partsOf, sourceOf, type LoadedTokenizer } from '../../../tokenizers/tokenizer.js'
import type { Difference, Pair } from '../differences.js'

/** Tells a fault of the export from what its runtime does with any export. */
export function judgeFor({ current, previous }: Pair): NonNullable<Pair['judgeServed']> {
  const { gguf } = sourceOf(partsOf(current))
  const asMeant = once(async (): Promise<LoadedTokenizer> => {
    const file = gguf?.asMeant?.()
    if (!file) return current
    return createTokenizer({ ...partsOf(current), engine: await referenceEngine(file, [], false) })
  })
  // Where only one of the two finds special tokens in text, that is by design, and the prompts show whether it matters.
  const [hidesNow, hidesBefore] = [current, previous].map((each) => sourceOf(partsOf(each)).hidesSpecial === true)
  const spelled = hidesNow === hidesBefore ? new Set<number>() : specialIdsOf(hidesNow ? previous : current)

  return async (texts, now, before, request) => {
    const kinds = (hidesNow ? before : now).map((ids): Difference | undefined =>
      Array.from(ids).some((id) => spelled.has(id)) ? undefined : 'split',
    )
    if (!gguf || texts.length === 0) return kinds
    for (const form of [(text: string) => text, (text: string) => text.normalize()]) {
      const open = [...texts.keys()].filter((i) => kinds[i] === 'split')
      const meant = await encodeTexts(
        await asMeant(),
        open.map((i) => form(texts[i]!)),
        request,
      )
      for (const [at, i] of open.entries())
        if (firstMismatch(meant[at]!, before[i]!) === undefined) kinds[i] = 'runtime'
    }
    return kinds
  }
}

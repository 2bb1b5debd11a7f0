import { once } from '../../../core/values.js'
import { encodeTexts } from '../../../tokenizers/encode.js'
import { referenceEngine } from '../../../tokenizers/engines/reference.js'
import { stepsOf } from '../../../tokenizers/files/tokenizer-json.js'
import { specialIdsOf } from '../../../tokenizers/pieces.js'
import { firstMismatch } from '../../../tokenizers/show.js'
import { createTokenizer, definitionOf, partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import type { Difference, Pair } from '../differences.js'

/** Tells a fault of the export from what its runtime does with any export. */
export function judgeFor({ current, previous }: Pair): NonNullable<Pair['judgeServed']> {
  const { gguf } = sourceOf(partsOf(current))
  const asMeant = once(async () => {
    const file = gguf?.asMeant()
    return file && createTokenizer({ ...partsOf(current), engine: await referenceEngine(file, [], false) })
  })
  const lacksNfc = gguf !== undefined && stepsOf(definitionOf(previous)?.normalizer).some(({ type }) => type === 'NFC')
  // Where only one of the two finds special tokens in text, that is by design, and the prompts show whether it matters.
  const [hidesNow, hidesBefore] = [current, previous].map((each) => sourceOf(partsOf(each)).hidesSpecial === true)
  const spelled = hidesNow === hidesBefore ? new Set<number>() : specialIdsOf(hidesNow ? previous : current)

  return async (texts, now, before, request) => {
    const kinds = texts.map((text, i): Difference | undefined => {
      if (Array.from((hidesNow ? before : now)[i]!).some((id) => spelled.has(id))) return undefined
      return lacksNfc && text.normalize() !== text ? 'runtime' : 'split'
    })
    const open = [...texts.keys()].filter((i) => kinds[i] === 'split')
    const plain = open.length > 0 && (await asMeant())
    const meant = plain
      ? await encodeTexts(
          plain,
          open.map((i) => texts[i]!),
          request,
        )
      : []
    for (const [at, ids] of meant.entries())
      if (firstMismatch(ids, before[open[at]!]!) === undefined) kinds[open[at]!] = 'runtime'
    return kinds
  }
}

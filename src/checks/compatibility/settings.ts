import { quote } from '../../core/quote.js'
import type { Case } from '../../core/report.js'
import { stepsOf } from '../../tokenizers/files/tokenizer-json.js'
import { partsOf, type TokenizerFiles } from '../../tokenizers/tokenizer.js'
import type { Pair } from './differences.js'

/** Settings with which transformers overrides `tokenizer.json`, each with the step and the key that it overrides. */
const OVERRIDES = [
  ['do_lower_case', 'BertNormalizer', 'lowercase'],
  ['strip_accents', 'BertNormalizer', 'strip_accents'],
  ['tokenize_chinese_chars', 'BertNormalizer', 'handle_chinese_chars'],
  ['add_prefix_space', 'ByteLevel', 'add_prefix_space'],
] as const

/** We run `tokenizer.json` as it is, so no text would show that a configuration now contradicts it. */
export function changedSettings({ current, previous }: Pair): Case[] {
  const [ours, theirs] = [current, previous].map((tokenizer) => partsOf(tokenizer).files)
  if (!ours || !theirs) return []
  return OVERRIDES.flatMap(([setting, step, key]) => {
    const read = ({ file: { definition }, config }: TokenizerFiles): { stored: unknown; used: unknown } => {
      const stored = [definition.normalizer, definition.pre_tokenizer]
        .flatMap(stepsOf)
        .find(({ type }) => type === step)?.[key]
      return { stored, used: stored === undefined ? undefined : (config.settings[setting] ?? stored) }
    }
    const [now, before] = [read(ours), read(theirs)]
    if (now.used === before.used || now.stored !== before.stored) return []
    return {
      location: {},
      note: `${setting} in tokenizer_config.json, which transformers obeys, was ${String(before.used)} and is ${String(now.used)}`,
    }
  })
}

/** The same ids must also read the same, or a trained model's output changes. */
export async function changedDecoding({ current, previous }: Pair): Promise<Case[]> {
  if ([current, previous].some((tokenizer) => !partsOf(tokenizer).files)) return []
  const ids = await previous.encode('Hello world, café 한국어.')
  if (ids.some((id) => current.idToToken(id) !== previous.idToToken(id))) return []
  const [now, before] = [await current.decode(ids), await previous.decode(ids)]
  return now === before
    ? []
    : [
        {
          location: {},
          note: 'the same ids decode to other text',
          evidence: { previous: quote(before), now: quote(now) },
        },
      ]
}

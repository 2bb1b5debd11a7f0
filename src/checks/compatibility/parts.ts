import { isDeepStrictEqual } from 'node:util'
import { mergesOf, type Definition } from '../../tokenizers/files/tokenizer-json.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import type { Pair } from './differences.js'

const PARTS: Record<string, (definition: Definition) => unknown> = {
  'the normalizer': ({ normalizer }) => normalizer ?? null,
  'the pre-tokenizer': ({ pre_tokenizer }) => pre_tokenizer ?? null,
  'the merges': mergesOf,
  'the scores': ({ model: { vocab } }) => (Array.isArray(vocab) ? vocab : null),
  'the post-processor': ({ post_processor }) => post_processor ?? null,
  'the decoder': ({ decoder }) => decoder ?? null,
}

/** Where to look. Only behaviour decides the verdict: two patterns can differ and act alike. */
export function differingParts({ current, previous }: Pair): string[] {
  const [now, before] = [current, previous].map((tokenizer) => partsOf(tokenizer).files?.file.definition)
  return now && before
    ? Object.keys(PARTS).filter((part) => !isDeepStrictEqual(PARTS[part]!(now), PARTS[part]!(before)))
    : []
}

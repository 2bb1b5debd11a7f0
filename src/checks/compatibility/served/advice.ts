import { isDeepStrictEqual } from 'node:util'
import { listSome, quote } from '../../../core/quote.js'
import type { Advice } from '../../../core/report.js'
import { isRecord } from '../../../core/values.js'
import type { Gguf } from '../../../tokenizers/files/gguf/index.js'
import { PRE_TOKENIZERS } from '../../../tokenizers/files/gguf/pre-tokenizers.js'
import { addedTokensOf, stepsOf, type Definition } from '../../../tokenizers/files/tokenizer-json.js'
import { definitionOf, partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import type { Pair } from '../differences.js'
import { differingParts } from '../parts.js'

export const EXPORT_AGAIN = 'Export it again from the tokenizer that was trained.'

export const SPACE_AFTER_MARKER: Advice = {
  cause:
    'The trained tokenizer puts a space only at the very start, if none is there. llama.cpp puts one before every stretch of text between special tokens, or before none.',
  fix: 'For a chat model, set tokenizer.ggml.add_space_prefix to false: its prompts are then right, and plain text lacks the first space. Or train with "legacy": true.',
}

/** Why the same text may get other ids from the two, where they have the same tokens. */
export async function adviceOnSplits(pair: Pair): Promise<Advice> {
  const { current, previous } = pair
  const { gguf } = sourceOf(partsOf(current))
  if (!gguf) return onOthers(pair)
  const trained = definitionOf(previous)
  const [now, before] = await Promise.all([current.encode('a'), previous.encode('a')])
  if (gguf.model === 'llama' && now.join() !== before.join()) {
    return {
      cause: 'One of the two puts a space before a text, and the other does not.',
      fix: 'Correct tokenizer.ggml.add_space_prefix.',
    }
  }
  const found = trained && (onPreTokenizer(gguf, trained) ?? onStripping(definitionOf(current)!, trained))
  if (found) return found
  if (gguf.model === 'llama' && spacesOnlyFirst(trained)) return SPACE_AFTER_MARKER
  return {
    cause: `Its ${gguf.model === 'gpt2' ? `pre-tokenizer (${quote(gguf.pre ?? 'default')}), merges` : 'scores'} or token types are not those that were trained, or llama.cpp lacks a step such as a normalizer.`,
    fix: EXPORT_AGAIN,
  }
}

function onOthers(pair: Pair): Advice {
  if ([pair.current, pair.previous].some((each) => partsOf(each).described?.settings)) {
    return {
      cause:
        'transformers 5 builds the steps of the tokenizer_class, and takes only the vocabulary from tokenizer.json.',
      fix: 'To have it run the file, set "tokenizer_class": "PreTrainedTokenizerFast" in tokenizer_config.json. If training ran the class, give the preset that as its tokenizer.',
    }
  }
  const parts = differingParts(pair)
  const cause =
    parts.length > 0
      ? `The files differ in ${parts.join(' and ')}.`
      : 'The two normalise, split or merge text differently.'
  return { cause, fix: EXPORT_AGAIN }
}

function spacesOnlyFirst(definition: Definition | undefined): boolean {
  return stepsOf(definition?.pre_tokenizer).some((step) => step.prepend_scheme === 'first')
}

function onPreTokenizer({ model, pre }: Gguf, trained: Definition): Advice | undefined {
  const isWhole = (trained.model as { ignore_merges?: boolean }).ignore_merges === true
  const alike = [...PRE_TOKENIZERS].filter(([, { original }]) =>
    isDeepStrictEqual(cuts(original), cuts(stepsOf(trained.pre_tokenizer))),
  )
  const same = alike.filter(([, { ignoresMerges = false }]) => ignoresMerges === isWhole)
  const names = (same.length > 0 ? same : alike).map(([name]) => name)
  if (model !== 'gpt2' || names.length === 0 || names.includes(pre ?? 'default')) return undefined
  const effect = alike.some(([name]) => name === pre)
    ? `${isWhole ? 'merges' : 'does not merge'} a word that is a token itself, unlike the trained tokenizer (ignore_merges)`
    : 'cuts text in other places than the trained tokenizer does'
  return {
    cause: `${pre === undefined ? 'It names no pre-tokenizer' : `Its pre-tokenizer is ${quote(pre)}`}, so llama.cpp ${effect}.`,
    fix: `Set tokenizer.ggml.pre to a name with the trained pattern: ${listSome(names, 6)}.`,
  }
}

/** What of a pre-tokenizer decides where text is cut. */
function cuts(steps: Record<string, unknown>[]): unknown[] {
  return steps.flatMap(({ type, pattern, use_regex: splits, individual_digits: each }) =>
    type === 'ByteLevel' && splits === false ? [] : [isRecord(pattern) ? pattern.Regex : [type, each]],
  )
}

function onStripping(served: Definition, trained: Definition): Advice | undefined {
  const strips = (definition: Definition): boolean => addedTokensOf(definition).some(({ rstrip }) => rstrip)
  if (strips(served) === strips(trained)) return undefined
  return {
    cause:
      'One of the two drops the whitespace after a special token (rstrip). llama.cpp does so only if general.name has "phi-3" or "phi3" in it.',
    fix: 'Change general.name in the GGUF.',
  }
}

import { InputError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import type { AddedToken } from '../engines/reference-protocol.js'
import { objectOf, textOf, type ModelFile } from './folder.js'

/** The parts of `tokenizer.json` that we look at. The engine judges the rest. */
export interface Definition {
  added_tokens?: (AddedToken & { id?: number })[] | null
  normalizer?: unknown
  pre_tokenizer?: unknown
  post_processor?: unknown
  decoder?: unknown
  truncation?: { max_length?: number } | null
  padding?: { pad_id?: number } | null
  model: {
    vocab: Record<string, number> | [token: string, score: number][]
    merges?: (string | [string, string])[]
    dropout?: number | null
    unk_token?: string | null
    unk_id?: number | null
    continuing_subword_prefix?: string | null
    end_of_word_suffix?: string | null
    byte_fallback?: boolean
  }
}

export interface TokenizerFile {
  name: string
  json: string
  definition: Definition
}

export function readTokenizerJson(file: ModelFile): TokenizerFile {
  const json = textOf(file)
  const parsed = objectOf(file, json)
  const refuse = (problem: string, fix: string): InputError =>
    new InputError(problem, { location: { file: file.name }, fix })
  const vocab = isRecord(parsed.model) ? parsed.model.vocab : undefined
  if (typeof vocab !== 'object' || vocab === null) {
    throw refuse(
      'This is not a tokenizer: it has no model with a vocab.',
      'Give the tokenizer.json that save_pretrained() writes, or its folder.',
    )
  }
  if (Object.keys(vocab).length === 0)
    throw refuse('The vocabulary is empty.', 'Train the tokenizer before you save it.')
  const definition = parsed as unknown as Definition
  if (stepsOf(definition.normalizer).some((step) => step.type === 'Precompiled' && !step.precompiled_charsmap)) {
    throw refuse(
      'Its Precompiled normalizer has a null or empty precompiled_charsmap, which Python cannot load either.',
      'Use the original tokenizer.json, or remove that normalizer if it is meant to do nothing.',
    )
  }
  const misfit = mergeWithoutPrefix(definition)
  if (misfit !== undefined) {
    throw refuse(
      `Its continuing_subword_prefix is ${quote(definition.model.continuing_subword_prefix!)}, but the second part of merge ${misfit} does not start with that.`,
      'Remove the prefix, or train the merges with it.',
    )
  }
  return { name: file.name, json, definition }
}

/** The same file with other parts. */
export function redefine({ name, definition: own }: TokenizerFile, parts: Partial<Definition>): TokenizerFile {
  const definition = { ...own, ...parts }
  // Only an engine needs the text, which takes a while to write.
  return {
    name,
    definition,
    get json() {
      return JSON.stringify(definition)
    },
  }
}

/** The steps of a normalizer, pre-tokenizer, post-processor or decoder, with sequences flattened. */
export function stepsOf(component: unknown): Record<string, unknown>[] {
  if (!isRecord(component)) return []
  const inner = component.normalizers ?? component.pretokenizers ?? component.processors ?? component.decoders
  return Array.isArray(inner) ? inner.flatMap(stepsOf) : [component]
}

function mergeWithoutPrefix({ model: { merges, continuing_subword_prefix: prefix } }: Definition): number | undefined {
  if (!prefix || typeof prefix !== 'string' || !Array.isArray(merges)) return undefined
  const index = merges.findIndex((merge) => {
    const second: unknown = typeof merge === 'string' ? merge.split(' ')[1] : merge?.[1]
    return typeof second === 'string' && !second.startsWith(prefix) && !String(merge).startsWith('#version')
  })
  return index === -1 ? undefined : index
}

export function addedTokensOf({ added_tokens: added }: Definition): NonNullable<Definition['added_tokens']> {
  return Array.isArray(added) ? added.filter((token) => typeof token?.content === 'string') : []
}

/** The file's added tokens and `more`, each once, in the order of adding. One that is added again takes the later flags. */
export function addedTokensWith(definition: Definition, more: AddedToken[]): AddedToken[] {
  return [...new Map([...addedTokensOf(definition), ...more].map((token) => [token.content, token])).values()]
}

export function modelVocabulary({ model: { vocab } }: Definition): [string, number][] {
  if (Array.isArray(vocab)) return vocab.map(([token], id) => [token, id])
  // On an object of this size, Object.entries takes three times as long.
  return Object.keys(vocab).map((token) => [token, vocab[token]!])
}

export function mergesOf({ model: { merges = [] } }: Definition): [left: string, right: string][] {
  return merges.map(partsOfMerge)
}

export function partsOfMerge(merge: string | [string, string]): [left: string, right: string] {
  return typeof merge === 'string' ? (merge.split(' ') as [string, string]) : merge
}

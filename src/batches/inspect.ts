import { InputError } from '../core/errors.js'
import { checkOptions } from '../core/options.js'
import { withoutCutEnds } from '../core/utf8.js'
import { rankOf, shapedAlike } from '../io/arrays/tensor.js'
import type { EncoderDecoder } from '../tokenizers/engines/foreign.js'
import { asTokenizer, hasId, partsOf, type LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { readBatch, type BatchLike, type BatchSettings, type Convention } from './batch.js'
import { BATCH_RULES, checkFieldNames } from './batches.js'
import { shiftComparer } from './shift.js'
import { addCounts, eosShare, noCounts, TokenCounter } from './token-counts.js'

export interface BatchInspection {
  /** Of every field that is a tensor. */
  shapes: Record<string, number[]>
  /** Of the ids. */
  dtype: string
  minId: number
  maxId: number
  /** The one that the field names imply. Undefined without labels. */
  convention: Convention | undefined
  /** The share of labels that are the token which that convention expects. It must be 1. Undefined if none compares. */
  shiftConsistency: number | undefined
  /** EOS tokens, and their share of the tokens that are not padding. Undefined if the tokenizer names no EOS. */
  eos: { count: number; share: number } | undefined
  /** The first 100 tokens of the first row, decoded. An id that the tokenizer lacks shows as `<id 70000>`. */
  preview: string
}

const PREVIEW_TOKENS = 100

/** What one would print to look a batch over. */
export async function inspectBatch(
  batch: BatchLike,
  tokenizer: EncoderDecoder,
  options: BatchSettings = {},
): Promise<BatchInspection> {
  const loaded = asTokenizer('inspectBatch', tokenizer)
  checkOptions('inspectBatch', options, BATCH_RULES)
  checkFieldNames('inspectBatch', options)
  const read = readBatch({ value: batch, location: {} }, options)
  const { ids, raw } = read
  const trained = read.decoder ?? read
  const { labels, convention } = trained
  const known = { padId: options.padId ?? loaded.special.pad, eosId: loaded.special.eos }

  let [minId, maxId] = [Infinity, -Infinity]
  for (const row of ids.rows) {
    for (let i = 0; i < row.length; i++) [minId, maxId] = [Math.min(minId, row[i]!), Math.max(maxId, row[i]!)]
  }
  if (minId === Infinity) throw new InputError(`The field ${ids.name} of this batch is empty.`)

  const compare =
    labels && shapedAlike(labels, trained.ids) && !trained.shiftsItself
      ? shiftComparer(trained, labels, known)
      : undefined
  const comparisons = compare ? ids.rows.map((_, row) => compare(row, convention === 'shifted' ? 1 : 0)) : []
  const compared = total(comparisons, 'compared')
  const eos = eosShare(new TokenCounter(known).count(read).reduce(addCounts, noCounts()))

  const tensors = Object.keys(raw).filter((name) => rankOf(raw[name]) > 0)
  return {
    shapes: Object.fromEntries(tensors.map((name) => [name, read.field(name)!.shape])),
    dtype: ids.dtype,
    minId,
    maxId,
    convention: labels && convention,
    shiftConsistency: compared === 0 ? undefined : 1 - total(comparisons, 'wrong') / compared,
    eos: known.eosId === undefined ? undefined : { count: eos.count, share: eos.count && eos.count / eos.of },
    preview: withoutCutEnds(await decodeLeniently(loaded, Array.from(ids.rows[0]!).slice(0, PREVIEW_TOKENS))),
  }
}

function total<K extends string>(items: Record<K, number>[], key: K): number {
  return items.reduce((sum, item) => sum + item[key], 0)
}

async function decodeLeniently(tokenizer: LoadedTokenizer, ids: number[]): Promise<string> {
  const bad = ids.findIndex((id) => !hasId(partsOf(tokenizer), id))
  if (bad === -1) return tokenizer.decode(ids)
  return `${await tokenizer.decode(ids.slice(0, bad))}<id ${ids[bad]}>${await decodeLeniently(tokenizer, ids.slice(bad + 1))}`
}

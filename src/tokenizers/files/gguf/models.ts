// The two ways in which llama.cpp merges, as parts of a `tokenizer.json`.
import { quote } from '../../../core/quote.js'
import { byteLevel, refusal, split, type Parts, type Step } from '../conversion.js'
import { GET_AGAIN } from '../folder.js'
import { mergesFromRanks } from '../merges.js'
import { perToken, PREFIX, type GgufHeader } from './header.js'
import type { Metadata } from './metadata.js'
import { PRE_TOKENIZERS } from './pre-tokenizers.js'

export interface GgufModel {
  parts: Parts
  /** How the model's makers cut text, where llama.cpp does otherwise. */
  original?: Partial<Parts>
  addsBos?: boolean
}

const SPACE = '▁'
const USE_PYTHON =
  'Check it through pythonTokenizer, with a function that returns llama_cpp.Llama(path, vocab_only=True).'

const swap = (text: string, content: string): Step => ({ type: 'Replace', pattern: { String: text }, content })
const sequence = (pretokenizers: Step[]): Step => ({ type: 'Sequence', pretokenizers })

export function modelOf(metadata: Metadata, header: GgufHeader): GgufModel {
  const { model, pre = 'default' } = header
  if (model === 'llama') return byScores(metadata, header)
  if (model === 'gemma4') return gemma(metadata, header)
  const cannot = (what: string): Error => refusal(metadata, `Its ${what}, which we cannot reproduce.`, USE_PYTHON)
  if (model !== 'gpt2') throw cannot(`tokenizer is of the model ${quote(model)}`)
  const found = PRE_TOKENIZERS.get(pre)
  if (!found) {
    const fix = `If llama.cpp does not know that name either, correct ${PREFIX}pre. ${USE_PYTHON}`
    throw refusal(metadata, `We do not know its pre-tokenizer, ${quote(pre)}.`, fix)
  }
  if (metadata.text(`${PREFIX}metaspace.prepend_scheme`) === 'first')
    throw cannot('text starts with a ▁ and is split by bytes')
  const { steps, original, ignoresMerges = false, addsBos } = found
  return {
    parts: {
      pre_tokenizer: sequence(steps),
      model: { ...bpe(header, listedMerges(metadata)), ignore_merges: ignoresMerges },
      decoder: byteLevel(),
    },
    original: { pre_tokenizer: sequence(original) },
    addsBos,
  }
}

type Merges = string[] | [string, string][]

function bpe({ tokens }: GgufHeader, merges: Merges): Parts['model'] {
  const vocab: Record<string, number> = Object.create(null) as never
  for (const [id, token] of tokens.entries()) vocab[token] = id
  return { type: 'BPE', vocab, merges }
}

function listedMerges(metadata: Metadata): Merges {
  const listed = metadata.texts(`${PREFIX}merges`)
  if (!listed) throw refusal(metadata, `It has no ${PREFIX}merges, so llama.cpp cannot load it.`, GET_AGAIN)
  // Of a merge that is listed twice, llama.cpp takes the first.
  const merges = [...new Set(listed)]
  // As text they take much less memory, but the engine would misread some.
  if (merges.every((merge) => /^(?!#version)[^ ]+ [^ ]+$/.test(merge))) return merges
  return merges.map((merge): [string, string] => [
    merge.slice(0, merge.indexOf(' ', 1)),
    merge.slice(merge.indexOf(' ', 1) + 1),
  ])
}

/** llama.cpp prints the name of a byte token that is of another type. */
function withBytes({ kinds }: GgufHeader, strips: boolean): Step {
  const bytes = kinds.includes('byte') ? [{ type: 'ByteFallback' }] : []
  const strip = strips ? [{ type: 'Strip', content: ' ', start: 1, stop: 0 }] : []
  return { type: 'Sequence', decoders: [swap(SPACE, ' '), ...bytes, { type: 'Fuse' }, ...strip] }
}

function gemma(metadata: Metadata, header: GgufHeader): GgufModel {
  return {
    parts: {
      normalizer: swap(' ', SPACE),
      pre_tokenizer: split(String.raw`\n+`, 'Isolated'),
      model: { ...bpe(header, listedMerges(metadata)), byte_fallback: true },
      decoder: withBytes(header, false),
    },
  }
}

function byScores(metadata: Metadata, header: GgufHeader): GgufModel {
  const { tokens, kinds, ids } = header
  const scores = perToken(metadata, 'scores', tokens)
  const merged = [...tokens.keys()].filter((id) => kinds[id] === 'normal' || kinds[id] === 'unused')
  const ranks = new Map(merged.map((id) => [tokens[id]!, -(scores?.[id] ?? 0)]))
  const merges = mergesFromRanks(ranks).filter((parts) => parts.every((part) => ids.has(part)))
  if (new Set(merges.map(([left, right]) => ranks.get(left + right))).size < merges.length / 2) {
    throw refusal(
      metadata,
      'Most of its tokens have the same score, so llama.cpp merges from left to right, and not in the order that was trained.',
      'Convert it again with tokenizer.model in the folder. A tokenizer.json alone has no scores.',
    )
  }
  const prefixed = metadata.flag(`${PREFIX}add_space_prefix`) ?? true
  const steps = [...(prefixed ? [{ type: 'Prepend', prepend: SPACE }] : []), swap(' ', SPACE)]
  // Of a tokenizer with a space only at the very start, llama.cpp can get plain text right or prompts, and not both.
  const atStart = { type: 'Metaspace', replacement: SPACE, prepend_scheme: 'first', split: false }
  return {
    parts: {
      normalizer: { type: 'Sequence', normalizers: steps },
      model: { ...bpe(header, merges), byte_fallback: true },
      decoder: withBytes(header, prefixed),
    },
    original: prefixed || header.templates.size > 0 ? { normalizer: undefined, pre_tokenizer: atStart } : undefined,
    addsBos: true,
  }
}

import type { SpecialIds } from '../../special.js'
import type { StopIds } from '../../stop-ids.js'
import { refusal } from '../conversion.js'
import { GET_AGAIN } from '../folder.js'
import type { Metadata } from './metadata.js'
import { INFILL_ENDS, knownByName, type KnownByName } from './names.js'

/** By the number that `tokenizer.ggml.token_type` has for each. */
const KINDS = ['undefined', 'normal', 'unknown', 'control', 'user-defined', 'unused', 'byte'] as const
export type TokenKind = (typeof KINDS)[number]

/** What a GGUF says of its tokenizer, of whichever model that is. */
export interface GgufHeader {
  model: string
  /** The name of its pre-tokenizer. */
  pre: string | undefined
  tokens: string[]
  ids: ReadonlyMap<string, number>
  /** As the file states them. */
  kinds: TokenKind[]
  byName: KnownByName
  special: SpecialIds
  stops: StopIds
  templates: ReadonlyMap<string, string>
  contextLength: number | undefined
}

export const PREFIX = 'tokenizer.ggml.'
const TEMPLATE = 'tokenizer.chat_template'

/** What llama.cpp takes where the file names no token. */
const DEFAULTS: Record<string, SpecialIds> = { llama: { bos: 1, eos: 2, unk: 0 }, gpt2: { eos: 11 } }

export function readHeader(metadata: Metadata): GgufHeader {
  const model = metadata.text(`${PREFIX}model`)
  const tokens = metadata.texts(`${PREFIX}tokens`)?.map((token, id) => token || `[EMPTY_${id}]`)
  if (!model || !tokens?.length) {
    throw refusal(
      metadata,
      'This GGUF holds no tokenizer.',
      metadata.number('split.no')
        ? 'Name the first file of the split.'
        : 'Name the model, and not an adapter or a projector.',
    )
  }
  const ids = new Map<string, number>()
  for (const [id, token] of tokens.entries()) {
    if (ids.has(token)) {
      const problem = `The ids ${ids.get(token)} and ${id} have the same token, so llama.cpp cannot load it.`
      throw refusal(metadata, problem, 'Give each token a text of its own.', { token })
    }
    ids.set(token, id)
  }
  const types = perToken(metadata, 'token_type', tokens)
  const statedId = (role: string): number | undefined => {
    const id = metadata.number(`${PREFIX}${role}_token_id`)
    return id !== undefined && tokens[id] !== undefined ? id : undefined
  }
  const stated = { bos: statedId('bos'), eos: statedId('eos'), pad: statedId('padding'), unk: statedId('unknown') }
  const special = {
    ...DEFAULTS[model],
    ...Object.fromEntries(Object.entries(stated).filter(([, id]) => id !== undefined)),
  }
  const byName = knownByName(ids, statedId)
  const ends = [special.eos, ...['eot', 'eom', ...INFILL_ENDS].map(statedId)].filter((id) => id !== undefined)
  const templates = metadata.keys
    .filter((key) => key === TEMPLATE || key.startsWith(`${TEMPLATE}.`))
    .map((key) => [key.slice(TEMPLATE.length + 1) || 'default', metadata.text(key)!] as const)
  return {
    model,
    pre: metadata.text(`${PREFIX}pre`) || undefined,
    tokens,
    ids,
    kinds: tokens.map((_, id) => KINDS[types?.[id] ?? 1] ?? 'undefined'),
    byName,
    special,
    stops: {
      ids: [...new Set([...ends, ...byName.stops])],
      byName: byName.stops,
      source: 'the GGUF, with those that llama.cpp knows by name',
    },
    templates: new Map(templates.filter(([, source]) => source !== '')),
    contextLength: metadata.number(`${metadata.text('general.architecture')}.context_length`),
  }
}

export function perToken(metadata: Metadata, name: string, tokens: string[]): number[] | undefined {
  const values = metadata.numbers(PREFIX + name)
  if (!values || values.length >= tokens.length) return values
  throw refusal(metadata, `Its ${PREFIX}${name} is shorter than its list of tokens.`, GET_AGAIN)
}

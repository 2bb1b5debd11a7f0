import { isRecord } from '../../core/values.js'
import type { AddedToken } from '../engines/reference-protocol.js'
import { ROLES, type Role, type SpecialTokens } from '../special.js'
import { objectOf, type ModelFolder } from './folder.js'

/** What the files beside a tokenizer say about it. */
export interface ModelConfig {
  /** By text, from the tokenizer's own configuration. */
  named: SpecialTokens
  /** By id, from the model's `config.json`. GPT-2 names its tokens nowhere else. */
  numbered: SpecialTokens
  /** In the order of their ids. */
  addedTokens: (AddedToken & { id: number })[]
  /** The tokenizer's own configuration, whole. */
  settings: Record<string, unknown>
}

export const NO_CONFIG: ModelConfig = { named: {}, numbered: {}, addedTokens: [], settings: {} }

export async function readSettings(folder: ModelFolder, name: string): Promise<Record<string, unknown>> {
  const file = await folder.readOptional(name)
  return file ? objectOf(file) : {}
}

/** `config.json`. A multimodal model keeps the settings of its language model in `text_config`. */
export async function readModelSettings(folder: ModelFolder): Promise<Record<string, unknown>> {
  const model = await readSettings(folder, 'config.json')
  return { ...model, ...(isRecord(model.text_config) ? model.text_config : {}) }
}

/** What a file of the model says under `bos_token_id` and the like. Here the top level wins over `text_config`. */
export function tokenIdsIn(model: Record<string, unknown>, role: Role): unknown[] {
  const key = `${role}_token_id`
  return [model[key] ?? (isRecord(model.text_config) ? model.text_config[key] : undefined) ?? []].flat()
}

/** A token as a configuration writes it: text, or an object with its flags. None for anything else. */
export function asSpecial(value: unknown): AddedToken[] {
  const token = isRecord(value) ? value : { content: value }
  return typeof token.content === 'string' && token.content !== ''
    ? [{ ...token, content: token.content, special: true }]
    : []
}

export function namedIn(settings: Record<string, unknown>): SpecialTokens {
  return Object.fromEntries(
    ROLES.flatMap((role) => asSpecial(settings[`${role}_token`]).map(({ content }) => [role, content])),
  )
}

/** Follows transformers: the older side files count only where the config has no `added_tokens_decoder`. */
export async function readConfig(folder: ModelFolder): Promise<ModelConfig> {
  const read = (name: string): Promise<Record<string, unknown>> => readSettings(folder, name)
  let config = await read('tokenizer_config.json')
  let added: [id: unknown, token: unknown][]
  if (isRecord(config.added_tokens_decoder)) added = Object.entries(config.added_tokens_decoder)
  else {
    const { additional_special_tokens: listed } = config
    config = {
      ...config,
      ...(await read('special_tokens_map.json')),
      ...(listed !== undefined && { additional_special_tokens: listed }),
    }
    added = Object.entries(await read('added_tokens.json')).map(([content, id]) => [id, { content }])
  }

  const named = namedIn(config)
  const numbered: SpecialTokens = {}
  if (named.eos === undefined) {
    const model = await read('config.json')
    for (const role of ROLES) {
      const [id] = tokenIdsIn(model, role)
      if (typeof id === 'number') numbered[role] = id
    }
  }

  const addedTokens = added
    .sort(([a], [b]) => Number(a) - Number(b))
    .flatMap(([id, token]) =>
      isRecord(token) && typeof token.content === 'string'
        ? [{ ...(token as unknown as AddedToken), id: Number(id) }]
        : [],
    )
  return { named, numbered, addedTokens, settings: config }
}

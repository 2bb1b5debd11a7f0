import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import type { AddedToken } from '../engines/reference-protocol.js'
import { ROLES } from '../special.js'
import { readConfig, readSettings, type ModelConfig } from './config.js'
import { refusal, USE_JSON } from './conversion.js'
import type { ModelFile, ModelFolder } from './folder.js'

/** In the order in which transformers appends those that a vocabulary lacks. */
const NAMES = ['bos', 'eos', 'unk', 'sep', 'pad', 'cls', 'mask'] as const
type Name = (typeof NAMES)[number]
type Placed = AddedToken & { id: number }

/** Tokenizer classes of transformers that do the same. */
export interface Family {
  /** Without `Tokenizer` or `TokenizerFast`. */
  classes: string[]
  /** The models that use it where no class is named. */
  modelTypes: string[]
  tokens: Partial<Record<Name, string>>
}

/** The configuration beside a vocabulary, and the family that it names, if it names one. */
export async function readFamily(
  file: ModelFile,
  folder: ModelFolder,
  families: Family[],
): Promise<{ config: ModelConfig; family: Family | undefined }> {
  const config = await readConfig(folder)
  const stated = config.settings.tokenizer_class ? config.settings : await readSettings(folder, 'config.json')
  const key = stated.tokenizer_class ? 'tokenizer_class' : 'model_type'
  const name = stated[key]
  if (typeof name !== 'string') return { config, family: undefined }
  const family = families.find(({ classes, modelTypes }) =>
    key === 'model_type' ? modelTypes.includes(name) : classes.includes(name.replace(/Tokenizer(Fast)?$/, '')),
  )
  if (family) return { config, family }
  throw refusal(file, `Its ${key} is ${quote(name)}, whose way of splitting text we cannot reproduce.`, USE_JSON)
}

/** The default tokens of a family that nothing names. They count only if the vocabulary has them. */
export function tokensIn(vocab: ReadonlyMap<string, number>, { tokens }: Family): Family['tokens'] {
  return Object.fromEntries(Object.entries(tokens).filter(([, text]) => vocab.has(text)))
}

/** The added tokens that transformers would have, and the configuration with the class's defaults filled in. */
export function placeTokens(
  vocab: ReadonlyMap<string, number>,
  config: ModelConfig,
  defaults: Family['tokens'],
): { added: Placed[]; byName: Partial<Record<Name, Placed>>; config: ModelConfig } {
  const added = new Map<string, Placed>()
  let next = vocab.size
  function place(token: AddedToken): Placed {
    if (!added.has(token.content)) added.set(token.content, { ...token, id: vocab.get(token.content) ?? next++ })
    return added.get(token.content)!
  }
  function placeSpecial(value: unknown): Placed | undefined {
    const token = isRecord(value) ? value : { content: value }
    if (typeof token.content !== 'string' || token.content === '') return undefined
    return Object.assign(place(token as unknown as AddedToken), { special: true })
  }

  const { settings } = config
  config.addedTokens.forEach(place)
  const byName: Partial<Record<Name, Placed>> = {}
  for (const name of NAMES)
    byName[name] = placeSpecial(`${name}_token` in settings ? settings[`${name}_token`] : defaults[name])
  for (const [key, value] of Object.entries(settings)) if (key.endsWith('_token')) placeSpecial(value)
  for (const list of [settings.extra_special_tokens, settings.additional_special_tokens])
    Object.values(list ?? []).forEach(placeSpecial)

  const named = Object.fromEntries(ROLES.flatMap((role) => (byName[role] ? [[role, byName[role].content]] : [])))
  return { added: [...added.values()], byName, config: { ...config, named } }
}

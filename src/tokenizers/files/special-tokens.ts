import { isRecord } from '../../core/values.js'
import type { AddedToken } from '../engines/reference-protocol.js'
import { asSpecial, namedIn, type ModelConfig } from './config.js'

/** In the order in which transformers appends those that a vocabulary lacks. */
const NAMES = ['bos', 'eos', 'unk', 'sep', 'pad', 'cls', 'mask'] as const
export type TokenName = (typeof NAMES)[number]
export type NamedTokens = Partial<Record<TokenName, string>>
export type Placed = AddedToken & { id: number }

/** Every special token that a configuration names, in the order in which transformers adds them. */
export function specialTokensOf({ settings }: ModelConfig): AddedToken[] {
  const { extra_special_tokens: extra, additional_special_tokens: additional } = settings
  const keys = new Set([
    ...NAMES.map((name) => `${name}_token`),
    ...Object.keys(settings).filter((key) => key.endsWith('_token')),
  ])
  const listed: unknown = Array.isArray(extra) && extra.length > 0 ? extra : additional
  return [...[...keys].map((key) => settings[key]), ...Object.values(isRecord(extra) ? extra : {}), listed]
    .flat()
    .flatMap(asSpecial)
}

/** The configuration with a class's tokens where it names none. */
export function withDefaults(config: ModelConfig, defaults: NamedTokens): ModelConfig {
  const settings = {
    ...Object.fromEntries(Object.entries(defaults).map(([name, text]) => [`${name}_token`, text])),
    ...config.settings,
  }
  return { ...config, settings, named: namedIn(settings) }
}

/** Those of a class's tokens that a vocabulary has. */
export function tokensIn(vocab: { has(token: string): boolean }, tokens: NamedTokens): NamedTokens {
  return Object.fromEntries(Object.entries(tokens).filter(([, text]) => vocab.has(text)))
}

/** The added tokens of a tokenizer that transformers builds from a bare vocabulary. */
export function placeTokens(
  vocab: ReadonlyMap<string, number>,
  config: ModelConfig,
): { added: Placed[]; marks: Partial<Record<TokenName, Placed>> } {
  const added = new Map<string, Placed>()
  let next = vocab.size
  for (const token of [...config.addedTokens, ...specialTokensOf(config)]) {
    if (!added.has(token.content)) added.set(token.content, { ...token, id: vocab.get(token.content) ?? next++ })
    added.get(token.content)!.special ||= token.special
  }
  const marks = NAMES.flatMap((name) =>
    asSpecial(config.settings[`${name}_token`]).map(({ content }) => [name, added.get(content)!] as const),
  )
  return { added: [...added.values()], marks: Object.fromEntries(marks) }
}

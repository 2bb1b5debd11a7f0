import { UsageError } from '../core/errors.js'
import { quote } from '../core/quote.js'
import type { Engine } from './engines/engine.js'

export const ROLES = ['bos', 'eos', 'pad', 'unk'] as const
export type Role = (typeof ROLES)[number]

/** Special tokens, each by its text or its id. */
export type SpecialTokens = Partial<Record<Role, string | number>>
export type SpecialIds = Partial<Record<Role, number>>

/** For each role, the first of the tokenizer's own declarations that its vocabulary has. */
export function declaredIds({ vocabulary }: Engine, declarations: SpecialTokens[]): SpecialIds {
  const ids: SpecialIds = {}
  for (const role of ROLES) {
    const id = declarations
      .map(({ [role]: token }) => (typeof token === 'string' ? vocabulary?.ids.get(token) : token))
      .find((each) => typeof each === 'number' && (vocabulary?.tokens.has(each) ?? true))
    if (id !== undefined) ids[role] = id
  }
  return ids
}

/** The ids of the tokens that the user named in options. Each must exist. */
export async function chosenIds(engine: Engine, chosen: SpecialTokens): Promise<SpecialIds> {
  const ids: SpecialIds = {}
  for (const role of ROLES) {
    const token = chosen[role]
    if (token === undefined) continue
    const id = typeof token === 'string' ? await idOf(engine, token) : token
    if (id === undefined || engine.vocabulary?.tokens.has(id) === false) {
      const hint =
        typeof token === 'string' && engine.kind === 'reference' ? ` To add it, give addTokens: [${quote(token)}].` : ''
      throw new UsageError(
        `loadTokenizer: ${role} is ${typeof token === 'string' ? quote(token) : token}, which is not one token of this vocabulary.${hint}`,
        { options: hint ? ['addTokens'] : [] },
      )
    }
    ids[role] = id
  }
  return ids
}

async function idOf(engine: Engine, token: string): Promise<number | undefined> {
  if (engine.vocabulary) return engine.vocabulary.ids.get(token)
  const ids = (await engine.encode([token], {})).ids[0]!
  return ids.length === 1 ? ids[0] : undefined
}

/** What tiktoken keeps in its code and not in a rank file. */
export interface Encoding {
  /** In tiktoken's syntax. */
  pattern: string
  specialTokens: Readonly<Record<string, number>>
}

export const ENCODING_NAMES = ['r50k_base', 'cl100k_base', 'o200k_base', 'o200k_harmony'] as const
export type EncodingName = (typeof ENCODING_NAMES)[number]

export const CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
/** The same, but for the long s, which Unicode folds to s. */
export const ASCII_CONTRACTION = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
export const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`
export const UPPER = String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
export const LOWER = String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
export const SYMBOLS = String.raw` ?[^\s\p{L}\p{N}]+`

export const SPACES = String.raw`\s*[\r\n]+|\s+(?!\S)|\s+`

/** The pattern of o200k and of Tekken, which cut a word where its case changes. */
export function patternByCase(ending: string, digits: string): string {
  return String.raw`${LEAD}${UPPER}*${LOWER}+${ending}|${LEAD}${UPPER}+${LOWER}*${ending}|${digits}|${SYMBOLS}[\r\n/]*|${SPACES}`
}

export const GPT2_PATTERN = String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+|${SYMBOLS}|\s+(?!\S)|\s+`
export const QWEN2_PATTERN = String.raw`${CONTRACTION}|${LEAD}\p{L}+|\p{N}|${SYMBOLS}[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
export const QWEN3_5_PATTERN = String.raw`${CONTRACTION}|${LEAD}[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
const O200K_PATTERN = patternByCase(`${CONTRACTION}?`, String.raw`\p{N}{1,3}`)
const O200K_TOKENS = { '<|endoftext|>': 199_999, '<|endofprompt|>': 200_018 }

function harmonyTokens(): Record<string, number> {
  const names: Record<number, string> = {
    200_002: 'return',
    200_003: 'constrain',
    200_005: 'channel',
    200_006: 'start',
    200_007: 'end',
    200_008: 'message',
    200_012: 'call',
  }
  const tokens: Record<string, number> = { '<|startoftext|>': 199_998 }
  for (let id = 200_000; id <= 201_087; id++) tokens[`<|${names[id] ?? `reserved_${id}`}|>`] = id
  return { ...tokens, ...O200K_TOKENS }
}

export const ENCODINGS: Record<EncodingName, Encoding & { ranks: number }> = {
  r50k_base: {
    ranks: 50_256,
    pattern: String.raw`'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+|${SYMBOLS}|\s++$|\s+(?!\S)|\s`,
    specialTokens: { '<|endoftext|>': 50_256 },
  },
  cl100k_base: {
    ranks: 100_256,
    pattern: String.raw`${CONTRACTION}|${LEAD}\p{L}+|\p{N}{1,3}|${SYMBOLS}[\r\n]*|\s++$|\s*[\r\n]|\s+(?!\S)|\s`,
    specialTokens: {
      '<|endoftext|>': 100_257,
      '<|fim_prefix|>': 100_258,
      '<|fim_middle|>': 100_259,
      '<|fim_suffix|>': 100_260,
      '<|endofprompt|>': 100_276,
    },
  },
  o200k_base: { ranks: 199_998, pattern: O200K_PATTERN, specialTokens: O200K_TOKENS },
  o200k_harmony: { ranks: 199_998, pattern: O200K_PATTERN, specialTokens: harmonyTokens() },
}

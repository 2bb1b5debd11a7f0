// How llama.cpp cuts text before it merges, for each name that `tokenizer.ggml.pre` may hold.
import { byteLevel, split, type Step } from '../conversion.js'
import {
  ASCII_CONTRACTION,
  CONTRACTION,
  GPT2_PATTERN,
  LEAD,
  LOWER,
  patternByCase,
  QWEN2_PATTERN,
  QWEN3_5_PATTERN,
  SPACES,
  SYMBOLS,
  UPPER,
} from '../encodings.js'

export interface PreTokenizer {
  steps: Step[]
  /** As the model's makers wrote them. */
  original: Step[]
  /** A piece that is a token is not merged. */
  ignoresMerges?: boolean
  /** Unless the file says otherwise. */
  addsBos?: boolean
}

const { raw } = String

const LLAMA3 = raw`${CONTRACTION}|${LEAD}\p{L}+|\p{N}{1,3}|${SYMBOLS}[\r\n]*|${SPACES}`
const BLOOM = raw` ?[^(\s|.,!?…。，、।۔،)]+`
const CJK = raw`[\x{4e00}-\x{9fa5}\x{800}-\x{4e00}\x{ac00}-\x{d7ff}]`
const PUNCTUATION = '[!-/:-~！-／：-～‘-‟\u3000-。]'
const CASED =
  '[A-Za-zµÀ-ÖØ-öø-ƺƼ-ƿǄ-ʓʕ-ʯͰ-ͳͶͷͻ-ͽͿΆΈ-ΊΌΎ-ΡΣ-ϵϷ-ҁҊ-ԯԱ-ՖႠ-ჅᎠ-Ᏽᏸ-ᏽᲐ-ᲺᲽ-Ჿᴀ-ᴫᵫ-ᵷᵹ-ᶚḀ-ἕἘ-Ἕἠ-ὅὈ-Ὅὐ-ὗὙὛὝὟ-ώᾀ-ᾴᾶ-ᾼιῂ-ῄῆ-ῌῐ-ΐῖ-Ίῠ-Ῥῲ-ῴῶ-ῼℂℇℊ-ℓℕℙ-ℝℤΩℨK-ℭℯ-ℴℹℼ-ℿⅅ-ⅉⅎↃↄⰀ-ⱻⱾ-ⳤⳫ-ⳮⳲⳳꙀ-ꙭꚀ-ꚛꜢ-ꝯꝱ-ꞇꞋ-ꞎꭰ-ꮿﬀ-ﬆﬓ-ﬗＡ-Ｚａ-ｚ𐐀-𐑏𐒰-𐓓𐓘-𐓻𐲀-𐲲𐳀-𐳲𑢠-𑣟𞤀-𞥃]'

/** llama.cpp knows of case only in ASCII, and keeps whitespace out of a range of characters. */
const REWRITES = [
  [CONTRACTION, ASCII_CONTRACTION],
  [UPPER, raw`[\p{L}\p{M}&&[^a-z]]`],
  [LOWER, raw`[\p{L}\p{M}&&[^A-Z]]`],
  [CJK, raw`[${CJK}&&\S]`],
  [PUNCTUATION, raw`[${PUNCTUATION}&&\S]`],
] as const

function cut(...patterns: string[]): PreTokenizer {
  const stepsOf = (all: string[]): Step[] => [...all.map((each) => split(each, 'Isolated')), byteLevel()]
  const rewritten = patterns.map((pattern) => REWRITES.reduce((each, [from, to]) => each.replaceAll(from, to), pattern))
  return { steps: stepsOf(rewritten), original: stepsOf(patterns) }
}

function beforeGpt2(...first: Step[]): PreTokenizer {
  const steps = [...first, byteLevel({ splits: true })]
  return { steps, original: steps }
}

const FAMILIES: Record<string, PreTokenizer> = {
  default: cut(raw`[\p{P}$+<=>^~|]+`, GPT2_PATTERN, raw`\p{N}+`, '[0-9][0-9][0-9]'),
  [`gpt-2 phi-2 jina-es jina-de gigachat jina-v2-es jina-v2-de a.x-4.0 mellum modern-bert jina-v1-en jina-v2-code
    roberta-bpe exaone4 mpt olmo jais trillion granite-docling`]: beforeGpt2(),
  'smollm starcoder refact command-r codeshell exaone minerva-7b mellum2': beforeGpt2({
    type: 'Digits',
    individual_digits: true,
  }),
  'llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2': {
    ...cut(LLAMA3),
    ignoresMerges: true,
    addsBos: true,
  },
  'dbrx smaug-bpe chatglm-bpe': cut(LLAMA3),
  'glm4 glm5': { ...cut(LLAMA3), ignoresMerges: true },
  'qwen2 deepseek-r1-qwen kormo f2llmv2 stablelm2 megrez hunyuan solar-open grok-2 bailingmoe bailingmoe2 llada-moe':
    cut(QWEN2_PATTERN),
  qwen35: cut(QWEN3_5_PATTERN),
  laguna: cut(raw`[^\n]+|\n+`, QWEN2_PATTERN),
  'seed-coder': cut(raw`${CONTRACTION}|${LEAD}\p{L}+|\p{N}|${SYMBOLS}|${SPACES}`),
  'tekken pixtral': { ...cut(patternByCase('', raw`\p{N}`)), ignoresMerges: true, addsBos: true },
  'gpt-4o llama4 kanana2 talkie minimax-m2': cut(patternByCase(`${CONTRACTION}?`, raw`\p{N}{1,3}`)),
  'deepseek-v3 hunyuan-dense joyai-llm': cut(
    raw`\p{N}{1,3}`,
    raw`[\x{4e00}-\x{9fa5}\x{3040}-\x{30ff}]+`,
    raw`[!-/:-@\[-\x60{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|${SPACES}`,
  ),
  'deepseek-coder': cut(raw`[\r\n]`, raw`\s?\p{L}+`, raw`\s?\p{P}+`, `${CJK}+`, raw`\p{N}`),
  'deepseek-llm': cut(raw`[\r\n]`, raw`\s?${CASED}+`, raw`\s?${PUNCTUATION}+`, raw`\s+\z`, `${CJK}+`, raw`\p{N}+`),
  falcon: cut(raw`[\p{P}$+<=>^~|\x60]+`, GPT2_PATTERN, '[0-9][0-9][0-9]'),
  'bloom poro-chat gpt3-finnish': cut(BLOOM),
  viking: cut(BLOOM, raw`\p{N}`),
}

export const PRE_TOKENIZERS: ReadonlyMap<string, PreTokenizer> = new Map(
  Object.entries(FAMILIES).flatMap(([names, family]) => names.split(/\s+/).map((name) => [name, family] as const)),
)

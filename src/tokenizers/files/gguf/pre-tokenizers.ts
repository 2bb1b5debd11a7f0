// How llama.cpp cuts text before it merges, for each name that `tokenizer.ggml.pre` may hold.
import { byteLevel, split, type Step } from '../conversion.js'
import { CONTRACTION, LEAD, LOWER, QWEN2_PATTERN, QWEN3_5_PATTERN, SYMBOLS, UPPER } from '../encodings.js'

export interface PreTokenizer {
  steps: Step[]
  /** Where llama.cpp's patterns only come close to those of the model's makers: theirs. */
  original?: Step[]
  /** A piece that is a token is not merged. */
  ignoresMerges?: boolean
  /** Unless the file says otherwise. */
  addsBos?: boolean
}

const { raw } = String
const cut = (...patterns: string[]): Step[] => [...patterns.map((each) => split(each, 'Isolated')), byteLevel()]

const SPACES = raw`\s*[\r\n]+|\s+(?!\S)|\s+`
const GPT2 = raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+|${SYMBOLS}|\s+(?!\S)|\s+`
const LLAMA3 = raw`${CONTRACTION}|${LEAD}\p{L}+|\p{N}{1,3}|${SYMBOLS}[\r\n]*|${SPACES}`
const BLOOM = raw` ?[^(\s|.,!?…。，、।۔،)]+`
const CJK = raw`[\x{4e00}-\x{9fa5}\x{800}-\x{4e00}\x{ac00}-\x{d7ff}]+`
const CASED =
  '[A-Za-zµÀ-ÖØ-öø-ƺƼ-ƿǄ-ʓʕ-ʯͰ-ͳͶͷͻ-ͽͿΆΈ-ΊΌΎ-ΡΣ-ϵϷ-ҁҊ-ԯԱ-ՖႠ-ჅᎠ-Ᏽᏸ-ᏽᲐ-ᲺᲽ-Ჿᴀ-ᴫᵫ-ᵷᵹ-ᶚḀ-ἕἘ-Ἕἠ-ὅὈ-Ὅὐ-ὗὙὛὝὟ-ώᾀ-ᾴᾶ-ᾼιῂ-ῄῆ-ῌῐ-ΐῖ-Ίῠ-Ῥῲ-ῴῶ-ῼℂℇℊ-ℓℕℙ-ℝℤΩℨK-ℭℯ-ℴℹℼ-ℿⅅ-ⅉⅎↃↄⰀ-ⱻⱾ-ⳤⳫ-ⳮⳲⳳꙀ-ꙭꚀ-ꚛꜢ-ꝯꝱ-ꞇꞋ-ꞎꭰ-ꮿﬀ-ﬆﬓ-ﬗＡ-Ｚａ-ｚ𐐀-𐑏𐒰-𐓓𐓘-𐓻𐲀-𐲲𐳀-𐳲𑢠-𑣟𞤀-𞥃]'

/** llama.cpp tells capitals from small letters only in ASCII. */
function byCase(ending: string, digits: string): Pick<PreTokenizer, 'steps' | 'original'> {
  const pattern = (upper: string, lower: string): string =>
    raw`${LEAD}${upper}*${lower}+${ending}|${LEAD}${upper}+${lower}*${ending}|${digits}|${SYMBOLS}[\r\n/]*|${SPACES}`
  return {
    steps: cut(pattern(raw`[\p{L}\p{M}&&[^a-z]]`, raw`[\p{L}\p{M}&&[^A-Z]]`)),
    original: cut(pattern(UPPER, LOWER)),
  }
}

const FAMILIES: Record<string, PreTokenizer> = {
  default: { steps: cut(raw`[\p{P}$+<=>^~|]+`, GPT2, raw`\p{N}+`, '[0-9][0-9][0-9]') },
  [`gpt-2 phi-2 jina-es jina-de gigachat jina-v2-es jina-v2-de a.x-4.0 mellum modern-bert jina-v1-en jina-v2-code
    roberta-bpe exaone4 mpt olmo jais trillion granite-docling`]: { steps: [byteLevel({ splits: true })] },
  'starcoder refact command-r smollm codeshell exaone minerva-7b mellum2': {
    steps: [{ type: 'Digits', individual_digits: true }, byteLevel({ splits: true })],
  },
  'llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2': {
    steps: cut(LLAMA3),
    ignoresMerges: true,
    addsBos: true,
  },
  'dbrx smaug-bpe chatglm-bpe': { steps: cut(LLAMA3) },
  'glm4 glm5': { steps: cut(LLAMA3), ignoresMerges: true },
  'qwen2 deepseek-r1-qwen kormo f2llmv2 stablelm2 megrez hunyuan solar-open grok-2 bailingmoe bailingmoe2 llada-moe': {
    steps: cut(QWEN2_PATTERN),
  },
  qwen35: { steps: cut(QWEN3_5_PATTERN) },
  laguna: { steps: cut(raw`[^\n]+|\n+`, QWEN2_PATTERN) },
  'seed-coder': { steps: cut(raw`${CONTRACTION}|${LEAD}\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|${SPACES}`) },
  'tekken pixtral': { ...byCase('', raw`\p{N}`), ignoresMerges: true, addsBos: true },
  'gpt-4o llama4 kanana2 talkie minimax-m2': byCase(`${CONTRACTION}?`, raw`\p{N}{1,3}`),
  'deepseek-v3 hunyuan-dense joyai-llm': {
    steps: cut(
      raw`\p{N}{1,3}`,
      raw`[\x{4e00}-\x{9fa5}\x{3040}-\x{30ff}]+`,
      raw`[!-/:-@\[-\x60{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|${SPACES}`,
    ),
  },
  'deepseek-coder': { steps: cut(raw`[\r\n]`, raw`\s?\p{L}+`, raw`\s?\p{P}+`, CJK, raw`\p{N}`) },
  'deepseek-llm': {
    steps: cut(raw`[\r\n]`, raw`\s?${CASED}+`, raw`\s?[!-/:-~！-／：-～‘-‟、。]+`, raw`\s+\z`, CJK, raw`\p{N}+`),
  },
  falcon: { steps: cut(raw`[\p{P}$+<=>^~|\x60]+`, GPT2, '[0-9][0-9][0-9]') },
  'bloom poro-chat gpt3-finnish': { steps: cut(BLOOM) },
  viking: { steps: cut(BLOOM, raw`\p{N}`) },
}

export const PRE_TOKENIZERS: ReadonlyMap<string, PreTokenizer> = new Map(
  Object.entries(FAMILIES).flatMap(([names, family]) => names.split(/\s+/).map((name) => [name, family] as const)),
)
